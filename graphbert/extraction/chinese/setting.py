"""When and where."""

import re

from ..learned import is_a
from ..parse import Parse
from ..words import word_set
from .dictionary import PLACE_ENDINGS

_DURATION = re.compile("小时|分钟|钟头|[天秒]|个月|星期")
_TIME_PART = re.compile(
    r"[\d.:第上下本这当个半多余两一二三四五六七八九十]*(?:[年月日天周时点分秒晚].{0,3}|小时|星期.?)"
)
_TIME = re.compile(
    r"[年月日天时点秒晚晨午夜早春夏秋冬]|分钟|星期|周[一二三四五六末]|[上下本这\d两一]周|(?<!\d)[1-3]?\d号|\d[:：]\d"
)
_NO_TIME = word_set("目前 现在 当时 此前 同时 此时 随后 之前 此后 事后 最后 后来 当前 今 过去")


def is_time(parse: Parse, token: int) -> bool:
    if parse.words[token] in ("当天", "当日", "当晚", "次日"):
        return True
    return (parse.tags[token] == "NT" and not parse.words[token].isdigit()) or (
        parse.entities[token] in ("DATE", "TIME") and _TIME_PART.fullmatch(parse.words[token]) is not None
    )


def _count_before(parse: Parse, unit: int, segment: range) -> int:
    """Where 两个多小时 starts."""
    while unit > segment.start and (
        parse.tags[unit - 1] in ("CD", "OD") or parse.words[unit - 1] in ("个", "多", "半")
    ):
        unit -= 1
    return unit


def times_of(parse: Parse, segment: range) -> list[range]:
    """Each run of time words, unless it only dates a noun (昨天的会议)."""
    runs: list[range] = []
    for token in segment:
        is_duration = _DURATION.fullmatch(parse.words[token]) and parse.tags[token - 1] in ("CD", "M")
        goes_on = bool(runs) and runs[-1].stop == token
        if is_time(parse, token) or (
            goes_on and parse.words[token] in ("许", "分", "左右", "至", "起", "以来", "前", "后")
        ):
            first = _count_before(parse, token, segment) if parse.tags[token] != "NT" else token
            first -= (
                first > segment.start and parse.words[first - 1] in "上下本这" and parse.words[token][0] in "周星个"
            )
            goes_on = bool(runs) and runs[-1].stop >= first
            runs[len(runs) - goes_on :] = [range(runs[-1].start if goes_on else first, token + 1)]
        elif is_duration:
            runs.append(range(_count_before(parse, token, segment), token + 1))
    texts = {run: "".join(parse.words[run.start : run.stop]) for run in runs}
    return [run for run, text in texts.items() if text not in _NO_TIME and _TIME.search(text)]


def scene_of(parse: Parse, segment: range) -> list[tuple[str, list[int]]]:
    nouns = [token for token in segment if parse.pos[token] in ("NOUN", "PROPN") and not is_time(parse, token)]
    is_scene = parse.words[segment.start] == "在" and nouns and is_place(parse, nouns[-1])
    return [("在", nouns[-1:])] if is_scene else []


def is_place(parse: Parse, noun: int) -> bool:
    word = parse.words[noun]
    is_located = parse.word(noun + 1) in ("上", "里", "内", "附近", "处", "旁", "境内")
    return is_located or word in ("附近", "境内", "一带") or word.endswith(PLACE_ENDINGS) or is_a("zh-place", word)
