import copy
import random

import pytest
import torch

from tlnn import TLNNTokenizer


def matched(tokenizer, text):
    """The text of each edge."""
    encoding = tokenizer(text, return_offsets_mapping=True)
    offsets = encoding["offset_mapping"]
    return sorted(text[offsets[start][0] : offsets[end - 1][1]] for start, end, _ in encoding["lattice"])


def test_every_word_enters_once_for_each_sense():
    rng = random.Random(0)
    lexicon = {"".join(rng.choices("火起𠮷打", k=rng.randint(1, 4))): [["甲"]] * rng.randint(1, 3) for _ in range(30)}
    text = "".join(rng.choices("火起𠮷打😀", k=80))
    expected = [
        word for at in range(80) for word, senses in lexicon.items() if text.startswith(word, at) for _ in senses
    ]
    assert matched(TLNNTokenizer.from_texts([text], lexicon), text) == sorted(expected)
    plain = TLNNTokenizer.from_texts([text], lexicon, use_senses=False)
    assert set(matched(plain, text)) == {word for word in expected if len(word) > 1}
    assert len(plain(text)["lattice"]) == len({(start, end) for start, end, _ in plain(text)["lattice"]})


def test_english_matches_whole_words_and_phrases():
    text = "The CEO Stepped  down; a stepladder fell."
    tokenizer = TLNNTokenizer.from_texts([text], ["stepped down", "step", "down", "the"])
    assert tokenizer.tokenize(text) == ["the", "ceo", "stepped", "down", ";", "a", "stepladder", "fell", "."]
    assert matched(tokenizer, text) == ["Stepped  down", "The", "down"]


def test_width_case_and_digits_are_folded():
    tokenizer = TLNNTokenizer.from_texts(["a股涨0元"], ["A股", "110"])
    assert tokenizer.encode("Ａ股涨７元") == tokenizer.encode("a股涨0元")
    assert tokenizer.decode(tokenizer.encode("Ａ股跌")) == "a股[UNK]"
    assert matched(tokenizer, "ａ股119，110") == ["110", "ａ股"]


def test_unseen_and_added_words_match_through_their_sememes(build, tmp_path):
    tokenizer = build()[1].tokenizer
    tokenizer.add_words({"走水": [["着火", "no such sememe"]]})
    tokenizer.add_words(["工厂", "新词"])
    tokenizer.save_pretrained(tmp_path)
    tokenizer = copy.deepcopy(TLNNTokenizer.from_pretrained(tmp_path))
    assert matched(tokenizer, "新词失火走水") == ["失火", "新词", "火", "火", "走水"]
    assert tokenizer.lexicon["工厂"] == [["设施", "制造"]]
    no_own_vector = [0, 0, tokenizer.vocabularies["sememes"]["着火"]]
    for word in "走水", "失火":
        assert no_own_vector in tokenizer(word, padding=True)["sense_features"]


def test_a_lexicon_that_matches_almost_nothing_is_reported(caplog):
    TLNNTokenizer.from_texts(["工厂昨夜起火"] * 5, ["起火"])
    assert not caplog.text
    TLNNTokenizer.from_texts(["工厂昨夜起火"] * 5, ["fire", "工廠"])
    assert "matches almost nothing" in caplog.text


def test_padding_and_truncation_follow_the_usual_options(build):
    tokenizer, texts = build()[1].tokenizer, ["工厂起火", "火"]
    direct = tokenizer(texts, padding=True, return_tensors="pt")
    torch.testing.assert_close(dict(tokenizer.pad(tokenizer(texts), return_tensors="pt")), dict(direct))
    assert tokenizer(texts, padding="max_length", max_length=5, padding_side="left")["attention_mask"][1] == [0] * 4 + [
        1
    ]
    assert tokenizer(texts[0], truncation=True, max_length=3) == tokenizer("工厂起")
    with pytest.raises(ValueError, match="whole texts"):
        tokenizer("工厂", "起火")


def test_added_tokens_get_new_ids(build):
    model, collator = build()
    size = len(collator.tokenizer)
    assert collator.tokenizer.add_tokens(["龘", "火"]) == 1
    model.resize_token_embeddings(len(collator.tokenizer), mean_resizing=False)
    assert collator.tokenizer.encode("龘") == [size]
    assert model(**collator.tokenizer("龘", return_tensors="pt")).logits.isfinite().all()
