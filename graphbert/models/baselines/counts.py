"""PMI and Bigram: scores from how often predicates occur together."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from datasets_scripts import DataError

from .configuration_baselines import BaselineConfig


def count_pairs(chains: Sequence[Sequence[int]], config: BaselineConfig) -> dict[str, torch.Tensor]:
    """The state of a `PairCounts`, from chains of predicate ids."""
    ids = np.concatenate(chains).astype(np.int64)
    lengths = np.array([len(chain) for chain in chains])
    following = np.repeat(lengths.cumsum(), lengths) - np.arange(len(ids)) - 1
    starts, pairs = np.arange(len(ids)), []
    for gap in range(1, lengths.max() if config.method == "pmi" else config.skip + 2):
        starts = starts[following[starts] >= gap]
        pairs.append(_codes(torch.from_numpy(ids[starts]), torch.from_numpy(ids[starts + gap]), config))
    if not any(map(len, pairs)):
        raise DataError("there are no pairs to count; give chains of two events or more")
    codes, counts = torch.cat(pairs).unique(return_counts=True)
    events = torch.from_numpy(ids).bincount(minlength=config.vocab_size)
    leading = torch.zeros_like(events).index_add(0, codes // config.vocab_size, counts)
    return {"codes": codes, "pairs": counts.float(), "events": events.float(), "leading": leading.float()}


def _codes(first: torch.Tensor, second: torch.Tensor, config: BaselineConfig) -> torch.Tensor:
    if config.method == "pmi":
        first, second = torch.minimum(first, second), torch.maximum(first, second)
    return first * config.vocab_size + second


class PairCounts(nn.Module):
    """Predicate ids `[batch, context]` and `[batch, candidates]` to a score for each pair."""

    def __init__(self, config: BaselineConfig) -> None:
        super().__init__()
        self.config = config
        self.codes = nn.Buffer(torch.zeros(config.num_pairs, dtype=torch.long))
        self.pairs = nn.Parameter(torch.zeros(config.num_pairs), requires_grad=False)
        self.events = nn.Parameter(torch.zeros(config.vocab_size), requires_grad=False)
        self.leading = nn.Parameter(torch.zeros(config.vocab_size), requires_grad=False)  # pairs that each one starts

    def forward(self, context: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
        first, second = context[:, :, None], candidates[:, None]
        wanted = _codes(first, second, self.config)
        found = torch.searchsorted(self.codes, wanted).clamp(max=len(self.codes) - 1)
        together = self.pairs[found] * (self.codes[found] == wanted)
        if self.config.method == "bigram":
            added = self.config.smoothing
            return (together + added) / (self.leading[first] + added * (self.events > 0).sum())
        # An unordered pair stands for both of its orders.
        joint = together / (2 * self.leading.sum())
        ratio = joint * self.events.sum() ** 2 / (self.events[first] * self.events[second]).clamp(min=1)
        rarer = torch.minimum(self.events[first], self.events[second])
        return together / (together + 1) * rarer / (rarer + 1) * ratio.clamp(min=1).log()
