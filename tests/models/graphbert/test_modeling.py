from itertools import product

import pytest
import torch
from transformers import AutoModel, DistilBertConfig, pipeline

from graphbert import DataCollatorForNextEvent, DataError, GraphBertConfig, GraphBertForMultipleChoice
from tests import tiny
from tests.contract.runs import CHECKPOINTING

ENCODINGS = pytest.mark.parametrize("encoding", ["shared", "joint", "separate"])
ATTENTIONS = pytest.mark.parametrize("attention", ["sdpa", "eager"])


@ATTENTIONS
@pytest.mark.parametrize("backbone", ["bert", "roberta", "xlm-roberta"])
def test_without_graph_modules_the_output_is_the_backbones(backbone, attention):
    model, processor = tiny.graphbert(tiny.backbone_config(backbone), attention, graph_mode="none", encoding="joint")
    assert model.graphbert.backbone.config._attn_implementation == attention
    inputs = processor(tiny.random_questions([(3, 2)]))
    first = inputs["event_ids"][0] <= 3
    expected = model.graphbert.backbone(
        inputs["input_ids"][:, first], token_type_ids=inputs["token_type_ids"][:, first]
    )
    found = model.graphbert(**inputs).last_hidden_state[:, 0, : first.sum()]
    torch.testing.assert_close(found, expected.last_hidden_state)


@ATTENTIONS
def test_a_shared_context_is_encoded_as_the_backbone_encodes_it_alone(attention):
    model, processor = tiny.graphbert(attention=attention, graph_mode="none")
    inputs = processor(tiny.random_questions([(3, 60)]))
    context = inputs["token_type_ids"][0] == 0
    expected = model.graphbert.backbone(inputs["input_ids"][:, context]).last_hidden_state
    torch.testing.assert_close(model.graphbert(**inputs).last_hidden_state[:, context], expected)


@ENCODINGS
def test_the_inferers_weights_reach_the_logits(encoding):
    model, processor = tiny.graphbert(encoding=encoding)
    inputs = processor(tiny.random_questions([(4, 5)]))
    logits = tiny.wake_inferer(model.double(), inputs)(**inputs).logits
    gradients = torch.autograd.grad(logits.square().sum(), list(model.graphbert.inferer.parameters()))
    assert all(gradient.abs().max() > 1e-9 for gradient in gradients)
    tiny.scramble(model.graphbert.inferer, seed=1)
    assert (model(**inputs).logits - logits).abs().max() > 1e-5


@ATTENTIONS
@pytest.mark.parametrize(
    ("encoding", "graph_mode"), [*product(["shared", "joint"], ["infer", "retrieve", "none"]), ("separate", "infer")]
)
def test_labels_padding_and_other_candidates_leave_a_logit_alone(encoding, attention, graph_mode):
    model, processor = tiny.graphbert(attention=attention, encoding=encoding, graph_mode=graph_mode)
    question, larger = tiny.random_questions([(3, 4), (9, 50)])
    expected = model(**processor(question)).logits[0]

    for label in range(4):
        torch.testing.assert_close(
            model(**DataCollatorForNextEvent(processor)([question | {"label": label}])).logits[0], expected
        )

    inputs = processor([question, larger])
    padding = int((inputs["attention_mask"][0] == 0).sum())
    inputs["input_ids"][0, -padding:] = 9
    torch.testing.assert_close(model(**inputs).logits[0, :4], expected)
    for name in ("input_ids", "attention_mask", "token_type_ids", "event_ids"):
        inputs[name][0] = inputs[name][0].roll(padding)
    torch.testing.assert_close(model(**inputs).logits[0, :4], expected)

    among_others = question | {"candidates": larger["candidates"] + question["candidates"][::-1]}
    torch.testing.assert_close(model(**processor(among_others)).logits[0, -4:].flip(0), expected)


def test_the_context_is_computed_once_however_many_candidates_there_are():
    model, processor = tiny.graphbert()
    inputs = processor(tiny.random_questions([(8, 1000)]))
    seen = []
    model.graphbert.backbone.encoder.layer[0].intermediate.register_forward_pre_hook(
        lambda _, args: seen.append(len(args[0]))
    )
    model(**inputs)
    assert seen == [inputs["input_ids"].numel()]


@ENCODINGS
def test_the_faster_products_of_prediction_give_the_same_logits(encoding):
    model, processor = tiny.graphbert(encoding=encoding)
    inputs = processor(tiny.random_questions([(3, 4), (9, 50)]))
    expected = model(**inputs).logits
    with torch.inference_mode():
        torch.testing.assert_close(model(**inputs).logits, expected, atol=1e-4, rtol=1e-4)


def test_gradient_checkpointing_gives_the_same_gradients():
    model, processor = tiny.graphbert()
    batch = DataCollatorForNextEvent(processor)(tiny.random_questions([(3, 4), (2, 2)]))
    expected = torch.autograd.grad(model.train()(**batch).loss, list(model.parameters()))
    getattr(model, f"{CHECKPOINTING}_enable")()
    calls = []
    model.graphbert.backbone.encoder.layer[0].intermediate.register_forward_pre_hook(lambda *_: calls.append(1))
    model(**batch).loss.backward()
    assert len(calls) == 2
    torch.testing.assert_close([parameter.grad for parameter in model.parameters()], list(expected))


@ENCODINGS
def test_a_long_input_has_a_finite_loss_under_bf16(encoding):
    model, processor = tiny.graphbert(encoding=encoding)
    batch = DataCollatorForNextEvent(processor)(tiny.random_questions([(100, 5), (1, 2)]))
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(**batch).loss
    loss.backward()
    assert loss.isfinite() and all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize(("depth", "layers"), [(1, (0, 0)), (2, (1, 1)), (6, (4, 5)), (12, (7, 10)), (24, (14, 20))])
def test_insertion_layers_scale_with_depth(depth, layers):
    config = GraphBertConfig(backbone_config=tiny.backbone_config(num_hidden_layers=depth))
    assert (config.aggregator_layer, config.merger_layer) == layers


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backbone_config": DistilBertConfig()}, "cannot use a distilbert backbone"),
        ({"aggregator_layer": 9, "merger_layer": 8}, "aggregator_layer <= merger_layer < 12"),
        ({"encoding": "both"}, "use one of shared, joint"),
        ({"encoding": "separate", "graph_mode": "none"}, "needs the shared or the joint encoding"),
    ],
)
def test_a_bad_config_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        GraphBertConfig(**options)


def test_a_new_model_keeps_the_backbones_weights_and_starts_close_to_it(tmp_path):
    AutoModel.from_config(tiny.backbone_config()).save_pretrained(tmp_path)
    model, bare = (GraphBertForMultipleChoice.from_backbone(tmp_path, graph_mode=mode) for mode in ("infer", "none"))
    pretrained = AutoModel.from_pretrained(tmp_path, add_pooling_layer=False)
    torch.testing.assert_close(model.graphbert.backbone.state_dict(), pretrained.state_dict(), atol=0, rtol=0)
    inputs = tiny.graphbert()[1](tiny.random_questions([(4, 5)]))
    torch.testing.assert_close(
        model.graphbert(**inputs).pooler_output, bare.graphbert(**inputs).pooler_output, atol=0.02, rtol=0
    )


def test_too_long_a_context_loses_its_oldest_whole_events_and_says_so():
    model, processor = tiny.graphbert(tiny.backbone_config(max_position_embeddings=32))
    rank = pipeline("next-event", model=model, processor=processor)
    context = [tiny.event(step) for script in tiny.SCRIPTS[:2] for step in script.split(", ")]
    candidates = ["X rest", "X recover"]
    with pytest.warns(UserWarning, match="left out its 5 oldest events"):
        cut = rank({"context": context, "candidates": candidates})
    assert cut == rank({"context": context[5:], "candidates": candidates})
    assert cut != rank({"context": context[6:], "candidates": candidates})
    with pytest.raises(DataError, match="the model reads 32"):
        rank({"context": ["soup " * 40], "candidates": candidates})


def test_fields_and_their_words_are_the_same_input_and_special_tokens_stay_text():
    processor = tiny.graphbert()[1]
    fields = processor({"context": [tiny.event("pay bill", negated=True)], "candidates": ["rest", "[SEP]"]})
    words = processor({"context": ["X not pay bill"], "candidates": ["rest", "[SEP]"]})
    torch.testing.assert_close(fields.data, words.data)
    assert (words["input_ids"] == processor.tokenizer.sep_token_id).sum() == 3
