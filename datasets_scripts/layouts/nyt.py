"""Li, Ding and Liu's NYT questions: pickled lists of (context, choices, answer)."""

import pickle
from collections.abc import Iterator
from typing import Any, NoReturn

from ..events import PROTAGONIST
from ..files import Row, Source
from . import Layout

SLOT_OF_ROLE = {"subj": "subject", "obj": "object", "iobj": "indirect_object"}


class _DataOnlyUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it names {module}.{name}, and loading that could run code")


def split_role(role: str) -> tuple[str, str | None]:
    """Their `subj`, `obj` or `prep_<p>`, as our role and preposition."""
    return ("iobj", role.removeprefix("prep_")) if role.startswith("prep_") else (role, None)


def _event(fields: Any) -> Row:
    # The verb, not its lemma: their graph and their vectors are keyed by it.
    verb, _, their_role, subject, direct_object, indirect_object = fields
    role, preposition = split_role(their_role)
    event = {"subject": subject, "object": direct_object, "indirect_object": indirect_object}
    event[SLOT_OF_ROLE[role]] = PROTAGONIST
    return {**event, "predicate": verb.replace("+", " "), "preposition": preposition, "role": role}


def _read(source: Source) -> Iterator[tuple[int | str, Row]]:
    with source.open_bytes() as file:
        try:
            questions = _DataOnlyUnpickler(file, encoding=source.encoding).load()
        except (pickle.UnpicklingError, ValueError, TypeError, LookupError, AttributeError, MemoryError) as error:
            raise source.error(None, f"refused as a pickle of plain data: {error}") from error
    if not isinstance(questions, list | tuple):
        raise source.error(None, f"expected a list of questions, found a {type(questions).__name__}")
    for index, question in enumerate(questions, 1):
        try:
            context, choices, answer = question
            row = {"context": list(map(_event, context)), "candidates": list(map(_event, choices)), "label": answer}
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise source.error(
                f"question {index}", "expected (context, choices, answer), with events of six fields and a known role"
            ) from error
        yield f"question {index}", row


def _is_pickle(source: Source) -> bool:
    # The opening of protocols 2 to 5, and of a list in protocols 0 and 1.
    return source.magic.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"(lp0\n", b"(lp1\n", b"]q"))


LAYOUTS = [Layout("nyt", "questions", _is_pickle, _read, priority=1)]
