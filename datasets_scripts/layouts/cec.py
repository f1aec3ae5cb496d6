"""The Chinese Emergency Corpus: XML in which `Sentence > Event > Denoter` marks a trigger."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..files import Placed, Source
from ..values import MAX_NESTING
from .layout import Layout
from .triggers import CJK

# Pretty-printing put whitespace inside sentences. Only a single space between other scripts' words is the author's.
_LAYOUT_SPACE = re.compile(rf"(?<![^\W{CJK}])(?<![\u0300-\u036f])\s+|\s+(?![^\W{CJK}])|\s{{2,}}|[^\S ]")
ROLE_OF_TAG = {
    "Participant": "participant",
    "Object": "participant",
    "Time": "time",
    "Location": "place",
    "Means": "means",
}


def parse_cec(source: Source) -> Element:
    """The file's root element. A DOCTYPE that declares anything is refused."""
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
    """The sentences that lie in no other."""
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


def arguments_of(root: Element) -> defaultdict[Element, list[tuple[str, Element]]]:
    """Each event's arguments, with their roles. oid="o4,s5" marks the object of event 4 and the subject of event 5."""
    numbered = {event.get("eid", "").lstrip("e"): event for event in root.iter("Event")}
    arguments = defaultdict(list)
    for event in root.iter("Event"):
        for child in (child for child in event if child.tag in ROLE_OF_TAG):
            marks = re.findall(r"([a-z])(\d+)", ",".join(child.get(f"{letter}id", "") for letter in "sotlm"))
            for letter, number in marks or [("", "")]:
                # A lone mark is for the event that holds it, however the annotator numbered it.
                if (owner := numbered.get(number) if len(marks) > 1 else event) is not None:
                    role = (
                        {"s": "subject", "o": "object"}.get(letter) if ROLE_OF_TAG[child.tag] == "participant" else None
                    )
                    arguments[owner].append((role or ROLE_OF_TAG[child.tag], child))
    return arguments


def _read(source: Source) -> Placed:
    root = parse_cec(source)
    arguments = arguments_of(root)
    source.leave_out("links between events (--format cec-chains keeps them)", len(root.findall(".//eRelation")))
    source.leave_out("negations (--format cec-chains keeps them)", len(root.findall(".//Event[@polarity='negative']")))
    for index, sentence in enumerate(outermost_sentences(root)):
        text, spans = text_and_spans(sentence)
        marked = {element: {"start": start, "end": end} for element, (start, end) in spans.items() if start < end}
        events = []
        for parent, denoter in ((element, child) for element in spans for child in element.findall("Denoter")):
            if denoter not in marked:  # an event that no word names
                source.leave_out("events without a trigger")
                continue
            found = [{"role": role, **marked[child]} for role, child in arguments[parent] if child in marked]
            source.leave_out("arguments outside their trigger's sentence", len(arguments[parent]) - len(found))
            events.append({**marked[denoter], "type": denoter.get("type"), "arguments": found})
        if text:
            yield f"sentence {index + 1}", {"id": f"{source.stem}-{index}", "text": text, "events": events}


def is_cec(source: Source) -> bool:
    """Whether the file opens as CEC's do."""
    return source.head.lstrip().startswith("<") and "<Body" in source.head


LAYOUTS = [Layout("cec", "triggers", is_cec, _read)]
