"""Precision, checkpointed activations, killed runs and the folders that a run refuses."""

import json
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from transformers import DefaultFlowCallback, Trainer, TrainerState

from graphbert import SGNNProcessor
from tests.contract.families import FAMILIES, TRAINABLE, write_inputs
from tests.contract.runs import CHECKPOINTING, RESUMABLE, assert_same_weights, killed_in, stock_trainer, train_command

RESUME = "--resume-from-checkpoint"
# Slow to learn and scored at every other step, so that the best checkpoint is not the last.
SHORT = ["--max-steps", 5, "--eval-steps", 2, "--per-device-train-batch-size", 16, "--learning-rate", 1e-6]
SHORT += ["--lr-scheduler-type", "constant", "--vectors", "vectors.txt"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_inputs(tmp_path))
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def at_step(step):
    return killed_in(Trainer, "training_step", lambda trainer, *_: trainer.state.global_step == step)


def update(name, folder, **options):
    """How training moves all the weights, as one vector."""
    built = FAMILIES[name].build()
    start = torch.nn.utils.parameters_to_vector(built.model.parameters()).detach()
    stock_trainer(built, folder, max_steps=1, **options).train()
    return torch.nn.utils.parameters_to_vector(built.model.parameters()).detach() - start


@pytest.mark.parametrize("name", TRAINABLE)
def test_bf16_gives_nearly_the_fp32_update(name, tmp_path):
    exact, rounded = update(name, tmp_path), update(name, tmp_path, bf16=True)
    assert rounded.dtype == torch.float32 and 0 < (rounded - exact).norm() < 0.3 * exact.norm()


@pytest.mark.filterwarnings("error:.*checkpointing:FutureWarning")
@pytest.mark.parametrize("name", ["graphbert", "bi-encoder", "graphbert-joint", "graphbert-retrieve", "tlnn-backbone"])
def test_checkpointed_activations_give_the_same_update_and_keep_less(name, tmp_path):
    updates, kept = [], []
    for checkpointing in (False, True):
        kept.append([])
        with torch.autograd.graph.saved_tensors_hooks(lambda x: kept[-1].append(x.numel()) or x, lambda x: x):
            updates.append(update(name, tmp_path, **{CHECKPOINTING: checkpointing}))
    torch.testing.assert_close(*updates)
    assert sum(kept[1]) < sum(kept[0])


@pytest.mark.parametrize(
    "name", [name for name in TRAINABLE if not name.endswith(("-embedding", "-joint", "-retrieve", "bi-encoder"))]
)
def test_killed_while_writing_a_checkpoint_a_run_resumes_to_the_same_model(cli, folder, name):
    options = [*RESUMABLE, "--per-device-train-batch-size", 16, *["--dropout", 0.1] * (name == "graphbert")]
    cli(*train_command(name, "whole", *options))
    with killed_in(TrainerState, "save_to_json", lambda state, _: state.global_step == 14):
        cli(*train_command(name, "model", *options))
    (folder / "model/checkpoint-14/trainer_state.json").write_text('{"global_step": 14, ')
    epoch = json.loads((folder / "model/checkpoint-11/trainer_state.json").read_text())["epoch"]
    assert epoch > 1 and epoch % 1
    assert "no model there" in cli("predict", "model", "questions.jsonl", fails=True)

    with patch.object(DefaultFlowCallback, "on_step_begin", return_value=None) as step:
        cli(*train_command(name, "model", *options, RESUME))
    assert_same_weights("model", "whole")
    assert step.call_count == 3
    assert {path.name for path in Path("model").iterdir()} == {path.name for path in Path("whole").iterdir()}


KILLS = {
    "before the first checkpoint": lambda: at_step(1),
    "in the first checkpoint": lambda: killed_in(Trainer, "_save_rng_state"),
    "between checkpoints": lambda: at_step(3),
    "after the last checkpoint": lambda: killed_in(Trainer, "_finalize_training"),
    "in the final save": lambda: killed_in(SGNNProcessor, "save_pretrained", lambda _, to: "checkpoint-" not in to),
    "before the last move": lambda: killed_in(Path, "replace", lambda _, to: to == Path("model/config.json")),
}


@pytest.mark.parametrize(("keep_best", "moments"), [(True, KILLS), (False, ["after the last checkpoint"])])
def test_wherever_a_run_is_killed_it_leaves_no_model_and_resumes(cli, folder, keep_best, moments):
    options = [*SHORT, "--load-best-model-at-end", keep_best]
    cli(*train_command("sgnn", "whole", *options))
    assert json.loads((folder / "whole/trainer_state.json").read_text())["best_global_step"] < 5
    command = train_command("sgnn", "model", *options, RESUME)
    for moment in moments:
        with KILLS[moment]():
            cli(*command)
        assert "no model there" in cli("evaluate", "model", "questions.jsonl", fails=True)
        cli(*command)
        assert_same_weights("model", "whole")
        cli("evaluate", "model", "questions.jsonl")
        shutil.rmtree("model")


def test_a_named_checkpoint_is_resumed_in_place_or_elsewhere(cli, folder):
    cli(*train_command("sgnn", "whole", *SHORT))
    with at_step(3):
        cli(*train_command("sgnn", "model", *SHORT))
    for output in ("elsewhere", "model"):
        cli(*train_command("sgnn", output, *SHORT, RESUME, "model/checkpoint-2"))
        assert_same_weights(output, "whole")


def test_no_run_overwrites_other_work(cli, folder):
    cli(*train_command("sgnn", "done", *SHORT, "--save-total-limit", 3))
    for output in ("killed", "damaged"):
        with at_step(3):
            cli(*train_command("sgnn", output, *SHORT))
    (folder / "damaged/checkpoint-2/optimizer.pt").write_bytes(b"PK")
    shutil.copytree("pmi", "mine/checkpoint-1")
    before = contents(folder)
    for name, output, options, message in [
        ("sgnn", "done", [], "holds a model"),
        ("sgnn", "done", [RESUME], "holds a model"),
        ("sgnn", "done", [RESUME, "done/checkpoint-2"], "holds a model"),
        ("ensemble", "pmi", [RESUME], "holds a model"),
        ("sgnn", "mine", [RESUME], "is not empty"),
        ("sgnn", "killed", [], f"add {RESUME}"),
        ("sgnn", "killed", [RESUME, "done/checkpoint-2"], "is not from"),
        ("pairlstm", "killed", [RESUME], "holds another model"),
        ("pmi", "killed", [RESUME], "holds another model"),
        ("ensemble", "killed", [RESUME], "holds another model"),
        ("sgnn", "damaged", [RESUME, "damaged/checkpoint-2"], "not a whole checkpoint"),
    ]:
        assert message in cli(*train_command(name, output, *options), fails=True)
    assert contents(folder) == before


def test_a_model_that_appears_during_the_run_is_kept(cli, folder, monkeypatch):
    evaluate = Trainer.evaluate
    arrive = lambda trainer: shutil.copytree("pmi", "model", dirs_exist_ok=True) and evaluate(trainer)  # noqa: E731
    monkeypatch.setattr(Trainer, "evaluate", arrive)
    assert "another run has left its model" in cli(*train_command("bigram", "model"), fails=True)
    assert_same_weights("model", "pmi")
