"""One small reader for each file layout. To add one, write a module with its `LAYOUTS` and list it here."""

from collections.abc import Sequence

from ..files import COLUMN_NAME, RECORD_SUFFIXES, Source
from ..tables import find_header
from ..values import DataError
from . import (
    casie,
    cec,
    cec_chains,
    conllu,
    documents,
    e_care,
    lexicons,
    nyt,
    nyt_graph,
    rows,
    stories,
    trigger_columns,
    triggers,
    triples,
)
from .annotation import TOOLS
from .layout import ENDS_IN_NUMBER, Layout

# In the order in which they are tried: by priority, and then as listed.
LAYOUTS = sorted(
    [
        *(tool.LAYOUT for tool in TOOLS.values()),
        *casie.LAYOUTS,
        *cec.LAYOUTS,
        *cec_chains.LAYOUTS,
        *conllu.LAYOUTS,
        *documents.LAYOUTS,
        *e_care.LAYOUTS,
        *lexicons.LAYOUTS,
        *nyt.LAYOUTS,
        *nyt_graph.LAYOUTS,
        *rows.LAYOUTS,
        *stories.LAYOUTS,
        *trigger_columns.LAYOUTS,
        *triggers.LAYOUTS,
        *triples.LAYOUTS,
    ],
    key=lambda layout: -layout.priority,
)

# Most lines of a text file match one of these only if it was meant as something other than prose.
_NOT_PROSE = {
    r"[^|]*\|.*": "its lines have fields between bars, but not the 3, 4, 7 or 12 of a known layout",
    r"[^\t]*\t.*": "its lines have fields between tabs, and no header or tags that say what they are",
    ENDS_IN_NUMBER: "its lines end in numbers, as those of word vectors do, which go with --vectors",
    r"<.*>": "it is markup, but not in CEC's layout",
}


class UnknownTextError(DataError):
    """A text file that is neither prose nor in a known layout."""


def find_layout(source: Source, kinds: Sequence[str] = (), format: str | None = None) -> Layout:
    """The layout named by `format`, or else the first that fits the file, preferring those of `kinds`."""
    if format is not None:
        named = {layout.name: layout for layout in LAYOUTS}
        if format not in named:
            raise DataError(f"unknown format {format!r}; choose from {', '.join(sorted(named))}")
        return named[format]
    other = None
    for layout in LAYOUTS:
        wanted = not kinds or layout.kind in kinds
        if other and (other.priority > 0 or not wanted):
            continue
        if layout.last_resort and (other or layout.kind not in kinds):
            continue
        if layout.detect(source):
            if wanted:
                return layout
            other = layout
    return other or _plain_text_layout(source)


def _plain_text_layout(source: Source) -> Layout:
    """The layout of a file that nobody asked to have read as plain text, and that no other layout fits."""
    advice = "name the layout with --format"
    if record := source.first_record:
        fields = ", ".join(record)
        problem = f"no known layout starts with the fields {fields:.200}; check the row, give --text-field, or {advice}"
        raise source.error(next(source.records())[0], problem)
    if not source.first_lines or source.suffix in RECORD_SUFFIXES:
        raise source.error(None, "the file holds no rows")
    causes = [cause for pattern, cause in _NOT_PROSE.items() if source.mostly(pattern)]
    commas = {line.count(",") for _, line in source.first_lines}
    if len(source.first_lines) > 2 and len(commas) == 1 and min(commas) > 1:
        causes.append("its lines have as many commas each, and no header that says what the fields are")
    if find_header(source.first_lines, COLUMN_NAME, at_least=2):
        causes = ["it has a table's header, but its name does not end with .csv"]
    number, line = source.first_lines[0]
    fitting = next((layout for layout in LAYOUTS if layout.last_resort and layout.detect(source)), None)
    if fitting and not causes:
        return fitting
    problem = causes[0] if causes else f"it starts with {line.strip()[:40]!r}"
    error = source.error(number, f"no known layout fits: {problem}; mend the file, or {advice}")
    raise UnknownTextError(str(error)) if source.suffix in (".txt", "") else error
