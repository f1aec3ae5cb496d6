"""What every recipe does around the stock `Trainer`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors import safe_open
from safetensors.torch import load_model
from transformers import PreTrainedModel, TrainerCallback
from transformers.utils import SAFE_WEIGHTS_NAME

from .output_dir import STAGING_NAME, STATE_NAME
from .recipes import Trained

if TYPE_CHECKING:
    from transformers import Trainer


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
