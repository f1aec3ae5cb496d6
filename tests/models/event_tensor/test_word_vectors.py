from importlib.util import find_spec
from itertools import islice, product
from string import ascii_lowercase

import pytest
import torch
from torch.nn import functional
from transformers import AutoModel

from graphbert import DataError, WordVectors
from graphbert.core.word_vectors import split_words
from graphbert.models.event_tensor import MeanEncoder, load_word_vectors, vectors_from_encoder
from graphbert.models.event_tensor.vocabulary import word_tokenizer
from tests import tiny
from tests.extras import require
from tests.tiny_tensors import random_vectors, write_vectors


@pytest.mark.parametrize("header", [False, True], ids=["glove", "word2vec"])
def test_a_file_gives_its_first_words_and_the_needed_ones(header, tmp_path):
    vectors = random_vectors()
    loaded = load_word_vectors(write_vectors(tmp_path / "v.txt", vectors, header), ["not"], max_words=3)
    assert loaded.words == [*vectors.words[:3], "not"]
    torch.testing.assert_close(loaded.vectors[3], vectors.vectors[vectors.words.index("not")])


def test_every_word_kept_is_one_that_the_tokenizer_finds():
    words = ["Apple", "apple", "Café", "new_york", "[PAD]", "起火", "."]
    vectors = WordVectors.from_words(words, torch.arange(7.0)[:, None])
    assert dict(zip(vectors.words, vectors.vectors[:, 0].tolist(), strict=True)) == {
        "apple": 0,
        "cafe": 2,
        "起火": 5,
        ".": 6,
    }
    assert word_tokenizer(vectors).encode("APPLE café 起火.").tokens == vectors.words


def test_the_quick_split_agrees_with_the_tokenizers():
    text = "Didn't  pay $4.50_now,\tU.S.-made [X]"
    assert [*split_words(text), "e"] == split_words(f"{text} é")


def test_a_spacy_model(tmp_path):
    require(find_spec("spacy"), "spacy")
    import spacy

    model = spacy.blank("en")
    model.to_disk(tmp_path / "bare")
    with pytest.raises(DataError, match="no table of word vectors"):
        load_word_vectors(tmp_path / "bare")
    for row, word in enumerate(["4x4", "aardvark", "Soup", "Eat", "eat", "zebra", "the"]):
        model.vocab.set_vector(word, torch.tensor([row, 1.0]).numpy())
    model.to_disk(tmp_path / "full")
    vectors = load_word_vectors(tmp_path / "full", ["zebra"], max_words=4)
    assert (vectors.words, vectors.vectors[:, 0].tolist()) == (["the", "zebra", "eat", "soup"], [6, 5, 4, 2])
    with pytest.raises(DataError, match="no spaCy model"):
        load_word_vectors("json")


def test_an_encoder_reads_each_word_after_the_prompt(tmp_path):
    tokenizer, model = tiny.tokenizer(), AutoModel.from_config(tiny.backbone_config()).eval()
    tokenizer.save_pretrained(tmp_path)
    model.save_pretrained(tmp_path)
    vectors = vectors_from_encoder(MeanEncoder(str(tmp_path)), ["soup", "zebra"], prompt="read", max_words=4)
    assert vectors.words == ["x", "not", *tiny.WORDS[:2], "soup"]
    expected = model(**tokenizer("read soup", return_tensors="pt")).last_hidden_state[0].mean(0)
    torch.testing.assert_close(vectors.vectors[-1], expected)


def test_refining_draws_like_words_together_and_shortens_common_ones():
    torch.manual_seed(0)
    words = ["".join(letters) for letters in islice(product(ascii_lowercase, repeat=3), 5000)]
    raw = torch.randn(500, 32).repeat(10, 1) + 0.6 * torch.randn(5000, 32)
    refined = WordVectors(words, raw).refined(32).vectors
    before, after = (functional.cosine_similarity(table[:500], table[500:1000]).mean() for table in (raw, refined))
    assert after > before + 0.1
    assert functional.cosine_similarity(refined[1:], refined[:-1]).mean().abs() < 0.05
    assert refined[0].norm() < 0.1 and refined[-1].norm() > 0.95
    assert WordVectors(words, raw).refined(8).vectors.shape == (5000, 8)
