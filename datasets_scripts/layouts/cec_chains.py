"""A CEC file as a whole: the chain of its annotated events, or its bare text."""

import re
from collections import Counter
from xml.etree.ElementTree import Element

from ..events import PROTAGONIST
from ..files import OnError, Placed, Row, Source
from . import Layout, cec

_SLOTS = {"s": "subject", "o": "object"}


def read_cec_document(source: Source, on_error: OnError = None) -> Placed:
    texts = (cec.text_and_spans(sentence)[0] for sentence in cec.outermost_sentences(cec.parse_cec(source)))
    if not (sentences := [text for text in texts if text]):
        raise source.error(None, "found no Sentence element; XML is read only in CEC's layout, so save others as .txt")
    yield 1, {"id": source.stem, "sentences": sentences}


def _read_chain(source: Source) -> Placed:
    """All the events in text order, with the commonest participant as the protagonist."""
    events: list[Row] = []
    numbered: dict[str, Row] = {}
    roles: list[tuple[str, str, str]] = []
    offset = 0
    for sentence in cec.outermost_sentences(cec.parse_cec(source)):
        text, spans = cec.text_and_spans(sentence)
        for element in sentence.iter("Event"):
            denoter = next((found for found in element.findall("Denoter") if spans[found][0] < spans[found][1]), None)
            number = element.get("eid", "").lstrip("e")
            if denoter is not None:
                start, end = spans[denoter]
                event = {"predicate": text[start:end], "negated": element.get("polarity") == "negative", "text": text}
                event |= {"type": denoter.get("type"), "document": source.stem}
                event |= {"start": offset + start, "end": offset + end}
                events.append(event)
                numbered[number] = event
            for participant in element:
                name = text[slice(*spans[participant])]
                roles += [(owner, _SLOTS[role], name) for role, owner in _roles(participant, number)]
        offset += len(text) + bool(text)  # as in the sentences joined by spaces
    for number, slot, name in roles:
        numbered.get(number, {}).setdefault(slot, name)
    names = Counter(event[slot] for event in events for slot in _SLOTS.values() if event.get(slot))
    for protagonist, _ in names.most_common(1):
        for event in events:
            event.update({slot: PROTAGONIST for slot in _SLOTS.values() if event.get(slot) == protagonist})
    yield 1, {"id": source.stem, "events": sorted(events, key=lambda event: event["start"])}


def _roles(element: Element, own_event: str) -> list[tuple[str, str]]:
    """oid="o4,s5" makes a participant the object of event 4 and the subject of event 5."""
    if element.tag not in ("Participant", "Object"):
        return []
    roles = re.findall(r"([so])(\d+)", f"{element.get('sid', '')},{element.get('oid', '')}")
    # A lone role is in the event that holds it, however the annotator numbered it.
    return [(roles[0][0], own_event)] if len(roles) == 1 else roles


LAYOUTS = [Layout("cec-chains", "chains", cec.is_cec, _read_chain)]
