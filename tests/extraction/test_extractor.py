import sys
from importlib import resources

import pytest
from datasets import Dataset

from datasets_scripts import load
from datasets_scripts.events import event_text
from graphbert.extraction import Extractor, spacy_parser
from graphbert.extraction.parse import language_of
from graphbert.extraction.reading import load_parser
from graphbert.graph import EventGraph

MIA = "Mia ordered soup. She did not pay. Police arrested her."
WANG = "小王走进餐厅，点了面，付了钱"

# Model-written, in the manner of film plots.
PLOTS = [
    """Nora Vance, a retired safecracker, runs a small garage outside Reno. When her brother Eli is kidnapped by a
    casino owner, she agrees to rob a rival's vault. Nora recruits a driver and studies the building for a week. She
    enters through the kitchen, disables the alarm and opens the vault, but finds it empty. Realizing that she has been
    betrayed, Nora flees across the roof. Detective Hall arrests her at the border. She offers him a deal, and he
    releases her. Nora returns to the casino, frees Eli and burns the ledgers.""",
    """In 1911 a young surveyor named Idris Okafor arrives in a mountain village. He rents a room from a widow and
    begins to map the valley. The mayor warns him about the old mine, but Okafor ignores the warning. He descends
    alone, loses his lamp and wanders for two days. A shepherd rescues him. After recovering, Okafor confronts the
    mayor, who admits the fraud. He writes to the governor and leaves the village at dawn.""",
]

pytestmark = pytest.mark.usefixtures("parsers")


def chains(*documents, **options):
    return list(Extractor(**{"chains": "protagonist", "min_events": 1, **options})(documents, on_error=pytest.fail))


def told(document, **options):
    return "; ".join(event_text(event) for event in chains(document, **options)[0]["events"])


def test_scenario_12_english():
    [chain] = chains({"id": "mia", "text": MIA})
    assert (chain["id"], chain["protagonist"]) == ("mia", "Mia")
    fields = [
        [event[name] for name in ("subject", "predicate", "object", "role", "negated")] for event in chain["events"]
    ]
    assert fields == [
        ["X", "order", "soup", "subj", False],
        ["X", "pay", None, "subj", True],
        ["police", "arrest", "X", "obj", False],
    ]


def test_scenario_12_no_edge_crosses_documents():
    graph = EventGraph.from_chains(Extractor().to_dataset([MIA, WANG]))
    assert graph.num_edges == 4
    assert graph.successors("arrest_obj") == graph.predecessors("走进_subj") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tom was bitten by a dog. He screamed.", "dog bite X; X scream"),
        ("Tom was given a book. He smiled.", "give book to X; X smile"),
        ("He was arrested and jailed.", "arrest X; jail X"),
        ("Ann opened the door, sat down and turned on the radio.", "X open door; X sit down; X turn on radio"),
        ("Ann decided to leave.", "X decide; X leave"),
        ("The boss asked him to leave. He cried.", "boss ask X; X leave; X cry"),
        ("Tom refused to pay.", "X refuse; X not pay"),
        ("Tom had to pay.", "X pay"),
        ("Tom did not eat or drink.", "X not eat; X not drink"),
        ("Tom did not eat, but he stayed.", "X not eat; X stay"),
        ("Tom never called. He had no money.", "X not call; X not have money"),
        ("Tom left without paying.", "X leave; X not pay"),
        ("Ann was a nurse. She was not happy. She was in Paris.", "X be nurse; X not be happy; X be in paris"),
        ("Ann was worried.", "X be worried"),
        ("Ann, who had bought a car, gave Tom the keys.", "X buy car; X give key to someone"),
        ("Ann and Tom danced. She fell.", "X dance; X fall"),
        ("Ann Reed met Tom. He thanked her. Reed smiled.", "X meet someone; someone thank X; X smile"),
        ("Tom hurt himself. The doctor examined him.", "X hurt X; doctor examine X"),
        ("A woman entered. The woman sat. She ate.", "X enter; X sit; X eat"),
        ("Grace needed bread. She walked home.", "X need bread; X walk home"),
        ('I sat. I waited. "I won," said Tom. I left.', "X sit; X wait; X leave"),
        ('I sat. " I won , " Tom said . I left . I slept .', "X sit; X leave; X sleep"),
        (WANG, "X 走进 餐厅; X 点 面; X 付 钱"),
        ("小王走进餐厅。点了面。老板让他付钱。", "X 走进 餐厅; X 点 面; 老板 让 X; X 付钱"),
        ("小王没有付钱，被警察逮捕了。他很后悔。", "X 不 付钱; 警察 逮捕 X; X 后悔"),
        ("消防员赶到现场，迅速将大火扑灭，并救出两名老人。", "X 赶到 现场; X 扑灭 大火; X 救出 老人"),
        ("李明是医生，他在医院工作。", "X 是 医生; X 工作 在 医院"),
    ],
)
def test_constructions(text, expected):
    assert told(text) == expected


@pytest.mark.parametrize("plot", PLOTS, ids=["heist", "mine"])
def test_a_plot_yields_a_long_chain(plot):
    [chain] = chains(plot)
    assert chain["protagonist"] in ("Nora Vance", "Idris Okafor")
    assert len(chain["events"]) >= 9


def test_offsets_count_in_the_text_as_given():
    text = "\u3000 😀 𠮷!\r\n\r\nMia   ordered\r\nsoup.\tShe ordered tea."
    events = chains({"id": "d", "text": text})[0]["events"]
    assert [text[event["start"] : event["end"]] for event in events] == ["ordered", "ordered"]
    assert [event["text"] for event in events] == ["Mia   ordered\r\nsoup.", "She ordered tea."]
    assert {event["document"] for event in events} == {"d"}


def test_a_sentence_without_end_is_quoted_only_near_its_event():
    [event] = chains("Mia ordered" + " " * 20_000 + "soup")[0]["events"]
    assert (event["object"], len(event["text"]), event["text"][-1]) == ("soup", 1005, "…")


def test_given_sentences_are_kept_apart():
    events = chains({"sentences": ["Mia ordered soup", "she paid the bill"]})[0]["events"]
    assert [(event["text"], event["start"]) for event in events] == [("Mia ordered soup", 4), ("she paid the bill", 21)]


def test_a_long_paragraph_is_cut_between_sentences(monkeypatch):
    monkeypatch.setattr(spacy_parser, "MAX_PASSAGE", 70)
    assert told(" ".join([MIA] * 8)) == "; ".join(["X order soup; X not pay; police arrest X"] * 8)


def test_the_model_is_reloaded_when_its_vocabulary_has_grown(monkeypatch):
    monkeypatch.setattr(spacy_parser, "MAX_NEW_STRINGS", 0)
    parser = spacy_parser.SpacyParser("en_core_web_sm")
    parser([["Zorblax quuxed."]])
    assert "Zorblax" in parser.model.vocab.strings
    assert parser([[MIA]])[0].words[0] == "Mia"
    assert "Zorblax" not in parser.model.vocab.strings


def test_groupings():
    text = "Ann called Tom. He answered. He laughed. The phone broke."
    assert [(chain["id"], chain["protagonist"]) for chain in chains(text, chains="participants")] == [
        ("0", "Tom"),
        ("0#1", "Ann"),
        ("0#2", "phone"),
    ]
    assert told(text, chains="document") == "someone call X; X answer; X laugh; phone break"
    assert chains(text, min_events=4) == []


def test_supplied_clusters_replace_the_resolver():
    text = "Tom met Bill. He smiled. He left."
    bill = [[[8, 12], [14, 16], [25, 27]]]
    assert told(text) == "X meet someone; X smile; X leave"
    assert told({"text": text, "clusters": bill}) == "someone meet X; X smile; X leave"
    assert told(text, coreference=lambda _: bill) == "someone meet X; X smile; X leave"


def test_bad_documents_are_reported_and_the_rest_kept():
    errors = []
    documents = [MIA, {"text": 7}, {"text": MIA, "clusters": [[[0, 999]]]}, "", "  ", {"title": "?"}, "\ud800", WANG]
    assert [chain["id"] for chain in Extractor()(documents, errors.append)] == ["0", "7"]
    assert [str(error).split(":")[0] for error in errors] == [f"document {number}" for number in (1, 2, 5, 6)]
    assert "[0, 999]" in str(errors[1])


def test_a_dataset_is_read():
    dataset = Dataset.from_dict({"id": ["a", "b"], "text": [MIA, WANG]})
    assert [chain["id"] for chain in Extractor()(dataset)] == ["a", "b"]
    assert [chain["id"] for chain in Extractor()(dataset.to_pandas())] == ["a", "b"]


def test_documents_without_events_give_an_empty_dataset():
    dataset = Extractor().to_dataset(["Hello."])
    assert (len(dataset), "events" in dataset.column_names) == (0, True)


def test_the_device_is_the_detectors(monkeypatch):
    monkeypatch.setattr("graphbert.pipelines.loading.load_pipeline", lambda model, task, device: device)
    assert Extractor(triggers="model", device="cuda:1")._detector == "cuda:1"
    with pytest.raises(ValueError, match="spaCy parses on the CPU"):
        Extractor(device="cuda")


def test_a_parser_of_the_other_language_is_reported():
    errors = []
    assert len(list(Extractor("en_core_web_sm")([MIA, WANG], errors.append))) == 1
    assert "document 1: the text is Chinese" in str(errors[0])
    assert language_of("苹果公司发布了iPhone") == "zh"
    assert language_of("He visited 北京 last year.") == "en"


def test_what_is_missing_comes_with_its_install_command(monkeypatch):
    with pytest.raises(ValueError, match="python -m spacy download en_core_web_absent"):
        chains(MIA, parser="en_core_web_absent")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ValueError, match="pip install"):
        load_parser("en_core_web_other")


def test_the_sample_chains_are_those_of_the_sample_stories():
    sample = resources.files("graphbert") / "sample"
    extracted = [[event_text(event) for event in chain["events"]] for chain in Extractor()(sample / "stories.jsonl")]
    assert extracted == [[event_text(event) for event in chain["events"]] for chain in load(sample / "chains.jsonl")]
