"""Li, Ding and Liu's NYT questions: pickled lists of (context, choices, answer)."""

import io
import pickle
from typing import Any, NoReturn

from ..events import PROTAGONIST, SLOT_OF_ROLE
from ..files import MAX_UNPACKING_RATIO, Placed, Row, Source
from .layout import Layout

# A pickle can repeat a list for two bytes. Up to this many characters, it may repeat as much as it likes.
SMALL_CHARACTERS = 10_000_000
CHARACTERS_PER_FIELD = 8  # beside its own
SHAPE = "expected (context, choices, answer), with events of six fields and a known role"

# The opcodes that make lists, tuples, text and numbers, by how their argument is written. Any other is refused: hashing
# a key can take for ever or overflow the stack, and an extension code names a class without `find_class`.
_FIXED_SIZE = {
    **dict.fromkeys(pickle.MARK + pickle.EMPTY_LIST + pickle.LIST + pickle.APPEND + pickle.APPENDS, 0),
    **dict.fromkeys(pickle.EMPTY_TUPLE + pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3, 0),
    **dict.fromkeys(pickle.NONE + pickle.NEWTRUE + pickle.NEWFALSE + pickle.MEMOIZE, 0),
    **dict.fromkeys(pickle.PROTO + pickle.BININT1 + pickle.BINGET + pickle.BINPUT, 1),
    **dict.fromkeys(pickle.BININT2, 2),
    **dict.fromkeys(pickle.BININT + pickle.LONG_BINGET + pickle.LONG_BINPUT, 4),
    **dict.fromkeys(pickle.BINFLOAT + pickle.FRAME, 8),
}
_AFTER_A_LENGTH = {
    **dict.fromkeys(pickle.SHORT_BINSTRING + pickle.SHORT_BINUNICODE + pickle.SHORT_BINBYTES + pickle.LONG1, 1),
    **dict.fromkeys(pickle.BINSTRING + pickle.BINUNICODE + pickle.BINBYTES + pickle.LONG4, 4),
    **dict.fromkeys(pickle.BINUNICODE8, 8),
}
_TO_THE_LINE_END = pickle.INT + pickle.LONG + pickle.FLOAT + pickle.STRING + pickle.UNICODE + pickle.GET + pickle.PUT
_SIZES_A_TABLE = pickle.PUT + pickle.LONG_BINPUT + pickle.FRAME
_NAMES_A_CLASS = pickle.GLOBAL + pickle.STACK_GLOBAL + pickle.INST


class _DataOnlyUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it names {module:.40}.{name:.40}, and loading that could run code")


def _check_opcodes(content: bytes) -> None:
    """Refuse what the unpickler has no hook for. `pickletools.genops` would fail on Python 2's non-ASCII strings."""
    at, frame_end = 0, 0
    # At a class's name, the unpickler stops by itself.
    while (code := content[at]) != pickle.STOP[0] and code not in _NAMES_A_CLASS:
        start = at + 1
        if code in _FIXED_SIZE:
            at = start + _FIXED_SIZE[code]
        elif size := _AFTER_A_LENGTH.get(code):
            at = start + size + int.from_bytes(content[start : start + size], "little")
        elif code in _TO_THE_LINE_END:
            at = content.index(b"\n", start) + 1
        else:
            raise pickle.UnpicklingError("it holds more than lists, tuples, text and numbers")
        if start <= frame_end < at:
            raise ValueError("an opcode runs past its frame, where the unpickler would read it otherwise")
        if code in _SIZES_A_TABLE:
            number = int(content[start:at]) if code == pickle.PUT[0] else int.from_bytes(content[start:at], "little")
            if number > len(content) or (code == pickle.FRAME[0] and start <= frame_end):
                raise ValueError("the unpickler would set aside memory for more than the file holds")
            frame_end = at + number if code == pickle.FRAME[0] else frame_end


def _unpickle(source: Source, content: bytes) -> Any:
    try:
        _check_opcodes(content)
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
