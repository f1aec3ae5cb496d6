"""The argument tagger. It reads the encoded sentence once for each trigger, which costs little beside the encoder."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_tlnn import TLNNConfig
from .dropout import Dropout
from .ops import CRF, IGNORED
from .ops.bilstm import bilstm
from .ops.schedule import bounds, ranges
from .tagging import BEGIN, END, INSIDE, PREFIXES, SINGLE, UNTYPED, decode_spans, legal_transitions

# Distances from the trigger that share a vector lie between two of these.
DISTANCES = np.array([1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 60, 90])
UNITS_AT_ONCE = 16_000  # in prediction, so that memory does not grow with the number of triggers


class _Reading(NamedTuple):
    """The units within reach of each trigger, one trigger after another."""

    states: Tensor
    lengths: np.ndarray
    shifts: np.ndarray  # what to add to a unit's place in its sentence, for its row of `states`
    types: np.ndarray


class ArgumentTagger(nn.Module):
    """A CRF marks a trigger's arguments. Each then gets one role or several, among those of the trigger's type.

    Its methods take `units`, `[units, size]`, one sentence after another; the sentences' `lengths`; and `triggers`,
    `[triggers, 4]`: sentence, start, end and type. An argument is a row of its trigger's index, start, end and role.
    """

    def __init__(self, config: TLNNConfig, unit_size: int) -> None:
        super().__init__()
        size, self.config = config.argument_size, config
        self.dropout = Dropout(config.dropout)
        self.unit, self.trigger = nn.Linear(unit_size, 2 * size), nn.Linear(unit_size, 2 * size)
        self.types = nn.Embedding(len(config.type_names), 2 * size)
        self.distances = nn.Embedding(2 * len(DISTANCES) + 1, size)
        self.directions = nn.ModuleList(nn.LSTM(size, size) for _ in range(2))
        self.boundaries, self.crf = nn.Linear(3 * size, 1 + len(PREFIXES)), CRF(*legal_transitions([UNTYPED]))
        self.span, self.roles = nn.Linear(6 * size, 2 * size), nn.Linear(2 * size, len(config.role_names))
        allowed = [[role in config.roles.get(kind, ()) for role in config.role_names] for kind in config.type_names]
        self._allowed = np.array(allowed)

    def forward(self, units: Tensor, lengths: np.ndarray, triggers: np.ndarray, arguments: np.ndarray) -> Tensor:
        """The loss, summed over the triggers. Under an argument with the role -100, any tag is right."""
        if not len(triggers):  # Every process must give every weight a gradient.
            return 0 * torch.stack([weights.sum() for weights in self.parameters()]).sum()
        reading = self._read(units, lengths, triggers)
        owners, roles, limits = arguments[:, 0], arguments[:, 3], bounds(reading.lengths)
        spans = arguments[:, 1:3] + reading.shifts[owners, None]
        within = spans.clip(limits[owners, None], limits[owners + 1, None])
        sure = (roles != IGNORED) & (spans == within).all(1)
        tags = np.zeros(len(reading.states), dtype=np.int64)
        tags[ranges(within[:, 0], within[:, 1] - within[:, 0])] = IGNORED
        distinct, first, index = np.unique(spans[sure], axis=0, return_index=True, return_inverse=True)
        starts, ends = distinct.T
        tags[ranges(starts, ends - starts)] = 1 + INSIDE
        tags[starts], tags[ends - 1] = 1 + BEGIN, 1 + np.where(ends - starts == 1, SINGLE, END)
        loss = self.crf(self.boundaries(reading.states), reading.lengths, torch.from_numpy(tags).to(units.device))

        logits = self._role_logits(reading, distinct)
        targets = torch.zeros_like(logits)
        targets[index.ravel(), roles[sure]] = 1
        allowed = torch.from_numpy(self._allowed[reading.types[owners[sure][first]]]).to(logits)
        return loss + functional.binary_cross_entropy_with_logits(logits, targets, allowed, reduction="sum")

    @torch.no_grad()
    def find(self, units: Tensor, lengths: np.ndarray, triggers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arguments that reach the config's `min_argument_score`, and their probabilities."""
        wanted = np.flatnonzero(self._allowed[triggers[:, 3]].any(1))
        sizes = self._reach(lengths, triggers[wanted])[1]
        order = sizes.argsort(kind="stable")  # The LSTM pads less so.
        cuts = np.flatnonzero(np.diff(sizes[order].cumsum() // UNITS_AT_ONCE)) + 1
        found, scores = [np.empty((0, 4), dtype=np.int64)], [np.empty(0)]
        for part in filter(len, np.split(wanted[order], cuts)):
            arguments, own = self._decode(self._read(units, lengths, triggers[part]))
            arguments[:, 0] = part[arguments[:, 0]]
            found.append(arguments)
            scores.append(own)
        return np.concatenate(found), np.concatenate(scores)

    def _reach(self, lengths: np.ndarray, triggers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first unit that is read for each trigger, and how many are."""
        sentence, start, end, _ = triggers.T
        first = (start - self.config.argument_reach).clip(min=0)
        return first, np.minimum(end + self.config.argument_reach, lengths[sentence]) - first

    def _read(self, units: Tensor, lengths: np.ndarray, triggers: np.ndarray) -> _Reading:
        def rows(table: Tensor, places: np.ndarray) -> Tensor:
            return table.index_select(0, torch.from_numpy(places).to(table.device))

        (sentence, start, end, types), (first, sizes) = triggers.T, self._reach(lengths, triggers)
        offsets, owners, places = bounds(lengths)[sentence], np.arange(len(sizes)).repeat(sizes), ranges(first, sizes)
        before, after = (
            DISTANCES.searchsorted(gaps, "right") for gaps in (start[owners] - places, places + 1 - end[owners])
        )
        edges = (rows(units, offsets + start) + rows(units, offsets + end - 1)) / 2
        trigger = self.trigger(self.dropout(edges)) + rows(self.types.weight, types)
        own, gate = self.unit(self.dropout(rows(units, offsets[owners] + places))).chunk(2, dim=1)
        shift, scale = rows(trigger, owners).chunk(2, dim=1)
        paired = own + shift + gate * scale.tanh() + rows(self.distances.weight, len(DISTANCES) + after - before)
        with torch.autocast(units.device.type, enabled=False):
            paired = paired.to(self.unit.weight.dtype)
            states = torch.cat([paired, bilstm(self.directions, paired, sizes)], dim=1)
        return _Reading(self.dropout(states), sizes, bounds(sizes)[:-1] - first, types)

    def _role_logits(self, reading: _Reading, spans: np.ndarray) -> Tensor:
        edges = reading.states[torch.from_numpy(spans - [0, 1]).to(reading.states.device)].flatten(1)
        return self.roles(functional.gelu(self.span(edges))).float()

    def _decode(self, reading: _Reading) -> tuple[np.ndarray, np.ndarray]:
        emissions = self.boundaries(reading.states)
        tags = self.crf.decode(emissions, reading.lengths)
        spans = decode_spans(tags.cpu().numpy())
        of_span = self.crf.span_probabilities(emissions, reading.lengths, tags, spans).cpu().numpy()
        owners = bounds(reading.lengths).searchsorted(spans[:, 0], "right") - 1
        of_role = (
            self._role_logits(reading, spans[:, :2]).sigmoid().cpu().numpy() * self._allowed[reading.types[owners]]
        )
        scores = of_span[:, None] * of_role
        chosen = ((of_role > 0.5) & self.config.several_roles) | (of_role == of_role.max(1, keepdims=True))
        span, role = (chosen & (scores >= self.config.min_argument_score)).nonzero()
        places = spans[span, :2] - reading.shifts[owners[span], None]
        return np.column_stack([owners[span], places, role]), scores[span, role]
