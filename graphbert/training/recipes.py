"""What `graphbert train TYPE` runs. Each module here lists its types in `RECIPES`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


def option(default: Any, help: str) -> Any:
    """A field of a recipe's options, with its help text."""
    return field(default=default, metadata={"help": help})


@dataclass
class TrainOptions:
    """The options that every recipe takes beside `TrainingArguments`."""

    train: str = field(metadata={"help": "training data: a file, a folder or a known corpus"})
    validation: str | None = option(None, "data on which the best checkpoint is chosen")
    format: str | None = option(None, "the layout of --train and --validation, if not told from their fields")
    encoding: str = option("utf-8", "of text files")


class Trained(NamedTuple):
    """What a recipe made. Every process calls `save`, and the main one writes a checkpoint into the folder."""

    model: Any
    save: Callable[[Path], None]
    metrics: dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """
    Attributes:
        options: A dataclass, as a rule a `TrainOptions`; each field becomes a flag.
        train: Takes the options and the `TrainingArguments`. `fitting.run` calls it and saves the result.
        defaults: This type's defaults for `TrainingArguments`, over those of `fitting.hardware_defaults`.
        defaults_for: More defaults, over those, from the options that were given.
    """

    options: type
    train: Callable[[Any, Any], Trained]
    defaults: dict[str, Any]
    defaults_for: Callable[[Any], dict[str, Any]] = lambda options: {}


RECIPES: dict[str, Recipe] = {}
