"""For a loss that depends on its whole batch, when `accelerate` has dealt that batch out among several processes."""

import torch
from accelerate.state import GradientState
from accelerate.utils import gather, pad_across_processes
from torch import Tensor, distributed


def shard_count() -> int:
    """Among how many processes the current batch is split. Each has as many rows."""
    launched = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size() if launched and GradientState().in_dataloader else 1


def unit_gradient(gradient: Tensor, ids: Tensor | None = None) -> Tensor:
    """This process's rows of the whole batch's gradient, `[rows, size]`, which is scaled to length 1.

    Rows with the same one of `ids` are one vector, whichever process holds them.
    """
    if shard_count() == 1:
        norm = gradient.norm()
    elif ids is None:
        norm = gather(gradient.norm()).norm()
    else:
        distinct, places = gather(pad_across_processes(ids, pad_index=-1)).unique(return_inverse=True)
        rows = gather(pad_across_processes(gradient))
        whole = rows.new_zeros(len(distinct), rows.shape[1]).index_add_(0, places, rows)
        gradient, norm = whole[torch.searchsorted(distinct, ids)], whole.norm()
    return gradient / norm.clamp(min=1e-6)


def whole_batch(own: Tensor, training: bool) -> Tensor:
    """Every process's rows of `[rows, length, ...]`, padded with 0. The gradient flows to this process's own."""
    if (count := shard_count()) == 1:
        return own
    length = int(gather(torch.tensor(own.shape[1], device=own.device)).max())
    own = torch.cat([own, own.new_zeros(len(own), length - own.shape[1], *own.shape[2:])], 1)
    parts = list(gather(own.detach()).chunk(count))
    if own.requires_grad:
        # The processes' gradients are averaged, where these should add up.
        parts[distributed.get_rank()] = own.detach() + (own - own.detach()) * count
    loader = GradientState()
    # The last batch was filled up with rows from the first, which an evaluation must not count again.
    filled = not training and loader.end_of_dataloader and loader.remainder > 0
    return torch.cat(parts)[: loader.remainder if filled else None]
