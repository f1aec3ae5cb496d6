"""A time phrase's calendar date, worked out by dateparser from the document's own."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

_MONTHS = ["January", "February", "March", "April", "May", "June"]
_MONTHS += ["July", "August", "September", "October", "November", "December"]
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTH = "(?:" + "|".join(rf"{name}|{name[:3]}\.?" for name in _MONTHS) + r"|Sept\.?)"
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:1\d|20)\d\d"
# The part of a phrase that names a date. dateparser would read "47 minutes" or "20:10" as one too.
_DATE = re.compile(
    rf"\b(?:{_YEAR}-\d\d-\d\d|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}\b(?!:)|{_MONTH})(?:,? {_YEAR})?|{_YEAR}"
    r"|(?i:yesterday|today|tomorrow|last night|(?:last|this|next) (?:week|month|year)"
    r"|\w+ (?:day|week|month|year)s? ago))(?!\w)"
)
_WEEKDAY = re.compile(rf"(?i:(last|next) )?({'|'.join(_WEEKDAYS)})")
_TODAY = re.compile("tonight|this (?:morning|afternoon|evening)", re.IGNORECASE)
_NOT_ON = re.compile("(?:since|until|till|before|after|by|from|for|between) |截[至止]|自|.*(?:以来|起)$", re.IGNORECASE)
_DIGITS = {digit: number for number, digit in enumerate("〇一二三四五六七八九")} | {"两": 2, "零": 0}
_UNITS = {"天": "day", "周": "week", "月": "month", "年": "year"}
_CHINESE_DAYS = {
    "今[天日晨早晚]": "today",
    "昨[天日晨晚夜]": "yesterday",
    "前[天晚]": "2 days ago",
    "明[天日早晚]": "tomorrow",
    "上个?(?:周|星期)": "last week",
    "下个?(?:周|星期)": "next week",
    "上个?月": "last month",
    "下个?月": "next month",
    "去年": "last year",
    "今年": "this year",
    "明年": "next year",
}


def resolve_date(phrase: str, today: datetime | None, ahead: bool) -> str | None:
    """The year, month or day in ISO 8601, or None where the phrase names none or needs a `today` that is unknown.

    Args:
        ahead: Whether the event is still to come, which tells the Tuesday before `today` from the one after.
    """
    if not phrase.isascii():
        phrase = _in_english(phrase, today, ahead)
    phrase = _TODAY.sub("today", re.sub("[A-Z]{3,}", lambda word: word[0].title(), phrase))
    if date := _DATE.search(phrase):
        is_absolute = re.search(_YEAR, date[0]) is not None
        if today is None and not is_absolute:
            return None
        if today and not is_absolute and (year := re.search("(last|this|next) year", phrase)) and year[0] != date[0]:
            return _parse(f"{date[0]} {_parse(year[0], today, ahead)}", today, ahead)  # "in May last year"
        return date[0] if date[0].isdigit() else _parse(date[0], today or datetime(2000, 1, 1), ahead)
    if today is None or not (weekday := _WEEKDAY.search(phrase)):
        return None
    if weekday[1] is None and weekday[2] == _WEEKDAYS[today.weekday()]:
        return today.date().isoformat()
    return _parse(weekday[2], today, weekday[1].lower() == "next" if weekday[1] else ahead)


def is_point(phrase: str) -> bool:
    """Whether the event is on the phrase's date, and not since or until it."""
    return _NOT_ON.match(phrase) is None


def document_date(meta: Any) -> datetime | None:
    """A document's `date`, in any form that dateparser reads without guessing a part of it."""
    if not meta or (date := meta.get("date")) in (None, ""):
        return None
    from dateparser import parse

    text = re.sub(r"^(\d{4})[年]?(\d{1,2})月(\d{1,2})日.*|^(\d{4})(\d\d)(\d\d)$", _dashed, str(date))
    found = parse(text, languages=["en"], settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    return found and found.replace(tzinfo=None)


def _dashed(date: re.Match[str]) -> str:
    return "-".join(filter(None, date.groups()))


@lru_cache(maxsize=4096)
def _parse(text: str, today: datetime, ahead: bool) -> str | None:
    from dateparser.date import DateDataParser

    # At noon, so that today's own day and month count as both past and to come.
    base = today.replace(hour=0 if ahead else 12, minute=0, second=0, microsecond=0)
    settings: Any = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future" if ahead else "past"}
    found = DateDataParser(["en"], settings=settings).get_date_data(text)
    if found.date_obj is None:
        return None
    # A week is given as its month, which is as much as is known.
    return str(found.date_obj.date().isoformat()[: {"year": 4, "month": 7, "week": 7}.get(found.period, 10)])


def _number(numeral: re.Match[str]) -> str:
    tens, ten, ones = numeral[0].rpartition("十")
    digits = "".join(str(_DIGITS.get(digit, "")) for digit in ones)
    return f"{_DIGITS.get(tens, 1)}{digits or 0}" if ten else digits


def _in_english(phrase: str, today: datetime | None, ahead: bool) -> str:
    """dateparser misreads most Chinese dates: 29日 as 29 days ago, and 4月30日 not at all."""
    if today and (weekday := re.search("([上下本这]?)个?(?:周|星期|礼拜)([一二三四五六日天])", phrase)):
        number = min("一二三四五六日天".index(weekday[2]), 6)
        weeks = {"上": -1, "下": 1}.get(weekday[1], 0)
        day = today + timedelta(days=number - today.weekday(), weeks=weeks)
        return day.date().isoformat() if weekday[1] else _WEEKDAYS[number]
    phrase = re.sub("[〇零一二两三四五六七八九十]+", _number, phrase)
    relative = next((english for pattern, english in _CHINESE_DAYS.items() if re.search(pattern, phrase)), "")
    if ago := re.search(r"(\d+)个?([天周月年])以?前", phrase):
        return f"{ago[1]} {_UNITS[ago[2]]}s ago"
    year, month, day_of_month = (re.search(rf"(\d+){unit}", phrase) for unit in ("年", "月", "[日号]"))
    if day_of_month and not month and today:
        months = {"last month": -1, "next month": 1}.get(relative)
        if months is None:
            months = int(day_of_month[1]) < today.day if ahead else -(int(day_of_month[1]) > today.day)
        return f"{day_of_month[1]} {_MONTHS[(today.month + months - 1) % 12]}"
    if month and 1 <= int(month[1]) <= 12:
        parts = (day_of_month and day_of_month[1], _MONTHS[int(month[1]) - 1], year[1] if year else relative)
        return " ".join(filter(None, parts))
    return year[1] if year else relative
