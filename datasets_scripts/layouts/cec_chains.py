"""A CEC file as a whole: the chain of its annotated events, or its bare text."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date
from xml.etree.ElementTree import Element

from ..events import PROTAGONIST
from ..files import OnError, Placed, Source
from ..values import Row
from . import cec
from .layout import Layout

_SLOTS = ("subject", "object")
# Each relation's type among our links, and the attributes that hold its source and its target.
_LINKS = {"Causal": ("cause", "cause_eid", "effect_eid"), "Follow": ("before", "bevent_eid", "aevent_eid")}


def read_cec_document(source: Source, on_error: OnError = None) -> Placed:
    """The article's sentences, with its title and date as `meta`."""
    root = cec.parse_cec(source)
    texts = (cec.text_and_spans(sentence)[0] for sentence in cec.outermost_sentences(root))
    if not (sentences := [text for text in texts if text]):
        raise source.error(None, "found no Sentence element; XML is read only in CEC's layout, so save others as .txt")
    yield None, {"id": source.stem, "sentences": sentences, "meta": _meta(root)}


def _meta(root: Element) -> Row:
    meta = {"title": (root.findtext("Title") or "").strip(), "date": (root.findtext("ReportTime") or "").strip()}
    if written := re.match(r"(\d{4})\D(\d\d?)\D(\d\d?)", meta["date"]):
        with suppress(ValueError):
            meta["date"] = date(*map(int, written.groups())).isoformat()
    return {name: value for name, value in meta.items() if value}


def _read_chain(source: Source) -> Placed:
    """All the events in text order, with the commonest participant as the protagonist."""
    root = cec.parse_cec(source)
    events: dict[Element, Row] = {}
    marked: dict[Element, Row] = {}
    offset = 0
    for sentence in cec.outermost_sentences(root):
        text, spans = cec.text_and_spans(sentence)
        for element, (start, end) in spans.items():
            if start < end and element.tag in ("Denoter", *cec.ROLE_OF_TAG):
                marked[element] = {"text": text[start:end], "start": offset + start, "end": offset + end}
        for element in sentence.iter("Event"):
            if (denoter := next((found for found in element.findall("Denoter") if found in marked), None)) is None:
                source.leave_out("events without a trigger")
                continue
            events[element] = {**marked[denoter], "predicate": marked[denoter]["text"], "text": text}
            events[element] |= {"negated": element.get("polarity") == "negative", "type": denoter.get("type")}
        offset += len(text) + bool(text)  # as in the sentences joined by spaces
    arguments = cec.arguments_of(root)
    for element, event in events.items():
        found = [{"role": role, **marked[child]} for role, child in arguments[element] if child in marked]
        event |= {argument["role"]: argument["text"] for argument in reversed(found) if argument["role"] in _SLOTS}
        event |= {"arguments": found, "document": source.stem}
    names = Counter(event[slot] for event in events.values() for slot in _SLOTS if slot in event)
    protagonist = max(names, key=names.__getitem__, default=None)
    for event in events.values():
        event.update({slot: PROTAGONIST for slot in _SLOTS if slot in event and event[slot] == protagonist})
    ordered = sorted(events, key=lambda element: events[element]["start"])
    chain = {"id": source.stem, "events": [events[element] for element in ordered], "protagonist": protagonist}
    yield None, {**chain, "links": _links(source, root, ordered), "meta": _meta(root)}


def _links(source: Source, root: Element, events: list[Element]) -> list[Row]:
    index = {event.get("eid"): position for position, event in enumerate(events)}
    links: dict[tuple, Row] = {}
    for relation in root.iter("eRelation"):
        if (name := relation.get("relType", "untyped")) not in _LINKS:
            source.leave_out(f"{name:.40} links")
            continue
        kind, *ends = _LINKS[name]
        # An end may list several events.
        sources, targets = ([index.get(eid.strip()) for eid in relation.get(end, "").split(",")] for end in ends)
        if None in sources or None in targets or len(sources) * len(targets) > len(events):
            source.leave_out(f"{name} links to events that are missing or have no trigger")
            continue
        links |= {(a, b, kind): {"source": a, "target": b, "type": kind} for a in sources for b in targets}
    return list(links.values())


LAYOUTS = [Layout("cec-chains", "chains", cec.is_cec, _read_chain)]
