"""The Chinese Emergency Corpus: XML in which `Sentence > Event > Denoter` marks a trigger."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..files import Row, Source
from . import Layout
from .triggers import CJK

# Pretty-printing put whitespace inside sentences. Only a single space between other scripts' words is the author's.
_LAYOUT_SPACE = re.compile(rf"(?<![^\W{CJK}])\s+|\s+(?![^\W{CJK}])|\s{{2,}}|[^\S ]")


def parse_cec(source: Source) -> Element:
    try:
        with source.open_text() as file:
            return ElementTree.fromstring(file.read().lstrip())
    except ElementTree.ParseError as error:
        raise source.error(error.position[0], f"not well-formed XML ({error}); mend that line") from error


def outermost_sentences(root: Element) -> list[Element]:
    nested = {inner for sentence in root.iter("Sentence") for child in sentence for inner in child.iter("Sentence")}
    return [sentence for sentence in root.iter("Sentence") if sentence not in nested]


def text_and_spans(sentence: Element) -> tuple[str, dict[Element, tuple[int, int]]]:
    """A sentence's clean text, and the offsets of every element in it."""
    text, starts, spans = "", {}, {}
    pending = [sentence]
    while pending:
        element = pending[-1]
        if element not in starts:
            starts[element] = len(text)
            text += _LAYOUT_SPACE.sub("", element.text or "")
            pending += reversed(element)
        else:
            spans[pending.pop()] = starts[element], len(text)
            text += _LAYOUT_SPACE.sub("", element.tail or "") if pending else ""
    return text, spans


def _read(source: Source) -> Iterator[tuple[int | str, Row]]:
    for index, sentence in enumerate(outermost_sentences(parse_cec(source))):
        text, spans = text_and_spans(sentence)
        marked = [(*spans[denoter], denoter.get("type")) for denoter in sentence.iter("Denoter")]
        # An empty Denoter marks an event that no word names.
        events = [{"start": start, "end": end, "type": kind} for start, end, kind in marked if start < end]
        if text:
            yield f"sentence {index + 1}", {"id": f"{source.path.stem}-{index}", "text": text, "events": events}


LAYOUTS = [Layout("cec", "triggers", lambda source: source.head.startswith("<") and "<Body" in source.head, _read)]
