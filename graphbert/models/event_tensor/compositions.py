"""Ways to make an event's vector from its slots' vectors (Weber, Balasubramanian and Chambers, 2018).

Each takes a subject, a predicate and an object, all `[events, d]`, and gives `[events, config.event_size]`.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_event_tensor import EventTensorConfig
from .slots import MARKS

# How much the subject, predicate and object count in a new low-rank model. The object most often decides the sense.
STARTING_WEIGHTS = (0.5, 0.45, 1.0)
STARTING_INTERACTION = 0.3
# The role part beside the topic. More tells apart events that share words; less finds the events of one story.
ROLE_WEIGHT = 1.1
# For each of `MARKS`, the numbers of a vector whose sign it changes, as (first, step) from the end. No two share one.
REFLECTIONS = ((0, 4), (1, 16), (2, 16), (3, 16), (5, 16), (6, 16))


class Composition(nn.Module):
    def initial_values(self) -> dict[str, Tensor]:
        """Each parameter's start: a deviation of 1/d for a tensor, and 1/sqrt(inputs) for a matrix."""
        return {
            name: torch.randn(weight.shape) * weight.shape[-1] ** (-1 if weight.ndim == 3 else -0.5)
            for name, weight in self.named_parameters()
        }


def _parameter(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape))


class Average(Composition):
    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__()

    def forward(self, subject: Tensor, predicate: Tensor, object: Tensor) -> Tensor:
        return (subject + predicate + object) / 3


class Additive(Composition):
    """`e = H tanh(W [p; s; o])`"""

    parts = 3

    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__()
        assert config.hidden_size is not None
        self.hidden = _parameter(config.hidden_size, self.parts * config.word_size)
        self.output = _parameter(config.word_size, config.hidden_size)

    def features(self, subject: Tensor, predicate: Tensor, object: Tensor) -> list[Tensor]:
        return [predicate, subject, object]

    def forward(self, subject: Tensor, predicate: Tensor, object: Tensor) -> Tensor:
        features = torch.cat(self.features(subject, predicate, object), -1)
        return functional.linear(functional.linear(features, self.hidden).tanh(), self.output)


class Multiplicative(Additive):
    """`e = H tanh(W [s; p; o; p*s; p*o])`"""

    parts = 5

    def features(self, subject: Tensor, predicate: Tensor, object: Tensor) -> list[Tensor]:
        return [subject, predicate, object, predicate * subject, predicate * object]


class PredicateTensor(Composition):
    """`e_i = sum_jk W[i,j,k] (sum_a p_a U[a,j,k]) s_j o_k`"""

    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__()
        self.base = _parameter(*[config.word_size] * 3)
        self.scales = _parameter(*[config.word_size] * 3)

    def forward(self, subject: Tensor, predicate: Tensor, object: Tensor) -> Tensor:
        scales = predicate @ self.scales.flatten(1)
        pairs = subject.to(scales.dtype)[:, :, None] * object.to(scales.dtype)[:, None, :]
        return functional.linear(scales * pairs.flatten(1), self.base.flatten(1))


class RoleFactored(Composition):
    """`e = W_s v(s) + W_o v(o)`, where `v(a)_i = sum_jk T[i,j,k] p_j a_k`. `tensor` holds T in the order j, i, k."""

    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__()
        assert config.hidden_size is not None
        self.tensor = _parameter(config.word_size, config.hidden_size, config.word_size)
        self.subject_role = _parameter(config.word_size, config.hidden_size)
        self.object_role = _parameter(config.word_size, config.hidden_size)

    def forward(self, subject: Tensor, predicate: Tensor, object: Tensor) -> Tensor:
        # The predicate's matrix is made once, for both roles.
        matrices = (predicate @ self.tensor.flatten(1)).unflatten(1, self.tensor.shape[1:])
        as_subject, as_object = (torch.stack([subject, object], 1) @ matrices.mT).unbind(1)
        return functional.linear(as_subject, self.subject_role) + functional.linear(as_object, self.object_role)


class LowRankRoleFactored(Composition):
    """`RoleFactored` with `T[i,j,k] = A[i,j] B[i,k]`, on slot vectors that end in a constant 1.

    The constant gives the tensor linear terms, so that it can start as a weighted sum of the word vectors and keep
    what they know of words that training never sees.
    """

    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__()
        assert config.hidden_size is not None
        self.predicate_factor = _parameter(config.hidden_size, config.word_size + 1)
        self.argument_factor = _parameter(config.hidden_size, config.word_size + 1)
        self.subject_role = _parameter(config.word_size, config.hidden_size)
        self.object_role = _parameter(config.word_size, config.hidden_size)

    def initial_values(self) -> dict[str, Tensor]:
        # The first d slices copy the argument, the next d copy the predicate, and the rest are random products.
        size, products = len(self.object_role), len(self.argument_factor) - 2 * len(self.object_role)
        identity, zeros = torch.eye(size), torch.zeros(size, size)
        copying, constant = functional.pad(identity, (0, 1)), functional.pad(zeros, (0, 1), value=1)
        factors = functional.pad(torch.randn(2, products, size) * products**-0.25, (0, 1))
        mixing = torch.randn(size, products) * size**-0.5 * STARTING_INTERACTION
        subject, predicate, object = (weight * identity for weight in STARTING_WEIGHTS)
        return {
            "predicate_factor": torch.cat([constant, copying, factors[0]]),
            "argument_factor": torch.cat([copying, constant, factors[1]]),
            "subject_role": torch.cat([subject, zeros, torch.zeros_like(mixing)], 1),
            "object_role": torch.cat([object, predicate, mixing], 1),
        }

    def forward(self, subject: Tensor, predicate: Tensor, object: Tensor) -> Tensor:
        gate = _affine(predicate, self.predicate_factor)
        as_subject, as_object = gate * _affine(torch.stack([subject, object]), self.argument_factor)
        return functional.linear(as_subject, self.subject_role) + functional.linear(as_object, self.object_role)


def _affine(vectors: Tensor, matrix: Tensor) -> Tensor:
    return functional.linear(functional.pad(vectors, (0, 1), value=1), matrix)


class ThreeWay(Composition):
    """A topic and a role part, end to end. The topic is scaled to length 1, and the role part by the object's length.

    `topic = w_s*s + w_p*p + w_o*o + W ((1 + A s) * (1 + B p) * (1 + C o) - 1)`, a tensor of low rank over all slots.
    `roles = L [s; p; o] * (1 + G [s; p])`, which starts as the object, scaled by who does what to it.
    """

    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__()
        assert config.hidden_size is not None
        size, roles = config.word_size, config.event_size - config.word_size
        self.slot_weights = _parameter(3, size)
        self.factors = _parameter(3, size, config.hidden_size)
        self.mixing = _parameter(size, config.hidden_size)
        self.role_map = _parameter(roles, 3 * size)
        self.role_gate = _parameter(roles, 2 * size)

    def initial_values(self) -> dict[str, Tensor]:
        roles, size = len(self.role_map), len(self.mixing)
        # Turned at random, so that the gate and the marks meet numbers of like size.
        turned = torch.linalg.qr(torch.randn(roles, roles)).Q @ torch.eye(roles, size)
        return {
            "slot_weights": torch.tensor([[0.7], [0.7], [1.0]]).repeat(1, size),
            "factors": torch.randn(self.factors.shape) * size**-0.5,
            "mixing": torch.randn(self.mixing.shape) * 0.03,
            "role_map": torch.cat([-0.1 * turned, 0.25 * turned.roll(1, 0), turned], 1) * size**0.5,
            "role_gate": torch.randn(self.role_gate.shape) * 0.2 * size**-0.5,
        }

    def forward(self, subject: Tensor, predicate: Tensor, object: Tensor) -> Tensor:
        # The scales let one learning rate suit all the weights, and the word vectors.
        slots, scale = torch.stack([subject, predicate, object], 1), len(self.mixing) ** 0.5
        scaled = slots * scale
        first, second, third = 1 + scaled.transpose(0, 1) @ self.factors
        products = functional.linear(first * second * third - 1, self.mixing) / scale
        topic = (slots * self.slot_weights).sum(1) + products
        gate = 1 + functional.linear(scaled[:, :2].flatten(1), self.role_gate)
        roles = (functional.linear(slots.flatten(1), self.role_map) * gate).to(topic.dtype)
        # A vague or missing object has a short vector, and leaves the event to its topic.
        roles = functional.normalize(roles, dim=-1) * ROLE_WEIGHT * object.norm(dim=-1, keepdim=True).clamp(max=1)
        return torch.cat([functional.normalize(topic, dim=-1), roles], -1)


def marked(events: Tensor, marks: Tensor) -> Tensor:
    """Multiply `[..., size]` by the signs of its marks, `[..., ids]`, padded with 0.

    A reflection keeps the cosine of two events that are marked alike. An event's cosine with its negation is about a
    half, and with a modal form about 0.9.
    """
    flips = events.new_zeros(len(MARKS) + 1, events.shape[-1])
    for row, (first, step) in zip(flips[1:], REFLECTIONS, strict=True):
        row[first::step] = 2
    signs = 1 - functional.embedding_bag(marks.flatten(0, -2), flips.flip(1), mode="sum", padding_idx=0)
    return events * signs.view(events.shape)


COMPOSITION_CLASSES = {
    "three_way": ThreeWay,
    "low_rank": LowRankRoleFactored,
    "role_factored": RoleFactored,
    "predicate_tensor": PredicateTensor,
    "additive": Additive,
    "multiplicative": Multiplicative,
    "average": Average,
}
