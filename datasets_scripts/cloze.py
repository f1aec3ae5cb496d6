"""Cutting cloze questions from chains."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import Any, NamedTuple

from .event_index import factual_chains, index_events
from .events import MAX_EVENTS, PROTAGONIST, SLOT_OF_ROLE
from .same_chain import KINDS, SameChain, identity_of
from .schemas import arrow_of
from .values import DataError, Row

CUTS = ("last", "random", "all")
RULES = ("plain", "granroth-wilding")
DISTRACTORS = ("other-chains", "same-chain", *KINDS)
STOP_PREDICATES = 10
ARGUMENTS = tuple(SLOT_OF_ROLE.values())
TRIES_AMONG_ANSWERS = 20


class Cut(NamedTuple):
    """A question, as indices of events. `hard` are more distractors, from its own chain."""

    context: list[int]
    candidates: list[int]
    label: int
    hard: Sequence[int] = ()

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
        distractors: Where they come from: "other-chains", or the "same-chain", which gives a question some of each
            kind that `SameChain` finds, or just one of those kinds.
        modal: Whether events with a `modality`, which the text does not say happened, stay in the chains.
    """

    num_candidates: int = 5
    min_context: int = 1
    max_context: int = 8
    cut: str = "last"
    rules: str = "plain"
    seed: int = 0
    distractors: str = "other-chains"
    modal: bool = False

    def __post_init__(self) -> None:
        if self.num_candidates < 2 or not 1 <= self.min_context <= self.max_context:
            raise DataError("questions need 2 or more candidates, and 1 <= min_context <= max_context")
        if self.num_candidates > MAX_EVENTS:
            raise DataError(f"num_candidates is {self.num_candidates:,}; the limit is {MAX_EVENTS:,}")
        if self.cut not in CUTS or self.rules not in RULES:
            raise DataError(f"cut is one of {', '.join(CUTS)}, and rules is one of {', '.join(RULES)}")
        if self.distractors not in DISTRACTORS:
            raise DataError(f"distractors is {self.distractors!r:.30}; use one of {', '.join(DISTRACTORS)}")
        if self.distractors != "other-chains" and self.rules != "plain":
            raise DataError("Granroth-Wilding and Clark's rules take their distractors from other chains")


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
    ends = _answer_places(chains, settings, rng)
    distractors = Distractors(events, identities, [chains[index][end] for index, end in ends])
    spare = sorted({identities[event]: event for chain in chains for event in chain}.values())
    cuts = []
    for index, end in ends:
        chain, label = chains[index], rng.randrange(settings.num_candidates)
        candidates = distractors.around(chain[end], settings.num_candidates - 1, rng, spare)
        candidates.insert(label, chain[end])
        cuts.append((index, Cut(chain[max(0, end - settings.max_context) : end], candidates, label)))
    return cuts


def _answer_places(chains: Sequence[list[int]], settings: ClozeSettings, rng: random.Random) -> list[tuple[int, int]]:
    """Each question's chain, and its answer's place there."""
    ends = []
    for index, chain in enumerate(chains):
        if possible := range(settings.min_context, len(chain)):
            chosen = (
                possible
                if settings.cut == "all"
                else [possible[-1] if settings.cut == "last" else rng.choice(possible)]
            )
            ends += [(index, end) for end in chosen]
    return ends


def identities_by_text(events: Sequence[Row]) -> list[str]:
    return list(map(identity_of, events))


def generate_questions(chains: Any, settings: ClozeSettings) -> Iterator[Row]:
    """Question rows from a dataset or table of chains, with their chains' ids. The same seed gives the same ones."""
    table = arrow_of(chains) if settings.modal else factual_chains(chains)
    events, (indexed,) = index_events([(table, "events")])
    cut = _among_other_chains if settings.distractors == "other-chains" else _within_chains
    ids = table["id"].to_pylist()
    numbers: dict[int, Iterator[int]] = defaultdict(count)
    for index, question in cut(events, indexed, settings):
        number = next(numbers[index])
        yield {"id": f"{ids[index]}-{number}" if settings.cut == "all" else ids[index], **question}
    if not numbers:
        problem = "" if cut is _among_other_chains else f", with a distractor of the kind {settings.distractors}"
        raise DataError(f"no chain has the {settings.min_context + 1} usable events that a question needs{problem}")


def _within_chains(events: list[Row], chains: list[list[int]], settings: ClozeSettings) -> Iterator[tuple[int, Row]]:
    """A question has fewer candidates where its chain offers too few, and `kinds` names each distractor's kind."""
    rng, source = random.Random(settings.seed), SameChain(events, identities_by_text(events))
    kinds = KINDS if settings.distractors == "same-chain" else (settings.distractors,)
    for index, end in _answer_places(chains, settings, rng):
        chain = chains[index]
        # Where it can, the context leaves out the first event, so that there is an earlier one.
        start = max(end - settings.max_context, int("earlier" in kinds and end > settings.min_context))
        found = [[(event, kind) for event in source.of_kind(kind, chain, start, end)] for kind in kinds]
        rng.shuffle(found)
        chosen: dict[str, tuple[int, str | None]] = {}
        for event, kind in [(chain[end], None), *(one for turn in zip_longest(*found) for one in turn if one)]:
            chosen.setdefault(source.identities[event], (event, kind))
        candidates = list(chosen.values())[: settings.num_candidates]
        if len(candidates) > 1:
            rng.shuffle(candidates)
            names = [kind for _, kind in candidates]
            context, options = [events[event] for event in chain[start:end]], [events[one] for one, _ in candidates]
            yield index, {"context": context, "candidates": options, "label": names.index(None), "kinds": names}


def _among_other_chains(
    events: list[Row], indexed: list[list[int]], settings: ClozeSettings
) -> Iterator[tuple[int, Row]]:
    strict = settings.rules == "granroth-wilding"
    if strict and not all(event["predicate"] for event in events):
        raise DataError("Granroth-Wilding and Clark's rules need events with a predicate, not plain sentences")
    identities = [event["predicate"] for event in events] if strict else identities_by_text(events)
    usable = _without_common_and_repeated(indexed, identities) if strict else indexed
    cuts = cut_questions(events, usable, identities, settings)
    rng = random.Random(settings.seed)
    entities = [_entities([events[event] for event in chain]) for chain in indexed] if strict else []
    recurring = list(map(set, entities))
    home = {event: index for index, chain in enumerate(indexed) for event in chain} if strict else {}
    for index, cut in cuts:
        candidates = [
            _recast(events[event], recurring[home[event]], entities[index], rng)
            if strict and position != cut.label
            else events[event]
            for position, event in enumerate(cut.candidates)
        ]
        context = [events[event] for event in cut.context]
        yield index, {"context": context, "candidates": candidates, "label": cut.label}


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
