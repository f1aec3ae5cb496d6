"""Events to the event tensors' inputs."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Self

import torch
from transformers import BatchFeature, PreTrainedTokenizerBase, PreTrainedTokenizerFast

from datasets_scripts import DataError
from datasets_scripts.events import PROTAGONIST, normalize_event
from datasets_scripts.files import Row

from ...core.word_vectors import WordVectors, split_words
from ..graph_inputs import padded
from ..processing import EncodedQuestion, EventProcessor
from .slots import marked_slots_of, slots_of, with_fields
from .vocabulary import EMPTY_ID, PADDING_ID, PROTAGONIST_ID, UNKNOWN_ID, word_tokenizer

MAX_SLOT_TOKENS = 512
MAX_REMEMBERED_PHRASES = 200_000

Phrase = tuple[int, ...]
EncodedEvent = tuple[Phrase, ...]


class UnknownWordWarning(UserWarning):
    """Some words have no vector. Their events are still embedded, with one stand-in vector for all such words."""


class EventTensorProcessor(EventProcessor):
    """Takes events, for `EventTensorModel`, or questions, for `EventTensorForMultipleChoice`.

    Args:
        marks: Give negation and modality as a fourth slot. Without it, as in checkpoints before format 3, negation is
            the word "not" and modality is not read.
    """

    def __init__(self, tokenizer: PreTrainedTokenizerBase, marks: bool = False) -> None:
        super().__init__(tokenizer)
        self.marks = marks
        self._phrases: dict[str, Phrase] = {}

    @classmethod
    def from_word_vectors(cls, vectors: WordVectors) -> Self:
        """The processor for a model that was built on the same vectors."""
        return cls(PreTrainedTokenizerFast(tokenizer_object=word_tokenizer(vectors)), marks=True)

    def to_dict(self) -> dict[str, Any]:
        return {"processor_class": type(self).__name__, "marks": self.marks}

    def __call__(self, inputs: Any, return_tensors: str = "pt") -> BatchFeature:
        """The inputs for an event or a question, or for a list of either."""
        rows = [inputs] if isinstance(inputs, str | Mapping) else list(inputs)
        if return_tensors != "pt" or (rows and isinstance(rows[0], Mapping) and "context" in rows[0]):
            return super().__call__(rows, return_tensors)
        return BatchFeature({"input_ids": pad_events(self.encode_events([normalize_event(row) for row in rows]))})

    def encode_events(self, events: Sequence[Row]) -> list[EncodedEvent]:
        if not self.marks:
            return self.encode_slots([slots_of(with_fields(event)) for event in events])
        read = [marked_slots_of(with_fields(event)) for event in events]
        encoded = self.encode_slots([slots for slots, _ in read])
        return [(*slots, marks) for slots, (_, marks) in zip(encoded, read, strict=True)]

    def encode_slots(self, events: Sequence[Sequence[str]]) -> list[EncodedEvent]:
        """From each event's subject, predicate and object."""
        phrases = iter(self.encode_phrases(list(chain.from_iterable(events))))
        return list(zip(phrases, phrases, phrases, strict=True))

    def encode_phrases(self, phrases: Sequence[str]) -> list[Phrase]:
        """Each phrase's ids. Warns of words that have no vector."""
        if not 0 < len(self._phrases) < MAX_REMEMBERED_PHRASES:
            self._phrases = {"": (EMPTY_ID,), PROTAGONIST: (PROTAGONIST_ID,)}
        known = self._phrases
        new = [phrase for phrase in dict.fromkeys(phrases) if phrase not in known]
        unknown = []
        for phrase, encoding in zip(new, self.tokenizer.backend_tokenizer.encode_batch_fast(new), strict=True):
            if len(ids := tuple(encoding.ids) or (UNKNOWN_ID,)) > MAX_SLOT_TOKENS:
                raise DataError(f"{phrase!r:.40}... has {len(ids):,} tokens; a slot takes {MAX_SLOT_TOKENS}")
            known[phrase] = ids
            if UNKNOWN_ID in ids:
                unknown.append(phrase)
        if unknown:
            words = self.unknown_words(chain.from_iterable(map(split_words, unknown))) or unknown
            listed = ", ".join(f"{word!r:.30}" for word in words[:5])
            message = f"no vector for {len(words):,} words, such as {listed}; their events are kept, with a stand-in"
            warnings.warn(message, UnknownWordWarning, stacklevel=2)
        return [known[phrase] for phrase in phrases]

    def unknown_words(self, words: Iterable[str]) -> list[str]:
        """Those of the words that have no vector, whole or in pieces."""
        distinct = list(dict.fromkeys(words))
        encodings = self.tokenizer.backend_tokenizer.encode_batch_fast(distinct)
        return [word for word, encoding in zip(distinct, encodings, strict=True) if UNKNOWN_ID in encoding.ids]

    def why_unreadable(self, question: EncodedQuestion) -> str | None:
        for name, events in ("context event", question.context), ("candidate", question.candidates):
            if not any(map(has_known_word, events)):
                return f"no {name} has a word that this model has a vector for"
        return None

    def pad(self, questions: Sequence[EncodedQuestion]) -> BatchFeature:
        context, candidates = [row.context for row in questions], [row.candidates for row in questions]
        return BatchFeature({"input_ids": pad_chains(context), "candidate_ids": pad_chains(candidates)})


def has_known_word(event: EncodedEvent) -> bool:
    return any(word not in (EMPTY_ID, PROTAGONIST_ID, UNKNOWN_ID) for phrase in event[:3] for word in phrase)


def pad_phrases(phrases: Sequence[Sequence[int]]) -> torch.Tensor:
    """`[phrases, words]`"""
    return torch.from_numpy(padded(phrases, PADDING_ID))


def pad_events(events: Sequence[EncodedEvent]) -> torch.Tensor:
    """`[events, slots, words]`"""
    return pad_phrases(list(chain.from_iterable(events))).unflatten(0, (len(events), len(events[0]) if events else 3))


def pad_chains(chains: Sequence[Sequence[EncodedEvent]]) -> torch.Tensor:
    """`[chains, events, slots, words]`"""
    longest, nothing = max(map(len, chains)), ((),) * len(next(chain.from_iterable(chains)))
    events = [event for row in chains for event in (*row, *[nothing] * (longest - len(row)))]
    return pad_events(events).unflatten(0, (len(chains), longest))
