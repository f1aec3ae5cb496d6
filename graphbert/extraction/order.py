"""Events in the order of time, as far as the text gives it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from .clause import BEFORE, FUTURE, Clause, Link

_MOST_A_DAY = 50  # events of one date that those of the next wait for; more would cost quadratic time


def in_order(events: Sequence[Clause], links: Sequence[Link], dates: Mapping[Clause, str]) -> list[Clause]:
    """Text order, with the future last and each event moved up to just before the first that it precedes."""
    # Where the two conflict, what the text states overrules what it implies.
    told = sorted(events, key=lambda event: event.modality == FUTURE)
    implied = _moved_up(told, [*links, *_dated_links(dates)])
    return _moved_up(implied, [link for link in links if link.cue])


def _dated_links(dates: Mapping[Clause, str]) -> Iterable[Link]:
    by_date = defaultdict(list)
    for event, date in dates.items():
        by_date[date].append(event)
    for earlier, later in pairwise(sorted(by_date)):
        if not later.startswith(earlier):  # 2024 is not before 2024-03
            yield from (Link(a, b, BEFORE) for a in by_date[earlier][:_MOST_A_DAY] for b in by_date[later])


def _moved_up(events: Sequence[Clause], links: Iterable[Link]) -> list[Clause]:
    place = {event: number for number, event in enumerate(events)}
    sources = defaultdict(list)
    for link in links:
        sources[link.target].append(link.source)
    ordered, seen = [], set()
    pending = [(event, False) for event in reversed(events)]
    while pending:
        event, is_ready = pending.pop()
        if is_ready:
            ordered.append(event)
        elif event not in seen:
            seen.add(event)
            pending.append((event, True))
            pending += [(source, False) for source in sorted(sources[event], key=place.__getitem__, reverse=True)]
    return ordered
