"""The "next-event" pipeline."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import AutoModelForMultipleChoice, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from datasets_scripts import DataError, load
from datasets_scripts.events import normalize_event, normalize_events, normalize_question
from datasets_scripts.files import Row
from datasets_scripts.mcnc import labels_of

from ..core.pipeline import BatchedPipeline
from ..core.processes import map_shares
from ..graph import EventGraph
from ..graph.suggestions import Proposal, Suggester
from ..metrics.cloze import question_scores
from ..metrics.intervals import Evaluation, Sample, estimates, means
from ..models.graphbert.retrieval import LinkIndex
from ..models.processing import EncodedQuestion

MAX_EVENTS_PER_BATCH = 4096
SUGGESTIONS = 10
STARTER_GRAPH = Path(__file__).parents[1] / "ready" / "starter-graph"
# A question from the graph has about a hundred candidates, so a few of them already fill the processor.
SUGGESTION_BATCH_SIZE = 4

Prepared = tuple[Row, EncodedQuestion, int]  # as given, encoded, and its index


class NextEventPipeline(BatchedPipeline):
    """Rank what happens next: `{"context": [...], "candidates": [...]}` gives `[{"event", "score"}]`, best first.

    With `graph`, a row needs only its context. The graph proposes the candidates, and each result is `{"event",
    "score", "thin_evidence", "fields", "node", "evidence"}`: the event in words, its share among those proposed,
    whether the graph has hardly seen it after these events, and its edges to it with their source sentences.

    Args:
        graph: An `EventGraph`, its folder, or "starter" for the bundled graph of everyday English events.
        top_k: Keep only this many candidates. Of those from a graph, 10 by default.
        sort: False leaves the candidates in the order given.
        function_to_apply: "softmax" makes the scores probabilities among the candidates; "none" leaves the logits.
        allow_unreadable: A question in words that the model does not know is refused. True scores it all the same, and
            gives the reason in each result's `unreadable`.
    """

    def __init__(self, *args: Any, graph: EventGraph | str | os.PathLike[str] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.graph = graph
        self._suggesting: tuple[object, Suggester, LinkIndex | None] | None = None

    def stream(self, inputs: Iterable[Any], *, graph: Any = None, **options: Any) -> Iterator[Any]:
        graph = self.graph if graph is None else graph
        return super().stream(inputs, **options) if graph is None else self._suggest(inputs, graph, **options)

    def _suggest(self, inputs: Iterable[Any], graph: Any, **options: Any) -> Iterator[list[Row]]:
        (suggester, link_index), given = self._suggesters(graph), self._postprocess_params | options
        shaping = {name: given[name] for name in ("top_k", "sort", "function_to_apply") if name in given}
        self._sanitize_parameters(**shaping)
        top_k = shaping.get("top_k") or SUGGESTIONS
        proposals: deque[Proposal | None] = deque()

        def questions() -> Iterator[Any]:
            for index, row in enumerate(self.each(inputs)):
                if not isinstance(row, Mapping) or row.get("candidates") is not None:
                    proposals.append(None)
                    yield row
                    continue
                try:
                    context = normalize_events(row, "context", 1)
                    links = link_index.links(context) if link_index else None
                    proposal = self._readable(suggester.propose(context, top_k, links), context)
                except DataError as error:
                    raise DataError(f"question {index}: {error}") from None
                proposals.append(proposal)
                # A question needs two candidates, even where the graph has only one to offer.
                yield {"context": row["context"], "candidates": proposal.events * (1 + (len(proposal.events) == 1))}

        options["batch_size"] = options.get("batch_size") or SUGGESTION_BATCH_SIZE
        options |= {"top_k": None, "sort": False, "function_to_apply": "none"}
        for scored in super().stream(questions(), **options):
            logits = [item["score"] for item in scored]
            if (proposal := proposals.popleft()) is not None:
                yield suggester.rank(proposal, logits[: len(proposal.events)], top_k)
            else:
                yield _ranked([item["event"] for item in scored], np.array(logits), **shaping)

    def _readable(self, proposal: Proposal, context: list[Row]) -> Proposal:
        """Without the events that the model cannot read. If that is all of them, the question is refused later."""
        encoded = self.processor.encode_events([*context, *map(normalize_event, proposal.events)])
        before, after = encoded[: len(context)], encoded[len(context) :]
        return proposal.only([not self.processor.why_unreadable(EncodedQuestion(before, [one])) for one in after])

    def suggester(self, graph: Any) -> Suggester:
        """What proposes a graph's candidates."""
        return self._suggesters(graph)[0]

    def _suggesters(self, graph: Any) -> tuple[Suggester, LinkIndex | None]:
        """Kept between calls, until the graph is another or its folder has been written again."""
        graph, bundled = (STARTER_GRAPH, True) if graph == "starter" else (graph, False)
        settings = None if isinstance(graph, EventGraph) else Path(graph, "graph.json")
        identity = (settings.resolve(), settings.stat().st_mtime_ns) if settings and settings.exists() else graph
        if self._suggesting is None or self._suggesting[0] != identity:
            suggester, index = Suggester(EventGraph.load(graph) if settings else graph, bundled), None
            if LinkIndex.has_links(self.model):
                index = LinkIndex(self.model.eval(), self.processor, suggester.common)
            self._suggesting = identity, suggester, index
        return self._suggesting[1:]

    def _sanitize_parameters(self, **options: Any) -> tuple[Row, Row, Row]:
        if options.get("function_to_apply", "none") not in ("softmax", "none"):
            raise ValueError(f"function_to_apply is {options['function_to_apply']!r}; use 'softmax' or 'none'")
        return super()._sanitize_parameters(**options)

    def prepare(self, inputs: list[Any], first_index: int) -> list[Prepared]:
        questions = []
        for index, row in enumerate(inputs, first_index):
            try:
                questions.append(normalize_question(row))
            except DataError as error:
                raise DataError(f"question {index}: {error}") from None
        return list(zip(inputs, self.processor.encode_questions(questions), count(first_index)))

    def size_of(self, prepared: Prepared) -> int:
        return self.processor.size_of(prepared[1])

    def batches(self, order: list[int], prepared: list[Prepared], batch_size: int) -> Iterator[list[int]]:
        # A question with thousands of events must not have a whole batch padded to its size.
        batch: list[int] = []
        widest = 0
        for index in order:
            question = prepared[index][1]
            width = len(question.context) + len(question.candidates)
            if batch and (len(batch) == batch_size or (len(batch) + 1) * max(widest, width) > MAX_EVENTS_PER_BATCH):
                yield batch
                batch, widest = [], 0
            batch.append(index)
            widest = max(widest, width)
        yield batch

    def preprocess(self, batch: list[Prepared]) -> Row:
        inputs = self.processor.pad([question for _, question, _ in batch])
        # An iterator, because the stock `forward` walks through every list that it is given in search of tensors.
        return {"batch": iter(batch), "inputs": inputs.data}

    def _forward(self, model_inputs: Row) -> Row:
        return {"batch": model_inputs["batch"], "logits": self.model(**model_inputs["inputs"]).logits.float()}

    def postprocess(
        self,
        model_outputs: Row,
        top_k: int | None = None,
        sort: bool = True,
        function_to_apply: str = "softmax",
        allow_unreadable: bool = False,
    ) -> list[list[Row]]:
        results = []
        for (row, question, index), logits in zip(model_outputs["batch"], model_outputs["logits"].numpy(), strict=True):
            reason = self.processor.why_unreadable(question)
            if reason and not allow_unreadable:
                raise DataError(f"question {index}: {reason}")
            ranking = _ranked(row["candidates"], logits, top_k, sort, function_to_apply)
            results.append([item | {"unreadable": reason} for item in ranking] if reason else ranking)
        return results

    def get_inference_context(self) -> Any:
        return torch.inference_mode


def _ranked(
    events: list[Any],
    logits: np.ndarray,
    top_k: int | None = None,
    sort: bool = True,
    function_to_apply: str = "softmax",
) -> list[Row]:
    scores = logits[: len(events)].astype(float)
    if function_to_apply == "softmax":
        scores = np.exp(scores - scores.max())
        scores /= scores.sum()
    scored = [{"event": event, "score": score} for event, score in zip(events, scores.tolist(), strict=True)]
    return (sorted(scored, key=lambda item: -item["score"]) if sort else scored)[:top_k]


PIPELINE_REGISTRY.register_pipeline("next-event", NextEventPipeline, pt_model=AutoModelForMultipleChoice, type="text")


def candidate_scores(pipe: Pipeline, questions: Dataset) -> list[list[float]]:
    """Each question's logits, in the order of its candidates."""
    return [scores for scores, _ in _scored(pipe, questions, "none")]


def _scored(pipe: Pipeline, questions: Dataset, function_to_apply: str) -> Iterator[tuple[list[float], str | None]]:
    """Each question's scores, and why they mean nothing if the model cannot read it."""

    def score(share: Dataset) -> Iterator[tuple[list[float], str | None]]:
        options = {"sort": False, "function_to_apply": function_to_apply, "allow_unreadable": True}
        for result in pipe.stream(share, progress=True, **options):
            yield [candidate["score"] for candidate in result], result[0].get("unreadable")

    return map_shares(score, questions)


def evaluate(pipe: Pipeline, data: str, **load_options: Any) -> Evaluation:
    questions = load(data, "questions", **load_options)
    labels = labels_of(questions, data)
    scores, reasons = zip(*_scored(pipe, questions, "none"), strict=True)
    if all(reasons):
        raise DataError(f"{data}: the model can read none of these questions; in the first, {reasons[0]}")
    accuracies, reciprocal_ranks = question_scores(scores, labels)
    sample = means(accuracy=accuracies, mrr=reciprocal_ranks)
    counts = {"questions": len(questions), "unreadable_questions": sum(map(bool, reasons))}
    samples = [sample, *_by_group(questions, scores, labels)]
    return Evaluation({**estimates(*samples), **counts}, samples, questions)


def _by_group(questions: Dataset, scores: Sequence[list[float]], labels: list[int]) -> list[Sample]:
    """How often the answer beats each kind of distractor, and the accuracy for each value of `ask_for`."""
    groups = defaultdict(list)
    for own, label, kinds, asked in zip(scores, labels, questions["kinds"][:], questions["ask_for"][:], strict=True):
        for place, kind in enumerate(kinds or ()):
            if kind and place != label:
                groups[f"accuracy_against_{kind}"].append(([own[label], own[place]], 0))
        if asked:
            groups[f"accuracy_on_{asked}"].append((own, label))
    return [means(**{name: question_scores(*zip(*groups[name], strict=True))[0]}) for name in sorted(groups)]


def predict(pipe: Pipeline, data: str, **load_options: Any) -> Iterator[Row]:
    questions = load(data, "questions", **load_options)
    for row, (scores, reason) in zip(questions.select_columns("id"), _scored(pipe, questions, "softmax"), strict=True):
        yield row | ({"error": reason} if reason else {"scores": scores, "prediction": scores.index(max(scores))})
