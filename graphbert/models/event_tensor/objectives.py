"""The training losses. `events` are unit vectors, `[chains, events, d]`, and `real` marks those that are no padding.

Negatives come from the batch, which the trainer has shuffled. So no loss draws at random, and validation repeats.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..choice import lowest

CONTRAST_TEMPERATURE = 0.2
# A hard negative counts as this many from the batch.
HARD_NEGATIVE_WEIGHT = 20


def in_batch_loss(events: Tensor, real: Tensor, temperature: float) -> Tensor:
    """Each event must beat all events of the other chains in mean cosine to the rest of its own, as in the cloze."""
    events = events * real[..., None]
    others = (real.sum(1) - 1).clamp(min=1)
    contexts = (events.sum(1, keepdim=True) - events) / others[:, None, None]
    logits = (contexts[real] @ events[real].T).float() / temperature
    chains = real.nonzero()[:, 0]
    same_chain = (chains[:, None] == chains).fill_diagonal_(False)
    answers = torch.arange(len(logits), device=logits.device)
    return functional.cross_entropy(logits.masked_fill(same_chain, lowest(logits)), answers)


def margin_loss(events: Tensor, real: Tensor, margin: float) -> Tensor:
    """`max(0, margin - cos(e, next event) + cos(e, random event))`. The random event is half a batch away."""
    has_next = real[:, 1:]
    anchors, following = events[:, :-1][has_next], events[:, 1:][has_next]
    strangers = following.roll(len(following) // 2, 0)
    return (margin - (anchors * following).sum(-1) + (anchors * strangers).sum(-1)).relu().mean()


def sampled_word_loss(
    events: Tensor, word_ids: Tensor, word_vectors: Tensor, samples: int, temperature: float
) -> Tensor:
    """A softmax of each of an event's words against a sample of the batch's words.

    The sample follows the words' frequency. Correcting for that would cancel against an output bias of the log
    frequency, so both are left out.

    Args:
        events: `[events, d]`.
        word_ids: Each event's words, `[events, words]`, padded with 0.
    """
    present = word_ids != 0
    targets = word_ids[present]
    sample = targets[torch.linspace(0, len(targets) - 1, min(samples, len(targets)), device=targets.device).long()]
    distinct, inverse = torch.cat([targets, sample]).unique(return_inverse=True)
    logits = (events @ functional.normalize(word_vectors[distinct], dim=-1).T).float() / temperature
    rows, columns = present.nonzero()[:, 0], inverse[: len(targets)]
    draws = torch.bincount(inverse[len(targets) :], minlength=len(distinct))
    # The sample's total is taken once an event. A word is no negative of itself, so its own draws come off again.
    weights = (logits - logits.detach().amax(-1, keepdim=True)).exp()
    own = weights[rows, columns]
    others = ((weights * draws).sum(-1)[rows] - own * draws[columns]).clamp(min=0)
    return (others / own.clamp(min=torch.finfo(own.dtype).tiny)).log1p().mean()


def distillation_loss(events: Tensor, teacher_vectors: Tensor) -> Tensor:
    """1 - cosine, between the teacher's vectors and as many of the first numbers of the events'."""
    return 1 - functional.cosine_similarity(events[..., : teacher_vectors.shape[-1]], teacher_vectors, dim=-1).mean()


def contrast_loss(variants: Tensor) -> Tensor:
    """Each event picks its paraphrase among the batch's, and its own hard negatives.

    Args:
        variants: Unit vectors, `[events, variants, d]`: the event, its paraphrase, and then its hard negatives.
    """
    events, paraphrases, negatives = variants[:, 0], variants[:, 1], variants[:, 2:]
    hard = (events[:, None] * negatives).sum(-1) / CONTRAST_TEMPERATURE + math.log(HARD_NEGATIVE_WEIGHT)
    logits = torch.cat([(events @ paraphrases.T).to(hard.dtype) / CONTRAST_TEMPERATURE, hard], 1)
    return functional.cross_entropy(logits, torch.arange(len(logits), device=logits.device))
