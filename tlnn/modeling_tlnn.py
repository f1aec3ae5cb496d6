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

from .arguments import ArgumentTagger
from .cell import LatticeCell, start_remembering
from .configuration_tlnn import TLNNConfig
from .dropout import Dropout
from .embeddings import UNKNOWN_ID, SenseEmbeddings, UnitEmbeddings
from .factored_crf import FactoredCRF
from .flat_batch import FlatBatch, argument_counts, flat_arguments, flat_edges, hidden_units
from .ops import CRF, IGNORED, lattice_lstm
from .ops.bilstm import bilstm
from .ops.schedule import bounds, ranges
from .tagging import decode_spans, legal_transitions, tag_names
from .type_prior import TypePrior

ENCODER = "tlnn.embeddings.feature.encoder"  # where a pretrained one lies in the model

Span = tuple[int, int, str, float]
Event = tuple[int, int, str, float, list[Span]]


@dataclass
class TLNNOutput(ModelOutput):
    """
    Attributes:
        loss: the negative log likelihood of `labels`, averaged over the sentences.
        logits: `[batch, units, tags]`, the CRFs' emissions side by side. Their argmax need not be legal: use `tags`.
        tags: the Viterbi paths, without spans under the config's `min_score`; shaped like `labels`, with -100 for
            padding. None in training mode.
        argument_counts: `[batch, 3]`: the right, predicted and gold arguments of `triggers`. None in training mode.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    tags: Tensor | None = None
    argument_counts: Tensor | None = None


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
                start_remembering(module.unit_bias, len(module.merge), forgets=False)
                start_remembering(module.sense_bias, len(module.merge), forgets=True)
            elif isinstance(module, nn.LSTM) and not module.bidirectional:
                start_remembering(module.get_parameter("bias_ih_l0"), module.hidden_size, forgets=True)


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
            return bilstm(self.directions, units, batch.lengths)
        weights = [cast(LatticeCell, direction).weights(probing) for direction in self.directions]
        return lattice_lstm(units, senses[0], batch.lengths, batch.edges, weights, self.config.gate_sharpness)


class TLNNForTokenClassification(TLNNPreTrainedModel):
    """TLNN with a CRF for each group of types, and an argument tagger if the config has `roles`."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__(config)
        self.tlnn = TLNNModel(config)
        self.crfs = nn.ModuleList(
            FactoredCRF() if len(group) >= (config.factored_from or np.inf) else CRF(*legal_transitions(group))
            for group in config.type_groups
        )
        self.tag_counts = [len(tag_names(group)) for group in config.type_groups]
        tags = sum(self.tag_counts)
        self.classifier = nn.Linear(2 * config.hidden_size, tags)
        self.shortcut = Shortcut(self.tlnn.embeddings.size, tags, bias=False) if config.shortcut else None
        self.type_prior = TypePrior(config) if config.type_prior else None
        size = 2 * config.hidden_size + self.tlnn.embeddings.size
        self.argument_tagger = ArgumentTagger(config, size) if config.role_names else None
        self.post_init()

    @classmethod
    def from_backbone(cls, backbone: str, config: TLNNConfig, **options: Any) -> "TLNNForTokenClassification":
        """A new model whose units' vectors come from a pretrained encoder. `options` go to its `from_pretrained`."""
        encoder = AutoModel.from_pretrained(backbone, dtype=torch.float32, **options)
        config.encoder_config, config.feature_encoder = encoder.config, "backbone"
        model = cls(config)
        target = model.get_submodule(ENCODER)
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
        triggers: Tensor | None = None,
        arguments: Tensor | None = None,
        **kwargs: Any,
    ) -> TLNNOutput:
        """As `TLNNModel.forward`.

        Args:
            labels: `[batch, units]`, or `[batch, units, groups]` with several groups of types: each unit's tag within
                its group. Where a label is -100, any tag counts as right.
            triggers: `[batch, triggers, 3]`, those whose arguments are labelled: start, end and type. -1 pads it.
            arguments: `[batch, arguments, 4]`: the trigger's place in its row of `triggers`, start, end and role.
        """
        batch = self.tlnn.embed(input_ids, attention_mask, lattice, sense_features, feature_ids)
        if labels is not None and self.training and self.config.adversarial_noise and torch.is_grad_enabled():
            batch = self._perturbed(batch, labels)
        states = self.tlnn.encode(batch)
        logits, prior_loss = self._with_prior(self._logits(states, batch), batch, input_ids, labels)
        loss, tags, counts = None if labels is None else self._loss(logits, batch, labels) + prior_loss, None, None
        if not self.training:
            paths = [self._confident_tags(crf, chain, batch.lengths) for crf, chain in self._chains(logits)]
            tags = batch.padded(torch.stack(paths, dim=1), IGNORED).squeeze(2)
        if self.argument_tagger and loss is not None and triggers is not None and arguments is not None:
            given, gold = flat_arguments(triggers.cpu().numpy(), arguments.cpu().numpy())
            inputs = torch.cat([states, batch.vectors[0]], dim=1), batch.lengths, given
            loss = loss + self.config.argument_loss_weight * self.argument_tagger(*inputs, gold) / len(batch.lengths)
            if not self.training:
                counts = argument_counts(self.argument_tagger.find(*inputs)[0], gold, given[:, 0], len(batch.lengths))
                counts = counts.to(logits.device)
        return TLNNOutput(loss=loss, logits=batch.padded(logits), tags=tags, argument_counts=counts)

    def _logits(self, states: Tensor, batch: FlatBatch) -> Tensor:
        logits = self.classifier(self.tlnn.dropout(states))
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
        probed = batch._replace(vectors=probes)
        loss = self._loss(self._logits(self.tlnn.encode(probed, probing=True), probed), batch, labels)
        distance = self.config.adversarial_noise * (len(batch.lengths) * shard_count()) ** 0.5
        gradients = torch.autograd.grad(loss, probes, materialize_grads=True)
        moves = (distance * move for move in map(unit_gradient, gradients, [None, batch.sense_ids]))
        return batch._replace(vectors=[vectors + move for vectors, move in zip(batch.vectors, moves, strict=True)])

    @torch.no_grad()
    def find_events(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        lattice: Tensor | None = None,
        sense_features: Tensor | None = None,
        feature_ids: Tensor | None = None,
        *,
        min_score: float = 0.0,
        with_arguments: bool = True,
        triggers: np.ndarray | None = None,
    ) -> list[list[Event]]:
        """Each sentence's `(start, end, type, probability, arguments)`, counting units without the padding.

        An argument is `(start, end, role, probability)`. `triggers`, rows of sentence, start, end and type id, take
        the place of those that the model would find.
        """
        batch = self.tlnn.embed(input_ids, attention_mask, lattice, sense_features, feature_ids)
        states = self.tlnn.encode(batch)
        if triggers is None:
            logits, _ = self._with_prior(self._logits(states, batch), batch, input_ids)
            triggers, scores = self._triggers(logits, batch.lengths)
            triggers, scores = triggers[scores >= min_score], scores[scores >= min_score]
        else:
            scores = np.ones(len(triggers))
        arguments: list[list[Span]] = [[] for _ in scores]
        if self.argument_tagger and with_arguments:
            roles, units = self.config.role_names, torch.cat([states, batch.vectors[0]], dim=1)
            spans, probabilities = self.argument_tagger.find(units, batch.lengths, triggers)
            for (owner, start, end, role), score in zip(spans.tolist(), probabilities.tolist(), strict=True):
                arguments[owner].append((start, end, roles[role], score))
        types = self.config.type_names
        found: list[list[Event]] = [[] for _ in batch.lengths]
        for (row, start, end, kind), score, own in zip(triggers.tolist(), scores.tolist(), arguments, strict=True):
            found[row].append((start, end, types[kind], score, own))
        return [sorted(events) for events in found]

    def _triggers(self, logits: Tensor, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of sentence, start, end and type id; and their probabilities."""
        offsets, first_types = bounds(lengths), bounds(np.array(list(map(len, self.config.type_groups))))
        found, scores = [], []
        for (crf, chain), first_type in zip(self._chains(logits), first_types[:-1], strict=True):
            tags = crf.decode(chain, lengths)
            spans = decode_spans(tags.cpu().numpy())
            scores.append(crf.span_probabilities(chain, lengths, tags, spans).cpu().numpy())
            rows = np.searchsorted(offsets, spans[:, 0], "right") - 1
            found.append(np.column_stack([rows, spans[:, :2] - offsets[rows, None], spans[:, 2] + first_type]))
        return np.concatenate(found), np.concatenate(scores)
