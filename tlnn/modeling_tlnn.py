"""The trigger-aware lattice neural network (Ding et al., EMNLP 2019)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import ModelOutput

from .configuration_tlnn import TLNNConfig
from .embeddings import SenseEmbeddings, UnitEmbeddings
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


def _dropout(values: Tensor, rate: float) -> Tensor:
    """As `functional.dropout`, whose random numbers take a third of a training step on the CPU."""
    if values.device.type != "cpu" or not 0 < rate < 1:
        return nn.functional.dropout(values, rate)
    words = torch.empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    noise = words.view(torch.int16)[: values.numel()].view(values.shape)
    return values * (noise >= min(round((rate - 0.5) * 2**16), 2**15 - 1)).to(values.dtype).mul_(1 / (1 - rate))


def _mask_of(input_ids: Tensor, attention_mask: Tensor | None) -> tuple[Tensor, np.ndarray]:
    mask = torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
    return mask, mask.sum(1).cpu().numpy()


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
        mask, lengths = _mask_of(input_ids, attention_mask)
        hidden = self.encode(input_ids, mask, lengths, lattice, sense_features, feature_ids)
        return BaseModelOutput(last_hidden_state=_padded(hidden, mask))

    def encode(
        self,
        input_ids: Tensor,
        mask: Tensor,
        lengths: np.ndarray,
        lattice: Tensor | None,
        sense_features: Tensor | None,
        feature_ids: Tensor | None,
    ) -> Tensor:
        """`[units, 2 * hidden_size]`, one sentence after another."""
        features = None if feature_ids is None else feature_ids[mask]
        units = self.dropout(self.embeddings(input_ids[mask], features, torch.from_numpy(lengths)))
        if not self.config.use_lattice:
            return self._plain_lstm(units, lengths)
        if lattice is None or sense_features is None:
            raise ValueError("this model needs lattice and sense_features; pass everything that its tokenizer returns")
        edges, examples = self._flat_edges(lattice.cpu().numpy(), lengths)
        distinct = sense_features.flatten(0, 1).index_select(0, torch.from_numpy(examples).to(units.device))
        senses = self.dropout(self.senses(distinct.long()))
        weights = [direction.weights() for direction in self.directions]
        return lattice_lstm(units, senses, lengths, edges, weights, self.config.gate_sharpness)

    def dropout(self, values: Tensor) -> Tensor:
        return _dropout(values, self.config.dropout) if self.training else values

    @staticmethod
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
        mask, lengths = _mask_of(input_ids, attention_mask)
        hidden = self.tlnn.encode(input_ids, mask, lengths, lattice, sense_features, feature_ids)
        logits = self.classifier(self.tlnn.dropout(hidden))
        emissions = logits.split(self.tag_counts, dim=1)
        loss = tags = None
        if labels is not None:
            loss = self._summed_loss(emissions, lengths, labels[mask]) / len(lengths)
        if not self.training:
            paths = [crf.decode(chain, lengths) for crf, chain in zip(self.crfs, emissions, strict=True)]
            tags = _padded(torch.stack(paths, dim=1), mask, IGNORED).squeeze(2)
        return TLNNOutput(loss=loss, logits=_padded(logits, mask), tags=tags)

    def _summed_loss(self, emissions: tuple[Tensor, ...], lengths: np.ndarray, labels: Tensor) -> Tensor:
        labels = labels[:, None] if labels.dim() == 1 else labels
        if labels.shape[1] != len(self.crfs):
            raise ValueError(f"labels need a last dimension of {len(self.crfs)}, a tag for each group of types")
        losses = []
        for crf, chain, tags in zip(self.crfs, emissions, labels.unbind(1), strict=True):
            if self.training and self.config.miss_cost:
                chain = chain + nn.functional.pad(self.config.miss_cost * (tags[:, None] > 0), (0, chain.shape[1] - 1))
            losses.append(crf(chain, lengths, tags))
        return torch.stack(losses).sum()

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
        mask, lengths = _mask_of(input_ids, attention_mask)
        logits = self.classifier(self.tlnn.encode(input_ids, mask, lengths, lattice, sense_features, feature_ids))
        offsets = bounds(lengths)
        found: list[list[tuple[int, int, str, float]]] = [[] for _ in lengths]
        for crf, chain, types in zip(self.crfs, logits.split(self.tag_counts, 1), self.config.type_groups, strict=True):
            tags = crf.decode(chain, lengths)
            spans = decode_spans(tags.cpu().numpy())
            scores = crf.span_probabilities(chain, lengths, tags, spans)
            rows = np.searchsorted(offsets, spans[:, 0], "right") - 1
            spans[:, :2] -= offsets[rows, None]
            for row, (start, end, kind), score in zip(rows.tolist(), spans.tolist(), scores.tolist(), strict=True):
                found[row].append((start, end, types[kind], score))
        return [sorted(triggers) for triggers in found]
