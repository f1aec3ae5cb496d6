"""What `train(type, ...)` runs for each type of model."""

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
    """How one type of model is trained.

    Attributes:
        options: A dataclass, as a rule a `TrainOptions`. Each field is a keyword of `train`, and a flag of the command.
        train: Takes the options and the `TrainingArguments`, and trains. The caller saves the result.
        defaults: This type's defaults for `TrainingArguments`. `"bf16": True` means where the device has it.
        defaults_for: More defaults, over those, from a namespace of all the settings so far.
        kinds: The kinds of rows that it reads from its data, best first.
    """

    options: type
    train: Callable[[Any, Any], Trained]
    defaults: dict[str, Any]
    defaults_for: Callable[[Any], dict[str, Any]] = lambda settings: {}
    kinds: tuple[str, ...] = ("questions", "chains")


RECIPES: dict[str, Recipe] = {}
