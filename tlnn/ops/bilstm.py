"""A plain BiLSTM over sequences that lie one after another."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from .schedule import bounds, ranges


def bilstm(directions: Iterable[nn.Module], vectors: Tensor, lengths: np.ndarray) -> Tensor:
    """Two one-way passes with the padding last, which is several times faster than a packed sequence."""
    steps, columns = ranges(np.zeros_like(lengths), lengths), np.arange(len(lengths)).repeat(lengths)
    shape, outputs = (int(lengths.max(initial=0)), len(lengths)), []
    for lstm, order in zip(directions, (steps, bounds(lengths)[1:][columns] - 1 - np.arange(len(steps))), strict=True):
        assert isinstance(lstm, nn.LSTM)
        places = torch.from_numpy(order * len(lengths) + columns).to(vectors.device)
        padded = vectors.new_zeros(shape[0] * shape[1], vectors.shape[1]).index_copy(0, places, vectors)
        hidden = (
            lstm(padded.unflatten(0, shape))[0].flatten(0, 1) if len(vectors) else padded.new_zeros(0, lstm.hidden_size)
        )
        outputs.append(hidden.index_select(0, places))
    return torch.cat(outputs, dim=1)
