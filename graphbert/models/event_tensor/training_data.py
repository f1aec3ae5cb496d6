"""Chains as training examples for `EventTensorForPreTraining`."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from datasets import Dataset

from datasets_scripts import DataError, as_dataset
from datasets_scripts.event_index import index_events
from datasets_scripts.features import CHAIN_FEATURES
from datasets_scripts.files import Row

from ...core.word_vectors import split_words
from .configuration_event_tensor import OBJECTIVES
from .processing_event_tensor import EventTensorProcessor, pad_chains
from .slots import marked_slots_of, slots_of, with_fields

logger = logging.getLogger(__name__)

# A longer chain is cut into runs of at most this many events, which count as neighbours.
WINDOW = 8
# Where an event has more words to predict than this, a sample of them stands for all.
MAX_TARGET_WORDS = 24
_LIGHT_VERBS = """be am is are was were been being have has had having do does did done doing say says said saying
go goes went gone going get gets got gotten getting"""
_FUNCTION_WORDS = """a an the this that these those and or but if so as than then of to in on at by for with from into
out up down off over about after before while when where who whom which what how not no very too also just all any
some there here i me my we us our you your he him his she her it its they them their himself herself themselves
will would can could should may might must s t d ll re ve m n didn wasn couldn don x someone"""
LIGHT_VERBS = frozenset(_LIGHT_VERBS.split())
STOP_WORDS = LIGHT_VERBS | frozenset(_FUNCTION_WORDS.split())


def as_chain_dataset(chains: Dataset | Sequence[Mapping[str, Any]]) -> Dataset:
    """Any `{id, events}` rows, in the form that `load` gives them."""
    if isinstance(chains, Dataset) and chains.features == CHAIN_FEATURES:
        return chains
    if isinstance(chains, str | Mapping) or not all(isinstance(row, Mapping) for row in chains):
        raise DataError('expected a list or dataset of chains, each like {"events": [...]}; `load` reads files')
    return as_dataset(chains, "chains")


class IndexedChains:
    """Chains with each distinct event kept once: `events` have fields, and `chains` are indices into them."""

    def __init__(self, chains: Dataset | Sequence[Mapping[str, Any]]) -> None:
        chains = as_chain_dataset(chains)
        self.ids: list[str] = chains["id"][:]
        if not self.ids:
            raise DataError("found no chains")
        events, columns = index_events([(chains, "events")])
        self.chains = columns[0]
        self.events = [with_fields(event) for event in events]

    def triples(self) -> list[tuple[str, str, str]]:
        """Each event's subject, predicate and object, without its negation and modality."""
        return [marked_slots_of(event)[0] for event in self.events]

    def words(self) -> list[str]:
        """The words in the events' slots, commonest first."""
        phrases = dict.fromkeys(phrase for event in self.events for phrase in slots_of(event))
        counts = Counter(word for phrase in phrases for word in split_words(phrase))
        return [word for word, _ in counts.most_common()]


class EventTensorDataset(torch.utils.data.Dataset):
    """Runs of neighbouring events, `{"input_ids"}`, with `"word_ids"` for the "words" objective.

    Args:
        chains: `{id, events}` rows.
        documents: Texts by id. An event's words come from its `text`; or else from the document that it or its chain
            names; or else from its neighbours.
        drop_light_verbs: Leave out events whose predicate is a form of be, have, do, say, go or get, as the paper does.
    """

    def __init__(
        self,
        chains: Dataset | Sequence[Mapping[str, Any]] | IndexedChains,
        processor: EventTensorProcessor,
        objective: str = "events",
        documents: Mapping[str, str] | None = None,
        drop_light_verbs: bool = False,
    ) -> None:
        if objective not in OBJECTIVES:
            raise ValueError(f"objective is {objective!r}; use one of {', '.join(OBJECTIVES)}")
        indexed = chains if isinstance(chains, IndexedChains) else IndexedChains(chains)
        self.encoded = processor.encode_events(indexed.events)
        self.runs: list[list[int]] = []
        self.targets: list[np.ndarray] = []
        finder = _TargetWords(indexed.events, processor, documents or {}) if objective == "words" else None
        for chain_id, chain in zip(indexed.ids, indexed.chains, strict=True):
            if drop_light_verbs:
                chain = [index for index in chain if indexed.events[index]["predicate"].lower() not in LIGHT_VERBS]
            for run in _runs(chain):
                if finder is None and len(run) > 1:
                    self.runs.append(run)
                elif finder is not None and (targets := finder.of_run(run, chain_id)).any():
                    self.runs.append(run)
                    self.targets.append(targets)
        lacking = "no neighbour" if finder is None else "no word to predict"
        if not self.runs:
            raise DataError(f"nothing to learn from: every event has {lacking}; give chains of two or more events")
        if unused := sum(map(len, indexed.chains)) - sum(map(len, self.runs)):
            logger.warning("Left out %d events that have %s%s.", unused, lacking, " or a light verb" * drop_light_verbs)

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, index: int) -> Row:
        example: Row = {"input_ids": [self.encoded[event] for event in self.runs[index]]}
        return {**example, "word_ids": self.targets[index]} if self.targets else example


class DataCollatorForEventTensor:
    """Pads the examples of `EventTensorDataset`."""

    def __call__(self, examples: Sequence[Row]) -> dict[str, torch.Tensor]:
        batch = {"input_ids": pad_chains([example["input_ids"] for example in examples])}
        if "word_ids" in examples[0]:
            targets = [torch.from_numpy(example["word_ids"]) for example in examples]
            batch["word_ids"] = torch.nn.utils.rnn.pad_sequence(targets, batch_first=True).long()
        return batch


def _runs(chain: list[int]) -> Iterator[list[int]]:
    """Pieces of like length, so that no event is left over alone."""
    pieces = -(-len(chain) // WINDOW)
    cuts = [len(chain) * piece // max(pieces, 1) for piece in range(pieces + 1)]
    return (chain[start:end] for start, end in pairwise(cuts))


class _TargetWords:
    """Finds the words that an event is to predict: those around it, but for its own and stop words."""

    def __init__(self, events: Sequence[Row], processor: EventTensorProcessor, documents: Mapping[str, str]) -> None:
        self.events, self.documents = events, documents
        self.vocabulary = {
            word: index
            for word, index in processor.tokenizer.get_vocab().items()
            if word.isalpha() and word not in STOP_WORDS
        }
        self.own = [self._content(" ".join(slots_of(event))) for event in events]
        self.random = np.random.default_rng(0)
        self.last_document: tuple[str | None, list[int]] = (None, [])

    def of_run(self, run: list[int], chain_id: str) -> np.ndarray:
        """`[events, MAX_TARGET_WORDS]`, padded with 0."""
        targets = np.zeros((len(run), MAX_TARGET_WORDS), np.int32)
        for row, index in zip(targets, run, strict=True):
            event = self.events[index]
            if event["text"]:
                around = self._content(event["text"])
            elif names := [name for name in (event["document"], chain_id) if name in self.documents]:
                around = self._document(names[0])
            else:
                around = [word for neighbour in run for word in self.own[neighbour]]
            if len(around) > MAX_TARGET_WORDS:
                around = [around[place] for place in self.random.choice(len(around), MAX_TARGET_WORDS, replace=False)]
            words = [word for word in around if word not in self.own[index]]
            row[: len(words)] = words
        return targets

    def _document(self, name: str) -> list[int]:
        if self.last_document[0] != name:
            self.last_document = (name, self._content(self.documents[name]))
        return self.last_document[1]

    def _content(self, text: str) -> list[int]:
        return [self.vocabulary[word] for word in split_words(text) if word in self.vocabulary]
