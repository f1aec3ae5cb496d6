"""What a corpus tells of each predicate, and which pairs of words are opposites by their form."""

import re
from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from datasets_scripts.edges import EMPTY_OBJECTS, LIGHT_VERBS, node_keys

from ..graph.nodes import event_of_key, name_of
from ..graph.words import is_chinese, words_of

_OPPOSITE_PARTS = """on/off in/out up/down over/under 上/下 进/出 入/出 增/减 加/减 升/降 涨/跌 开/关 开/闭
    买/卖 购/售 胜/败 赢/输 来/去 起/灭 轻/重 高/低 大/小 多/少 前/后 正/负 好/坏 收/发 接/送 得/失 盈/亏 存/取"""
_NEGATING_PREFIX = re.compile(r"^(?:un|dis|de|mis|non|in|im|anti|counter)-?")
_JOINED_PARTICLE = re.compile(r"(?<=\w{3})(on|off|in|out|up|down)$")  # as in "checkout"
_NEGATIONS = set("不没无未非免") | {"no", "not"}


@dataclass
class Predicate:
    """A predicate, or a light verb with its object, with the trigger types and objects that it was seen with."""

    name: str
    count: int = 0
    types: Counter[str] = field(default_factory=Counter)
    objects: Counter[str] = field(default_factory=Counter)

    @property
    def is_chinese(self) -> bool:
        return is_chinese(self.name)

    def may_join(self, other: "Predicate") -> bool:
        """Whether neither the usual trigger types nor the words' forms keep the two apart."""
        types = {one.types.most_common(1)[0][0] for one in (self, other) if one.types}
        return len(types) < 2 and not are_opposed(self.name, other.name)


def predicates_of(chains: pa.Table, min_count: int) -> list[Predicate]:
    """Commonest first, without light verbs that stand alone."""
    events = pc.list_flatten(chains["events"]).combine_chunks()
    columns = {"key": node_keys(events, "phrase"), "type": events.field("type"), "object": events.field("object")}
    seen = pa.table(columns).filter(events.field("predicate").is_valid()).group_by(list(columns), use_threads=False)
    found: dict[str, Predicate] = {}
    for row in seen.aggregate([([], "count_all")]).to_pylist():
        event = event_of_key(row["key"], "phrase")
        name = name_of(event, "phrase")
        predicate = found.setdefault(name, Predicate(name))
        predicate.count += row["count_all"]
        if row["type"]:
            predicate.types[row["type"]] += row["count_all"]
        if name == event["predicate"]:
            predicate.objects["it" if row["object"] in EMPTY_OBJECTS else row["object"] or ""] += row["count_all"]
    wanted = (one for one in found.values() if one.count >= min_count and one.name not in LIGHT_VERBS)
    return sorted(wanted, key=lambda one: (-one.count, one.name))


def are_opposed(first: str, second: str) -> bool:
    """Like "lock" and "unlock", "turn on" and "turn off", 上涨 and 下跌, or 符合 and 不符."""
    one, other = (set(words_of(_JOINED_PARTICLE.sub(r" \1", name))) for name in (first, second))
    differences = {f"{a}/{b}" for a in one ^ other for b in one ^ other if (a in one) != (b in one)}
    return (
        bool(differences.intersection(_OPPOSITE_PARTS.split()))
        or bool(one & _NEGATIONS) != bool(other & _NEGATIONS)
        or second == _NEGATING_PREFIX.sub("", first) != first
        or first == _NEGATING_PREFIX.sub("", second) != second
    )
