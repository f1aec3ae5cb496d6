import pytest
import torch
from torch.nn import functional
from transformers import AutoModel, AutoModelForMultipleChoice, AutoModelForPreTraining, AutoProcessor, pipeline

from datasets_scripts.events import MODALITIES
from graphbert import DataError, EventTensorConfig, EventTensorForMultipleChoice, EventTensorForPreTraining
from graphbert.models.event_tensor import UnknownWordWarning
from graphbert.models.event_tensor.configuration_event_tensor import COMPOSITIONS
from graphbert.schemas.search import bare_event
from tests.tiny import random_questions
from tests.tiny_tensors import embedding_pipeline, random_vectors, tensor_model

EVENTS = ["X|eat|soup", "rest", {"subject": "doctor", "predicate": "take", "object": "train ticket", "negated": True}]


@pytest.mark.parametrize("composition", COMPOSITIONS)
def test_every_head_loads_a_checkpoint_and_batching_changes_nothing(composition, tmp_path):
    model, processor = tensor_model(EventTensorForPreTraining, composition=composition)
    expected = model.base_model(**processor(EVENTS)).pooler_output
    assert expected.norm(dim=-1).min() > 0, "an empty slot must not wipe the event out"
    model.save_pretrained(tmp_path / "first")
    processor.save_pretrained(tmp_path / "first")
    pipeline("event-embedding", model=tmp_path / "first").save_pretrained(tmp_path / "second")

    inputs = AutoProcessor.from_pretrained(tmp_path / "second")(EVENTS)
    for auto in (AutoModel, AutoModelForPreTraining, AutoModelForMultipleChoice):
        loaded = auto.from_pretrained(tmp_path / "second").base_model
        torch.testing.assert_close(loaded(**inputs).pooler_output, expected)
    pipe = pipeline("event-embedding", model=tmp_path / "second")
    torch.testing.assert_close(torch.tensor([pipe(event) for event in EVENTS]), expected)
    torch.testing.assert_close(torch.tensor(pipe(EVENTS * 200, batch_size=300))[-3:], expected)


@pytest.mark.parametrize("frozen", [True, False])
def test_word_vectors_stay_frozen_after_loading(frozen, tmp_path):
    model, processor = tensor_model(freeze_word_vectors=frozen)
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    loaded(**processor(EVENTS)).pooler_output.sum().backward()
    assert (loaded.word_vectors.weight.grad is None) == frozen


@pytest.mark.parametrize(("pooling", "divisor"), [("mean", 3), ("sum", 1)])
def test_a_phrase_pools_its_words_and_pieces(pooling, divisor):
    model, processor = tensor_model(pooling=pooling)
    vectors = dict(zip(random_vectors().words, random_vectors().vectors, strict=True))
    slots = model(**processor("doctor|take|Train TICKETS")).last_hidden_state[0]
    torch.testing.assert_close(slots[0], vectors["doctor"])
    torch.testing.assert_close(slots[2], (vectors["train"] + vectors["ticket"] + vectors["##s"]) / divisor)


@pytest.mark.parametrize(
    ("event", "same"),
    [
        ("the doctor take a pill", "doctor|take|pill"),
        ("X not eat bean soup", {"subject": "X", "predicate": "eat", "object": "bean soup", "negated": True}),
        ("|rest|", "rest"),
        ("X|dig into|hole", {"subject": "X", "predicate": "dig", "preposition": "into", "indirect_object": "hole"}),
        ("|eat|soup on train", {"predicate": "eat", "object": "soup", "preposition": "on", "indirect_object": "train"}),
        ("X did not eat soup", {"subject": "X", "predicate": "eat", "object": "soup", "negated": True}),
        ("X won't eat soup", "X|will not eat|soup"),
        ("X will eat soup", {"subject": "X", "predicate": "eat", "object": "soup", "modality": "future"}),
        ("X might not rest", {"subject": "X", "predicate": "rest", "negated": True, "modality": "possible"}),
    ],
)
def test_ways_to_write_one_event(event, same):
    pipe = embedding_pipeline()
    assert pipe(event) == pipe(same) != pipe("X|pay|bill")


@pytest.mark.parametrize("composition", COMPOSITIONS)
def test_each_mark_moves_an_event_and_keeps_the_cosines_among_events_marked_alike(composition):
    pipe = embedding_pipeline(random_vectors(16), composition=composition)
    events = [bare_event("X|eat|soup"), bare_event("doctor|take|train")]
    marks = [{}, {"negated": True}, *({"modality": name} for name in MODALITIES)]
    vectors = torch.stack([pipe.embed([event | mark for event in events]) for mark in marks])
    assert len(vectors[:, 0].unique(dim=0)) == len(marks)
    cosines = vectors.prod(1).sum(-1)
    torch.testing.assert_close(cosines, cosines[:1].expand(len(marks)))


def test_an_auxiliary_stays_with_its_verb():
    assert bare_event("Mia did not pay the bill") == {"subject": "Mia", "predicate": "did not pay", "object": "bill"}


@pytest.mark.parametrize("word", ["zebra", "火", "\u200b"])
def test_an_unknown_word_is_reported_and_its_event_kept(word):
    with pytest.warns(UnknownWordWarning, match=repr(word).replace("\\", "\\\\")):
        vectors = embedding_pipeline(composition="predicate_tensor").embed(["X|eat|soup", f"X|eat|{word}"])
    torch.testing.assert_close(vectors.norm(dim=-1), torch.ones(2))


def test_cloze_scores_are_mean_cosines():
    model, processor = tensor_model(EventTensorForMultipleChoice)
    questions = random_questions([(1, 2), (6, 5), (3, 3)])
    logits = model(**processor(questions)).logits
    for question, row in zip(questions, logits, strict=True):
        context, candidates = (
            model.base_model(**processor(question[side])).pooler_output for side in ("context", "candidates")
        )
        cosines = functional.cosine_similarity(candidates[:, None], context, dim=-1).mean(1)
        torch.testing.assert_close(row[: len(cosines)] * model.config.temperature, cosines)
        assert (row[len(cosines) :] < -1e30).all()


def test_pipeline_options_and_bad_input():
    pipe = embedding_pipeline()
    assert pipe([]) == [] and pipe.embed([]).shape == (0, 6)
    torch.testing.assert_close(torch.stack(pipe(EVENTS, normalize=True, return_tensors=True)), pipe.embed(EVENTS))
    with pytest.raises(DataError, match="event 1: an event needs a predicate"):
        pipe(["rest", {"subject": "X"}])
    with pytest.raises(DataError, match="600 tokens; a slot takes 512"):
        pipe("X|eat|" + "soup " * 600)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"composition": "tensor"}, "use one of"),
        ({"hidden_size": 10}, "twice the word size"),
        ({"composition": "role_factored", "word_size": 768}, "a full tensor takes up to 512"),
        ({"temperature": 0.0}, "above 0"),
    ],
)
def test_bad_configs(options, message):
    with pytest.raises(ValueError, match=message):
        EventTensorConfig(**options)
