"""Grow a schema from a seed event by its nearest neighbours (Weber, Balasubramanian and Chambers, 2018)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import torch
from torch.nn import functional

from datasets_scripts.events import Event, event_text
from datasets_scripts.files import Row

from ..models.event_tensor.processing_event_tensor import pad_phrases
from ..models.event_tensor.vocabulary import UNKNOWN_ID
from ..pipelines.event_embedding import EventEmbeddingPipeline
from .search import EventSearch, Neighbour, bare_event, describe

ARGUMENTS = ("subject", "object", "indirect_object")
ALPHA, BETA, GAMMA, NEIGHBOURS, MAX_SIZE = 0.4, 0.2, 0.45, 200, 10


@dataclass(frozen=True)
class SchemaEvent:
    """An event with the schema's entities in it, and the corpus event that it was made from. The seed has none."""

    event: Row
    source: Neighbour | None = None


@dataclass(frozen=True)
class Schema:
    """`events` are in the chains' order. `rejected` holds each other neighbour tried, with the rule that it failed."""

    events: list[SchemaEvent]
    rejected: list[tuple[Neighbour, str]]

    @property
    def entities(self) -> dict[str, list[int]]:
        """Each argument, with the positions of the events that hold it."""
        entities: dict[str, list[int]] = {}
        for position, member in enumerate(self.events):
            for entity in dict.fromkeys(_arguments(member.event).values()):
                entities.setdefault(entity, []).append(position)
        return entities

    @property
    def shared_entities(self) -> dict[str, list[int]]:
        """Those `entities` that two or more events hold."""
        return {entity: positions for entity, positions in self.entities.items() if len(positions) > 1}

    def to_dict(self) -> dict[str, Any]:
        """The events and shared entities, as JSON values."""
        return {"events": [asdict(member) for member in self.events], "shared_entities": self.shared_entities}

    def __str__(self) -> str:
        """An event a line, with shared entities in brackets, beside the corpus event that it rests on."""
        shared = self.shared_entities
        marked = [
            describe(
                member.event | {slot: f"[{word}]" for slot, word in _arguments(member.event).items() if word in shared}
            )
            for member in self.events
        ]
        width = max(map(len, marked))
        lines = [
            f"{text:{width}}  {'(seed)' if member.source is None else f'<- {member.source}'}"
            for text, member in zip(marked, self.events, strict=True)
        ]
        return "\n".join([*lines, f"shared entities: {', '.join(shared) or 'none'}"])


def grow_schema(
    search: EventSearch,
    seed: Event,
    *,
    alpha: float = ALPHA,
    beta: float = BETA,
    gamma: float = GAMMA,
    k: int = NEIGHBOURS,
    max_size: int = MAX_SIZE,
    min_count: int = 1,
    light_verbs: bool = False,
) -> Schema:
    """Walk the seed's `k` nearest corpus events, nearest first, and add each that passes three rules.

    The events, with the seed among them, are then put in the order of the chains. Distances are 1 - cosine.

    Args:
        alpha: The "predicate" rule: its predicate is further than this from every predicate in the schema.
        beta: The "entity" rule: an argument is within this of an entity in the schema, and is replaced by it.
        gamma: The "coherence" rule: so rewritten, its mean distance to the schema's events is under this.
        max_size: Stop at this many events, counting the seed.
        min_count: Pass over corpus events that occur less often. In a large corpus, 3 leaves out most parsing errors.
        light_verbs: Also consider events of be, have, do, say, go and get, which the paper leaves out.
    """
    check_settings(alpha, beta, gamma)
    if max_size < 1:
        raise ValueError(f"max_size is {max_size}; it must be at least 1")
    pipe, schema = search.pipe, Schema([SchemaEvent(bare_event(seed))], [])
    if not schema.entities:
        raise ValueError(
            f"the seed {event_text(seed)!r} has no subject or object to share; write subject|predicate|object"
        )
    neighbours = search.nearest(seed, k, min_count=min_count, light_verbs=light_verbs)
    words = _PhraseDistances(pipe, [schema.events[0].event, *(neighbour.event for neighbour in neighbours)])
    members = pipe.embed([seed])
    for neighbour in neighbours:
        if len(schema.events) == max_size:
            break
        predicate = neighbour.event["predicate"]
        if any(words.between(predicate, member.event["predicate"]) <= alpha for member in schema.events):
            schema.rejected.append((neighbour, "predicate"))
        elif (event := _with_entities(neighbour.event, list(schema.entities), words, beta)) is None:
            schema.rejected.append((neighbour, "entity"))
        elif 1 - (members @ (vector := pipe.embed([event]))[0]).mean() >= gamma:
            schema.rejected.append((neighbour, "coherence"))
        else:
            schema.events.append(SchemaEvent(event, neighbour))
            members = torch.cat([members, vector])
    order = search.in_chain_order([(member.source or member).event for member in schema.events])
    return Schema([schema.events[index] for index in order], schema.rejected)


def check_settings(alpha: float, beta: float, gamma: float) -> None:
    for name, distance in (("alpha", alpha), ("beta", beta), ("gamma", gamma)):
        if not 0 <= distance <= 2:
            raise ValueError(f"{name} is {distance}; it is a cosine distance, from 0 to 2")


def _arguments(event: Row) -> dict[str, str]:
    return {slot: event[slot] for slot in ARGUMENTS if slot in event}


class _PhraseDistances:
    """Cosine distances between the word vectors of some events' predicates and arguments."""

    def __init__(self, pipe: EventEmbeddingPipeline, events: Sequence[Row]) -> None:
        phrases = list(
            {phrase: None for event in events for phrase in (event["predicate"], *_arguments(event).values())}
        )
        ids = pad_phrases(pipe.processor.encode_phrases(phrases))
        with torch.no_grad():
            vectors = functional.normalize(pipe.model.embed_phrases(ids.to(pipe.device)).float().cpu(), dim=-1)
        # Unknown words share one vector, which must not make them alike.
        vectors[(ids == UNKNOWN_ID).any(-1)] = 0
        self.vectors = dict(zip(phrases, vectors.numpy(), strict=True))

    def between(self, first: str, second: str) -> float:
        return 0.0 if first == second else 1 - float(self.vectors[first] @ self.vectors[second])


def _with_entities(event: Row, entities: list[str], words: _PhraseDistances, beta: float) -> Row | None:
    """The event with its arguments replaced by near entities, or None if none is near. No entity fills two slots."""
    matches = [
        (words.between(argument, entity), slot, entity)
        for slot, argument in _arguments(event).items()
        for entity in entities
    ]
    replaced: Row = {}
    for distance, slot, entity in sorted(matches, key=lambda match: match[0]):
        if distance <= beta and slot not in replaced and entity not in replaced.values():
            replaced[slot] = entity
    return event | replaced if replaced else None
