"""SGNN beside a transcription of its equations that handles one question at a time."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import torch

from graphbert import DataCollatorForNextEvent, EventGraph, TrainingQuestions
from graphbert.models.sgnn.configuration_sgnn import SIMILARITIES
from graphbert.models.sgnn.initial_vectors import random_walks
from tests import tiny

SIMILARITY = {
    "euclidean": lambda a, b: -torch.linalg.vector_norm(a - b),
    "manhattan": lambda a, b: -(a - b).abs().sum(),
    "dot": lambda a, b: a @ b,
    "cosine": lambda a, b: a @ b / (a.norm() * b.norm()),
}
PAIRS = Counter(
    (a["predicate"], b["predicate"]) for chain in tiny.script_chains() for a, b in pairwise(chain["events"])
)


def weight(first, second):
    total = sum(count for (source, _), count in PAIRS.items() if source == first["predicate"])
    return float(np.float32(total and PAIRS[first["predicate"], second["predicate"]] / total))


def compose(encoder, ids, event):
    tokens = (f"{event['predicate']}_subj", event["subject"], event["object"], None)
    slots = [encoder.embeddings.weight[ids[token]] if token in ids else torch.zeros(4) for token in tokens]
    if encoder.composition == "average":
        return sum(slots) / 4
    if encoder.composition == "concatenation":
        return torch.cat(slots)
    parts = encoder.compose.weight.chunk(4, dim=1)
    return torch.tanh(sum(part @ slot.double() for part, slot in zip(parts, slots, strict=True)) + encoder.compose.bias)


def scores_of(model, processor, question):
    config, size = model.config, len(question["context"])
    events = question["context"] + question["candidates"]
    states = torch.stack([compose(model.sgnn.encoder, processor.ids, event) for event in events])
    chain = [*pairwise(range(size)), *((size - 1, j) for j in range(size, len(events)))]
    adjacency = torch.zeros(len(events), len(events), dtype=torch.double)
    for i, first in enumerate(events):
        for j, second in enumerate(events):
            if config.edges == "full" or (i, j) in chain:
                adjacency[i, j] = weight(first, second)
    for _ in range(2):
        states = model.sgnn.cell(adjacency.T @ states, states)
    scores = []
    for candidate in states[size:]:
        logits = torch.zeros(size, dtype=torch.double)
        if config.attention:
            logits = torch.cat(
                [torch.tanh(model.attention.context(h) + model.attention.candidate(candidate)) for h in states[:size]]
            )
        scores.append(
            sum(
                alpha * SIMILARITY[config.similarity](h, candidate)
                for alpha, h in zip(logits.softmax(0), states, strict=False)
            )
        )
    return torch.stack(scores) * SIMILARITIES[config.similarity]


@pytest.mark.parametrize("edges", ["full", "chain"])
@pytest.mark.parametrize(
    ("composition", "similarity", "attention"),
    [
        ("concatenation", "euclidean", True),
        ("average", "cosine", False),
        ("nonlinear", "dot", True),
        ("concatenation", "manhattan", False),
    ],
)
def test_scores_loss_and_gradients_match_the_equations(edges, composition, similarity, attention):
    options = {"composition": composition, "similarity": similarity, "attention": attention, "edges": edges}
    model, processor = tiny.slot_model("sgnn", loss="margin", margin=0.2, **options)
    steps = [tiny.event(step) for step in tiny.SCRIPTS[0].split(", ")]
    repeated = {
        "context": [steps[i] for i in (0, 1, 0, 1, 2)],
        "candidates": [steps[3], steps[1], steps[3]],
        "label": 1,
    }
    questions = [repeated, *tiny.random_questions([(1, 2), (7, 5)])]
    output = model.double()(**DataCollatorForNextEvent(processor)(questions))

    losses = []
    for found, question in zip(output.logits, questions, strict=True):
        scores, label = scores_of(model, processor, question), question["label"]
        torch.testing.assert_close(found[: len(scores)], scores)
        losses.append(sum((0.2 - scores[label] + score).clamp(min=0) for j, score in enumerate(scores) if j != label))
    expected = sum(losses) / len(losses)
    torch.testing.assert_close(output.loss, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(loss, list(model.parameters())) for loss in (output.loss, expected))
    )


@pytest.mark.parametrize("name", ["sgnn", "graphbert-retrieve"])
@pytest.mark.parametrize("question_id", ["odd", "another id"])
def test_a_training_questions_own_edge_is_absent_from_its_input(name, question_id):
    odd = [tiny.event(step) for step in ("order soup", "eat soup", "dig hole")]
    chains = tiny.chain_dataset([*tiny.script_chains(), {"id": "odd", "events": odd}])
    question = {"id": question_id, "context": odd[:2], "candidates": [odd[2], tiny.event("pay bill")], "label": 0}
    processor = tiny.next_event_model(name)[1]
    processor.graph = EventGraph.from_chains(chains, "predicate")
    assert processor(question)["edge_weights"][0, 1, 2] > 0

    training = TrainingQuestions(processor, tiny.question_dataset([question]), chains)
    found = DataCollatorForNextEvent(processor)([training[0]])["edge_weights"]
    assert found[0, 1, 2] == 0
    processor.graph = EventGraph.from_chains(chains.select(range(len(chains) - 1)), "predicate")
    torch.testing.assert_close(found, processor(question)["edge_weights"])


def test_nothing_is_subtracted_from_a_graph_that_never_counted_the_chain():
    processor = tiny.slot_model("sgnn")[1]
    unseen = tiny.chain_dataset(
        [{"id": "new", "events": [tiny.event(step) for step in ("dig hole", "order soup", "eat soup")]}]
    )
    events = unseen[0]["events"]
    question = {"id": "new", "context": events[:2], "candidates": [events[2], tiny.event("rest")], "label": 0}
    training = TrainingQuestions(processor, tiny.question_dataset([question]), unseen, fresh=False)
    torch.testing.assert_close(processor.pad([training[0]]).data, processor(question).data)


def test_walks_follow_edges_by_weight_and_stop_at_dead_ends():
    chains = [["a", "b"]] * 9 + [["a", "c"]] + [[f"s{i}", "a"] for i in range(100)]
    walks = random_walks(EventGraph.from_chains(tiny.chain_dataset([{"id": "", "events": c} for c in chains])), seed=0)
    steps = Counter(pair for walk in walks for pair in pairwise(walk))
    assert set(steps) == set(map(tuple, chains)) and {walk[-1] for walk in walks} == {"b", "c"}
    assert steps["a", "b"] / (steps["a", "b"] + steps["a", "c"]) == pytest.approx(0.9, abs=0.03)
