"""A pretrained encoder as the source of the units' vectors."""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import AutoModel

from graphbert.core.speedups import fast_linear_layers

from .configuration_tlnn import TLNNConfig
from .dropout import Dropout

# The layers above learn at a high rate, and an encoder's hundreds of dimensions would saturate their gates.
PROJECTION_GAIN = 0.3
# On a CPU. A GPU needs whole batches to be fast, and has `gradient_checkpointing`.
TOKENS_AT_ONCE, TOKENS_KEPT = 1600, 2400


class BackboneEmbedding(nn.Module):
    """A pretrained encoder's vector of each unit's first piece.

    A unit's `feature_ids` are the encoder's opening and closing tokens, then its pieces; each id plus 1, as 0 pads.
    """

    def __init__(self, config: TLNNConfig) -> None:
        super().__init__()
        self.encoder = AutoModel.from_config(config.encoder_config)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None
        for name, module in list(self.encoder.named_modules()):
            if type(module) is nn.Dropout:
                self.encoder.set_submodule(name, Dropout(module.p))
        width = self.encoder.config.hidden_size
        self.size, self.dropout = config.backbone_size or width, Dropout(config.dropout)
        self.projection = nn.Linear(width, self.size) if config.backbone_size else None
        # Two go to the special tokens, and RoBERTa's positions start at 2.
        self.room = min(getattr(self.encoder.config, "max_position_embeddings", 512), 512) - 4

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        opening, closing, pieces = ids[0, :1], ids[0, 1:2], ids[:, 2:]
        counts = (pieces > 0).sum(1)
        sentences = pieces[pieces > 0].split([int(part.sum()) for part in counts.cpu().split(lengths.tolist())])
        # A sentence longer than the encoder's positions is read in equal parts.
        parts = [part for whole in sentences if len(whole) for part in whole.chunk(-(-len(whole) // self.room))]
        hidden = self._read([torch.cat([opening, part, closing]) for part in parts])
        vectors = hidden.index_select(0, counts.cumsum(0) - counts)
        return vectors if self.projection is None else self.projection(self.dropout(vectors * PROJECTION_GAIN))

    def _read(self, texts: list[Tensor]) -> Tensor:
        """The vectors of the texts' pieces, one text after another, without the opening and closing tokens.

        On a CPU the encoder takes a few texts of like length at a time. Training keeps the activations of the last
        few alone and computes the others again, so the longest batch needs no more memory than a usual one.
        """
        groups: list[list[int]] = []
        for index in sorted(range(len(texts)), key=lambda index: -len(texts[index])):
            if not groups or (len(groups[-1]) + 1) * len(texts[groups[-1][0]]) > self._tokens_at_once():
                groups.append([])
            groups[-1].append(index)
        vectors: dict[int, Tensor] = {}
        left = sum(map(len, texts))
        for group in groups:
            ids = nn.utils.rnn.pad_sequence([texts[index] for index in group], batch_first=True)
            again = torch.is_grad_enabled() and ids.is_cpu and left > TOKENS_KEPT
            hidden = checkpoint(self._encode, ids, use_reentrant=False) if again else self._encode(ids)
            vectors |= {index: row[1 : len(texts[index]) - 1] for index, row in zip(group, hidden, strict=True)}
            left -= sum(len(texts[index]) for index in group)
        return torch.cat([vectors[index] for index in range(len(texts))])

    def _tokens_at_once(self) -> float:
        return TOKENS_AT_ONCE if self.encoder.device.type == "cpu" else torch.inf

    def _encode(self, ids: Tensor) -> Tensor:
        padding = self.encoder.config.pad_token_id or 0
        with fast_linear_layers(self.encoder.get_input_embeddings().weight):
            return self.encoder(input_ids=(ids - 1).where(ids > 0, padding), attention_mask=(ids > 0).long())[0]
