"""What the text says of two events' order, and of one's causing the other."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ..clause import BEFORE, CAUSE, Clause, Link
from ..parse import Parse
from ..words import word_set
from .predicates import CAUSAL_VERBS
from .segments import segments_of
from .setting import is_place

_LEADS_TO = CAUSAL_VERBS | word_set("使 令 迫使")
_BECAUSE = word_set("因 因为 由于 鉴于")
_THEREFORE = word_set("因此 所以 因而 于是 从而 为此 以致 以至于 结果")
_AFTER = word_set("后 之后 以后 过后")
_BEFORE = word_set("前 之前 以前 前夕")
_THEN = word_set("随后 然后 接着 随即 此后 之后 后来 继而 紧接着 其后")
_EARLIER = word_set("此前 之前 先前 早前 事先 事前")
_EFFORTS = ("救", "救援", "救治", "治疗", "处理", "处置", "抢修", "努力", "奋战")
_HARMS = tuple("亡伤毁损难生塌")
_SAYS = word_set("说 称 表示 介绍 报道 了解 告诉 透露 获悉 显示 统计 证实 指出 认为")


class _Events:
    def __init__(self, events: Sequence[Clause]) -> None:
        self.events = sorted((each for each in events if each.predicate not in _SAYS), key=lambda each: each.token)
        self.tokens = [event.token for event in self.events]

    def within(self, start: int, stop: int) -> list[Clause]:
        return self.events[bisect_left(self.tokens, start) : bisect_left(self.tokens, stop)]


def read_links(parse: Parse, events: Sequence[Clause], found: dict[int, Clause]) -> list[Link]:
    """The links among `events`, which are some of the clauses `found`."""
    index, links = _Events(events), []
    previous = 0  # where the sentence before starts
    for sentence in segments_of(parse):
        for place, segment in enumerate(sentence):
            for token in segment:
                if token in found and (found[token].negated or found[token].modality):
                    continue
                for sources, targets, kind in _read_cue(parse, index, token, sentence, place, previous):
                    links += [
                        Link(source, target, kind, parse.words[token]) for source in sources for target in targets
                    ]
        previous = sentence[0].start
    return links


def _read_cue(
    parse: Parse, index: _Events, cue: int, sentence: list[range], place: int, previous: int
) -> Iterator[tuple[list[Clause], list[Clause], str]]:
    word, segment = parse.words[cue], sentence[place]
    if parse.tags[cue] == "LC" and word.endswith(("后", "前")):
        word = word[-1]  # 饭后
    if word not in _CUES:
        return
    start, stop = sentence[0].start, sentence[-1].stop
    left, right = index.within(segment.start, cue), index.within(cue + 1, segment.stop)
    earlier = index.within(start, cue) or index.within(previous, cue)
    next_segment = next(filter(None, (index.within(each.start, each.stop) for each in sentence[place + 1 :])), [])
    next_segment = [each for each in next_segment if not each.is_noun] or next_segment
    rest = parse.words[cue + 1 : segment.stop]
    if word in _LEADS_TO:
        agent = next(
            (token for token in range(segment.start, cue) if parse.words[token] in ("由", "系", "因", "是", "为")), None
        )
        if agent is not None and (not right or rest[:1] == ["的"]):  # 火灾由短路引起
            yield index.within(agent, cue)[-1:], right[:1] or index.within(previous, agent)[-1:], CAUSE
        else:
            effects = [
                *takewhile(lambda each: each.predicate[0] != "送", right + _tolls(parse, index, sentence[place + 1 :]))
            ]
            again = next((token for token in range(cue + 1, segment.stop) if parse.words[token] in _LEADS_TO), stop)
            yield earlier[-1:], [each for each in effects if each.token < again], CAUSE
    elif word in _BECAUSE or (word == "受" and "影响" in rest[1:]):
        if _LEADS_TO.isdisjoint(rest) and (right := [each for each in right if each.predicate != "影响"]):
            explains = parse.word(cue - 1) == "是" or (cue == segment.start and not (next_segment or right[1:]))
            goes_on = len(right) > 1 and (cue > segment.start or "而" in rest or not next_segment)
            if explains:
                yield right[-1:], earlier[-1:], CAUSE
            elif goes_on:  # 航班因大雾取消
                turn = next(
                    (
                        place
                        for place, each in enumerate(right)
                        if place and (each.passive or parse.word(each.token - 1) == "而")
                    ),
                    1,
                )
                yield right[turn - 1 : turn], right[turn : turn + 1], CAUSE
            elif cue == segment.start or right[-1].token >= segment[-1] - 2:
                yield right[-1:], next_segment[:1], CAUSE
    elif word in ("经", "经过") and right and right[-1].predicate.endswith(_EFFORTS) and "无效" not in rest:
        yield right[-1:], next_segment[:1], CAUSE  # 经过扑救，大火被扑灭
    elif word == "中" and left and left[-1].token >= cue - 2 and right and right[0].predicate.endswith(_HARMS):
        yield left[-1:], right[:1], CAUSE  # 在火灾中丧生
    elif word == "原因" and rest[:1] in (["是"], ["为"], ["系"], ["在于"]) and _LEADS_TO.isdisjoint(rest):
        yield right[-1:], earlier[-1:], CAUSE
    elif word in _THEREFORE and (word != "结果" or cue == segment.start):
        yield earlier[-1:], (right or next_segment)[:1], CAUSE
    elif parse.tags[cue - 1] in ("NT", "M", "CD") and word in ("后", "前") and cue - segment.start < 4 and not left:
        these = (right or next_segment)[:1]  # 三天前
        yield (earlier[-1:], these, BEFORE) if word == "后" else (these, index.within(previous, cue)[:1], BEFORE)
    elif left and word in _AFTER and parse.tags[cue] == "LC":
        yield left[-1:], (right or next_segment)[:1], BEFORE
    elif left and word in _BEFORE and parse.tags[cue] == "LC" and not _is_in_front(parse, cue):
        yield right or next_segment, left[-1:], BEFORE
    elif word in _THEN:
        yield earlier[-1:], (right or next_segment)[:1], BEFORE
    elif word in _EARLIER:
        told = index.within(start, segment.start) or index.within(previous, start)
        yield index.within(cue, stop) if not left else right, told[:1], BEFORE


def _is_in_front(parse: Parse, cue: int) -> bool:
    """Whether 前 tells of a place, as in 店门前, and not of a time."""
    return parse.words[cue] == "前" and (parse.words[cue - 1].endswith(("门", "口")) or is_place(parse, cue - 1))


def _tolls(parse: Parse, index: _Events, segments: list[range]) -> list[Clause]:
    """The events of the segments that go on with the toll: 造成3人死亡，12人受伤."""
    events = []
    for segment in segments:
        own = index.within(segment.start, segment.stop)
        if not all(event.predicate.endswith((*_HARMS, *"困断踪灾死毒坏")) and not event.negated for event in own):
            break
        if not _CUES.isdisjoint(parse.words[segment.start : segment.stop]):
            break
        events += own
    return events


_CUES = _LEADS_TO | _BECAUSE | _THEREFORE | _AFTER | _BEFORE | _THEN | _EARLIER | {"受", "原因", "经", "经过", "中"}
