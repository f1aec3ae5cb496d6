"""A second opinion on which types a sentence holds, from a linear model on its units and pairs of units.

The tagger reads a trigger's neighbourhood well and a sentence's topic poorly. This model has only the topic. It soon
knows the training sentences by heart, so the tagger is trained without its help.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_tlnn import TLNNConfig
from .ops import IGNORED
from .ops.schedule import bounds
from .tagging import BEGIN, PREFIXES, SINGLE

PAIR_FACTOR = 1_000_003  # Checkpoints depend on it.
# Adam moves a weight by about the rate in each step, and a rare pair gets few steps.
GAIN = 30.0
# Adam is blind to this. It keeps the prior from taking up the norm to which gradients are clipped.
LOSS_WEIGHT = 0.1


class TypePrior(nn.Module):
    """Reads each sentence of a text alone, so that one sentence's topic does not hide the triggers of the next."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__()
        self.strength, self.sentence_end_ids = config.type_prior, config.sentence_end_ids
        self.group_sizes = list(map(len, config.type_groups))
        self.weight = nn.Parameter(torch.empty(config.type_prior_size, sum(self.group_sizes)))
        self.bias = nn.Parameter(torch.empty(sum(self.group_sizes)))

    def forward(self, ids: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        """From all texts' `[units]`: the logits that a type occurs, `[sentences, types]`, and each unit's sentence."""
        units, size = ids.cpu().numpy(), len(self.weight)
        previous = np.roll(units, 1)
        opens = np.isin(previous, self.sentence_end_ids, kind="sort")
        opens[bounds(lengths[lengths > 0])[:-1]] = True
        sentences = opens.cumsum() - 1
        hashed = np.stack([units, units + PAIR_FACTOR * previous * ~opens]) % size
        keys = np.sort(hashed + size * sentences, axis=None)  # `np.unique` hashes, which is slower
        owners, buckets = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
        sizes = np.bincount(owners)
        members, offsets, scales, of_unit = (
            torch.from_numpy(array).to(ids.device)
            for array in (buckets, bounds(sizes)[:-1], GAIN / np.sqrt(sizes, dtype=np.float32), sentences)
        )
        sums = functional.embedding_bag(members, self.weight, offsets, mode="sum")
        return sums * scales[:, None] + self.bias, of_unit

    def loss(self, logits: Tensor, sentences: Tensor, tags: Tensor) -> Tensor:
        """Summed over each sentence's groups whose `tags`, `[units, groups]`, are all known."""
        units, groups = (tags > 0).nonzero().T
        firsts = torch.from_numpy(bounds(np.array(self.group_sizes))).to(tags.device)
        held = torch.zeros_like(logits)
        held[sentences[units], firsts[groups] + (tags[units, groups] - 1) // len(PREFIXES)] = 1
        unknown = logits.new_zeros(len(logits), tags.shape[1]).index_add(0, sentences, (tags == IGNORED).to(logits))
        known = (unknown == 0).to(logits).repeat_interleave(firsts.diff(), dim=1)
        return LOSS_WEIGHT * functional.binary_cross_entropy_with_logits(logits, held, known, reduction="sum")

    def shifts(self, logits: Tensor, sentences: Tensor) -> Tensor:
        """What to add to the emissions, `[units, tags]`. A span pays for how far its type trails the likeliest."""
        likely = functional.logsigmoid(logits.detach())
        by_tag = likely.new_zeros(*likely.shape, len(PREFIXES))
        by_tag[..., [BEGIN, SINGLE]] = self.strength * (likely - likely.amax(1, keepdim=True))[..., None]
        chains = [functional.pad(group.flatten(1), (1, 0)) for group in by_tag.split(self.group_sizes, dim=1)]
        return torch.cat(chains, dim=1).index_select(0, sentences)
