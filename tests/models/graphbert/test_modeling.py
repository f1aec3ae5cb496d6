"""What holds for every architecture on a pretrained encoder."""

from pathlib import Path

import pytest
import torch
from transformers import AutoModel, DebertaV2Config, GPT2Config, pipeline

import graphbert
from graphbert import DataCollatorForNextEvent, DataError, GraphBertConfig, GraphBertForMultipleChoice
from graphbert.core import speedups
from tests import tiny
from tests.contract.runs import CHECKPOINTING

MAIN = [{}, {"encoding": "shared"}, {"encoding": "joint"}, {"encoding": "separate"}]
BASELINES = [{"encoding": one, "graph_mode": mode} for one in ("shared", "joint") for mode in ("retrieve", "none")]
ARCHITECTURES = pytest.mark.parametrize("options", MAIN, ids=str)
ATTENTIONS = pytest.mark.parametrize("attention", ["sdpa", "eager"])
RELATIVE = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 8, "type_vocab_size": 0}
SPECIAL = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)
BACKBONES = {
    "bert": {},
    "roberta": {},
    "xlm-roberta": {},
    "distilbert": {"hidden_dim": 32},
    "deberta-v2": RELATIVE | {"position_biased_input": False},
    "modernbert": SPECIAL | {"local_attention": 8},
}


def on_backbone(kind, **options):
    return tiny.graphbert(tiny.backbone_config(kind, **BACKBONES[kind]), None, **options)


@pytest.mark.parametrize("kind", BACKBONES)
def test_without_graph_modules_the_states_and_attentions_are_the_backbones(kind):
    model, processor = on_backbone(kind, graph_mode="none", encoding="joint")
    inputs = processor(tiny.random_questions([(3, 2), (1, 2)]))
    shown = {"output_hidden_states": True, "output_attentions": True}
    found = model.graphbert(**inputs, **shown)
    model.set_attn_implementation("eager")
    for question, size in enumerate((3, 1)):
        kept = (inputs["event_ids"][question] != size) & inputs["attention_mask"][question].bool()
        own, length = {name: inputs[name][question, None, kept] for name in ("input_ids", "token_type_ids")}, kept.sum()
        if kind in ("distilbert", "modernbert"):
            del own["token_type_ids"]
        expected = model.graphbert.backbone(**own, **shown)
        torch.testing.assert_close(found.last_hidden_state[question, 1, :length], expected.last_hidden_state[0])
        for ours, theirs in zip(found.hidden_states, expected.hidden_states, strict=True):
            torch.testing.assert_close(ours[question, 1, :length], theirs[0])
        for ours, theirs in zip(found.attentions, expected.attentions, strict=True):
            torch.testing.assert_close(ours[question, 1, :, :length, :length], theirs[0])


@pytest.mark.parametrize("kind", ["distilbert", "deberta-v2", "modernbert"])
def test_graphbert_starts_from_any_backbone_trains_and_reloads(kind, tmp_path):
    AutoModel.from_config(tiny.backbone_config(kind, **BACKBONES[kind])).save_pretrained(tmp_path / "backbone")
    model, processor = GraphBertForMultipleChoice.from_backbone(tmp_path / "backbone", dropout=0.0), tiny.graphbert()[1]
    questions = tiny.random_questions([(3, 4), (9, 30)])
    output = model.train()(**DataCollatorForNextEvent(processor)(questions))
    output.loss.backward()
    assert model.get_input_embeddings().weight.grad.any()
    model.save_pretrained(tmp_path / "model")
    alone = GraphBertForMultipleChoice.from_pretrained(tmp_path / "model")(**processor(questions[0]))
    torch.testing.assert_close(alone.logits[0], output.logits[0, :4], atol=1e-4, rtol=1e-4)


@ARCHITECTURES
def test_hooks_on_the_backbones_layers_run_and_can_change_the_result(options):
    model, processor = tiny.graphbert(**options)
    inputs, calls = processor(tiny.random_questions([(3, 4)])), []
    expected = model(**inputs, output_attentions=True)
    assert len(expected.attentions) == 3 and model.graphbert.backbone.config._attn_implementation == "sdpa"
    for number, layer in enumerate(model.graphbert.backbone.encoder.layer):
        layer.register_forward_hook(lambda _, inputs, output, number=number: calls.append(number) or -output)
    assert not torch.allclose(model(**inputs).logits, expected.logits) and calls == [0, 1, 2]


@ATTENTIONS
def test_a_shared_context_is_encoded_as_the_backbone_encodes_it_alone(attention):
    model, processor = tiny.graphbert(attention=attention, graph_mode="none")
    inputs = processor(tiny.random_questions([(3, 60)]))
    context = inputs["token_type_ids"][0] == 0
    expected = model.graphbert.backbone(inputs["input_ids"][:, context]).last_hidden_state
    torch.testing.assert_close(model.graphbert(**inputs).last_hidden_state[:, context], expected)


@pytest.mark.parametrize("options", MAIN[1:], ids=str)
def test_the_inferers_weights_have_gradients(options):
    model, processor = tiny.graphbert(**options)
    inputs = processor(tiny.random_questions([(4, 5)]))
    logits = tiny.wake_inferer(model.double(), inputs)(**inputs).logits
    gradients = torch.autograd.grad(logits.square().sum(), list(model.graphbert.inferer.parameters()))
    assert all(gradient.abs().max() > 1e-9 for gradient in gradients)
    tiny.scramble(model.graphbert.inferer, seed=1)
    assert (model(**inputs).logits - logits).abs().max() > 1e-5


@ATTENTIONS
@pytest.mark.parametrize("options", MAIN + BASELINES, ids=str)
def test_labels_padding_and_other_candidates_leave_a_logit_alone(options, attention):
    model, processor = tiny.graphbert(attention=attention, **options)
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


@pytest.mark.parametrize("options", MAIN[:2], ids=str)
def test_the_cost_is_linear_in_the_number_of_candidates(options):
    model, processor = tiny.graphbert(**options)
    candidates = [f"{first} {second} soup" for first in tiny.WORDS for second in tiny.WORDS]
    inputs, shapes = processor({"context": ["enter cafe", "read menu"], "candidates": candidates}), []
    model.graphbert.backbone.encoder.layer[-1].register_forward_pre_hook(lambda _, args: shapes.append(args[0].shape))
    model(**inputs)
    assert shapes[0][1] < 100 and shapes[0][:2].numel() < 1.2 * inputs["input_ids"].numel()


def test_prediction_works_where_torch_lacks_the_faster_product(monkeypatch):
    model, processor = tiny.graphbert()
    inputs = processor(tiny.random_questions([(3, 4)]))
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.setattr(speedups, "_onednn_mode", speedups._onednn_mode.__wrapped__)
    expected = model(**inputs).logits
    with torch.inference_mode():
        torch.testing.assert_close(model(**inputs).logits, expected)


@ARCHITECTURES
def test_the_faster_products_of_prediction_give_the_same_logits(options):
    model, processor = tiny.graphbert(**options)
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


@ARCHITECTURES
def test_a_long_input_has_a_finite_loss_under_bf16(options):
    model, processor = tiny.graphbert(**options)
    batch = DataCollatorForNextEvent(processor)(tiny.random_questions([(100, 5), (1, 2)]))
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(**batch).loss
    loss.backward()
    assert loss.isfinite() and all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize(("depth", "layers"), [(1, (0, 0)), (2, (1, 1)), (6, (4, 5)), (12, (7, 10)), (24, (14, 20))])
def test_insertion_layers_scale_with_depth(depth, layers):
    config = graphbert.JointGraphBertConfig(backbone_config=tiny.backbone_config(num_hidden_layers=depth))
    assert (config.aggregator_layer, config.merger_layer) == layers


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backbone_config": GPT2Config()}, "cannot use a gpt2 backbone"),
        ({"backbone_config": DebertaV2Config(conv_kernel_size=3)}, "convolution would mix candidates"),
        ({"event_layers": 12}, "use 0 to 11, to leave a chain layer"),
        ({"encoding": "joint", "aggregator_layer": 9, "merger_layer": 8}, "use 0 to the merger_layer, 8"),
        ({"encoding": "separate", "graph_mode": "none"}, "no architecture has"),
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


@pytest.mark.parametrize(
    ("context", "candidates", "reason"),
    [
        (["他点了汤"], ["eat soup", "rest"], "100% of the context"),
        (["order soup"], ["喝汤", "放风筝"], "100% of the candidates"),
        (["order soup"], ["eat soup", "rest", "pay bill", "\u200b"], "100% of candidate 3"),
    ],
)
def test_a_question_in_unknown_words_is_refused(context, candidates, reason):
    model, processor = tiny.graphbert()
    rank = pipeline("next-event", model=model, processor=processor)
    with pytest.raises(DataError, match=f"cannot read {reason}"):
        rank({"context": context, "candidates": candidates})
    assert len(rank({"context": ["X order borscht soup"], "candidates": ["X eat borscht", "rest"]})) == 2


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("0.1.0/graphbert", "SharedGraphBert"),
        ("0.1.0/graphbert-joint", "JointGraphBert"),
        ("0.1.0/graphbert-retrieve", "GraphTransformer"),
        ("0.2.0/graphbert-separate", "EventBiEncoder"),
    ],
)
def test_the_class_that_an_old_checkpoint_names_loads_it_as_its_own_architecture(stored, name):
    folder = Path(__file__).parents[2] / "fixtures" / stored
    model, report = GraphBertForMultipleChoice.from_pretrained(folder, output_loading_info=True)
    assert type(model) is getattr(graphbert, f"{name}ForMultipleChoice") and not any(report.values())
    assert type(graphbert.GraphBertModel.from_pretrained(folder)) is getattr(graphbert, f"{name}Model")
