"""What every model promises in a pipeline and under `Trainer`."""

import pytest
import torch
from datasets import Dataset
from transformers import AutoModel, AutoProcessor, Trainer, TrainingArguments

from tests.contract.families import CALLS, TRAINABLE, assert_same


def test_an_input_gives_the_same_alone_batched_and_from_a_dataset(family, expected):
    pipe, options = family.pipeline(), CALLS[family.task][1]
    assert any(expected) and pipe([]) == []
    assert_same([pipe(one, **options) for one in family.inputs], expected)
    assert_same(pipe(iter(family.inputs), batch_size=2, **options), expected)
    rows = [{"text": one} if isinstance(one, str) else one for one in family.inputs[:2]]
    assert_same(pipe(Dataset.from_list(rows), **options), expected[:2])


def test_auto_model_gives_the_headless_model_with_every_weight(family, checkpoint):
    built = family.build()
    headless, report = AutoModel.from_pretrained(checkpoint, output_loading_info=True)
    assert type(headless) is type(built.model.base_model) and not report["missing_keys"]
    assert type(AutoProcessor.from_pretrained(checkpoint)) is type(built.processor)
    inputs = built.collator(built.rows)
    inputs.pop("labels", None)
    torch.testing.assert_close(headless(**inputs)[0], built.model.base_model.eval()(**inputs)[0])


# The embeddings' loss takes its negatives from the batch, so it depends on the batch's size.
@pytest.mark.parametrize("name", [name for name in TRAINABLE if name != "event-embedding"])
def test_accumulated_batches_give_one_batchs_update_and_the_checkpoint_reloads(family, tmp_path):
    states = []
    for size in (8, 2):
        built = family.build()
        rows = [*built.rows[:-1], built.rows[-1] | {"label": None}]
        start = {key: value.clone() for key, value in built.model.state_dict().items()}
        step = {"per_device_train_batch_size": size, "gradient_accumulation_steps": 8 // size, "max_steps": 1}
        step |= {"optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0}
        args = TrainingArguments(tmp_path / str(size), use_cpu=True, remove_unused_columns=False, **step)
        Trainer(built.model, args, built.collator, rows, processing_class=built.processor).train()
        states.append(built.model.state_dict())
    assert max((states[0][key] - start[key]).abs().max() for key in start) > 1e-3
    torch.testing.assert_close(*states, atol=1e-5, rtol=1e-4)
    assert_same(family.outputs(family.load(tmp_path / "2" / "checkpoint-1")), family.outputs(family.pipeline(built)))


@pytest.mark.cuda
def test_a_gpu_gives_the_cpus_outputs(family, expected):
    assert_same(family.outputs(family.pipeline(device="cuda")), expected, tolerance=1e-3)
