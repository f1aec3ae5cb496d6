"""The bi-encoder beside a transcription that reads one event, and scores one candidate, at a time."""

import pytest
import torch
from torch.nn import functional

from graphbert import DataCollatorForNextEvent
from tests import tiny
from tests.models.graphbert.test_equations import divergences, infer

SIZES = [(1, 2), (4, 5), (11, 3), (2, 70)]


def unit(vector):
    return vector / vector.norm(dim=-1, keepdim=True)


def read(core, processor, event):
    """An event's token ids and their states. [CLS] sees only itself."""
    words = [word for word in ("[CLS]", "x", event["predicate"], event["object"], "[SEP]") if word]
    ids = processor.tokenizer.convert_tokens_to_ids(words)
    positions = torch.arange(len(ids))[None] + (0 if core.config.backbone_config.model_type == "bert" else 2)
    hidden = core.backbone.embeddings(input_ids=torch.tensor([ids]), position_ids=positions)
    mask = torch.zeros(1, 1, len(ids), len(ids), dtype=hidden.dtype)
    mask[..., 0, 1:] = -torch.inf
    for layer in core.backbone.encoder.layer:
        hidden = layer(hidden, mask)
    return ids[1:], hidden[0, 1:]


def query_of(linker, context):
    distances = torch.arange(len(context)).flip(0).clamp(max=7)
    states = functional.gelu(linker.own(context) + linker.around(context.mean(0)) + linker.distance(distances))
    weights = linker.gate(states)[:, 0].softmax(0)
    query = weights @ context + linker.query(torch.cat([weights @ context, weights @ states]))
    return unit(query) * 12 * linker.sharpness(context.mean(0)).exp()


def link_loss_of(query, index, answers, chain_ids):
    negatives = [answer for answer, chain in zip(answers, chain_ids, strict=True) if chain != chain_ids[index]]
    links = torch.stack([answers[index], *negatives]) @ query
    return -links.log_softmax(0)[0] + 0.1 * links.exp().mean().log().square()


def one_candidate(model, processor, context, candidate):
    """The candidate's score, the query, the key and the Tutor's rows."""
    core = model.graphbert
    *earlier, (ids, states) = readings = [read(core, processor, event) for event in [*context, candidate]]
    events = torch.stack([tokens.mean(0) for _, tokens in readings])
    neighbours = [[j for j in range(len(context)) if j != i] for i in range(len(events))]
    adjacency = infer(core.inferer, events, neighbours, joint=False)
    own, cosines = events[-1], unit(events[:-1]) @ unit(events[-1])
    comparisons = [cosines.max(), cosines.min(), cosines.mean(), cosines[-1], cosines @ adjacency[-1, :-2]]
    score = core.comparer.comparison_weights(own) @ torch.stack([*comparisons, adjacency[-1, -1]])
    seen = {token for tokens, _ in earlier for token in tokens}
    score = score + sum(core.comparer.token_weight(states[i])[0] for i, token in enumerate(ids) if token in seen)
    query, key = query_of(core.linker, events[:-1]), unit(own + core.linker.key(own))

    nodes = processor.graph.node_ids([*context, candidate])[None]
    counted = [
        torch.tensor(a[0]).double() for a in (processor.graph.adjacency(nodes), processor.graph.frequencies(nodes))
    ]
    rows = divergences(adjacency, *counted, neighbours, joint=False)
    return score + query @ key + model.classifier(own)[0], query, key, rows


@pytest.mark.parametrize(("backbone", "attention"), [("bert", "sdpa"), ("roberta", "eager")])
def test_outputs_and_gradients_match_the_equations(backbone, attention):
    model, processor = tiny.graphbert(tiny.backbone_config(backbone), attention, encoding="separate")
    questions, chain_ids = tiny.random_questions(SIZES), [5, -2, 5, 0]
    tiny.wake_inferer(model.double(), processor(questions))
    output = model(**DataCollatorForNextEvent(processor)(questions), chain_ids=torch.tensor(chain_ids))

    losses, queries, answers = [], [], []
    for index, question in enumerate(questions):
        results = [one_candidate(model, processor, question["context"], item) for item in question["candidates"]]
        scores = torch.stack([result[0] for result in results])
        torch.testing.assert_close(output.logits[index, : len(scores)], scores)
        size, rows = len(question["context"]), {}
        for number, (*_, kl) in enumerate(results):
            rows |= {(row, number if row == size else None): value for row, value in kl.items()}
        choice_loss = functional.cross_entropy(scores, torch.tensor(question["label"]))
        losses.append(choice_loss + model.config.graph_loss_weight * sum(rows.values()) / max(len(rows), 1))
        queries.append(results[0][1])
        answers.append(results[question["label"]][2])
    for index, query in enumerate(queries):
        link_loss = link_loss_of(query, index, answers, chain_ids)
        losses[index] = losses[index] + model.config.graph_loss_weight * model.config.link_weight * link_loss

    expected = torch.stack(losses).mean()
    torch.testing.assert_close(output.loss, expected, atol=1e-6, rtol=1e-6)
    parameters = list(model.parameters())
    for found, wanted in zip(*(torch.autograd.grad(loss, parameters) for loss in (output.loss, expected)), strict=True):
        torch.testing.assert_close(found, wanted, atol=1e-6, rtol=1e-5)


def test_an_event_is_read_once_however_often_the_batch_holds_it():
    model, processor = tiny.graphbert(encoding="separate")
    question = {"context": ["rest", "eat soup", "rest"], "candidates": ["eat", "eat soup", "soup eat"]}
    seen = []
    model.graphbert.backbone.encoder.layer[0].intermediate.register_forward_pre_hook(
        lambda _, args: seen.append(args[0].shape[:2].numel())
    )
    states = model.graphbert(**processor([question] * 3)).last_hidden_state
    assert seen == [1 + 2 + 3 + 2 + 3]
    assert torch.equal(states[0, 3:6], states[2, 10:13]) and not torch.equal(states[0, 3], states[0, 8])


def test_an_ignored_question_is_nobodys_negative():
    model, processor = tiny.graphbert(encoding="separate")
    questions = tiny.random_questions(SIZES[:3])
    collate = DataCollatorForNextEvent(processor)
    without = model(**collate(questions[:2]), chain_ids=torch.arange(2)).loss
    ignored = model(**collate([*questions[:2], questions[2] | {"label": None}]), chain_ids=torch.arange(3)).loss
    torch.testing.assert_close(ignored * 3, without * 2)
