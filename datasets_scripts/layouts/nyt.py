"""Li, Ding and Liu's NYT questions: pickled lists of (context, choices, answer)."""

import io
import pickle
import pickletools
import re
from typing import Any, NoReturn

from ..events import PROTAGONIST, SLOT_OF_ROLE
from ..files import MAX_UNPACKING_RATIO, Placed, Row, Source
from . import Layout

# A pickle can repeat a list for two bytes. Up to this many characters, it may repeat as much as it likes.
SMALL_CHARACTERS = 10_000_000
CHARACTERS_PER_FIELD = 8  # beside its own
SHAPE = "expected (context, choices, answer), with events of six fields and a known role"
# Hashing a key can take for ever or overflow the stack, and an extension code names a class without `find_class`.
_REFUSED = {
    ord(opcode.code): opcode.name
    for opcode in pickletools.opcodes
    if re.search("DICT|SET|ITEMS|BYTEARRAY|BUFFER|EXT|PERSID|BUILD", opcode.name)
}


def _refuse(unpickler: Any) -> NoReturn:
    raise pickle.UnpicklingError("it holds more than lists, tuples, text and numbers")


# Python's unpickler, since the one in C cannot refuse an opcode, and sizes a table by a number that the file gives.
class _DataOnlyUnpickler(pickle._Unpickler):
    dispatch = pickle._Unpickler.dispatch | dict.fromkeys(_REFUSED, _refuse)

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it names {module:.40}.{name:.40}, and loading that could run code")


def _unpickle(source: Source, content: bytes) -> Any:
    try:
        return _DataOnlyUnpickler(io.BytesIO(content), encoding=source.encoding).load()
    except UnicodeDecodeError as error:
        raise source.error(None, f"its text is not {source.encoding}; name its encoding with --encoding") from error
    except pickle.UnpicklingError as error:
        raise source.error(None, f"refused as a pickle of plain data: {error}") from error
    except Exception as error:  # a damaged pickle can raise any
        raise source.error(None, "refused as a pickle: it is damaged or cut short; copy it again") from error


def _characters(events: Any) -> int:
    """The size of a list of events when written out."""
    if any(len(event) != 6 or any(isinstance(field, list | tuple) for field in event) for event in events):
        raise ValueError(SHAPE)
    return sum(CHARACTERS_PER_FIELD + (len(field) if type(field) is str else 0) for event in events for field in event)


def _check(source: Source, questions: Any, limit: int) -> None:
    """Refuse a wrong shape or too great a size, in a time that follows the file's own size."""
    if not isinstance(questions, list | tuple):
        raise source.error(None, f"expected a list of questions, found a {type(questions).__name__}")
    total = 0
    for index, question in enumerate(questions, 1):
        try:
            context, choices, _ = question
            total += _characters(context) + _characters(choices)
        except (ValueError, TypeError) as error:
            raise source.error(f"question {index}", SHAPE) from error
        if total > limit:
            raise source.error(None, f"repeats itself to over the limit of {limit:,} characters; save it as JSON Lines")


def _event(fields: Any) -> Row:
    # The verb, not its lemma: their graph and their vectors are keyed by it.
    verb, _, role, subject, direct_object, indirect_object = fields
    role, preposition = ("iobj", role.removeprefix("prep_")) if role.startswith("prep_") else (role, None)
    event = {"subject": subject, "object": direct_object, "indirect_object": indirect_object}
    event[SLOT_OF_ROLE[role]] = PROTAGONIST
    return {**event, "predicate": verb.replace("+", " "), "preposition": preposition, "role": role}


def _read(source: Source) -> Placed:
    content = source.read_bytes()
    questions = _unpickle(source, content)
    _check(source, questions, max(SMALL_CHARACTERS, MAX_UNPACKING_RATIO * len(content)))
    for index, (context, choices, answer) in enumerate(questions, 1):
        try:
            row = {"context": list(map(_event, context)), "candidates": list(map(_event, choices)), "label": answer}
        except (TypeError, KeyError, AttributeError) as error:
            raise source.error(f"question {index}", SHAPE) from error
        yield f"question {index}", row


def _is_pickle(source: Source) -> bool:
    # The opening of protocols 2 to 5, and of a list in protocols 0 and 1.
    return source.magic.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"(lp0\n", b"(lp1\n", b"]q"))


LAYOUTS = [Layout("nyt", "questions", _is_pickle, _read, priority=1)]
