"""Checks of single values, wherever they come from: a file, a pipeline's input or a command's argument."""

import json
import re
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

Row = dict[str, Any]

MAX_LINE_CHARACTERS = 50_000_000
MAX_NESTING = 100
_WHOLE_NUMBER = re.compile(r"(-?\d{1,18})(\.0*)?")

_repr = reprlib.Repr()
_repr.maxlevel, _repr.maxstring = 3, 60


class DataError(ValueError):
    """Input that the user must mend. The message is one line that names the place."""


def brief(value: Any) -> str:
    """A short `repr`, quickly, however long or deep the value is."""
    return _repr.repr(value)[:80]


def checked_text(value: Any, name: str, limit: int) -> str:
    """The value, if it is whole text of at most `limit` characters."""
    if not isinstance(value, str):
        raise DataError(f"{name} must be text, found {brief(value)}")
    if len(value) > limit:
        raise DataError(f"{name} has {len(value):,} characters; the limit is {limit:,}, so split it")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            half = ascii(value[error.start])
            raise DataError(f"{name} holds {half}, which is half of a character; remove it") from None
    return value


def checked_offset(value: Any, name: str) -> int:
    """From 7, 7.0 or "7"."""
    if type(value) is int and abs(value) < 10**18:
        return value
    if isinstance(value, list | tuple | dict) or not (match := _WHOLE_NUMBER.fullmatch(str(value).strip())):
        raise DataError(f"{name} is {brief(value)}; use a whole number")
    return int(match[1])


def id_text(value: Any, default: str = "") -> str:
    """An id as a string. 7.0 is "7", as a spreadsheet meant it. Bytes of a file's name that are no text become "?"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return ("" if value is None else str(value).strip().encode(errors="replace").decode()) or default


def parse_json(text: str) -> Any:
    """The value of a JSON text. Raises `json.JSONDecodeError`, which knows the line, or else `DataError`."""
    too_deep = DataError(f"JSON nested too deeply; the limit is {MAX_NESTING} levels, so flatten it")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise DataError("a number has thousands of digits; put it in quotes") from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        level = [value] if type(value) in (list, dict) else []
        for _ in range(MAX_NESTING):
            members = (member for item in level for member in (item.values() if type(item) is dict else item))
            if not (level := [member for member in members if type(member) in (list, dict)]):
                return value
        raise too_deep
    return value


def lower_names(record: Mapping[Any, Any]) -> Row:
    """The record with its fields' names in lower case. Beside a field that is spelt so, "Text" is an extra field."""
    return {lower: record.get(lower, value) for name, value in record.items() for lower in [str(name).strip().lower()]}


def named_fields(record: Any, text_field: str | None = None) -> Row:
    """A record's fields in lower case, with `text_field` as its `text`. A `text` of its own becomes `other_text`."""
    if not isinstance(record, Mapping):
        raise DataError(f"expected an object with named fields, found {brief(record)}")
    fields = lower_names(record)
    if (name := (text_field or "text").strip().lower()) == "text":
        return fields
    if name not in fields:
        raise DataError(f"found no field {text_field!r} among {', '.join(fields):.200}; check --text-field")
    return {{name: "text", "text": "other_text"}.get(key, key): value for key, value in fields.items()}


def checked_objects(value: Any, name: str, shape: str) -> list[Row] | None:
    """A list of objects, or None."""
    if (value := _from_cell(value)) is None:
        return None
    if not isinstance(value, list | tuple) or not all(isinstance(item, Mapping) for item in value):
        raise DataError(f"{name!r} must be a list of {shape}, found {brief(value)}")
    return [lower_names(item) for item in value]


def checked_meta(value: Any) -> Row | None:
    """A document's other fields, as JSON can hold them: a date becomes ISO text, and NaN null."""
    value = _from_cell(value)
    if value is None or (isinstance(value, dict) and not value):
        return None
    if not isinstance(value, Mapping):
        raise DataError(f"'meta' must be an object of named fields, found {brief(value)}")
    try:
        text = json.dumps(dict(value), ensure_ascii=False, default=_json_value)
    except (TypeError, ValueError, RecursionError) as error:
        raise DataError(f"'meta' cannot be written as JSON ({error}); remove that field") from None
    return json.loads(checked_text(text, "'meta'", MAX_LINE_CHARACTERS), parse_constant=lambda _: None) or None


def _from_cell(value: Any) -> Any:
    """A table's cell holds a list or an object as JSON, and nothing as blank text."""
    if isinstance(value, str):
        with suppress(json.JSONDecodeError):
            return parse_json(value.strip() or "null")
    return value


def _json_value(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
