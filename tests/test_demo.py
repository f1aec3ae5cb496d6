import re

import pytest

from graphbert.extraction import extractor
from graphbert.extraction.spacy_parser import MissingParserError
from tests.extras import require_parsers


def no_parser(name):
    raise MissingParserError(f"install {name}")


@pytest.mark.parametrize("with_spacy", [True, False])
def test_demo(cli, tmp_path, monkeypatch, with_spacy):
    if with_spacy:
        require_parsers()
    else:
        monkeypatch.setattr(extractor, "load_parser", no_parser)
    monkeypatch.chdir(tmp_path)
    _, ranked, graph, suggested, detected = cli("demo").split("\n== ")
    winners = re.findall(r"→ .*\n *[\d.]+%  (.*)", ranked)
    assert winners == ["The engine started at once.", "He finished in first place.", "X leave tip"]
    assert ("Extracted 30 chains" if with_spacy else "Read 30 ready-made chains") in graph
    assert "She ordered soup." in (tmp_path / "graphbert-demo.html").read_text(encoding="utf-8")
    assert len(re.findall(r"[%?]  .*X", suggested)) == 3
    assert re.search(r"%  sent  Sending  Sender: the army; Theme: engineers", detected)
    assert re.search(r"%  救出  operation  subject: 店员; object: 一名顾客", detected)
