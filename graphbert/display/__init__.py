"""Results as HTML, for a notebook: make one of these the last expression of a cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Any

import torch
from transformers import Pipeline

from datasets_scripts.events import Event, event_text

from ..graph import EventGraph, explorer_page
from ..models.graphbert.configuration_graphbert import EncoderConfig

_MARK = "padding:2px 4px;border-radius:4px;color:#1c2733;background:hsl({hue},75%,85%)"
_CELL = "padding:4px 10px;text-align:center;color:{ink};background:color-mix(in srgb,#1f4e8c {share:.0%},white)"


@dataclass(frozen=True, repr=False)
class Html:
    """A piece of HTML that a notebook shows."""

    html: str

    def _repr_html_(self) -> str:
        return self.html


def show_triggers(text: str, events: Sequence[Mapping[str, Any]]) -> Html:
    """`text` with its triggers marked. `events` are as the "event-detection" pipeline gives them."""
    for event in events:
        if not 0 <= event["start"] < event["end"] <= len(text):
            raise ValueError(f"a trigger at {event['start']}:{event['end']} lies outside the {len(text)} characters")
    types = sorted({event["type"] for event in events})
    cuts = sorted({0, len(text)} | {event[side] for event in events for side in ("start", "end")})
    parts = []
    # Cut at every boundary, since triggers may overlap and one span may have several types.
    for start, end in pairwise(cuts):
        covering = [event for event in events if event["start"] <= start < event["end"]]
        words = escape(text[start:end])
        if covering:
            labels = ", ".join(_label(event) for event in covering if event["end"] == end)
            style = _MARK.format(hue=(40 + 137 * types.index(covering[0]["type"])) % 360)
            words = f'<mark style="{style}">{words}<small style="margin-left:4px">{escape(labels)}</small></mark>'
        parts.append(words)
    return Html(f'<p style="line-height:2;white-space:pre-wrap">{"".join(parts)}</p>')


def _label(event: Mapping[str, Any]) -> str:
    return f"{event['type']} {event['score']:.0%}" if "score" in event else event["type"]


def show_adjacency(pipe: Pipeline, question: Mapping[str, Any]) -> Html:
    """The links that a GraphBERT model predicts among a question's events, as shaded tables.

    A row holds an event's incoming links; in a joint model, its outgoing links, in a table for each candidate.
    """
    if not isinstance(pipe.model.config, EncoderConfig):
        raise ValueError(f"only GraphBERT predicts an adjacency; this is a {pipe.model.config.model_type} model")
    with torch.inference_mode():
        adjacency = pipe.model(**pipe.processor(question).to(pipe.device), output_adjacency=True).adjacency
    if adjacency is None:
        raise ValueError("this model has its graph modules switched off, so it predicts no adjacency")
    # Too long a context has lost its oldest events.
    context, candidates = list(question["context"])[1 - adjacency.shape[-1] :], list(question["candidates"])
    if adjacency.ndim == 3:
        return Html(_table(context + candidates, [*context, "no link"], adjacency[0].tolist()))
    pairs = zip(candidates, adjacency[0].tolist(), strict=True)
    return Html("".join(_table([*context, event], [*context, event], weights) for event, weights in pairs))


def _table(rows: Sequence[Event], columns: Sequence[Event], weights: Sequence[Sequence[float]]) -> str:
    lines = ["<th></th>" + "".join(f"<th>{escape(event_text(event))}</th>" for event in columns)]
    for event, row in zip(rows, weights, strict=True):
        cells = (
            f'<td style="{_CELL.format(ink="white" if weight > 0.55 else "#1c2733", share=weight)}">{weight:.2f}</td>'
            for weight, _ in zip(row, columns, strict=True)
        )
        lines.append(f'<th style="text-align:right">{escape(event_text(event))}</th>{"".join(cells)}')
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def show_graph(graph: EventGraph, height: int = 640) -> Html:
    """The explorer, in a frame that cannot reach the notebook."""
    style = f"width:100%;height:{height:d}px;border:0"
    return Html(f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(explorer_page(graph))}"></iframe>')
