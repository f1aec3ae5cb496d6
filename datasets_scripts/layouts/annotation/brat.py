"""brat's standoff files: a document's text in NAME.txt, and its events in NAME.ann."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from ...files import Placed, Source
from ...values import DataError, Row
from ..layout import Layout
from .spans import ARGUMENT, Span, marks_of

SUFFIX = ""  # a folder
_SPAN = re.compile(r"(T[^\t]*)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)")
_EVENT = re.compile(r"(E[^\t]*)\t(\S+:\S+(?: +\S+:\S+)*)\s*")
_UNREAD = {
    "R": "relations",
    "*": "relations",
    "A": "attributes",
    "M": "attributes",
    "N": "normalizations",
    "#": "notes",
}
_ROLE_NUMBER = re.compile(r"(?<=.)\d+$")
_ESCAPED = re.compile(r"(?:_[0-9A-F]{2}_)+")


def text_file(annotations: Path) -> Path | None:
    """The text that belongs to a .ann file, if that is one."""
    return annotations.with_suffix(".txt") if annotations.suffix == ".ann" else None


def _escaped(name: str, is_role: bool = False) -> str:
    """brat takes a role's last digits for its count, and splits lines at spaces and colons: ARG1 becomes ARG_31_."""
    unsafe = r"[^\w-]|_(?=[0-9A-F]{2}_)" + r"|\d$" * is_role
    return re.sub(unsafe, lambda found: "".join(f"_{byte:02X}_" for byte in found[0].encode()), name)


def _unescaped(name: str) -> str:
    return _ESCAPED.sub(lambda found: bytes.fromhex(found[0].replace("_", "")).decode(errors="replace"), name)


def _read(source: Source) -> Placed:
    text = Source(source.path.with_suffix(".txt"), source.encoding).read_text()
    marked, events = {}, {}
    for number, line in source.lines():
        if span := _SPAN.fullmatch(line):
            marked[span[1]] = number, [tuple(map(int, part.split())) for part in span[3].split(";")], span[4]
        elif event := _EVENT.fullmatch(line):
            events[event[1]] = number, [part.rpartition(":")[::2] for part in event[2].split()]
        elif line[:1] in _UNREAD:
            source.leave_out(_UNREAD[line[0]])
        elif line.strip():
            raise source.error(number, "expected an id, a tab and an annotation in brat's standoff format")

    def misplaced(text: str) -> list[int]:
        held = ((line, " ".join(text[a:b] for a, b in parts), words) for line, parts, words in marked.values())
        return [line for line, found, words in held if found.split() != words.split()]

    # Windows or git may have changed the line ends since the text was annotated.
    text = min(text, text.replace("\r\n", "\n"), key=lambda text: len(misplaced(text)))
    if lines := misplaced(text):
        raise source.error(
            lines[0], "its offsets hold other words in the .txt file; restore the text as it was annotated"
        )
    used = set()

    def span_of(name: str, line: int) -> Row:
        name = events[name][1][0][1] if name in events else name  # An event stands for its trigger.
        if name not in marked:
            raise source.error(line, f"names {name}, which the file lacks")
        used.add(name)
        return {"start": min(marked[name][1])[0], "end": max(marked[name][1])[1]}

    found = [
        span_of(trigger, line)
        | {"type": _unescaped(kind)}
        | {"arguments": [span_of(name, line) | {"role": _unescaped(_ROLE_NUMBER.sub("", role))} for role, name in rest]}
        for line, ((kind, trigger), *rest) in events.values()
    ]
    source.leave_out("entities that belong to no event", len(marked.keys() - used))
    yield None, {"id": unquote(source.stem), "text": text, "events": found}


def write(rows: Sequence[Row], folder: Path) -> None:
    """A collection, with the `annotation.conf` that lets brat edit it."""
    folder.mkdir()
    roles: dict[str, set[str]] = defaultdict(set)
    names: set[str] = set()
    for row in rows:
        name = re.sub(
            r"[^\w-]", lambda found: quote(found[0], safe="").replace(".", "%2E").replace("~", "%7E"), row["id"]
        )
        if name.lower() in names or len(name.encode()) > 200:
            raise DataError(f"the id {row['id']!r:.60} is repeated or too long, and brat names a file after it")
        names.add(name.lower())
        (folder / f"{name}.txt").write_bytes(row["text"].encode())
        (folder / f"{name}.ann").write_bytes("".join(_lines(row, roles)).encode())
    events = [f"{kind}\t" + ", ".join(f"{role}*:<ANY>" for role in sorted(roles[kind])) for kind in sorted(roles)]
    sections = [
        "[entities]",
        ARGUMENT,
        "[relations]",
        "<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>",
        "[events]",
    ]
    (folder / "annotation.conf").write_text(
        "\n".join([*sections, *map(str.rstrip, events), "[attributes]", ""]), "utf-8"
    )


def _lines(row: Row, roles: dict[str, set[str]]) -> list[str]:
    """The row's annotations. Its types' roles are added to `roles`."""
    spans, relations = marks_of(row)
    lines = [f"T{key}\t{_escaped(span.label)} {_fragments(row['text'], span)}\n" for key, span in spans]
    for key, span in spans:
        if span.label != ARGUMENT:
            own = [(_escaped(str(role), True), end) for start, end, role in relations if start == key]
            roles[_escaped(span.label)].update(role for role, _ in own)
            counts = [[role for role, _ in own[: place + 1]].count(role) for place, (role, _) in enumerate(own)]
            parts = [
                f" {role}{count if count > 1 else ''}:T{end}" for (role, end), count in zip(own, counts, strict=True)
            ]
            lines.append(f"E{key}\t{_escaped(span.label)}:T{key}{''.join(parts)}\n")
    return lines


def _fragments(text: str, span: Span) -> str:
    """An annotation's line cannot hold a line break, so a span has a fragment for each line."""
    parts = list(re.compile(r"[^\r\n]+").finditer(text, span.start, span.end))
    return ";".join(f"{part.start()} {part.end()}" for part in parts) + "\t" + " ".join(part[0] for part in parts)


LAYOUT = Layout("brat", "triggers", lambda source: source.suffix == ".ann", _read, priority=1)
