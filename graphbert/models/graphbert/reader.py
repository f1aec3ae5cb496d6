"""One pass through the backbone, a stretch of layers at a time, with a record of what the caller asked to see."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from ...core.speedups import fast_linear_layers
from .backbones import LAYERS
from .layout import Layout


class Reader:
    """
    Attributes:
        hidden_states: The embeddings and each layer's output, in the input's layout; None unless asked for.
        attentions: Each layer's attention weights, likewise.
    """

    def __init__(self, backbone: Any, output_hidden_states: bool, output_attentions: bool) -> None:
        self.backbone = backbone
        self.stack = LAYERS[backbone.config.model_type](backbone, output_attentions)
        self.hidden_states: tuple[torch.Tensor, ...] | None = () if output_hidden_states else None
        self.attentions: tuple[torch.Tensor, ...] | None = () if output_attentions else None

    def embed(self, layout: Layout, types: torch.Tensor | None = None) -> torch.Tensor:
        """`[R, L, d]`. `types`, `[R, N]`, are the slots' token types."""
        rows = layout.rows
        types = torch.zeros_like(rows.slots) if types is None else rows.per_token(types.long())
        return self._noted(self.stack.embed(rows.input_ids, rows.positions, types), layout)

    def run(
        self, hidden: torch.Tensor, layout: Layout, sees: torch.Tensor, start: int = 0, end: int | None = None
    ) -> torch.Tensor:
        """The layers from `start` up to `end`. `sees`, `[R, N, N]`, says whose tokens attend to whose."""
        call = self.stack.caller(hidden, layout.rows.token_sees_token(sees), layout.rows.positions)
        for layer in self.stack.layers[start:end]:
            with fast_linear_layers(hidden), self._noting_attention(layer, layout):
                hidden = call(layer, hidden)
            hidden = self._noted(self.stack.finish(hidden) if layer is self.stack.layers[-1] else hidden, layout)
        return hidden

    def _noted(self, hidden: torch.Tensor, layout: Layout) -> torch.Tensor:
        if self.hidden_states is not None:
            self.hidden_states += (layout.by_token(hidden),)
        return hidden

    @contextmanager
    def _noting_attention(self, layer: torch.nn.Module, layout: Layout) -> Iterator[None]:
        def note(module: Any, inputs: Any, outputs: Any) -> None:
            self.attentions = (*(self.attentions or ()), layout.by_token_pair(outputs[1]))

        with ExitStack() as undo:
            if self.attentions is not None:
                # The fused kernels give no weights.
                undo.callback(self.backbone.set_attn_implementation, self.backbone.config._attn_implementation)
                self.backbone.set_attn_implementation("eager")
                undo.enter_context(layer.get_submodule(self.stack.attention_name).register_forward_hook(note))
            yield
