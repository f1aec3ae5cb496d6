"""Our own question and chain rows."""

from ..files import Source
from . import Layout


def _holds_chains(source: Source) -> bool:
    # Trigger rows have `events` too, beside their text.
    return source.has_fields("events") and not source.first_record.keys() & {"text", "content", "sentences"}


LAYOUTS = [
    Layout("questions", "questions", lambda source: bool(source.first_record.keys() & {"context", "candidates"})),
    Layout("chains", "chains", _holds_chains),
]
