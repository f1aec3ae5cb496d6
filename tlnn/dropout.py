"""Dropout with four masks from each random number, since those are slow on the CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Dropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        if not self.training or values.device.type != "cpu" or not 0 < self.p < 1:
            return functional.dropout(values, self.p, self.training)
        words = torch.empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        noise = words.view(torch.int16)[: values.numel()].view(values.shape)
        kept = noise >= min(round((self.p - 0.5) * 2**16), 2**15 - 1)
        return values * kept.to(values.dtype).mul_(1 / (1 - self.p))
