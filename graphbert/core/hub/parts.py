"""The base classes of every config and model, and the `push_to_hub` of whatever can be saved."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch
from huggingface_hub import CommitInfo, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError
from transformers import PreTrainedConfig, PreTrainedModel

from ..versions import FORMAT_VERSION, check_format
from .cards import CARD_FILE, CardText, model_card, write_card
from .damage import naming_damage
from .side_files import write_side_files
from .subclasses import custom_classes, require_saved_classes
from .upload import push_folder

Names = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
_PUSH_OPTIONS = ("repo_id", "commit_message", "create_pr", "private", "token")
_SPEEDS = ("runtime", "_per_second", "_time")


class Pushable:
    """The stock `push_to_hub` reaches only one folder deep, and puts a blank card in the way of ours."""

    def push_to_hub(self, repo_id: str, *, max_shard_size: int | str = "50GB", **options: Any) -> CommitInfo:
        """Upload what `save_pretrained` writes, in one commit. See `push_folder` for the options."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder, max_shard_size=max_shard_size)  # type: ignore[attr-defined]
            return push_folder(folder, repo_id, **options)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """Save to a folder, and with `push_to_hub=True` to the Hub as well."""
        pushing = kwargs.pop("push_to_hub", False)
        options = {name: kwargs.pop(name) for name in _PUSH_OPTIONS if name in kwargs}
        saved = super().save_pretrained(save_directory, *args, **kwargs)  # type: ignore[misc]
        if pushing and kwargs.get("is_main_process", True):
            self.push_to_hub(**{"repo_id": Path(save_directory).name} | options)
        return saved

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Does nothing. The Auto classes call it under `trust_remote_code`, and saving would then copy our source."""


class PortableConfig(PreTrainedConfig):
    """Refuses a newer format, saves no local path, and loads with `trust_remote_code` where nothing was imported.

    Args:
        provenance: What the model card says of the training. `PortableModel.record_training` writes it.
        custom_classes: Where the saved model had a user's subclass of one of our modules, and its name.
    """

    pipeline_task: ClassVar[str]

    format_version: int = FORMAT_VERSION
    provenance: dict[str, Any] | None = None
    custom_classes: dict[str, str] | None = None

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        # Before a subclass can stumble over a setting that only the newer format has.
        check_format(config_dict.get("format_version", FORMAT_VERSION), "this checkpoint")
        return super().from_dict(config_dict, **kwargs)

    def card_text(self) -> CardText:
        """What the model card says of this kind of model."""
        raise NotImplementedError

    def require_choice(self, name: str, choices: tuple[str, ...]) -> None:
        """Refuse a setting that is none of its choices."""
        if getattr(self, name) not in choices:
            raise ValueError(f"{name} is {getattr(self, name)!r}; use one of {', '.join(choices)}")

    def to_dict(self) -> dict[str, Any]:
        return _without_paths(super().to_dict())

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        self.auto_map = {"AutoConfig": write_side_files(self, save_directory)}
        super().save_pretrained(save_directory, *args, **kwargs)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """See `Pushable`."""


class PortableModel(Pushable, PreTrainedModel):
    """The base of every model: it saves a card with its weights, pushes in one commit, and names a damaged file."""

    def record_training(
        self,
        data: Names,
        validation: Names = None,
        metrics: Mapping[str, Any] | None = None,
        lexicon: Names = None,
        vectors: Names = None,
    ) -> None:
        """Tell the model card how these weights came about. Of a local path, only the last part is kept.

        Args:
            data: What the model was trained on. It is added to the data of any earlier training.
            metrics: On `validation`, such as `Trainer.evaluate` gives them. They leave the card if the weights change.
        """
        record = {**(self.config.provenance or {}), "weights": _fingerprint(self.state_dict())}
        record["data"] = list(dict.fromkeys([*record.get("data", []), *_public_names(data)]))
        record |= {"validation": _public_names(validation), "metrics": _scores(metrics or {})}
        given = {"lexicon": _public_names(lexicon), "vectors": _public_names(vectors), "base_model": self._base_id()}
        record |= {name: value for name, value in given.items() if value}
        self.config.provenance = {name: value for name, value in record.items() if value}

    def _base_id(self) -> str | None:
        """The Hub id that this model or its backbone was loaded from."""
        configs = [self.config, *(getattr(self.config, name) for name in self.config.sub_configs)]
        return next((config.name_or_path for config in configs if config and _is_hub_id(config.name_or_path)), None)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        self.config.custom_classes = custom_classes(self) or None
        super().save_pretrained(save_directory, *args, **kwargs)
        config_file = Path(save_directory, "config.json")
        if not kwargs.get("is_main_process", True) or not config_file.exists():  # An adapter alone has none.
            return
        for weights in Path(save_directory).glob("model*.safetensors"):
            shutil.copymode(config_file, weights)  # safetensors ignores the umask, and lets only the owner read
        recorded = (self.config.provenance or {}).get("weights")
        changed = recorded is not None and recorded != _fingerprint(kwargs.get("state_dict") or self.state_dict())
        path = Path(save_directory, CARD_FILE)
        write_card(model_card(self.config, changed, self.model_tags or ()), path, path if path.exists() else None)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        with naming_damage(pretrained_model_name_or_path, **kwargs):
            loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        require_saved_classes(loaded[0] if isinstance(loaded, tuple) else loaded, pretrained_model_name_or_path)
        return loaded


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_paths(item) for name, item in value.items() if name != "_name_or_path"}
    return list(map(_without_paths, value)) if isinstance(value, list) else value


def _is_hub_id(name: str) -> bool:
    # A relative path looks like an id. Only an id has been downloaded.
    try:
        return not os.path.exists(name) and isinstance(try_to_load_from_cache(name, "config.json"), str)
    except HFValidationError:
        return False


def _public_names(names: Names) -> list[str]:
    given = [names] if isinstance(names, str | os.PathLike) else names or []
    return [name if _is_hub_id(name) else Path(name).name or "a folder" for name in map(str, given)]


def _scores(metrics: Mapping[str, Any]) -> dict[str, float]:
    """The validation's figures, without those of the training and of speed."""
    return {
        name.removeprefix("eval_"): value
        for name, value in metrics.items()
        if isinstance(value, int | float)
        and not name.startswith(("train_", "total_", "epoch"))
        and not name.endswith(_SPEEDS)
    }


def _fingerprint(state: Mapping[str, torch.Tensor]) -> str:
    """Of the values alone, in any order, since the names differ from head to head."""
    tensors = (tensor.detach().cpu().flatten() for tensor in state.values() if not tensor.is_meta)
    digests = sorted(hashlib.sha256(tensor.contiguous().view(torch.uint8).numpy().data).digest() for tensor in tensors)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]
