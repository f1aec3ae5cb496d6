"""The recurrence in tensor operations, a step at a time over the whole batch, for any device and precision."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .schedule import Schedule


def _weighted_sums(gates: Tensor, values: Tensor, sharpness: float) -> Tensor:
    """The numerator and the denominator of a weighted mean, side by side, ready for a segment sum."""
    weights = torch.exp(sharpness * gates)
    return torch.cat([weights * values, weights], dim=1)


def _mean(sums: Tensor) -> Tensor:
    numerator, denominator = sums.chunk(2, dim=1)
    return numerator / denominator


def torch_recurrence(vectors: Sequence[Tensor], weights: Sequence[Tensor], plan: Schedule, sharpness: float) -> Tensor:
    """One direction, from the vectors of the units and of the senses, and its `LatticeWeights`."""
    unit_weight, unit_bias, sense_weight, sense_bias, recurrent, attention, merge = weights
    size, steps = len(merge), len(plan.step_slots) - 1
    slot_counts, arc_counts = np.diff(plan.step_slots), np.diff(plan.step_arcs[::2])
    edge_counts = np.diff(plan.arc_edges[plan.step_arcs[::2]])
    own_counts, word_counts = np.diff(plan.step_arcs).reshape(steps, 2).T
    slot_step = np.repeat(np.arange(steps), slot_counts)
    edge_arc = np.repeat(np.arange(len(plan.source)), np.diff(plan.arc_edges))
    arc_step, is_word = slot_step[plan.last], plan.first != plan.last

    # A step reads the states of the last few steps only. Row 0 of that window is the zero state.
    earliest = np.maximum(np.arange(steps) - 1, 0)
    np.minimum.at(earliest, arc_step, slot_step[plan.first])

    def in_window(slots: np.ndarray, step: np.ndarray) -> np.ndarray:
        return np.where(slots == len(plan.units), 0, slots - plan.step_slots[earliest[step]] + 1)

    def on_device(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(merge.device)

    # Everything is moved and cut up before the loop, which then never waits for the device.
    inputs = torch.addmm(unit_bias, vectors[0][on_device(plan.units)], unit_weight)
    senses = torch.addmm(sense_bias, vectors[1], sense_weight)
    unit_gates, queries, merge_inputs = inputs.split([3 * size, size, size], dim=1)
    target = plan.last - plan.step_slots[arc_step]
    columns = [
        (unit_gates, slot_counts),
        (on_device(in_window(plan.previous, slot_step)), slot_counts),
        (on_device(plan.merges[:, None] > 0), slot_counts),
        (senses[on_device(plan.senses)], edge_counts),
        (queries[on_device(plan.first[edge_arc])], edge_counts),
        (on_device(in_window(plan.source, arc_step)[edge_arc]), edge_counts),
        (on_device(edge_arc - plan.step_arcs[2 * arc_step[edge_arc]]), edge_counts),
        (on_device(target[~is_word]), own_counts),
        (on_device(target[is_word]), word_counts),
        (merge_inputs[on_device(plan.last[is_word])], word_counts),
    ]
    start = inputs.new_zeros(1, 7 * size)
    states: list[Tensor] = []
    outputs = []
    for step, pieces in enumerate(zip(*(column.split(counts.tolist()) for column, counts in columns), strict=True)):
        gates, previous, merges, sense_gates, query, source, arc, own_slot, word_slot, merge_input = pieces
        window = torch.cat([start, *states[earliest[step] :]])
        cells, for_units, for_senses = window.split([size, 3 * size, 3 * size], dim=1)

        i, f, g = (sense_gates + for_senses[source]).chunk(3, dim=1)
        edge_cells = f.sigmoid() * cells[source] + i.sigmoid() * g.tanh()
        sums = _weighted_sums(torch.addmm(query, edge_cells, attention).sigmoid(), edge_cells, sharpness)
        arc_cells = _mean(sums.new_zeros(arc_counts[step], 2 * size).index_add(0, arc, sums))
        own_cells, word_cells = arc_cells.split([len(own_slot), len(word_slot)])

        i, o, g = (gates + for_units[previous]).chunk(3, dim=1)
        i, g = i.sigmoid(), g.tanh()
        words = _weighted_sums(torch.addmm(merge_input, word_cells, merge).sigmoid(), word_cells, sharpness)
        merged = _weighted_sums(i, g.index_copy(0, own_slot, own_cells), sharpness).index_add(0, word_slot, words)
        cell = torch.where(merges, _mean(merged), torch.lerp(cells[previous], g, i))
        outputs.append(o.sigmoid() * cell.tanh())
        states.append(torch.cat([cell, outputs[-1] @ recurrent], dim=1))
    return torch.cat(outputs)[on_device(plan.units.argsort())]
