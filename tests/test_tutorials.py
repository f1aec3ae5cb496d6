"""The tutorials' commands and code, as printed, on a few reports."""

import re
import shlex
from pathlib import Path

import pytest

from datasets_scripts import load
from graphbert import sample
from graphbert.cli import synonyms
from tests.extras import require_parsers

DOCS = Path(__file__).parents[1] / "docs"
# Enough for the detector to find events, and for GraphBERT to show that it trains.
SHORT_TRAINING = {
    "graphbert": ["--max-steps", 2],
    "tlnn": ["--max-steps", 200, "--learning-rate", 0.02, "--dropout", 0],
}
SHORT_TRAINING["tlnn"] += ["--eval-steps", 200, "--save-steps", 200, "--eval-strategy=steps", "--save-strategy=steps"]
ANSWER = re.compile(r"^ *(?:\d+\.\d%|\?)  (.+?)(?:  \(.*)?$", re.MULTILINE)
REPORTS = [
    "Researchers discovered a flaw. They reported it. The vendor released a patch. Users installed it.",
    "Hackers encrypted the files. They demanded a ransom. The clinic paid them. It restored its records.",
    "Thieves stole the passwords. The attack caused an outage. The bank warned its customers. Police arrested a man.",
]
NEWS = ["地震导致房屋倒塌。", "爆炸造成3人死亡。", "商场发生火灾。", "消防员赶到现场，扑灭了大火。"]


@pytest.fixture
def follow(cli, capsys, tmp_path, monkeypatch):
    """Runs a page, and gives what each command or piece of code printed."""
    require_parsers()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(synonyms, "propose_synonyms", lambda *_, **__: {"火灾": ["起火"]})  # its models are large

    def run(page):
        printed = []
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
            if language == "python":
                exec(code, {})
                printed.append(capsys.readouterr().out)
                continue
            for _, *arguments in map(shlex.split, code.replace("\\\n", " ").splitlines()):
                printed.append(cli(*arguments, *(SHORT_TRAINING[arguments[1]] if arguments[0] == "train" else ())))
        return printed

    return run


def test_english(follow, tmp_path):
    (tmp_path / "reports").mkdir()
    for number, report in enumerate(REPORTS):
        (tmp_path / f"reports/{number}.txt").write_text(report)
    _, stolen, _, _, _, after, effects, _, suggested, ranked, trained = follow("tutorial-english.md")
    assert "the passwords" in stolen
    assert (ANSWER.findall(after), ANSWER.findall(effects)) == (["X report"], ["outage"])
    assert len(ANSWER.findall(suggested)) == 3 and "× after " in suggested
    assert ANSWER.findall(ranked)[0] == "The company paid them."
    assert "train_loss" in trained


def as_cec(row):
    text = row["text"]
    for event in reversed(row["events"]):
        marked = f'<Event><Denoter type="{event["type"]}">{text[event["start"] : event["end"]]}</Denoter></Event>'
        text = text[: event["start"]] + marked + text[event["end"] :]
    return f"<Sentence>{text}</Sentence>"


def test_chinese(follow, tmp_path):
    rows = [*({"text": text, "events": []} for text in NEWS), *load(sample.TRIGGERS, "triggers")]
    for split in ("train", "validation"):
        (tmp_path / "cec" / split).mkdir(parents=True)
        for start in range(0, len(rows), 4):
            article = f"<Body>{''.join(map(as_cec, rows[start : start + 4]))}</Body>"
            (tmp_path / "cec" / split / f"{split}-{start}.xml").write_text(article, "utf-8")
    (tmp_path / "hownet").write_text("起火\n火灾\n赶到\n受伤\n扑灭\n救出\n", encoding="utf-8")
    _, deaths, _, _, _, after, effects, causes, _, suggested, _, _ = follow("tutorial-chinese.md")
    assert "3人" in deaths
    for printed, expected in (after, "赶到"), (effects, "倒塌"), (causes, "爆炸"):
        assert any(expected in answer for answer in ANSWER.findall(printed))
    assert len(ANSWER.findall(suggested)) == 3
    assert {event["type"] for chain in load("typed.jsonl") for event in chain["events"]} - {None}
