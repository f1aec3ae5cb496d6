"""The trigger-aware lattice LSTM, behind one function."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .lattice_torch import torch_recurrence
from .schedule import plan


class LatticeWeights(NamedTuple):
    """One direction's weights, for hidden size H."""

    unit: Tensor  # [unit size, 5H]: i, o, g, the sense gate, the merge gate
    unit_bias: Tensor  # [5H]
    sense: Tensor  # [sense size, 3H]: i, f, g
    sense_bias: Tensor  # [3H]
    recurrent: Tensor  # [H, 6H]: i, o, g of a unit, then i, f, g of a sense
    attention: Tensor  # [H, H]: a sense's cell to its gate
    merge: Tensor  # [H, H]: a word's cell to its gate


def _check(units: Tensor, senses: Tensor, lengths: np.ndarray, edges: np.ndarray, weights: LatticeWeights) -> None:
    """The kernels check no bounds."""
    if units.shape != (lengths.sum(), len(weights.unit)) or senses.shape[1] != len(weights.sense):
        raise ValueError(f"units {tuple(units.shape)} or senses {tuple(senses.shape)} do not fit lengths and weights")
    first, last, sense = edges.T
    room = np.repeat(np.cumsum(lengths), lengths).take(first, mode="clip")
    if ((first < 0) | (last < first) | (last >= room) | (sense < 0) | (sense >= len(senses))).any():
        raise ValueError("an edge leaves its sentence, or names a sense that is not there")


def lattice_lstm(
    units: Tensor,
    senses: Tensor,
    lengths: np.ndarray,
    edges: np.ndarray,
    weights: Sequence[LatticeWeights],
    sharpness: float = 1.0,
    fused: bool | None = None,
) -> Tensor:
    """Reads a batch of lattices in both directions.

    Args:
        units: `[units, unit size]`, the vectors of one sentence after another, without padding.
        senses: `[senses, sense size]`, each distinct sense once.
        lengths: `[sentences]`.
        edges: `[edges, 3]`: first unit, last unit (both rows of `units`, in one sentence) and row of `senses`.
        weights: for reading forwards, and backwards.
        sharpness: competing cells are weighted by `exp(sharpness * gate)`. The paper has 1.
        fused: whether to run the compiled kernels. By default they run on the CPU, except in double precision.

    Returns:
        `[units, 2H]`.
    """
    if not len(units):
        return units.new_zeros(0, 2 * len(weights[0].merge))
    _check(units, senses, lengths, edges, weights[0])
    plans = plan(lengths.astype(np.int64), *edges.astype(np.int64).T)
    precision = torch.promote_types(units.dtype, torch.float32)  # half precision drifts over a long sentence
    inputs = [tensor.to(precision) for tensor in (units, senses)]
    directions = [[tensor.to(precision) for tensor in own] for own in weights]
    if fused is None:
        fused = units.device.type == "cpu" and precision == torch.float32
    with torch.autocast(units.device.type, enabled=False):
        if fused:
            from .lattice_fused import fused_recurrence  # importing numba takes a while

            return fused_recurrence(inputs, directions, plans, sharpness).to(units.dtype)
        outputs = [torch_recurrence(inputs, *pair, sharpness) for pair in zip(directions, plans, strict=True)]
        return torch.cat(outputs, dim=1).to(units.dtype)
