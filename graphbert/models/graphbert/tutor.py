"""The Tutor's two losses. Adjacencies are by question here: `[B, events, columns]`, as the models return them."""

import torch
from torch.nn import functional

from ...core.sharding import whole_batch
from ..choice import lowest, mean_over_labelled
from ..processing import IGNORED_LABEL
from .layout import Layout

LEVEL_WEIGHT = 0.1


def incoming_by_question(adjacency: torch.Tensor, layout: Layout) -> torch.Tensor:
    """`[R, N, N + 1]` to `[B, events, context events + 1]`."""
    edges = layout.by_pair(adjacency[..., :-1], int(layout.context_sizes.max()))
    return torch.cat([edges, layout.by_event(adjacency[..., -1:])], -1)


def counted_incoming(
    edge_weights: torch.Tensor, node_frequencies: torch.Tensor, layout: Layout, sees: torch.Tensor
) -> torch.Tensor:
    """The graph's own incoming edges. Rows sum to 1, or to 0 where the graph knows nothing.

    An event's frequency is its weight when nothing else is known, and so stands for "no link".
    """
    allowed = incoming_by_question(functional.pad(layout.rows.other_events(sees), (0, 1), value=True).float(), layout)
    rows = torch.cat([edge_weights.transpose(1, 2)[..., : allowed.shape[-1] - 1], node_frequencies[..., None]], -1)
    return shares(rows * allowed)


def shares(weights: torch.Tensor) -> torch.Tensor:
    return functional.normalize(weights, p=1, dim=-1, eps=1e-30)


def divergences(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """KL(first ‖ second) over the last dimension."""
    return (first * (first.clamp(min=1e-30).log() - second.clamp(min=1e-30).log())).sum(-1)


def mean_over_edges(losses: torch.Tensor, counted: torch.Tensor) -> torch.Tensor:
    """Each question's mean of its rows' `losses`, over the rows in which the graph has edges, `[B]`."""
    known = (counted.sum(-1) > 0).flatten(1)
    return (losses.flatten(1) * known).sum(1) / known.sum(1).clamp(min=1)


def incoming_loss(predicted: torch.Tensor, counted: torch.Tensor) -> torch.Tensor:
    return mean_over_edges(divergences(counted, predicted), counted)


def incoming_outputs(
    adjacency: torch.Tensor,
    edge_weights: torch.Tensor | None,
    node_frequencies: torch.Tensor | None,
    layout: Layout,
    sees: torch.Tensor,
) -> dict[str, torch.Tensor]:
    """A model's `adjacency` from its Inferer's and, where there are counts to compare it with, its `graph_loss`."""
    predicted = incoming_by_question(adjacency, layout)
    if edge_weights is None or node_frequencies is None:
        return {"adjacency": predicted}
    counted = counted_incoming(edge_weights, node_frequencies, layout, sees)
    return {"adjacency": predicted, "graph_loss": incoming_loss(predicted, counted)}


def link_loss(
    queries: torch.Tensor, keys: torch.Tensor, labels: torch.Tensor, chain_ids: torch.Tensor, training: bool
) -> torch.Tensor:
    """Each context picks its own next event among those of the whole batch, on every process.

    Events of its own chain are left out: they fit it too, and as negatives they would teach it to shun its own topic.
    A softmax leaves each context's scores free to shift, so a small penalty holds their mean exponential at 1. A link
    is then the log of how much likelier the context makes the event.

    Args:
        queries: `[B, queries, d]`. The loss is the mean over each context's queries.
        keys: `[B, candidates, d]`.
    """
    answers = keys[torch.arange(len(keys), device=keys.device), labels.clamp(min=0)]
    vectors = whole_batch(torch.cat([queries, answers[:, None]], 1), training)
    labels, chain_ids = whole_batch(torch.stack([labels, chain_ids], 1), training).unbind(1)
    with torch.autocast(queries.device.type, enabled=False):
        scores = vectors[:, :-1].transpose(0, 1) @ vectors[:, -1].T
    negatives = ((chain_ids[:, None] != chain_ids) & (labels != IGNORED_LABEL)).fill_diagonal_(True)
    totals = scores.masked_fill(~negatives, lowest(scores)).logsumexp(-1)
    level = totals - negatives.sum(1).log()
    losses = totals - scores.diagonal(dim1=1, dim2=2) + LEVEL_WEIGHT * level.square()
    return mean_over_labelled(losses.mean(0), labels)
