"""The lattice recurrence and its gradient, each as one compiled loop over a whole batch.

Column blocks, each `size` wide:

    inputs      i, o, g, the sense gate's share, the merge gate's share
    projected   i, o, g of the next unit; i, f, g of the senses that read this state
    senses      i, f, g

`lattice_torch.py` has the same steps as tensor operations.
"""

from typing import Any, NamedTuple

import numpy as np

from .products import matmul
from .schedule import Schedule
from .simd import LANES, add_to, exp, kernel, load, sigmoid, stage, store, tanh, zero


class Operands(NamedTuple):
    units: np.ndarray  # [slots, unit size + 1]
    senses: np.ndarray  # [senses, 3 * size]
    unit: np.ndarray  # [unit size + 1, 5 * size]
    recurrent: np.ndarray  # [size, 6 * size]; the three weights are transposed for `backward`
    attention: np.ndarray  # [size, size]
    merge: np.ndarray  # [size, size]


class Tape(NamedTuple):
    """What `forward` computes.

    Unless it is kept for `backward`, it holds the slots of the last few steps (see `Schedule.recycled`), and the arcs
    and edges of one.
    """

    inputs: np.ndarray  # [slots, 5 * size]
    hidden: np.ndarray  # [slots + 1, size]
    cell: np.ndarray  # [slots + 1, size]
    projected: np.ndarray  # [slots + 1, 6 * size]
    slot_total: np.ndarray  # [slots, size] the merge's denominator
    arc_cell: np.ndarray  # [arcs, size]
    arc_total: np.ndarray  # [arcs, size] the denominator over an arc's senses
    arc_gate: np.ndarray  # [arcs, size] the merge gate
    edge_cell: np.ndarray  # [edges, size]
    edge_gate: np.ndarray  # [edges, size] the sense gate


class Gradients(NamedTuple):
    """Shaped like their namesakes. Those of gates are taken before the sigmoid."""

    inputs: np.ndarray
    senses: np.ndarray
    hidden: np.ndarray
    cell: np.ndarray
    projected: np.ndarray
    arc_cell: np.ndarray
    arc_gate: np.ndarray
    edge_cell: np.ndarray  # one step at a time
    edge_gate: np.ndarray


@stage
def _gates(given: Any, row: int, projected: Any, state: int, offset: int, k: int, size: int) -> Any:
    """Two sigmoid gates and a tanh candidate."""
    return (
        sigmoid(load(given, row, k) + load(projected, state, offset + k)),
        sigmoid(load(given, row, size + k) + load(projected, state, offset + size + k)),
        tanh(load(given, row, 2 * size + k) + load(projected, state, offset + 2 * size + k)),
    )


@kernel
def forward(
    x: Operands, plan: Schedule, tape: Tape, sharpness: float, keep: bool, output: np.ndarray, column: int
) -> None:
    """Fills `tape`, and `size` columns of `output` from `column` on."""
    size = tape.cell.shape[1]
    overwrite, units = size < 0, 0 * size  # not as literals, for each of which numba would compile a stage again
    for step in range(len(plan.step_slots) - 1):
        slot0, slot1 = plan.step_slots[step], plan.step_slots[step + 1]
        arc0, word0, arc1 = plan.step_arcs[2 * step], plan.step_arcs[2 * step + 1], plan.step_arcs[2 * step + 2]
        edge0, edge1 = plan.arc_edges[arc0], plan.arc_edges[arc1]
        arc_shift, edge_shift = (0, 0) if keep else (arc0, edge0)
        row0, slots = plan.step_rows[step], slot1 - slot0
        matmul(tape.inputs, row0, x.units, slot0, slots, x.unit, overwrite)

        # A cell for each sense.
        for arc in range(arc0, arc1):
            source = plan.source[arc]
            for edge in range(plan.arc_edges[arc], plan.arc_edges[arc + 1]):
                sense = plan.senses[edge]
                for k in range(0, size, LANES):
                    i, f, g = _gates(x.senses, sense, tape.projected, source, 3 * size, k, size)
                    store(tape.edge_cell, edge - edge_shift, k, f * load(tape.cell, source, k) + i * g)

        # An arc's cell is the weighted mean of its senses'.
        at = edge0 - edge_shift
        matmul(tape.edge_gate, at, tape.edge_cell, at, edge1 - edge0, x.attention, overwrite)
        for arc in range(arc0, arc1):
            for k in range(0, size, LANES):
                query = load(tape.inputs, plan.first[arc], 3 * size + k)
                weighted, total = zero(), zero()
                for edge in range(plan.arc_edges[arc] - edge_shift, plan.arc_edges[arc + 1] - edge_shift):
                    gate = sigmoid(query + load(tape.edge_gate, edge, k))
                    store(tape.edge_gate, edge, k, gate)
                    weight = exp(sharpness * gate)
                    weighted, total = weighted + weight * load(tape.edge_cell, edge, k), total + weight
                store(tape.arc_cell, arc - arc_shift, k, weighted / total)
                store(tape.arc_total, arc - arc_shift, k, total)

        # The unit's own share of the merge. `hidden` holds the output gate until the cell is complete.
        for slot in range(slot0, slot1):
            before, own, row = plan.previous[slot], plan.own_arc[slot], row0 + slot - slot0
            for k in range(0, size, LANES):
                i, o, g = _gates(tape.inputs, row, tape.projected, before, units, k, size)
                if plan.merges[slot]:
                    total = exp(sharpness * i)
                    weighted = total * (load(tape.arc_cell, own - arc_shift, k) if own >= 0 else g)
                else:
                    weighted, total = (1 - i) * load(tape.cell, before, k) + i * g, zero() + 1
                store(tape.cell, row, k, weighted)
                store(tape.slot_total, row, k, total)
                store(tape.hidden, row, k, o)

        # The words' shares.
        at = word0 - arc_shift
        matmul(tape.arc_gate, at, tape.arc_cell, at, arc1 - word0, x.merge, overwrite)
        for arc in range(word0, arc1):
            slot, row = plan.last[arc], arc - arc_shift
            for k in range(0, size, LANES):
                gate = sigmoid(load(tape.inputs, slot, 4 * size + k) + load(tape.arc_gate, row, k))
                store(tape.arc_gate, row, k, gate)
                weight = exp(sharpness * gate)
                add_to(tape.cell, slot, k, weight * load(tape.arc_cell, row, k))
                add_to(tape.slot_total, slot, k, weight)

        for slot in range(slot0, slot1):
            row = row0 + slot - slot0
            for k in range(0, size, LANES):
                cell = load(tape.cell, row, k) / load(tape.slot_total, row, k)
                hidden = load(tape.hidden, row, k) * tanh(cell)
                store(tape.cell, row, k, cell)
                store(tape.hidden, row, k, hidden)
                store(output, plan.units[slot], column + k, hidden)
        matmul(tape.projected, row0, tape.hidden, row0, slots, x.recurrent, overwrite)


@stage
def _add_gate_gradients(given: Any, row: int, projected: Any, state: int, offset: int, k: int, change: Any) -> None:
    add_to(given, row, k, change)
    add_to(projected, state, offset + k, change)


@kernel
def backward(x: Operands, plan: Schedule, tape: Tape, sharpness: float, d: Gradients) -> None:
    """Fills `d`, given the output's gradient in `d.hidden`. Recomputing gates costs less than storing them."""
    size = tape.cell.shape[1]
    add, units, senses = size > 0, 0 * size, 3 * size  # not literals: see `forward`
    for step in range(len(plan.step_slots) - 2, -1, -1):
        slot0, slot1 = plan.step_slots[step], plan.step_slots[step + 1]
        arc0, word0, arc1 = plan.step_arcs[2 * step], plan.step_arcs[2 * step + 1], plan.step_arcs[2 * step + 2]
        edge0, edge1 = plan.arc_edges[arc0], plan.arc_edges[arc1]

        # The units. `d.cell` is left divided by the merge's denominator, for the words.
        matmul(d.hidden, slot0, d.projected, slot0, slot1 - slot0, x.recurrent, add)
        for slot in range(slot0, slot1):
            before, own = plan.previous[slot], plan.own_arc[slot]
            for k in range(0, size, LANES):
                i, o, g = _gates(tape.inputs, slot, tape.projected, before, units, k, size)
                cell, d_hidden = load(tape.cell, slot, k), load(d.hidden, slot, k)
                squashed = tanh(cell)
                d_cell = load(d.cell, slot, k) + d_hidden * o * (1 - squashed * squashed)
                if plan.merges[slot]:
                    d_cell = d_cell / load(tape.slot_total, slot, k)
                    store(d.cell, slot, k, d_cell)
                    d_g = d_cell * exp(sharpness * i)
                    d_i = d_g * sharpness * ((load(tape.arc_cell, own, k) if own >= 0 else g) - cell)
                    if own >= 0:
                        store(d.arc_cell, own, k, d_g)
                        d_g = zero()
                else:
                    d_i, d_g = d_cell * (g - load(tape.cell, before, k)), d_cell * i
                    add_to(d.cell, before, k, d_cell * (1 - i))
                d_o = d_hidden * squashed
                _add_gate_gradients(d.inputs, slot, d.projected, before, units, k, d_i * i * (1 - i))
                _add_gate_gradients(d.inputs, slot, d.projected, before, units, size + k, d_o * o * (1 - o))
                _add_gate_gradients(d.inputs, slot, d.projected, before, units, 2 * size + k, d_g * (1 - g * g))

        # The words' shares of the merge.
        for arc in range(word0, arc1):
            slot = plan.last[arc]
            for k in range(0, size, LANES):
                gate = load(tape.arc_gate, arc, k)
                share = load(d.cell, slot, k) * exp(sharpness * gate)
                d_gate = (
                    share * (load(tape.arc_cell, arc, k) - load(tape.cell, slot, k)) * sharpness * gate * (1 - gate)
                )
                store(d.arc_cell, arc, k, share)
                store(d.arc_gate, arc, k, d_gate)
                add_to(d.inputs, slot, 4 * size + k, d_gate)
        matmul(d.arc_cell, word0, d.arc_gate, word0, arc1 - word0, x.merge, add)

        # The weighted mean over an arc's senses.
        for arc in range(arc0, arc1):
            for k in range(0, size, LANES):
                d_arc, mean = load(d.arc_cell, arc, k) / load(tape.arc_total, arc, k), load(tape.arc_cell, arc, k)
                d_query = zero()
                for edge in range(plan.arc_edges[arc], plan.arc_edges[arc + 1]):
                    gate = load(tape.edge_gate, edge, k)
                    share = d_arc * exp(sharpness * gate)
                    d_gate = share * (load(tape.edge_cell, edge, k) - mean) * sharpness * gate * (1 - gate)
                    store(d.edge_cell, edge - edge0, k, share)
                    store(d.edge_gate, edge, k, d_gate)
                    d_query = d_query + d_gate
                add_to(d.inputs, plan.first[arc], 3 * size + k, d_query)
        matmul(d.edge_cell, 0 * size, d.edge_gate, edge0, edge1 - edge0, x.attention, add)

        # Each sense's cell.
        for arc in range(arc0, arc1):
            source = plan.source[arc]
            for edge in range(plan.arc_edges[arc], plan.arc_edges[arc + 1]):
                sense = plan.senses[edge]
                for k in range(0, size, LANES):
                    i, f, g = _gates(x.senses, sense, tape.projected, source, senses, k, size)
                    d_cell = load(d.edge_cell, edge - edge0, k)
                    d_i, d_f, d_g = d_cell * g, d_cell * load(tape.cell, source, k), d_cell * i
                    add_to(d.cell, source, k, d_cell * f)
                    _add_gate_gradients(d.senses, sense, d.projected, source, senses, k, d_i * i * (1 - i))
                    _add_gate_gradients(d.senses, sense, d.projected, source, senses, size + k, d_f * f * (1 - f))
                    _add_gate_gradients(d.senses, sense, d.projected, source, senses, 2 * size + k, d_g * (1 - g * g))
