"""Short training runs, whole and killed."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest
import torch
from safetensors.torch import load_file
from transformers import Trainer, TrainingArguments

from tests.contract.families import FAMILIES

# Older transformers know only the second name, which newer ones warn of.
CHECKPOINTING = (
    f"{'activation' if hasattr(TrainingArguments, 'activation_checkpointing') else 'gradient'}_checkpointing"
)
# Step 11 lies inside a later epoch for every family's data, at 16 rows a step. The last step's model is the one kept.
RESUMABLE = ["--max-steps", 14, "--eval-steps", 11, "--eval-strategy", "steps", "--load-best-model-at-end", False]


class Killed(BaseException):
    """Training tidies nothing up on its way out, so this leaves the files that a signal would."""


def train_command(name, output, *options):
    command = ["train", *FAMILIES[name].command.split(), "--output-dir", output]
    return [*command, "--bf16", False, "--use-cpu", True, "--disable-tqdm", True, *options]


@contextmanager
def killed_in(owner, name, when=lambda *_: True):
    """Expect the block to be killed in a call of that function, the first for whose arguments `when` holds."""
    original = getattr(owner, name)

    def call(*arguments, **options):
        if when(*arguments):
            raise Killed
        return original(*arguments, **options)

    with patch.object(owner, name, call), pytest.raises(Killed):
        yield


def weights(folder):
    return load_file(f"{folder}/model.safetensors")


def assert_same_weights(folder, expected, tolerance=0.0):
    torch.testing.assert_close(weights(folder), weights(expected), atol=tolerance, rtol=10 * tolerance)


def stock_trainer(built, folder, **options):
    """Two steps of plain SGD, which shows a wrongly scaled gradient where Adam would hide it."""
    settings = {"optim": "sgd", "learning_rate": 0.05, "max_grad_norm": 0, "max_steps": 2, "save_strategy": "no"}
    settings |= {"use_cpu": True, "remove_unused_columns": False, "disable_tqdm": True, **options}
    model, processor, rows, collator, compute_metrics = built
    args = TrainingArguments(folder, **settings)
    return Trainer(model, args, collator, rows, processing_class=processor, compute_metrics=compute_metrics)
