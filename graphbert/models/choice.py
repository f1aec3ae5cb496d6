"""What the heads of all next-event models share."""

import torch
from torch.nn import functional

from .processing import IGNORED_LABEL


def lowest(tensor: torch.Tensor) -> float:
    return torch.finfo(tensor.dtype).min


def masked_softmax(logits: torch.Tensor, visible: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """Softmax over the visible entries; all zeros where there are none."""
    return logits.masked_fill(~visible, lowest(logits)).softmax(dim) * visible


def candidate_logits(scores: torch.Tensor, candidate_mask: torch.Tensor) -> torch.Tensor:
    """Scores in at least single precision, with padding far below any candidate."""
    scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
    return scores.masked_fill(~candidate_mask, lowest(scores))


def mean_over_labelled(losses: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The mean of each question's loss, with an ignored question's as zero.

    Ignored questions still count in the divisor, so that accumulated batches equal one large batch.
    """
    return torch.where(labels == IGNORED_LABEL, 0, losses).mean()


def cross_entropy(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return mean_over_labelled(functional.cross_entropy(logits, labels, reduction="none"), labels)
