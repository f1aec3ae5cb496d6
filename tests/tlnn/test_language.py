from itertools import product

import pytest

from tlnn import TLNNTokenizer

ENGLISH = "The factory caught fire last night, and two of the workers were taken to a hospital in the city."
FRENCH = "Une usine a pris feu cette nuit, et deux des ouvriers ont été conduits dans un hôpital de la ville voisine."
ODD_LINES = ["2024-03-01", "John Smith", "https://example.org/news/fire", "***", "Institute of Fire Safety", ENGLISH]


@pytest.fixture(scope="module")
def english():
    """The check of a model with a vocabulary of a real size."""
    rare = " ".join(map("".join, product("qxz", repeat=7)))
    return TLNNTokenizer.from_texts([ENGLISH, ENGLISH, rare]).language_check


@pytest.mark.parametrize(
    "inputs", [ENGLISH, "Fire broke out", ["工厂起火", ENGLISH], "Ночью начался пожар", "龘靐齉爩鱻麤龗灪"]
)
def test_a_chinese_model_refuses_what_it_cannot_read(detect, inputs):
    with pytest.raises(ValueError, match="cannot read"):
        detect(inputs)
    detect.model.config.check_language = False
    assert isinstance(detect(inputs), list)


@pytest.mark.parametrize("text", ["工厂昨夜起火", FRENCH])
def test_an_english_model_refuses_other_languages(english, text):
    with pytest.raises(ValueError, match="cannot read"):
        english([text])


@pytest.mark.parametrize("text", [ENGLISH, "Mrs. Lennox gasped.", "Workers left 北京 last night.", "王小明"])
def test_new_words_and_foreign_names_are_read(english, text, caplog):
    english([text])
    assert not caplog.text


@pytest.mark.parametrize("line", ODD_LINES)
@pytest.mark.parametrize("place", [0, 32])  # the last is alone among the inputs that are read together
def test_one_odd_line_does_not_stop_a_run(detect, line, place, caplog):
    texts = ["工厂昨夜起火"] * 32
    found = detect([*texts[:place], line, *texts[place:]], batch_size=1)
    assert [own[0]["trigger"] for own in found[:place] + found[place + 1 :]] == ["起火"] * 32
    assert ("cannot read 1 of" in caplog.text) == (line in ODD_LINES[-2:])


def test_a_run_that_turns_to_another_language_is_stopped(detect):
    with pytest.raises(ValueError, match="cannot read"):
        detect(["工厂昨夜起火"] * 64 + [ENGLISH] * 32, batch_size=1)


def test_a_model_trained_on_two_languages_reads_both(caplog):
    TLNNTokenizer.from_texts([ENGLISH, "工厂昨夜起火，两名工人被送往医院。"]).language_check([ENGLISH, "工厂起火"])
    assert not caplog.text
