import random

import pytest
import torch
from torch.nn import functional

from graphbert import EventTensorDataset, EventTensorForPreTraining
from graphbert.models.event_tensor.lesson_data import LessonDataset
from graphbert.models.event_tensor.recombination import recombined
from graphbert.models.event_tensor.teacher import Lesson
from tests import tiny
from tests.tiny_tensors import random_vectors, tensor_model

WORDS = random_vectors(12)
EVENTS = [("X", "eat", "soup"), ("doctor", "take", "train"), ("X", "pay", "bill"), ("doctor", "dig", "hole")]


def product_teacher(texts):
    """No sum of word vectors can match it."""
    return torch.stack([WORDS[text.split()[1]] * WORDS[text.split()[2]] for text in texts])


@pytest.fixture(scope="module")
def taught():
    lesson, vectors = Lesson.from_teacher(product_teacher, EVENTS * 2, WORDS, 60, seed=0).reduced(WORDS, 12)
    options = {"composition": "three_way", "hidden_size": 48, "freeze_word_vectors": True}
    model, processor = tensor_model(EventTensorForPreTraining, vectors, **options)
    return model, LessonDataset(EventTensorDataset(tiny.script_chains(8), processor), lesson, processor, seed=0)


def test_every_word_gets_its_turn_where_a_like_word_stood():
    near = {"broth": ["soup"], "devour": ["eat"], "zebra": []}
    made = recombined(EVENTS[:1], near, 6, random.Random(0))
    assert made.count(("X", "eat", "broth")) == made.count(("X", "devour", "soup")) == 2
    assert sum("zebra" in event for event in made) == 2


def test_a_rows_contrasts_do_not_depend_on_its_batch(taught):
    rows = taught[1]
    whole = rows.collate([rows[index] for index in range(len(rows))])["contrast_ids"]
    assert torch.equal(rows.collate([rows[5]])["contrast_ids"][0], whole[5])
    events, _, changed, swapped = whole.flatten(0, 1).unbind(1)
    assert (events != changed).any(-1).sum(-1).max() == 1
    assert torch.equal(swapped[:, [2, 1, 0]], events)


def test_the_tensor_learns_a_product_from_its_teacher(taught):
    model, rows = taught
    batch = rows.collate([rows[index] for index in range(len(rows))])

    def agreement():
        return functional.cosine_similarity(model.base_model(rows.ids).pooler_output[:, :12], rows.vectors).mean()

    assert agreement() < 0.3
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(100):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    assert agreement() > 0.9
