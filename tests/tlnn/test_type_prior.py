from itertools import chain, pairwise

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from tlnn import TLNNConfig
from tlnn.type_prior import GAIN, PAIR_FACTOR

SENTENCES = ["工厂起火了！", "他收购了城里的工厂。", "他他他去世"]


@pytest.fixture
def built(build):
    model, collator = build(type_prior=0.5)
    collator.tokenizer.add_tokens(["。", "!"])
    collator.config = TLNNConfig.for_tokenizer(collator.tokenizer, model.config.type_groups, type_prior=0.5)
    model = type(model)(collator.config)
    torch.nn.init.normal_(model.type_prior.weight, std=0.05)
    torch.nn.init.normal_(model.type_prior.bias)
    return model.eval(), collator


def opinion(model, collator, texts):
    ids = collator.tokenizer(texts)["input_ids"]
    return model.type_prior(torch.tensor([*chain(*ids)], dtype=torch.long), np.array([len(row) for row in ids]))


def test_a_sentence_sums_its_distinct_units_and_pairs_wherever_it_stands(built):
    model, collator = built
    expected = []
    for ids in collator.tokenizer(SENTENCES)["input_ids"]:
        buckets = [*{*ids, *((PAIR_FACTOR * a + b) % 65_521 for a, b in pairwise(ids))}]
        expected.append(GAIN * model.type_prior.weight[buckets].sum(0) / len(buckets) ** 0.5 + model.type_prior.bias)
    for texts in ["".join(SENTENCES)], ["", SENTENCES[0], "", "".join(SENTENCES[1:]), ""]:
        logits, sentences = opinion(model, collator, texts)
        torch.testing.assert_close(logits, torch.stack(expected))
        assert sentences.bincount().tolist() == list(map(len, SENTENCES))


def test_a_span_pays_once_for_how_far_its_type_trails(built):
    model, collator = built
    inputs = collator.tokenizer(SENTENCES[0], return_tensors="pt")
    likely = logsigmoid(opinion(model, collator, SENTENCES[:1])[0][0])
    costs = dict(zip([*chain(*model.config.type_groups)], (0.5 * (likely - likely.max())).tolist(), strict=True))
    shifted, model.type_prior = model(**inputs).logits[0], None
    expected = [costs[tag[2:]] if tag[0] in "BS" else 0 for tag in model.config.id2label.values()]
    torch.testing.assert_close(shifted - model(**inputs).logits[0], torch.tensor(expected).expand_as(shifted))


def test_it_learns_each_sentences_types_and_leaves_the_taggers_training_alone(build, rows):
    (model, collator), (without, _) = build(type_prior=0.5), build()
    without.load_state_dict(model.state_dict(), strict=False)
    batch = collator(rows)
    for one in model, without:
        optimizer = torch.optim.Adam(one.parameters(), 0.02)
        for _ in range(30):
            optimizer.zero_grad()
            one(**batch).loss.backward()
            optimizer.step()
    torch.testing.assert_close(model.classifier.weight, without.classifier.weight, rtol=0, atol=1e-3)
    types, (logits, _) = [*chain(*model.config.type_groups)], opinion(model, collator, [row["text"] for row in rows])
    held = [[any(event["type"] == kind for event in row["events"]) for kind in types] for row in rows]
    assert (logits > 0).tolist() == held


def test_a_sentence_with_an_unknown_tag_teaches_it_nothing(built):
    model, collator = built
    known = {"text": SENTENCES[0], "events": [{"start": 2, "end": 4, "type": "火灾"}]}
    both = {"text": "".join(SENTENCES[:2]), "events": [*known["events"], {"start": 7, "end": 9, "type": "new"}]}
    found, expected = (
        torch.autograd.grad(model(**collator([row])).loss, model.type_prior.weight) for row in (both, known)
    )
    torch.testing.assert_close(found, expected)


def test_a_negative_strength_is_refused():
    with pytest.raises(ValueError, match="0 or more"):
        TLNNConfig(type_prior=-1.0)
