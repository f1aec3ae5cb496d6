"""Questions to the inputs of SGNN and the baselines."""

import json
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import BatchFeature

from datasets_scripts import DataError
from datasets_scripts.files import Row

from ...core.versions import FORMAT_VERSION, check_format
from ...graph import UNKNOWN, EventGraph
from ...graph.nodes import keys_of
from ..graph_inputs import check_graph_size, checkpoint_folder, counted_chains, load_graph, save_graph
from ..processing import EncodedQuestion, EventProcessor

VOCABULARY_FILE = "vocabulary.json"
EMPTY_EVENT = (0, 0, 0, 0, UNKNOWN)


def slot_tokens(events: Sequence[Row]) -> list[tuple[str | None, ...]]:
    """Each event's predicate with its role, its subject, its object and its indirect object."""
    if plain := next((event for event in events if event["predicate"] is None), None):
        raise DataError(
            f"this model reads an event's fields, and cannot read the plain sentence {plain['text']!r:.60}; give "
            'events such as {"subject": "X", "predicate": "order", "object": "soup"}, or use a GraphBERT model'
        )
    predicates = keys_of(events, "predicate").to_pylist()
    return [
        (predicate, event["subject"], event["object"], event["indirect_object"])
        for predicate, event in zip(predicates, events, strict=True)
    ]


class SGNNProcessor(EventProcessor):
    """
    Args:
        vocabulary: The tokens of `slot_tokens`. They get ids from 1; any other token counts as an empty slot.
        graph: For a model that reads edge weights. It is saved with the processor.
    """

    def __init__(self, vocabulary: Sequence[str], graph: EventGraph | None = None) -> None:
        super().__init__()
        self.ids: dict[str | None, int] = {token: index for index, token in enumerate(vocabulary, 1)}
        self.graph = graph

    @property
    def vocab_size(self) -> int:
        """The config's `vocab_size`: the tokens, and the empty slot."""
        return len(self.ids) + 1

    def encode_events(self, events: Sequence[Row]) -> list[tuple[int, ...]]:
        """Four slot ids and the node."""
        tokens, known = slot_tokens(events), self.ids.get
        nodes = [UNKNOWN] * len(events) if self.graph is None else self.graph.node_ids(events).tolist()
        return [(*(known(token, 0) for token in slots), node) for slots, node in zip(tokens, nodes, strict=True)]

    def why_unreadable(self, question: EncodedQuestion) -> str | None:
        for name, events in ("context event", question.context), ("candidate", question.candidates):
            if not any(event[0] for event in events):
                return f"no {name} has a predicate that this model was trained on, in that role"
        return None

    def pad(self, questions: Sequence[EncodedQuestion]) -> BatchFeature:
        sizes = torch.tensor([(len(question.context), len(question.candidates)) for question in questions])
        context, candidates = sizes.amax(0).tolist()
        rows = (
            [EMPTY_EVENT] * (context - len(q.context))
            + q.context
            + q.candidates
            + [EMPTY_EVENT] * (candidates - len(q.candidates))
            for q in questions
        )
        events = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.int64).reshape(len(questions), -1, 5)
        inputs = {
            "input_ids": torch.from_numpy(events[..., :4]),
            "context_mask": torch.arange(context, 0, -1) <= sizes[:, :1],
            "candidate_mask": torch.arange(candidates) < sizes[:, 1:],
        }
        if self.graph is not None:
            check_graph_size(context + candidates)
            own = counted_chains(self.graph, questions)
            inputs["edge_weights"] = torch.from_numpy(self.graph.adjacency(events[..., 4], own))
        return BatchFeature(inputs)

    def to_dict(self) -> dict[str, Any]:
        return {"processor_class": type(self).__name__}

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> list[str]:
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        saved = {"format_version": FORMAT_VERSION, "has_graph": self.graph is not None, "tokens": list(self.ids)}
        Path(save_directory, VOCABULARY_FILE).write_text(json.dumps(saved, ensure_ascii=False), encoding="utf-8")
        if self.graph is not None:
            save_graph(self.graph, save_directory)
        return super().save_pretrained(str(save_directory), **kwargs)

    @classmethod
    def _load(cls, checkpoint: str | os.PathLike[str], **kwargs: Any) -> Self:
        folder = checkpoint_folder(checkpoint, VOCABULARY_FILE, **kwargs)
        saved = json.loads((folder / VOCABULARY_FILE).read_text(encoding="utf-8"))
        check_format(saved.get("format_version", 1), str(folder / VOCABULARY_FILE))
        return cls(saved["tokens"], load_graph(checkpoint, **kwargs) if saved["has_graph"] else None)
