from collections import Counter

import pytest

from datasets_scripts import DataError, kind_of, load
from datasets_scripts import corpora as homes
from datasets_scripts.events import event_text
from datasets_scripts.layouts import triples

HARD = "chef | beat | eggs | cook | whisk up | batter | chef | beat | eggs | chef | beat | rival\n"
RATED = "girl | sing | song | choir | perform | hymn | 5.25\n"
CLOZE = "we|pack|bag\n\nwe|board|train\nHOLDOUT_SEP\nwe|reach|city\nNEG_SEP\ncat|eat|fish\nit|rain|\nDOC_SEP\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "data.txt").write_bytes(text.encode())
        return load(tmp_path / "data.txt", **options)

    return read


def texts(events):
    return [event_text(event) for event in events]


def test_similarity_sets(read):
    [contrast] = read(f"\ufeff\n{HARD}\n".replace("\n", "\r\n"))
    assert texts(contrast["similar"]) == ["chef beat eggs", "cook whisk up batter"]
    assert texts(contrast["dissimilar"]) == ["chef beat eggs", "chef beat rival"]
    [pair] = read(RATED)
    assert (texts(pair["pair"]), pair["rating"]) == (["girl sing song", "choir perform hymn"], 5.25)


@pytest.mark.parametrize("text", [HARD, RATED, CLOZE, "a|b|c\n"])
def test_converted_rows_load_the_same(text, read, cli, tmp_path):
    rows = read(text).to_list()
    cli("convert", tmp_path / "data.txt", "--output", tmp_path / "rows.jsonl")
    assert load(tmp_path / "rows.jsonl").to_list() == rows


def test_cloze_questions_vary_in_size_and_may_lack_the_last_mark(read):
    first, second = read(CLOZE + CLOZE.replace("it|rain|\nDOC_SEP\n", ""))
    assert texts(first["context"]) == ["we pack bag", "we board train"]
    assert sorted(texts(first["candidates"])) == ["cat eat fish", "it rain", "we reach city"]
    assert len(second["candidates"]) == 2
    assert [texts(row["candidates"])[row["label"]] for row in (first, second)] == ["we reach city"] * 2


def test_the_answers_place_cannot_be_learnt(read):
    labels = Counter(read("".join(CLOZE.replace("bag", f"bag {n}") for n in range(600)))["label"])
    assert len(labels) == 3 and min(labels.values()) > 160


def test_a_cloze_event_with_a_lost_bar_is_kept_and_reported(read):
    with pytest.warns(UserWarning, match="line 7: .* read as a plain string"):
        [row] = read(CLOZE.replace("cat|eat", "cat eat"))
    assert "cat eat fish" in texts(row["candidates"])


@pytest.mark.parametrize(
    "text",
    [
        "a|b|c\n|d|\n\n\ne|f|g|The sentence.\n",
        'sep=|\n# Exported today\n"a"|"b"|"c"\n""|"d"|""\n||\ne|f|g|"The sentence."\n',
        "Subject | Predicate | Object\na|b|c\n\n|d|\nDOC_SEP\nDOC_SEP\ne|f|g|The sentence.\nDOC_SEP",
    ],
)
def test_chains_end_at_the_mark_or_else_at_blank_lines(text, read):
    chains = read(text)["events"][:]
    assert list(map(texts, chains)) == [["a b c", "d"], ["e f g"]]
    assert [chains[0][0]["text"], chains[1][0]["text"]] == [None, "The sentence."]


def test_an_endless_chain_is_cut_without_loss(read, monkeypatch):
    monkeypatch.setattr(triples, "MAX_EVENTS", 2)
    assert list(map(len, read("a|b|c\n" * 5)["events"])) == [2, 2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HARD + HARD.replace("| rival", ""), "line 2: found 11 fields"),
        (HARD.replace("whisk up", ""), "line 1: an event has no predicate"),
        (RATED + RATED.replace("5.25", "5,25"), "line 2: the rating is '5,25'"),
        (RATED.replace("5.25", "nan"), "line 1: the rating is 'nan'"),
        ("a|b|c\nd|e\n", "line 2: found 2 fields"),
        (CLOZE.replace("DOC_SEP\n", "") * 2, "line 12: found HOLDOUT_SEP before DOC_SEP"),
        (CLOZE + "we|pack|bag\n", "line 10: this question has no HOLDOUT_SEP"),
        (CLOZE.replace("we|reach|city\n", ""), "line 1: this question has 0 answers"),
    ],
)
def test_bad_lines_are_named(text, message, read):
    with pytest.raises(DataError, match=message):
        read(text)


def test_loading_by_name(served, monkeypatch):
    folder, address = served
    monkeypatch.setattr(homes, "GITHUB", address)
    with pytest.raises(DataError, match=r"cannot download .*hard\.txt.* your own copy"):
        load("hard-similarity")
    published = {
        homes.SIMILARITY_HOME: {"hard.txt": HARD, "hard_extend.txt": HARD * 2, "transitive.txt": RATED},
        homes.CMCNC_HOME: {"cmcnc_dev.txt": CLOZE, "cmcnc_test_final.txt": CLOZE * 3},
    }
    for home, files in published.items():
        (folder / home).mkdir(parents=True)
        for name, text in files.items():
            (folder / home / name).write_text(text)
    assert [len(load(name)) for name in ("hard-similarity", "hard-similarity-extended")] == [1, 2]
    assert kind_of(load("transitive-similarity")) == "rated pairs"
    assert [len(load("cmcnc", split=split)) for split in ("validation", "test")] == [1, 3]
    with pytest.raises(DataError, match="choose one with --split"):
        load("cmcnc")


@pytest.mark.filterwarnings("ignore:.*plain string")
def test_the_published_files(corpora):
    sets = [load(corpora / "event-similarity" / f"{name}.txt") for name in ("hard", "hard_extend", "transitive")]
    sets += [load(corpora / "cmcnc", split=split) for split in ("validation", "test")]
    assert list(map(len, sets)) == [115, 1000, 108, 71, 251]
