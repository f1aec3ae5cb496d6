"""What every recipe does around the stock `Trainer`."""

import json
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from datasets_scripts.output import require_free_folder

if TYPE_CHECKING:
    from transformers import Trainer, TrainingArguments


def has_fast_bf16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return not torch.accelerator.is_available() and torch.cpu._is_avx512_bf16_supported()


def hardware_defaults() -> dict[str, Any]:
    """`TrainingArguments` that every recipe starts from."""
    return {
        "bf16": has_fast_bf16(),
        "use_cpu": not torch.accelerator.is_available(),
        "dataloader_pin_memory": torch.cuda.is_available(),
        "remove_unused_columns": False,
        "eval_strategy": "epoch",
        "save_strategy": "epoch",
        "save_total_limit": 1,
        "load_best_model_at_end": True,
    }


def check_output_dir(args: "TrainingArguments") -> None:
    """Call before any work: a trained model is never overwritten, unless its run is being resumed."""
    if not args.resume_from_checkpoint:
        with args.main_process_first():
            require_free_folder(args.output_dir)
        # No process may create the folder before all have looked at it.
        args.distributed_state.wait_for_everyone()


def fit(trainer: "Trainer", train: bool = True) -> None:
    """Train, save the best model at the top of `output_dir`, and print the run's metrics as one JSON object."""
    with redirect_stdout(sys.stderr):
        metrics = trainer.train(resume_from_checkpoint=trainer.args.resume_from_checkpoint).metrics if train else {}
        if trainer.eval_dataset is not None:
            metrics |= trainer.evaluate()
        trainer.save_model()
    if trainer.is_world_process_zero():
        # The one checkpoint kept by default is for resuming, and this run is over.
        if trainer.args.save_total_limit == 1:
            for checkpoint in Path(trainer.args.output_dir).glob("checkpoint-*"):
                shutil.rmtree(checkpoint)
        Path(trainer.args.output_dir, "training_args.bin").unlink(missing_ok=True)
        trainer.save_state()
        trainer.save_metrics("train", metrics, combined=False)
        print(json.dumps(metrics, ensure_ascii=False))
