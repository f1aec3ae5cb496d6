"""The trigger-aware lattice neural network (Ding et al., EMNLP 2019)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import ModelOutput

from graphbert.core.hub import PortableModel
from graphbert.core.sharding import shard_count, unit_gradient

from .configuration_tlnn import TLNNConfig
from .dropout import Dropout
from .embeddings import UNKNOWN_ID, SenseEmbeddings, UnitEmbeddings
from .flat_batch import FlatBatch, flat_edges, hidden_units, pad_rows
from .ops import CRF, IGNORED, LatticeWeights, lattice_lstm
from .ops.schedule import bounds, ranges
from .tagging import decode_spans, legal_transitions
from .type_prior import TypePrior


@dataclass
class TLNNOutput(ModelOutput):
    """
    Attributes:
        loss: the negative log likelihood of `labels`, averaged over the sentences.
        logits: `[batch, units, tags]`, the CRFs' emissions side by side. Their argmax need not be legal: use `tags`.
        tags: the Viterbi paths, without spans under the config's `min_score`; shaped like `labels`, with -100 for
            padding. None in training mode.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    tags: Tensor | None = None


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


class Shortcut(nn.Linear):
    """From the units' vectors straight to the tags. It starts at zero."""


class TLNNPreTrainedModel(PortableModel):
    config: TLNNConfig
    base_model_prefix = "tlnn"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = _supports_sdpa = True  # they concern the backbone alone

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=self.config.initializer_range)
            if module.padding_idx is not None and not getattr(module.weight, "_is_hf_initialized", False):
                init.zeros_(module.weight[module.padding_idx])
        elif isinstance(module, CRF | SenseEmbeddings | Shortcut | TypePrior):
            for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
                init.zeros_(tensor)
        elif isinstance(module, nn.Linear | nn.Conv1d | nn.LSTM | LatticeCell):
            for weight in module.parameters(recurse=False):
                (init.xavier_uniform_ if weight.dim() > 1 else init.zeros_)(weight)
            if isinstance(module, LatticeCell):
                _start_remembering(module.unit_bias, len(module.merge), forgets=False)
                _start_remembering(module.sense_bias, len(module.merge), forgets=True)
            elif isinstance(module, nn.LSTM) and not module.bidirectional:
                _start_remembering(module.get_parameter("bias_ih_l0"), module.hidden_size, forgets=True)


def _start_remembering(bias: Tensor, size: int, forgets: bool) -> None:
    """Biases the input gate, and the forget gate after it, so that cells start with memories of 2 to 50 steps."""
    ramp = torch.linspace(0, 4, size, device=bias.device)
    gates = torch.cat([-ramp, ramp * forgets])
    init.copy_(bias, nn.functional.pad(gates, (0, len(bias) - len(gates))))


class TLNNModel(TLNNPreTrainedModel):
    """A vector for each unit, from both directions of the lattice."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__(config)
        self.embeddings, self.dropout = UnitEmbeddings(config), Dropout(config.dropout)
        if config.use_lattice:
            self.senses = SenseEmbeddings(config)
            sizes = self.embeddings.size, config.sense_size, config.hidden_size
            self.directions = nn.ModuleList(LatticeCell(*sizes) for _ in range(2))
        else:
            self.directions = nn.ModuleList(nn.LSTM(self.embeddings.size, config.hidden_size) for _ in range(2))
        self.post_init()

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings.units

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.embeddings.units = value

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        lattice: Tensor | None = None,
        sense_features: Tensor | None = None,
        feature_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> BaseModelOutput:
        """
        Args:
            input_ids, attention_mask: `[batch, units]`, padded on either side.
            lattice: `[batch, edges, 3]`: start, end and sense, counting units without the padding. -1 pads it.
            sense_features: `[batch, edges, 2 + sememes]`: the ids of each edge's word, sense vector and sememes.
            feature_ids: `[batch, units, features]`, if the config has a `feature_encoder`.

        Returns:
            `last_hidden_state`, `[batch, units, 2 * hidden_size]`, zero at the padding.
        """
        batch = self.embed(input_ids, attention_mask, lattice, sense_features, feature_ids)
        return BaseModelOutput(last_hidden_state=batch.padded(self.encode(batch)))

    def embed(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None,
        lattice: Tensor | None,
        sense_features: Tensor | None,
        feature_ids: Tensor | None,
    ) -> FlatBatch:
        """The vectors of the units and senses, without padding. The arguments are `forward`'s."""
        mask = torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        lengths = mask.sum(1).cpu().numpy()
        features = None if feature_ids is None else feature_ids[mask]
        ids, hidden = input_ids[mask], None
        if self.training:
            hidden = hidden_units(len(ids), self.config.unit_dropout)
            ids = ids.masked_fill(torch.from_numpy(hidden).to(ids.device), UNKNOWN_ID)
        units = self.embeddings(ids, features, torch.from_numpy(lengths))
        if not self.config.use_lattice:
            return FlatBatch([units], mask, lengths, np.empty((0, 3)))
        if lattice is None or sense_features is None:
            raise ValueError("this model needs lattice and sense_features; pass everything that its tokenizer returns")
        edges, examples = flat_edges(lattice.cpu().numpy(), lengths, hidden, self.config.match_dropout)
        places = torch.from_numpy(examples).to(units.device)
        senses = self.senses(sense_features.flatten(0, 1).index_select(0, places).long())
        return FlatBatch([units, senses], mask, lengths, edges, lattice.flatten(0, 1)[places, 2])

    def encode(self, batch: FlatBatch, probing: bool = False) -> Tensor:
        """`[units, 2 * hidden_size]`, one sentence after another. `probing` spares the lattice's weights a gradient."""
        units, *senses = map(self.dropout, batch.vectors)
        if not senses:
            return self._plain_lstm(units, batch.lengths)
        weights = [cast(LatticeCell, direction).weights(probing) for direction in self.directions]
        return lattice_lstm(units, senses[0], batch.lengths, batch.edges, weights, self.config.gate_sharpness)

    def _plain_lstm(self, units: Tensor, lengths: np.ndarray) -> Tensor:
        """Two one-way passes with the padding last, which is several times faster than a packed sequence."""
        if not len(units):
            return units.new_zeros(0, 2 * self.config.hidden_size)
        outputs = []
        for lstm, backwards in zip(self.directions, (False, True), strict=True):
            sizes = lengths[::-1].copy() if backwards else lengths
            mask = torch.from_numpy(np.arange(sizes.max()) < sizes[:, None]).to(units.device)
            padded = pad_rows(units.flip(0) if backwards else units, mask)
            hidden = lstm(padded.transpose(0, 1))[0].transpose(0, 1)[mask]
            outputs.append(hidden.flip(0) if backwards else hidden)
        return torch.cat(outputs, dim=1)


class TLNNForTokenClassification(TLNNPreTrainedModel):
    """TLNN with a CRF for each group of types."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__(config)
        self.tlnn = TLNNModel(config)
        crfs = [CRF(*legal_transitions(group)) for group in config.type_groups]
        self.crfs, self.tag_counts = nn.ModuleList(crfs), [len(crf.transitions) for crf in crfs]
        tags = sum(self.tag_counts)
        self.classifier = nn.Linear(2 * config.hidden_size, tags)
        self.shortcut = Shortcut(self.tlnn.embeddings.size, tags, bias=False) if config.shortcut else None
        self.type_prior = TypePrior(config) if config.type_prior else None
        self.post_init()

    @classmethod
    def from_backbone(cls, backbone: str, config: TLNNConfig) -> "TLNNForTokenClassification":
        """A new model whose units' vectors come from the pretrained encoder `backbone`."""
        encoder = AutoModel.from_pretrained(backbone, dtype=torch.float32)
        config.encoder_config, config.feature_encoder = encoder.config, "backbone"
        model = cls(config)
        target = model.get_submodule("tlnn.embeddings.feature.encoder")
        weights = encoder.state_dict()
        target.load_state_dict({name: weights[name] for name in target.state_dict()})
        return model

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        lattice: Tensor | None = None,
        sense_features: Tensor | None = None,
        feature_ids: Tensor | None = None,
        labels: Tensor | None = None,
        **kwargs: Any,
    ) -> TLNNOutput:
        """As `TLNNModel.forward`.

        Args:
            labels: `[batch, units]`, or `[batch, units, groups]` with several groups of types: each unit's tag within
                its group. Where a label is -100, any tag counts as right.
        """
        batch = self.tlnn.embed(input_ids, attention_mask, lattice, sense_features, feature_ids)
        if labels is not None and self.training and self.config.adversarial_noise and torch.is_grad_enabled():
            batch = self._perturbed(batch, labels)
        logits, prior_loss = self._with_prior(self._logits(batch), batch, input_ids, labels)
        loss, tags = None if labels is None else self._loss(logits, batch, labels) + prior_loss, None
        if not self.training:
            paths = [self._confident_tags(crf, chain, batch.lengths) for crf, chain in self._chains(logits)]
            tags = batch.padded(torch.stack(paths, dim=1), IGNORED).squeeze(2)
        return TLNNOutput(loss=loss, logits=batch.padded(logits), tags=tags)

    def _logits(self, batch: FlatBatch, probing: bool = False) -> Tensor:
        logits = self.classifier(self.tlnn.dropout(self.tlnn.encode(batch, probing)))
        return logits if self.shortcut is None else logits + self.shortcut(self.tlnn.dropout(batch.vectors[0]))

    def _with_prior(
        self, logits: Tensor, batch: FlatBatch, input_ids: Tensor, labels: Tensor | None = None
    ) -> tuple[Tensor, Tensor | float]:
        """The logits, which the type prior shifts outside training, and the prior's own loss."""
        if (prior := self.type_prior) is None:
            return logits, 0.0
        types, sentences = prior(input_ids[batch.mask], batch.lengths)
        loss = 0.0 if labels is None else prior.loss(types, sentences, self._tags(batch, labels)) / len(batch.lengths)
        return logits if self.training else logits + prior.shifts(types, sentences), loss

    def _chains(self, logits: Tensor) -> Iterator[tuple[CRF, Tensor]]:
        return zip(cast(Iterable[CRF], self.crfs), logits.split(self.tag_counts, dim=1), strict=True)

    def _confident_tags(self, crf: CRF, emissions: Tensor, lengths: np.ndarray) -> Tensor:
        tags = crf.decode(emissions, lengths)
        if self.config.min_score:
            spans = decode_spans(tags.cpu().numpy())
            weak = spans[crf.span_probabilities(emissions, lengths, tags, spans).cpu().numpy() < self.config.min_score]
            tags[ranges(weak[:, 0], weak[:, 1] - weak[:, 0])] = 0
        return tags

    def _tags(self, batch: FlatBatch, labels: Tensor) -> Tensor:
        tags = (labels[:, :, None] if labels.dim() == 2 else labels)[batch.mask]
        if tags.shape[1] != len(self.crfs):
            raise ValueError(f"labels need a last dimension of {len(self.crfs)}, a tag for each group of types")
        return tags

    def _loss(self, logits: Tensor, batch: FlatBatch, labels: Tensor) -> Tensor:
        tags = self._tags(batch, labels).unbind(1)
        losses = [crf(chain, batch.lengths, own) for (crf, chain), own in zip(self._chains(logits), tags, strict=True)]
        return torch.stack(losses).sum() / len(batch.lengths)

    def _perturbed(self, batch: FlatBatch, labels: Tensor) -> FlatBatch:
        """The batch with its vectors moved a little, in the direction that raises the loss the most."""
        probes = [vectors.detach().requires_grad_() for vectors in batch.vectors]
        loss = self._loss(self._logits(batch._replace(vectors=probes), probing=True), batch, labels)
        distance = self.config.adversarial_noise * (len(batch.lengths) * shard_count()) ** 0.5
        gradients = torch.autograd.grad(loss, probes, materialize_grads=True)
        moves = (distance * move for move in map(unit_gradient, gradients, [None, batch.sense_ids]))
        return batch._replace(vectors=[vectors + move for vectors, move in zip(batch.vectors, moves, strict=True)])

    @torch.no_grad()
    def find_triggers(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        lattice: Tensor | None = None,
        sense_features: Tensor | None = None,
        feature_ids: Tensor | None = None,
    ) -> list[list[tuple[int, int, str, float]]]:
        """The `(start, end, type, probability)` of all spans on each sentence's Viterbi paths, without padding."""
        batch = self.tlnn.embed(input_ids, attention_mask, lattice, sense_features, feature_ids)
        lengths, offsets = batch.lengths, bounds(batch.lengths)
        found: list[list[tuple[int, int, str, float]]] = [[] for _ in lengths]
        logits, _ = self._with_prior(self._logits(batch), batch, input_ids)
        for (crf, chain), types in zip(self._chains(logits), self.config.type_groups, strict=True):
            tags = crf.decode(chain, lengths)
            spans = decode_spans(tags.cpu().numpy())
            scores = crf.span_probabilities(chain, lengths, tags, spans)
            rows = np.searchsorted(offsets, spans[:, 0], "right") - 1
            spans[:, :2] -= offsets[rows, None]
            for row, (start, end, kind), score in zip(rows.tolist(), spans.tolist(), scores.tolist(), strict=True):
                found[row].append((start, end, types[kind], score))
        return [sorted(triggers) for triggers in found]
