import pytest

from datasets_scripts import load
from datasets_scripts.events import event_text
from graphbert.extraction import Extractor

# Gold coreference makes Bill, not Tom, the one who is spoken of.
ENGLISH = """# newdoc id = pals
1 Tom Tom PROPN NNP _ 2 nsubj _ Entity=(e1-person-1)
2 met meet VERB VBD _ 0 root _ _
3 old old ADJ JJ _ 4 amod _ Entity=(e2-person-2
4 Bill Bill PROPN NNP _ 2 obj _ Entity=e2)|SpaceAfter=No
5 . . PUNCT . _ 2 punct _ _

1 He he PRON PRP _ 4 nsubj _ Entity=(e2-person-1)
2-3 wasn't _ _ _ _ _ _ _ _
2 was be AUX VBD _ 4 cop _ _
3 n't not PART RB _ 4 advmod _ _
4 happy happy ADJ JJ _ 0 root _ _

1 He he PRON PRP _ 3 nsubj:pass _ Entity=(e2-person-1)
2 was be AUX VBD _ 3 aux:pass _ _
3 picked pick VERB VBN _ 0 root _ _
3.1 picked pick VERB VBN _ _ _ 3:conj _
4 up up ADP RP _ 3 compound:prt _ _
5 by by ADP IN _ 6 case _ _
6 police police NOUN NNS _ 3 obl:agent _ _

"""
CHINESE = """# newdoc id = 面
1 小王 小王 PROPN NNP _ 2 nsubj _ SpaceAfter=No
2 吃 吃 VERB VV _ 0 root _ SpaceAfter=No
3 面 面 NOUN NN _ 2 obj _ SpaceAfter=No
4 被 被 AUX BB _ 6 aux:pass _ SpaceAfter=No
5 老板 老板 NOUN NN _ 6 obl:agent _ SpaceAfter=No
6 批评 批评 VERB VV _ 2 parataxis _ SpaceAfter=No

"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr("graphbert.extraction.extractor.load_parser", pytest.fail)

    def to_file(text):
        lines = [line if line.startswith("#") else line.replace(" ", "\t") for line in text.split("\n")]
        (tmp_path / "in.conllu").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "in.conllu"

    return to_file


def told(documents, **options):
    return {
        chain["id"]: [event_text(event) for event in chain["events"]] for chain in Extractor()(documents, **options)
    }


def test_a_ready_analysis_needs_no_parser(write):
    assert told(write(ENGLISH + CHINESE)) == {
        "pals": ["someone meet X", "X not be happy", "police pick up X"],
        "面": ["X 吃 面", "老板 批评 X"],
    }


def test_the_text_and_clusters_are_rebuilt_and_survive_conversion(write, cli, tmp_path):
    [document] = load(path := write(ENGLISH))
    assert document["text"] == "Tom met old Bill. He wasn't happy He was picked up by police"
    mentions = [[document["text"][start:end] for start, end in cluster] for cluster in document["clusters"]]
    assert mentions == [["Tom"], ["old Bill", "He", "He"]]
    cli("convert", path, "--output", tmp_path / "rows.jsonl")
    assert told(tmp_path / "rows.jsonl") == told(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2 met meet", "2 met", "line 3: 9 columns"),
        ("2 nsubj _ Entity=(e1", "9 nsubj _ Entity=(e1", "line 2: a head is 9"),
        ("VBD _ 0 root", "VBD _ 1 root", "line 2: the heads of this sentence form a circle"),
        ("Entity=e2)|", "", "e2 is never closed"),
        ("Entity=(e2-person-2", "_", "line 5: entity e2 is closed but not open"),
    ],
)
def test_a_malformed_document_is_reported_and_the_next_is_read(write, old, new, message):
    errors = []
    assert list(told(write(ENGLISH.replace(old, new, 1) + CHINESE), on_error=errors.append)) == ["面"]
    assert message in str(errors[0])
