"""A pretrained encoder as the source of the units' vectors."""

import torch
from torch import Tensor, nn
from transformers import AutoModel

from .configuration_tlnn import TLNNConfig
from .dropout import Dropout

# The layers above learn at a high rate, and an encoder's hundreds of dimensions would saturate their gates.
PROJECTION_GAIN = 0.3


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
        inputs = nn.utils.rnn.pad_sequence([torch.cat([opening, part, closing]) for part in parts], batch_first=True)
        padding = self.encoder.config.pad_token_id or 0
        hidden = self.encoder(input_ids=(inputs - 1).where(inputs > 0, padding), attention_mask=(inputs > 0).long())[0]
        rows, columns = (inputs[:, 2:] > 0).nonzero()[counts.cumsum(0) - counts].unbind(1)
        vectors = hidden.flatten(0, 1).index_select(0, rows * inputs.shape[1] + columns + 1)
        return vectors if self.projection is None else self.projection(self.dropout(vectors * PROJECTION_GAIN))
