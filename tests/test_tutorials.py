"""The tutorials' commands and code, as printed, on a few reports."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from graphbert.cli import synonyms
from tests.extras import require_parsers

DOCS = Path(__file__).parents[1] / "docs"
ANSWER = re.compile(r"^ *(?:\d+\.\d%|\?)  (.+?)(?:  \(.*)?$", re.MULTILINE)
REPORTS = [
    "Researchers discovered a flaw. They reported it. The vendor released a patch. Users installed it.",
    "Hackers encrypted the files. They demanded a ransom. The clinic paid them. It restored its records.",
    "Thieves stole the passwords. The attack caused an outage. The bank warned its customers. Police arrested a man.",
]
NEWS = [
    ["地震导致房屋倒塌。", "救援队救出了两名村民。"],
    ["爆炸造成3人死亡。", "警方封锁了现场。"],
    ["商场发生火灾。", "消防员赶到现场，扑灭了大火。"],
    ["仓库起火。", "消防员赶到现场，疏散了居民。"],
]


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
                printed.append(cli(*arguments, *(["--max-steps", 2] if arguments[0] == "train" else ())))
        return printed

    return run


def test_english(follow, tmp_path):
    (tmp_path / "reports").mkdir()
    for number, report in enumerate(REPORTS):
        (tmp_path / f"reports/{number}.txt").write_text(report)
    _, stolen, _, _, _, after, effects, _, suggested, ranked, typed, trained = follow("tutorial-english.md")
    assert "the passwords" in stolen
    assert (ANSWER.findall(after), ANSWER.findall(effects)) == (["X report"], ["outage"])
    assert len(ANSWER.findall(suggested)) == 3 and "× after " in suggested
    assert ANSWER.findall(ranked)[0] == "The company paid them."
    assert '"type": "Databreach"' in typed and '"type": "Theft"' not in typed
    assert "train_loss" in trained


def test_chinese(follow, tmp_path):
    (folder := tmp_path / "cec" / "validation").mkdir(parents=True)
    for number, sentences in enumerate(NEWS):
        article = "".join(f"<Sentence><Event><Denoter/>{sentence}</Event></Sentence>" for sentence in sentences)
        (folder / f"{number}.xml").write_text(f"<Body>{article}</Body>", "utf-8")
    _, deaths, _, _, _, after, effects, causes, _, suggested, _, emergencies = follow("tutorial-chinese.md")
    assert "3人" in deaths
    for printed, expected in (after, "赶到"), (effects, "倒塌"), (causes, "爆炸"):
        assert any(expected in answer for answer in ANSWER.findall(printed))
    assert len(ANSWER.findall(suggested)) == 3
    assert {"emergency", "movement"} <= set(pd.read_csv("typed.csv")["type"])
    assert set(re.findall(r'"trigger": "(\w+)"', emergencies)) >= {"地震", "爆炸", "火灾", "起火"}
    assert '赶到", "type' not in emergencies
