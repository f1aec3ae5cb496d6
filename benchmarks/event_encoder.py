"""One small encoder that reads an English sentence for its predicates, their participants, factuality and order."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

BACKBONE, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
ROLES, ORDERS = ("ARG0", "ARG1"), ("before", "after", "overlap")
MAX_PIECES = 256
_SIZE = 192


class EventEncoder(nn.Module):
    """Each head reads words' vectors. Place 0 of a sentence is no word, and stands for "no such participant"."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(BACKBONE, revision=REVISION)
        self.backbone = AutoModel.from_pretrained(BACKBONE, revision=REVISION, add_pooling_layer=False)
        width = self.backbone.config.hidden_size
        self.words = nn.Sequential(nn.Linear(width, _SIZE), nn.GELU(), nn.Linear(_SIZE, 2))
        self.queries, self.keys = nn.Linear(width, len(ROLES) * _SIZE), nn.Linear(width, _SIZE)
        self.earlier, self.later = nn.Linear(width, _SIZE), nn.Linear(width, _SIZE)
        self.pairs = nn.Sequential(nn.Linear(3 * _SIZE + 1, _SIZE), nn.GELU(), nn.Linear(_SIZE, len(ORDERS)))

    def forward(self, sentences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """The vector of each word's first piece, `[sentences, 1 + words, width]`, and which places are filled."""
        options: dict[str, Any] = {"padding": True, "truncation": True, "max_length": MAX_PIECES}
        pieces = self.tokenizer(list(sentences), is_split_into_words=True, **options)
        firsts = [[0] * (1 + max(map(len, sentences))) for _ in sentences]
        for row, encoding in zip(firsts, pieces.encodings, strict=True):
            for place, word in reversed(list(enumerate(encoding.word_ids))):
                if word is not None:
                    row[1 + word] = place
        places = torch.tensor(firsts)
        hidden = self.backbone(torch.tensor(pieces["input_ids"]), torch.tensor(pieces["attention_mask"]))[0]
        return hidden[torch.arange(len(places))[:, None], places], (places > 0) | (torch.arange(places.shape[1]) == 0)

    def participants(self, vectors: Tensor, filled: Tensor) -> Tensor:
        """`[sentences, predicates, roles, places]`: the logits of each role's head word."""
        queries = self.queries(vectors).unflatten(-1, (len(ROLES), _SIZE))
        logits = torch.einsum("bprd,bwd->bprw", queries, self.keys(vectors)) / _SIZE**0.5
        return logits.float().masked_fill(~filled[:, None, None], -torch.inf)

    def order(self, first: Tensor, second: Tensor, together: Tensor) -> Tensor:
        """The logits of `ORDERS`, for predicates in text order, `together` in one sentence or in neighbouring ones."""
        first, second = self.earlier(first), self.later(second)
        return self.pairs(torch.cat([first, second, first * second, together[:, None].to(first)], dim=1))
