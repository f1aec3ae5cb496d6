"""The trigger-aware lattice neural network (Ding et al., EMNLP 2019)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import ModelOutput

from .configuration_tlnn import TLNNConfig
from .embeddings import SenseEmbeddings, UnitEmbeddings, dropout
from .ops import CRF, IGNORED, LatticeWeights, lattice_lstm
from .ops.schedule import bounds
from .tagging import decode_spans, legal_transitions


@dataclass
class TLNNOutput(ModelOutput):
    """
    Attributes:
        loss: the negative log likelihood of `labels`, averaged over the sentences.
        logits: `[batch, units, tags]`, the CRFs' emissions side by side. Their argmax need not be legal: use `tags`.
        tags: the Viterbi paths, shaped like `labels`, with -100 for padding. None in training mode.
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

    def weights(self) -> LatticeWeights:
        return LatticeWeights(*(getattr(self, name) for name in LatticeWeights._fields))


class TLNNPreTrainedModel(PreTrainedModel):
    config: TLNNConfig
    base_model_prefix = "tlnn"
    accepts_loss_kwargs = False
    _supports_sdpa = True  # it concerns the backbone alone

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=self.config.initializer_range)
            if module.padding_idx is not None and not getattr(module.weight, "_is_hf_initialized", False):
                init.zeros_(module.weight[module.padding_idx])
        elif isinstance(module, CRF | SenseEmbeddings):
            for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
                init.zeros_(tensor)
        elif isinstance(module, nn.Linear | nn.Conv1d | nn.LSTM | LatticeCell):
            for weight in module.parameters(recurse=False):
                (init.xavier_uniform_ if weight.dim() > 1 else init.zeros_)(weight)


class Embedded(NamedTuple):
    """A batch as the recurrence reads it, without padding."""

    vectors: list[Tensor]  # of the units, and with a lattice of the distinct senses
    mask: Tensor
    lengths: np.ndarray
    edges: np.ndarray


def _flat_edges(lattice: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges as `lattice_lstm` takes them, and the place of one edge of each distinct sense."""
    places = np.flatnonzero(lattice[:, :, 0] >= 0)
    rows = places // max(lattice.shape[1], 1)
    start, end, sense = lattice.reshape(-1, 3).take(places, axis=0).T
    # Words that reach into masked units are not there, and the kernels check no bounds.
    if not (inside := (start < end) & (end <= lengths[rows])).all():
        places, rows, start, end, sense = (array[inside] for array in (places, rows, start, end, sense))
    distinct, index = np.unique(sense, return_inverse=True)
    examples = np.empty(len(distinct), dtype=np.int64)
    examples[index] = places
    offset = bounds(lengths)[rows]
    return np.stack([start + offset, end - 1 + offset, index]).T, examples


def _padded(values: Tensor, mask: Tensor, fill: int = 0) -> Tensor:
    padded = values.new_full((mask.numel(), values.shape[1]), fill)
    return padded.index_copy_(0, mask.flatten().nonzero()[:, 0], values).unflatten(0, mask.shape)


class TLNNModel(TLNNPreTrainedModel):
    """A vector for each unit, from both directions of the lattice."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__(config)
        self.embeddings = UnitEmbeddings(config)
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
        return BaseModelOutput(last_hidden_state=_padded(self.encode(batch), batch.mask))

    def embed(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None,
        lattice: Tensor | None,
        sense_features: Tensor | None,
        feature_ids: Tensor | None,
    ) -> Embedded:
        mask = torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        lengths = mask.sum(1).cpu().numpy()
        features = None if feature_ids is None else feature_ids[mask]
        units = self.embeddings(input_ids[mask], features, torch.from_numpy(lengths))
        if not self.config.use_lattice:
            return Embedded([units], mask, lengths, np.empty((0, 3)))
        if lattice is None or sense_features is None:
            raise ValueError("this model needs lattice and sense_features; pass everything that its tokenizer returns")
        edges, examples = _flat_edges(lattice.cpu().numpy(), lengths)
        distinct = sense_features.flatten(0, 1).index_select(0, torch.from_numpy(examples).to(units.device))
        return Embedded([units, self.senses(distinct.long())], mask, lengths, edges)

    def encode(self, batch: Embedded) -> Tensor:
        """`[units, 2 * hidden_size]`, one sentence after another."""
        units, *senses = map(self.dropout, batch.vectors)
        if not senses:
            return self._plain_lstm(units, batch.lengths)
        weights = [direction.weights() for direction in self.directions]
        return lattice_lstm(units, senses[0], batch.lengths, batch.edges, weights, self.config.gate_sharpness)

    def dropout(self, values: Tensor) -> Tensor:
        return dropout(values, self.config.dropout) if self.training else values

    def _plain_lstm(self, units: Tensor, lengths: np.ndarray) -> Tensor:
        """Two one-way passes with the padding last, which is several times faster than a packed sequence."""
        if not len(units):
            return units.new_zeros(0, 2 * self.config.hidden_size)
        outputs = []
        for lstm, backwards in zip(self.directions, (False, True), strict=True):
            sizes = lengths[::-1].copy() if backwards else lengths
            mask = torch.from_numpy(np.arange(sizes.max()) < sizes[:, None]).to(units.device)
            padded = _padded(units.flip(0) if backwards else units, mask)
            hidden = lstm(padded.transpose(0, 1))[0].transpose(0, 1)[mask]
            outputs.append(hidden.flip(0) if backwards else hidden)
        return torch.cat(outputs, dim=1)


class TLNNForTokenClassification(TLNNPreTrainedModel):
    """TLNN with a CRF for each group of types."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__(config)
        self.tlnn = TLNNModel(config)
        self.crfs = nn.ModuleList(CRF(*legal_transitions(group)) for group in self.config.type_groups)
        self.tag_counts = [len(crf.transitions) for crf in self.crfs]
        self.classifier = nn.Linear(2 * config.hidden_size, sum(self.tag_counts))
        self.post_init()

    @classmethod
    def from_backbone(cls, backbone: str, config: TLNNConfig) -> "TLNNForTokenClassification":
        """A new model whose units' vectors come from the pretrained encoder `backbone`."""
        encoder = AutoModel.from_pretrained(backbone, dtype=torch.float32)
        config.encoder_config, config.feature_encoder = encoder.config, "backbone"
        model = cls(config)
        target = model.get_submodule("tlnn.embeddings.feature.encoder")
        target.load_state_dict({name: encoder.state_dict()[name] for name in target.state_dict()})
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
        logits = self._logits(batch)
        loss, tags = None if labels is None else self._loss(logits, batch, labels), None
        if not self.training:
            paths = [crf.decode(chain, batch.lengths) for crf, chain in self._chains(logits)]
            tags = _padded(torch.stack(paths, dim=1), batch.mask, IGNORED).squeeze(2)
        return TLNNOutput(loss=loss, logits=_padded(logits, batch.mask), tags=tags)

    def _logits(self, batch: Embedded) -> Tensor:
        return self.classifier(self.tlnn.dropout(self.tlnn.encode(batch)))

    def _chains(self, logits: Tensor) -> Iterator[tuple[CRF, Tensor]]:
        return zip(self.crfs, logits.split(self.tag_counts, dim=1), strict=True)

    def _loss(self, logits: Tensor, batch: Embedded, labels: Tensor) -> Tensor:
        tags = (labels[:, :, None] if labels.dim() == 2 else labels)[batch.mask].unbind(1)
        if len(tags) != len(self.crfs):
            raise ValueError(f"labels need a last dimension of {len(self.crfs)}, a tag for each group of types")
        losses = [crf(chain, batch.lengths, own) for (crf, chain), own in zip(self._chains(logits), tags, strict=True)]
        return torch.stack(losses).sum() / len(batch.lengths)

    def _perturbed(self, batch: Embedded, labels: Tensor) -> Embedded:
        """The batch with its vectors moved a little, in the direction that raises the loss the most."""
        probes = [vectors.detach().requires_grad_() for vectors in batch.vectors]
        loss = self._loss(self._logits(batch._replace(vectors=probes)), batch, labels)
        distance = self.config.adversarial_noise * len(batch.lengths) ** 0.5
        gradients = torch.autograd.grad(loss, probes, materialize_grads=True)
        moves = (distance * nn.functional.normalize(gradient, dim=(0, 1), eps=1e-6) for gradient in gradients)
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
        """Each sentence's `(start, end, type, probability)`, counting units without the padding."""
        batch = self.tlnn.embed(input_ids, attention_mask, lattice, sense_features, feature_ids)
        lengths, offsets = batch.lengths, bounds(batch.lengths)
        found: list[list[tuple[int, int, str, float]]] = [[] for _ in lengths]
        for (crf, chain), types in zip(self._chains(self._logits(batch)), self.config.type_groups, strict=True):
            tags = crf.decode(chain, lengths)
            spans = decode_spans(tags.cpu().numpy())
            scores = crf.span_probabilities(chain, lengths, tags, spans)
            rows = np.searchsorted(offsets, spans[:, 0], "right") - 1
            spans[:, :2] -= offsets[rows, None]
            for row, (start, end, kind), score in zip(rows.tolist(), spans.tolist(), scores.tolist(), strict=True):
                found[row].append((start, end, types[kind], score))
        return [sorted(triggers) for triggers in found]
