"""Vectors of units and of senses."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import BackboneEmbedding
from .configuration_tlnn import TLNNConfig

UNKNOWN_ID = 1


class SenseEmbeddings(nn.Module):
    """A sense's vector is made of its sememes', so a word that training never saw has one too."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__()
        self.word_dropout = config.word_dropout
        self.sememes = nn.Embedding(config.sememe_vocab_size, config.sense_size)
        self.words = nn.Embedding(config.word_vocab_size, config.sense_size, padding_idx=0)
        self.vectors = None
        if config.vector_size:
            self.register_buffer("table", torch.zeros(config.vector_vocab_size, config.vector_size))
            self.vectors = nn.Linear(config.vector_size, config.sense_size, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        """`[senses, 2 + sememes]` to `[senses, sense size]`."""
        words, sememes = features[:, 0], features[:, 2:]
        present = sememes > 0
        counts = present.sum(1)
        # Dividing by the root keeps a long definition as loud as a short one.
        weights = counts.to(self.sememes.weight.dtype).rsqrt().repeat_interleave(counts)
        composed = functional.embedding_bag(
            sememes[present], self.sememes.weight, counts.cumsum(0) - counts, mode="sum", per_sample_weights=weights
        )
        if self.training:
            words = words * (torch.rand(len(words), device=words.device) >= self.word_dropout)
        senses = composed + self.words(words)
        return senses if self.vectors is None else senses + self.vectors(self.get_buffer("table")[features[:, 1]])


class FeatureEmbedding(nn.Module):
    """One vector from a unit's bigram, its segmenter word, or its characters."""

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__()
        size = self.size = config.feature_size
        self.embedding = nn.Embedding(config.feature_vocab_size, size, padding_idx=0)
        self.cnn = nn.Conv1d(size, size, 3, padding=1) if config.feature_encoder == "cnn" else None
        self.lstm = None
        if config.feature_encoder == "lstm":
            self.lstm = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)
            self.size = size // 2 * 2

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        vectors = self.embedding(ids)
        if self.cnn is not None:
            return self.cnn(vectors.transpose(1, 2)).masked_fill(ids[:, None] == 0, -torch.inf).amax(2)
        if self.lstm is not None:
            sizes = (ids > 0).sum(1).cpu()
            packed = nn.utils.rnn.pack_padded_sequence(vectors, sizes, batch_first=True, enforce_sorted=False)
            return torch.cat(tuple(self.lstm(packed)[1][0]), dim=1)
        return vectors[:, 0]


class UnitEmbeddings(nn.Module):
    def __init__(self, config: TLNNConfig) -> None:
        super().__init__()
        self.units = nn.Embedding(config.vocab_size, config.unit_size)
        self.feature: FeatureEmbedding | BackboneEmbedding | None = None
        if config.feature_encoder:
            self.feature = (BackboneEmbedding if config.feature_encoder == "backbone" else FeatureEmbedding)(config)
        self.size = config.unit_size + (self.feature.size if self.feature else 0)

    def forward(self, ids: Tensor, feature_ids: Tensor | None, lengths: Tensor) -> Tensor:
        """`[units]` and `[units, features]` to `[units, size]`."""
        vectors = self.units(ids)
        if self.feature is None:
            return vectors
        if feature_ids is None:
            raise ValueError("this model needs feature_ids; pass everything that its tokenizer returns")
        extra = self.feature(feature_ids, lengths) if len(ids) else vectors.new_zeros(0, self.feature.size)
        return torch.cat([vectors, extra], dim=1)
