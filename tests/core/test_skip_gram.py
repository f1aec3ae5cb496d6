import random

import numpy as np
import pytest
import torch

from graphbert.core.skip_gram import Tables, learn_vectors, update
from tlnn import Lexicon


def test_an_update_follows_the_gradient_of_the_papers_objective():
    torch.manual_seed(0)
    senses, contexts, sememes = leaves = [torch.randn(rows, 5, requires_grad=True) for rows in (4, 6, 3)]
    bags, neighbours, others, labels = [[0, 1], [2], [1]], [0, 2], [3, 4, 5], [1.0, 0.0, 0.0]
    attention = (torch.stack([sememes[bag].mean(0) for bag in bags]) @ contexts[neighbours].mean(0)).softmax(0)
    logits = contexts[others] @ (attention @ senses[1:])
    torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(labels), reduction="sum").backward()

    indexes = np.array([0, 1, 4]), np.array([0, 0, 2, 3, 4]), np.array([0, 1, 2, 1])
    tables = Tables(*(leaf.detach().numpy().copy() for leaf in leaves), *indexes)
    update(tables, 1, np.array(neighbours), np.array(others), np.array(labels), 0.5)
    for leaf, table in zip(leaves, tables, strict=False):
        torch.testing.assert_close(torch.from_numpy(table), leaf - 0.5 * leaf.grad)


def test_senses_move_to_their_own_topics():
    rng = random.Random(0)
    topics = [["河", "水", "岸", "bank"], ["钱", "贷", "存", "bank"]]
    sentences = [rng.choices(rng.choice(topics), k=8) for _ in range(1500)]
    lexicon = Lexicon({"bank": [["水域"], ["金融"]]})
    learned = learn_vectors(sentences, lexicon.named_senses, size=16, window=3, negatives=3, subsampling=1, epochs=3)
    vector = {name: own / own.norm() for name, own in learned.items()}
    assert vector["河"] @ vector["水"] > vector["河"] @ vector["钱"] + 0.3
    leanings = sorted(vector[sense] @ (vector["河"] - vector["钱"]) for sense in ("bank#1", "bank#2"))
    assert leanings[0] < -0.2 and leanings[1] > 0.2


def test_too_little_text_is_refused():
    with pytest.raises(ValueError, match="no word occurs"):
        learn_vectors([["工厂昨夜起火"]])
