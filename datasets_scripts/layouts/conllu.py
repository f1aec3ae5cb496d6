"""CoNLL-U: documents that come parsed, with coreference where the MISC column has CorefUD's `Entity=`."""

import re
from collections.abc import Iterator
from itertools import groupby

from ..files import DataError, OnError, Placed, Row, Source
from ..values import MAX_NESTING
from .documents import MAX_DOCUMENT_CHARACTERS
from .layout import Layout

Lines = list[tuple[int, str]]

COLUMNS = 10
# "(7-person-new" opens a mention of entity 7, "7)" closes it, and "(7-person-new)" does both.
_BRACKET = re.compile(r"\((?P<opened>[^()]+)(?P<single>\))?|(?<![^()])(?P<closed>[^()]+)\)")
_ENTITY_TYPES = {"person": "PERSON", "place": "LOC", "time": "DATE", "organization": "ORG"}


def read_conllu(source: Source, on_error: OnError = None) -> Placed:
    """One row for each `# newdoc`, or for the file if it has none. `on_error` is given each malformed document."""
    for lines in _documents(source):
        try:
            yield lines[0][0], _Document(source).read(lines)
        except DataError as error:
            if on_error is None:
                raise
            on_error(error)


def _documents(source: Source) -> Iterator[Lines]:
    lines: Lines = []
    for number, line in source.lines():
        if re.match(r"#\s*newdoc\b", line) and any(text[:1].isdigit() for _, text in lines):
            yield lines
            lines = []
        lines.append((number, line.strip()))
    if any(text for _, text in lines):
        yield lines


class _Document:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.pieces: list[str] = []
        self.length = 0
        self.tokens: list[Row] = []
        self.clusters: dict[str, list[list[int]]] = {}
        self.open_mentions: list[tuple[str, str, int]] = []  # entity, its type, start

    def read(self, lines: Lines) -> Row:
        named = (re.match(r"#\s*newdoc\s+id\s*=\s*(.+)", line) for _, line in lines)
        name = next((match[1] for match in named if match), None)
        for filled, sentence in groupby((item for item in lines if item[1][:1] != "#"), key=lambda item: bool(item[1])):
            if filled:
                self._read_sentence(list(sentence))
            if self.length > MAX_DOCUMENT_CHARACTERS + 1:
                problem = f"over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document; add '# newdoc' lines"
                raise self.source.error(lines[0][0], problem)
        if self.open_mentions:
            raise self.source.error(lines[-1][0], f"entity {self.open_mentions[0][0]} is never closed; add its ')'")
        text, clusters = "".join(self.pieces).rstrip(), list(self.clusters.values())
        return {"id": name, "text": text, "tokens": self.tokens, "clusters": clusters or None}

    def _read_sentence(self, lines: Lines) -> None:
        first = len(self.tokens)
        heads: list[int] = []
        joined_until, space_after_join = 0, True  # inside a multiword token such as "don't"
        for number, line in lines:
            cells = line.split("\t")
            if len(cells) != COLUMNS:
                raise self.source.error(number, f"{len(cells)} columns; CoNLL-U has {COLUMNS}, separated by tabs")
            index, word, lemma, pos, tag, features, head, relation, enhanced, misc = cells
            notes = dict(note.partition("=")[::2] for note in misc.split("|"))
            for name in notes.keys() - {"_", "SpaceAfter", "Entity"}:
                self.source.leave_out(f"MISC's {name:.40}")
            self.source.leave_out("the FEATS column", features != "_")
            self.source.leave_out("the DEPS column", enhanced != "_")
            space = notes.get("SpaceAfter") != "No"
            if span := re.fullmatch(r"\d+-(\d{1,9})", index):
                joined_until, space_after_join = int(span[1]), space
                continue
            if "." in index:  # an omitted word, restored by the annotators: it has no text
                self._read_mentions(number, notes.get("Entity", ""), self.length, self.length)
                continue
            if index != str(len(heads) + 1) or not re.fullmatch(r"\d{1,9}", head) or not word:
                raise self.source.error(
                    number, f"expected word {len(heads) + 1} and its head's number, found {line!r:.50}"
                )
            heads.append(int(head))
            entity = self._read_mentions(number, notes.get("Entity", ""), self.length, self.length + len(word))
            self.tokens.append(
                {
                    "word": word,
                    "lemma": word if lemma == "_" else lemma,
                    "pos": pos,
                    "tag": tag,
                    "relation": relation,
                    "entity": entity,
                    "head": first + (int(head) or len(heads)) - 1,
                    "start": self.length,
                    "opens_sentence": len(heads) == 1,
                }
            )
            if len(heads) <= joined_until:
                space = len(heads) == joined_until and space_after_join
            self.pieces.append(word + " " * space)
            self.length += len(self.pieces[-1])
        if max(heads, default=0) > len(heads):
            raise self.source.error(lines[0][0], f"a head is {max(heads)} in a sentence of {len(heads)} words; mend it")
        if not is_forest([(head or word) - 1 for word, head in enumerate(heads, 1)]):
            raise self.source.error(lines[0][0], "the heads of this sentence form a circle; give it a root")

    def _read_mentions(self, number: int, brackets: str, start: int, end: int) -> str:
        """Open and close the mentions of one word, and return the type of the innermost that holds it."""
        innermost = self.open_mentions[-1][1] if self.open_mentions else ""
        for bracket in _BRACKET.finditer(brackets):
            entity, _, details = (bracket["opened"] or bracket["closed"]).partition("-")
            entity = entity.partition("[")[0]  # "e7[1/2]" is one part of a discontinuous mention
            if bracket["opened"]:
                innermost = details.partition("-")[0]
                self.open_mentions.append((entity, innermost, start))
                if len(self.open_mentions) > MAX_NESTING:
                    raise self.source.error(number, f"over the limit of {MAX_NESTING} open mentions; add their ')'")
            if bracket["single"] or bracket["closed"]:
                mention = next((item for item in reversed(self.open_mentions) if item[0] == entity), None)
                if mention is None:
                    raise self.source.error(number, f"entity {entity} is closed but not open; add its '('")
                self.open_mentions.remove(mention)
                if mention[2] < end:
                    self.clusters.setdefault(entity, []).append([mention[2], end])
        return _ENTITY_TYPES.get(innermost, "")


def is_forest(heads: list[int]) -> bool:
    """Whether following heads leads every word to a root, which is its own head."""
    if not all(0 <= head < len(heads) for head in heads):
        return False
    tops = heads
    for _ in range(len(heads).bit_length()):
        tops = [tops[top] for top in tops]
    return all(heads[top] == top for top in tops)


LAYOUTS = [Layout("conllu", "documents", lambda source: source.suffix == ".conllu", read_conllu, priority=1)]
