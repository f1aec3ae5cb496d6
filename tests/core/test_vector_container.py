import pytest
import torch

from graphbert import WordVectors


def firsts(vectors):
    return [(word, vector[0].item()) for word, vector in vectors.items()]


def test_selecting_leaves_out_unknown_words_and_can_rename():
    vectors = WordVectors(["eat", "Pay"], torch.tensor([[1.0], [2.0]]))
    assert firsts(vectors.select(["Pay", "pay", "eat"])) == [("Pay", 2), ("eat", 1)]
    assert firsts(vectors.renamed({"eat_subj": "eat", "nap_subj": "nap"})) == [("eat_subj", 1)]
    assert not vectors.select([])


def test_extending_keeps_the_first_vector_of_a_word():
    first, second = WordVectors("ab", torch.ones(2, 3)), WordVectors("cb", torch.zeros(2, 3))
    assert firsts(first.extended(second)) == [("a", 1), ("b", 1), ("c", 0)]
    assert firsts(WordVectors().extended(first)) == firsts(first.extended(WordVectors())) == firsts(first)


def test_a_vector_too_few_is_refused():
    with pytest.raises(ValueError, match="for 3 words"):
        WordVectors("abc", torch.ones(2, 3))
