"""What every recipe does around the stock `Trainer`."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors import safe_open
from safetensors.torch import load_model
from transformers import PreTrainedModel, TrainerCallback
from transformers.utils import SAFE_WEIGHTS_NAME

from ..core import processes
from .output_dir import STAGING_NAME, STATE_NAME, checkpoints, publish, starting_point
from .publishing import record_training, take_over_push
from .recipes import Trained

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


def run(
    train: Callable[[Any, "TrainingArguments"], Trained], options: Any, args: "TrainingArguments"
) -> dict[str, Any]:
    """Run a recipe's `train`, leave its model at the top of `output_dir`, and return its metrics."""
    folder = Path(args.output_dir)
    checkpoint = starting_point(folder, args.resume_from_checkpoint, args.world_size)
    args.resume_from_checkpoint = checkpoint and str(checkpoint)
    push = take_over_push(args)
    processes.wait_for_all()  # None may write in the folder before all have looked at it.
    with redirect_stdout(sys.stderr):
        trained = train(options, args)
    record_training(trained, options)
    staging = folder / STAGING_NAME
    if args.should_save:
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
    trained.save(staging)
    if args.should_save:
        (staging / "train_results.json").write_text(json.dumps(trained.metrics, indent=4), encoding="utf-8")
        publish(staging)
        if args.save_total_limit == 1:  # The one checkpoint kept by default is for resuming, and this run is over.
            for checkpoint in checkpoints(folder):
                shutil.rmtree(checkpoint)
    push()
    return trained.metrics


def fit(trainer: "Trainer", train: bool = True) -> Trained:
    """Train, unless there is nothing to learn by gradient, and evaluate the best model."""
    if checkpoint := trainer.args.resume_from_checkpoint:
        _require_same_shapes(trainer.model, checkpoint)
    metrics = _train(trainer) if train else {}
    if trainer.eval_dataset is not None:
        metrics |= trainer.evaluate()

    def save(folder: Path) -> None:
        trainer.save_model(str(folder))
        if trainer.args.should_save:
            (folder / "training_args.bin").unlink()  # a pickle
            if best := trainer.state.best_model_checkpoint:  # The folder may be shared, so it names no path.
                trainer.state.best_model_checkpoint = Path(best).name
            trainer.state.save_to_json(str(folder / STATE_NAME))

    return Trained(trainer.model, save, metrics)


def _train(trainer: "Trainer") -> dict[str, Any]:
    trainer.add_callback(_Repeatable)
    if trainer.args.should_save:
        Path(trainer.args.output_dir, STAGING_NAME).mkdir(exist_ok=True)
    try:
        return trainer.train(resume_from_checkpoint=trainer.args.resume_from_checkpoint).metrics
    except _NoStepLeft:
        if trainer.args.load_best_model_at_end and (best := trainer.state.best_model_checkpoint):
            load_model(trainer.model, Path(best, SAFE_WEIGHTS_NAME))
        return {}


def _require_same_shapes(model: PreTrainedModel, checkpoint: str) -> None:
    """`Trainer` would only warn of another model's checkpoint, and then replace it."""
    with safe_open(Path(checkpoint, SAFE_WEIGHTS_NAME), "pt") as file:
        saved = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    own = {name: list(tensor.shape) for name, tensor in model.state_dict().items()}
    if any(saved.get(name) != own.get(name) for name in (saved | own).keys() - model.all_tied_weights_keys.keys()):
        raise ValueError(f"{checkpoint}: holds another model; resume with the command and the data that began the run")


class _NoStepLeft(Exception):
    pass


class _Repeatable(TrainerCallback):
    """Makes a run take the same steps on the same rows when it is resumed, or shared among processes."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # From the last step's checkpoint, `Trainer` would take one step more.
        if state.global_step >= state.max_steps > 0:
            raise _NoStepLeft

    def on_epoch_begin(self, args: Any, state: Any, control: Any, train_dataloader: Any, **kwargs: Any) -> None:
        if args.train_sampling_strategy == "group_by_length":
            # This sampler would draw from the global generator, which differs between processes and after a resume.
            batches = train_dataloader.batch_sampler
            sampler = getattr(batches, "batch_sampler", batches).sampler
            sampler.generator = torch.Generator().manual_seed((args.data_seed or args.seed) + int(state.epoch))
            sampler.batch_size = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
