"""The Chinese Emergency Corpus: XML in which `Sentence > Event > Denoter` marks a trigger."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..files import Placed, Source
from ..values import MAX_NESTING
from . import Layout
from .triggers import CJK

# Pretty-printing put whitespace inside sentences. Only a single space between other scripts' words is the author's.
_LAYOUT_SPACE = re.compile(rf"(?<![^\W{CJK}])\s+|\s+(?![^\W{CJK}])|\s{{2,}}|[^\S ]")


def parse_cec(source: Source) -> Element:
    text = source.read_text()
    xml = text.lstrip()
    lines_above = text.count("\n", 0, len(text) - len(xml))
    parser, tree, depth = expat.ParserCreate(), TreeBuilder(), 0

    def declare(name: str, system_id: str | None, public_id: str | None, has_declarations: int) -> None:
        if system_id or public_id or has_declarations:
            problem = "refused: a DOCTYPE can declare entities that swell the text or read other files; remove it"
            raise source.error(lines_above + parser.CurrentLineNumber, problem)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_NESTING:
            problem = f"XML nested too deeply; the limit is {MAX_NESTING} levels, so flatten it"
            raise source.error(lines_above + parser.CurrentLineNumber, problem)
        tree.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        tree.end(tag)

    parser.StartDoctypeDeclHandler, parser.CharacterDataHandler = declare, tree.data
    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        problem = f"not well-formed XML ({expat.ErrorString(error.code)}); mend that line"
        raise source.error(lines_above + error.lineno, problem) from error
    return tree.close()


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


def _read(source: Source) -> Placed:
    for index, sentence in enumerate(outermost_sentences(parse_cec(source))):
        text, spans = text_and_spans(sentence)
        marked = [(*spans[denoter], denoter.get("type")) for denoter in sentence.iter("Denoter")]
        # An empty Denoter marks an event that no word names.
        events = [{"start": start, "end": end, "type": kind} for start, end, kind in marked if start < end]
        if text:
            yield f"sentence {index + 1}", {"id": f"{source.stem}-{index}", "text": text, "events": events}


def is_cec(source: Source) -> bool:
    return source.head.lstrip().startswith("<") and "<Body" in source.head


LAYOUTS = [Layout("cec", "triggers", is_cec, _read)]
