"""A fine-tuned model as its rounded difference from its backbone, which takes a tenth of the room of its weights."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

WEIGHTS_FILE = "difference.npz"
SMALL_TENSOR = 20_000  # numbers; up to here they are kept in half precision
FINEST_STEP, COARSENING = 5e-4, 1.06
_STEP = ":step"

State = Mapping[str, torch.Tensor]


def save_difference(tuned: State, pretrained: State, path: Path, most_bytes: int) -> None:
    """Rounds to the finest grid at which the compressed file fits. What `pretrained` lacks counts as zeros."""
    changes = {name: (tensor - pretrained.get(name, 0)).cpu().numpy() for name, tensor in tuned.items()}
    step = FINEST_STEP
    while len(packed := _packed(changes, step)) > most_bytes:
        step *= max(COARSENING, len(packed) / most_bytes)
    path.write_bytes(packed)


def _packed(changes: Mapping[str, np.ndarray], step: float) -> bytes:
    arrays: dict[str, Any] = {}
    for name, change in changes.items():
        if change.size <= SMALL_TENSOR and change.any():
            arrays[name] = change.astype(np.float16)
        elif change.any():
            own = arrays[name + _STEP] = np.float32(max(step, np.abs(change).max() / 127))
            arrays[name] = (change / own).round().astype(np.int8)
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


@torch.no_grad()
def add_difference(model: torch.nn.Module, path: Path, backbone: str) -> None:
    """Turns a new model into the saved one. Its pretrained weights are those with `backbone` in their names."""
    with np.load(path, allow_pickle=False) as arrays:
        for name, tensor in model.state_dict().items():
            if backbone not in name:
                tensor.zero_()
            if name in arrays:
                tensor += torch.from_numpy(arrays[name].astype(np.float32) * arrays.get(name + _STEP, 1))
