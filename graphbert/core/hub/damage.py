"""Telling which file of a checkpoint kept it from loading."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError, safe_open


@contextmanager
def naming_damage(checkpoint: str | os.PathLike[str] | None, **options: Any) -> Iterator[None]:
    """Where loading fails and a file is damaged, say so: the libraries' own errors name neither file nor remedy.

    `options` are those of `from_pretrained`.
    """
    try:
        yield
    except Exception as error:  # `tokenizers` raises the base class
        folder = checkpoint and _local_folder(str(checkpoint), options)
        files = sorted(Path(folder, options.get("subfolder") or "").glob("*")) if folder else []
        if damaged := next((file for file in files if file.is_file() and _is_damaged(file)), None):
            raise ValueError(f"{damaged}: damaged or cut short; copy or download the model again") from error
        raise


def _local_folder(checkpoint: str, options: dict[str, Any]) -> Path | None:
    if os.path.exists(checkpoint):
        return Path(checkpoint)
    try:
        cached = try_to_load_from_cache(checkpoint, "config.json", options.get("cache_dir"), options.get("revision"))
    except HFValidationError:
        return None
    return Path(cached).parent if isinstance(cached, str) else None


def _is_damaged(file: Path) -> bool:
    try:
        if file.suffix == ".safetensors":
            safe_open(file, "pt")
        elif file.suffix == ".json":
            json.loads(file.read_bytes())
    except (SafetensorError, ValueError):
        return True
    return False
