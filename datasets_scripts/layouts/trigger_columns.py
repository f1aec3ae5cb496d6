"""Triggers in columns, `token [offset] tag` a line: TLNN's files, CoNLL and LitBank."""

import re
from itertools import groupby

from ..files import Placed, Source
from .layout import Layout
from .triggers import is_chinese, join_tokens

_TAG = re.compile(r"([BIMESLU])(?:[-_](.+))?")
_COLUMNS = re.compile(r"\S*[ \t]+(\S+[ \t]+){0,3}(O|EVENT|[BIMESLU]([-_].+)?)")
_HEADING = re.compile(r"sid:|-DOCSTART-")

Line = tuple[int, str, str]  # its number, the token and the tags


def _is_columns(source: Source) -> bool:
    if source.holds_json:
        return False
    lines = [line.rstrip() for _, line in source.first_lines if not _HEADING.match(line)]
    return 2 * sum(bool(_COLUMNS.fullmatch(line)) for line in lines) > len(lines)


def _cells(source: Source, number: int, line: str) -> Line:
    cells = line.rstrip().split("\t") if "\t" in line.strip() else re.split("[ \t]+", line.strip(" \t"))
    if line[0] in " \t" and (len(cells) == 1 or (len(cells) == 2 and len(cells[0]) > 1 and cells[0].isdecimal())):
        cells.insert(0, " ")  # the token is a space
    if len(cells) < 2:
        raise source.error(number, f"expected a token and its tag, found {line!r:.60}; mend the line")
    source.leave_out("cells between a token and its tag", sum(not cell.strip().isdecimal() for cell in cells[1:-1]))
    return number, cells[0].strip(" ") or " ", cells[-1].strip()


def _spans(source: Source, lines: list[Line]) -> list[list]:
    """`[first token, last token, type]` from BIO, BIOES, BMES or BILOU tags."""
    spans: list[list] = []
    running: dict[str | None, list] = {}
    for index, (number, _, tags) in enumerate(lines):
        continuing = {}
        for tag in [] if tags == "O" else tags.split(","):
            if not (match := _TAG.fullmatch("S" if tag == "EVENT" else tag.strip())):
                raise source.error(number, f"found the tag {tag!r:.40}; use O, or B-, I-, M-, E- or S- before a type")
            prefix, kind = match.groups()
            if prefix in "IMEL" and kind in running:
                span = running[kind]
                span[1] = index
            elif prefix in "MEL":
                raise source.error(number, f"the tag {tag!r:.40} continues no trigger; start one with B- before it")
            else:  # IO and IOB1 files open a trigger with I
                spans.append(span := [index, index, kind])
            if prefix in "BIM":
                continuing[kind] = span
        running = continuing
    return spans


def _read(source: Source) -> Placed:
    spaced = not is_chinese(re.findall(r"^\S+", source.head, re.MULTILINE))
    document, count = source.stem.split(".")[0], 0
    for is_sentence, group in groupby(
        source.lines(), lambda item: bool(item[1].strip()) and not _HEADING.match(item[1])
    ):
        if not is_sentence:
            for name in (line[4:].strip() for _, line in group if line.startswith("sid:")):
                document, count = name, count if name == document else 0
            continue
        lines = [_cells(source, number, line) for number, line in group]
        text, offsets = join_tokens([token for _, token, _ in lines], spaced)
        spans = _spans(source, lines)
        events = [{"start": offsets[first][0], "end": offsets[last][1], "type": kind} for first, last, kind in spans]
        yield lines[0][0], {"id": f"{document}-{count}", "text": text, "events": events}
        count += 1


# Above 0, since a .tsv file would otherwise be refused as a table without a header.
LAYOUTS = [Layout("conll", "triggers", _is_columns, _read, priority=1)]
