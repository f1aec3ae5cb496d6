"""Questions to GraphBERT's inputs."""

import os
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase

from datasets_scripts import DataError
from datasets_scripts.events import event_text
from datasets_scripts.files import Row

from ...graph import UNKNOWN, EventGraph
from ..graph_inputs import check_graph_size, counted_chains, load_graph, padded, save_graph
from ..processing import EncodedQuestion, EventProcessor
from .configuration_graphbert import EncoderConfig, GraphBertConfig, GraphTransformerConfig

# This share of the length is kept free for a candidate, so that a context is cut the same whatever its candidates.
CANDIDATE_SHARE = 1 / 8
# The share that may be unreadable in a context or in all its candidates, and in one candidate.
MOST_UNKNOWN, MOST_UNKNOWN_IN_ONE = 1 / 3, 1 / 2


class EncodedEvent(NamedTuple):
    tokens: list[int]
    unknown: float  # the share of it that the model cannot read
    node: int


class GraphBertProcessor(EventProcessor):
    """Turns questions into the inputs of GraphBERT, or of any other architecture on a pretrained encoder.

    Args:
        max_tokens: The most tokens in a context and one candidate together.
        retrieves: Whether the graph is an input of the model, and so is saved with the processor.
        graph: Gives the Tutor its targets. Without one there is no graph loss. Prediction needs none.
        hard_negatives: Whether `TrainingQuestions` adds negatives from a question's own chain, unless told otherwise.
        scripts: The writing systems that the model reads, as Unicode names them, such as "LATIN" and "CJK". By
            default, all that its vocabulary holds.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        max_tokens: int = 512,
        retrieves: bool = False,
        graph: EventGraph | None = None,
        hard_negatives: bool = False,
        scripts: list[str] | None = None,
    ) -> None:
        super().__init__(tokenizer)
        self.max_tokens, self.retrieves, self.graph = max_tokens, retrieves, graph
        self.hard_negatives, self.scripts = hard_negatives, scripts

    @classmethod
    def from_backbone(
        cls,
        backbone: str | os.PathLike[str],
        config: EncoderConfig,
        graph: EventGraph | None = None,
        revision: str = "main",
    ) -> Self:
        """The processor for a model that was built on `backbone` and has `config`."""
        tokenizer = AutoTokenizer.from_pretrained(backbone, revision=revision, trust_remote_code=False)
        return cls.for_config(tokenizer, config, graph)

    @classmethod
    def for_config(
        cls, tokenizer: PreTrainedTokenizerBase, config: EncoderConfig, graph: EventGraph | None = None
    ) -> Self:
        """The processor for a model that has `config`."""
        retrieves, staged = isinstance(config, GraphTransformerConfig), isinstance(config, GraphBertConfig)
        return cls(tokenizer, config.max_tokens, retrieves, graph, hard_negatives=staged)

    def encode_events(self, events: Sequence[Row]) -> list[EncodedEvent]:
        texts = [event_text(event) for event in events]
        distinct = list(dict.fromkeys(texts))
        # The space gives a first word the same tokens as a later one, in byte-level vocabularies.
        encoded = self.tokenizer(
            [f" {text}" for text in distinct],
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        end, unknown = self.tokenizer.sep_token_id, self.tokenizer.unk_token_id
        read = {
            text: ([*ids, end], max(ids.count(unknown) / len(ids), self._foreign(text))) if ids else ([end, end], 1.0)
            for text, ids in zip(distinct, encoded["input_ids"], strict=True)
        }
        nodes = [UNKNOWN] * len(events) if self.graph is None else self.graph.node_ids(events).tolist()
        return [EncodedEvent(*read[text], node) for text, node in zip(texts, nodes, strict=True)]

    def _foreign(self, text: str) -> float:
        """The share of the letters that are in another script. A vocabulary may spell words that it never learned."""
        if self.scripts is None or (text.isascii() and "LATIN" in self.scripts):
            return 0.0
        scripts = [unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha()]
        return sum(script not in self.scripts for script in scripts) / max(len(scripts), 1)

    def why_unreadable(self, question: EncodedQuestion) -> str | None:
        parts = [("the context", question.context, MOST_UNKNOWN), ("the candidates", question.candidates, MOST_UNKNOWN)]
        parts += [
            (f"candidate {n}", [one], MOST_UNKNOWN_IN_ONE) for n, one in enumerate(question.candidates) if one.unknown
        ]
        for name, events, limit in parts:
            if (share := sum(event.unknown for event in events) / len(events)) > limit:
                return f"this model cannot read {share:.0%} of {name}; use a model for that language"
        return None

    def size_of(self, question: EncodedQuestion) -> int:
        return sum(len(event.tokens) for event in question.context + question.candidates)

    def pad(self, questions: Sequence[EncodedQuestion]) -> BatchFeature:
        tokens, events, context_sizes = [], [], []
        for question in questions:
            context = self._fitting_context(question)
            if len(context) < len(question.context):
                lost = len(question.context) - len(context)
                warnings.warn(f"a context is too long for the model; left out its {lost} oldest events", stacklevel=2)
            row, numbers = [self.tokenizer.cls_token_id], [-1]
            for number, event in enumerate(context + question.candidates):
                row += event.tokens
                numbers += [number] * len(event.tokens)
            tokens.append(row)
            events.append(numbers)
            context_sizes.append(len(context))
        event_ids, input_ids = padded(events), padded(tokens)
        real = input_ids != UNKNOWN
        arrays = {
            "input_ids": np.where(real, input_ids, self.tokenizer.pad_token_id),
            "attention_mask": real,
            "token_type_ids": event_ids >= np.array(context_sizes)[:, None],
            "event_ids": event_ids,
        }
        inputs = {name: torch.from_numpy(array).long() for name, array in arrays.items()}
        return BatchFeature(inputs | (self._graph_tensors(questions) if self.retrieves else {}))

    def targets(self, questions: Sequence[EncodedQuestion]) -> dict[str, torch.Tensor]:
        targets = {} if self.retrieves or self.graph is None else self._graph_tensors(questions)
        if questions[0].chain_id is not None:
            targets["chain_ids"] = torch.tensor([question.chain_id for question in questions])
        if questions[0].unrelated:
            targets["unrelated_mask"] = torch.from_numpy(padded([question.unrelated for question in questions]) > 0)
        return targets

    def _fitting_context(self, question: EncodedQuestion) -> list[EncodedEvent]:
        """The latest whole events that leave room for a candidate."""
        longest, latest = max(len(event.tokens) for event in question.candidates), len(question.context[-1].tokens)
        if 1 + latest + longest > self.max_tokens:
            raise DataError(
                f"the latest event and a candidate have {1 + latest + longest:,} tokens together, and the model reads "
                f"{self.max_tokens}; split them into shorter events"
            )
        room = self.max_tokens - 1 - latest - max(longest, int(self.max_tokens * CANDIDATE_SHARE))
        start = len(question.context) - 1
        while start > 0 and (room := room - len(question.context[start - 1].tokens)) >= 0:
            start -= 1
        return question.context[start:]

    def _graph_tensors(self, questions: Sequence[EncodedQuestion]) -> dict[str, torch.Tensor]:
        if self.graph is None:
            raise ValueError("the retrieval baseline's processor needs a graph")
        nodes = padded([[event.node for event in self._fitting_context(q) + q.candidates] for q in questions])
        check_graph_size(nodes.shape[1])
        own = counted_chains(self.graph, questions)
        return {
            "node_ids": torch.from_numpy(nodes),
            "edge_weights": torch.from_numpy(self.graph.adjacency(nodes, own)),
            "node_frequencies": torch.from_numpy(self.graph.frequencies(nodes, own)),
        }

    def to_dict(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("max_tokens", "retrieves", "hard_negatives", "scripts")}
        return {"processor_class": type(self).__name__, **settings}

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> list[str]:
        if self.retrieves and self.graph is not None:
            save_graph(self.graph, save_directory)
        return super().save_pretrained(str(Path(save_directory)), **kwargs)

    @classmethod
    def _load(cls, checkpoint: str | os.PathLike[str], **kwargs: Any) -> Self:
        processor = super()._load(checkpoint, **kwargs)
        if processor.retrieves:
            processor.graph = load_graph(checkpoint, **kwargs)
        return processor
