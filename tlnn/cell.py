"""The weights of the lattice LSTM."""

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .ops import LatticeWeights


class LatticeCell(nn.Module):
    """One direction's weights; see `LatticeWeights`."""

    def __init__(self, unit_size: int, sense_size: int, size: int) -> None:
        super().__init__()
        self.unit = nn.Parameter(torch.empty(unit_size, 5 * size))
        self.unit_bias = nn.Parameter(torch.empty(5 * size))
        self.sense = nn.Parameter(torch.empty(sense_size, 3 * size))
        self.sense_bias = nn.Parameter(torch.empty(3 * size))
        self.recurrent = nn.Parameter(torch.empty(size, 6 * size))
        self.attention = nn.Parameter(torch.empty(size, size))
        self.merge = nn.Parameter(torch.empty(size, size))

    def weights(self, detached: bool) -> LatticeWeights:
        weights = (getattr(self, name) for name in LatticeWeights._fields)
        return LatticeWeights._make(map(Tensor.detach, weights) if detached else weights)


def start_remembering(bias: Tensor, size: int, forgets: bool) -> None:
    """Biases the input gate, and the forget gate after it, so that cells start with memories of 2 to 50 steps."""
    ramp = torch.linspace(0, 4, size, device=bias.device)
    gates = torch.cat([-ramp, ramp * forgets])
    init.copy_(bias, nn.functional.pad(gates, (0, len(bias) - len(gates))))
