"""Our own question and chain rows."""

from ..files import Source
from . import Layout


def _holds_chains(source: Source) -> bool:
    if not source.has_any_field("text", "content", "sentences"):
        return source.has_fields("events")
    # Trigger rows have `events` too, beside their text.
    match source.first_record.get("events"):
        case [str() | {"predicate": _}, *_]:
            return True
    return False


LAYOUTS = [
    Layout("questions", "questions", lambda source: source.has_fields("context", "candidates")),
    # A question that lacks one of the two, unless it is another kind of row with an extra field.
    Layout("questions", "questions", lambda source: source.has_any_field("context", "candidates"), priority=-3),
    Layout("chains", "chains", _holds_chains),
]
