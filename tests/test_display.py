import re

import pytest
from transformers import pipeline

from graphbert.display import show_adjacency, show_triggers
from tests import tiny


def test_triggers_are_marked_and_text_stays_text():
    events = [
        {"start": 5, "end": 7, "type": "<b>", "score": 0.9},
        {"start": 5, "end": 7, "type": "Deal"},
        {"start": 6, "end": 8, "type": "Deal"},
    ]
    html = show_triggers("A&B <收购>", events)._repr_html_()
    assert re.sub("<[^>]*>", "", re.sub("<small.*?</small>", "", html)) == "A&amp;B &lt;收购&gt;"
    assert re.findall("<mark[^>]*>([^<]*)", html) == ["收", "购", "&gt;"]
    assert "&lt;b&gt; 90%, Deal" in html
    with pytest.raises(ValueError, match="outside"):
        show_triggers("火", events)


@pytest.mark.parametrize(("encoding", "rows", "columns"), [("shared", 5, 3), ("joint", 9, 3)])
def test_adjacency(encoding, rows, columns):
    model, processor = tiny.graphbert(encoding=encoding)
    question = {"context": ["order <soup>", tiny.event("eat soup")], "candidates": ["pay", "rest", "dig hole"]}
    html = show_adjacency(pipeline("next-event", model=model, processor=processor), question)._repr_html_()
    weights = [
        [float(cell) for cell in re.findall(r">([\d.]+)</td>", row)] for row in html.split("<tr>") if "<td" in row
    ]
    assert [len(row) for row in weights] == [columns] * rows
    assert [sum(row) for row in weights] == pytest.approx([1] * rows, abs=0.02)
    assert "order &lt;soup&gt;" in html
