"""Cutting cloze questions from chains."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from .event_index import factual_chains, index_events
from .events import MAX_EVENTS, PROTAGONIST, SLOT_OF_ROLE, event_text
from .schemas import arrow_of
from .values import DataError, Row

CUTS = ("last", "random", "all")
RULES = ("plain", "granroth-wilding")
STOP_PREDICATES = 10
ARGUMENTS = tuple(SLOT_OF_ROLE.values())
TRIES_AMONG_ANSWERS = 20


class Cut(NamedTuple):
    """A question, as indices of events."""

    context: list[int]
    candidates: list[int]
    label: int

    @property
    def answer(self) -> int:
        return self.candidates[self.label]


@dataclass
class ClozeSettings:
    """How questions are cut from chains.

    Attributes:
        min_context: A chain that cannot give this many context events gives no question.
        max_context: Older events are left out of the context.
        cut: The answer is the chain's "last" event, a "random" one, or "all" of them in turn.
        rules: "granroth-wilding" follows Granroth-Wilding and Clark (2016), who made the NYT questions.
        modal: Also use events that have a `modality`, such as those that are only possible or intended.
    """

    num_candidates: int = 5
    min_context: int = 1
    max_context: int = 8
    cut: str = "last"
    rules: str = "plain"
    seed: int = 0
    modal: bool = False

    def __post_init__(self) -> None:
        if self.num_candidates < 2 or not 1 <= self.min_context <= self.max_context:
            raise DataError("questions need 2 or more candidates, and 1 <= min_context <= max_context")
        if self.num_candidates > MAX_EVENTS:
            raise DataError(f"num_candidates is {self.num_candidates:,}; the limit is {MAX_EVENTS:,}")
        if self.cut not in CUTS or self.rules not in RULES:
            raise DataError(f"cut is one of {', '.join(CUTS)}, and rules is one of {', '.join(RULES)}")


class Distractors:
    """Draws wrong candidates from other questions' answers, so that a candidate alone says nothing of the label.

    Args:
        identities: For each event, what two candidates of one question may not share.
    """

    def __init__(self, events: Sequence[Row], identities: Sequence[Hashable], answers: Sequence[int]) -> None:
        self.identities = identities
        # A sentence among events with fields would stand out, so each kind has a pool of its own.
        self.plain = [event["predicate"] is None for event in events]
        self.answers = {kind: [answer for answer in answers if self.plain[answer] == kind] for kind in (True, False)}

    def among(self, answers: Sequence[int]) -> "Distractors":
        """The same, but drawing from these answers, wherever they have the right kind."""
        narrowed = copy(self)
        narrowed.answers = {
            kind: [answer for answer in answers if self.plain[answer] == kind] or pool
            for kind, pool in self.answers.items()
        }
        return narrowed

    def around(self, answer: int, wanted: int, rng: random.Random, spare: Sequence[int] = ()) -> list[int]:
        """`wanted` distractors for `answer`.

        Where the answers are too few or too alike, `spare` events fill up: more than `wanted`, each unlike the rest.
        """
        identities, pool = self.identities, self.answers[self.plain[answer]]
        chosen = {identities[answer]: answer}
        for _ in range(wanted * TRIES_AMONG_ANSWERS):
            event = rng.choice(pool)
            chosen.setdefault(identities[event], event)
            if len(chosen) > wanted:
                return list(chosen.values())[1:]
        for event in rng.sample(spare, min(len(spare), wanted + 1)):
            chosen.setdefault(identities[event], event)
        if len(chosen) <= wanted:
            raise DataError(f"too few different events for {wanted + 1} candidates; add chains or ask for fewer")
        return list(chosen.values())[1 : wanted + 1]


def cut_questions(
    events: Sequence[Row], chains: Sequence[list[int]], identities: Sequence[Hashable], settings: ClozeSettings
) -> list[tuple[int, Cut]]:
    """The questions of each chain that is long enough, with the chain's index."""
    rng = random.Random(settings.seed)
    ends = []
    for index, chain in enumerate(chains):
        if possible := range(settings.min_context, len(chain)):
            chosen = (
                possible
                if settings.cut == "all"
                else [possible[-1] if settings.cut == "last" else rng.choice(possible)]
            )
            ends += [(index, end) for end in chosen]
    distractors = Distractors(events, identities, [chains[index][end] for index, end in ends])
    spare = sorted({identities[event]: event for chain in chains for event in chain}.values())
    cuts = []
    for index, end in ends:
        chain, label = chains[index], rng.randrange(settings.num_candidates)
        candidates = distractors.around(chain[end], settings.num_candidates - 1, rng, spare)
        candidates.insert(label, chain[end])
        cuts.append((index, Cut(chain[max(0, end - settings.max_context) : end], candidates, label)))
    return cuts


def identities_by_text(events: Sequence[Row]) -> list[str]:
    return [event_text(event).lower() for event in events]


def generate_questions(chains: Any, settings: ClozeSettings) -> Iterator[Row]:
    """Question rows, with their ids, from a dataset or Arrow table of chains. One seed gives the same questions."""
    chains = arrow_of(chains) if settings.modal else factual_chains(chains)
    events, (indexed,) = index_events([(chains, "events")])
    strict = settings.rules == "granroth-wilding"
    if strict and not all(event["predicate"] for event in events):
        raise DataError("Granroth-Wilding and Clark's rules need events with a predicate, not plain sentences")
    identities = [event["predicate"] for event in events] if strict else identities_by_text(events)
    usable = _without_common_and_repeated(indexed, identities) if strict else indexed
    cuts = cut_questions(events, usable, identities, settings)
    if not cuts:
        raise DataError(f"no chain has the {settings.min_context + 1} usable events that a question needs")
    ids, rng = chains["id"].to_pylist(), random.Random(settings.seed)
    entities = [_entities([events[event] for event in chain]) for chain in indexed] if strict else []
    recurring = list(map(set, entities))
    home = {event: index for index, chain in enumerate(indexed) for event in chain} if strict else {}
    numbers: dict[int, Iterator[int]] = defaultdict(count)
    for index, cut in cuts:
        candidates = [
            _recast(events[event], recurring[home[event]], entities[index], rng)
            if strict and position != cut.label
            else events[event]
            for position, event in enumerate(cut.candidates)
        ]
        context = [events[event] for event in cut.context]
        name = f"{ids[index]}-{next(numbers[index])}" if settings.cut == "all" else ids[index]
        yield {"id": name, "context": context, "candidates": candidates, "label": cut.label}


def _without_common_and_repeated(chains: Sequence[list[int]], predicates: Sequence[str]) -> list[list[int]]:
    counts = Counter(predicates[event] for chain in chains for event in chain)
    common = {predicate for predicate, _ in counts.most_common(STOP_PREDICATES)}
    result = []
    for chain in chains:
        kept = [event for event in chain if predicates[event] not in common]
        first = {predicates[event]: position for position, event in reversed(list(enumerate(kept[:-1])))}
        result.append([kept[position] for position in sorted(first.values())] + kept[-1:])
    return result


def _entities(chain: list[Row]) -> list[str]:
    """A chain's other participants: the arguments that it mentions more than once."""
    mentions = Counter(event[slot] for event in chain for slot in ARGUMENTS)
    return [word for word, times in mentions.items() if times > 1 and word not in (None, PROTAGONIST)]


def _recast(event: Row, its_entities: set[str], entities: list[str], rng: random.Random) -> Row:
    """The event with the participants of another chain."""
    return event | {slot: rng.choice(entities) for slot in ARGUMENTS if entities and event[slot] in its_entities}
