"""Faster single-precision linear layers for prediction on an x86 CPU."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
PLAIN = (torch.Tensor, torch.nn.Parameter)  # and not a quantised or sharded subclass


class _OneDNNLinear(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is functional.linear and len(args) == 3 and all(type(arg) in PLAIN for arg in args):
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **kwargs or {})


def fast_linear_layers(hidden: torch.Tensor) -> AbstractContextManager[Any]:
    """torch gives fp32 products to MKL, which runs at half of oneDNN's speed on AMD processors.

    oneDNN's operator has no gradient, and torch already uses it for bf16.
    """
    fp32 = hidden.is_cpu and hidden.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    usable = HAS_ONEDNN and torch.backends.mkldnn.enabled and fp32 and not torch.is_grad_enabled()
    return _OneDNNLinear() if usable else nullcontext()
