"""GraphBERT's questions a second, beside `AutoModelForMultipleChoice` on the same backbone and batches.

GRAPHBERT_DATA=... python benchmarks/graphbert_speed.py
"""

import argparse
import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers
from timing import median_seconds
from transformers import AutoModelForMultipleChoice, pipeline

import graphbert
from datasets_scripts.cloze import ClozeSettings, generate_questions
from datasets_scripts.events import event_text
from graphbert.ready.starters import BACKBONE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--backbone", default=BACKBONE)
parser.add_argument("--batch-size", type=int, default=32)
parser.add_argument("--batches", type=int, default=4)
options = parser.parse_args()
device = "cuda" if torch.cuda.is_available() else "cpu"
transformers.logging.set_verbosity_error()

graph = graphbert.EventGraph.from_chains(graphbert.load("roc-mcnc", "chains", split="train"))
ours = {
    encoding: graphbert.GraphBertForMultipleChoice.from_backbone(options.backbone, encoding=encoding).to(device)
    for encoding in ("separate", "shared")
}
stock = AutoModelForMultipleChoice.from_pretrained(options.backbone, dtype=torch.float32).to(device)
processor = graphbert.GraphBertProcessor.from_backbone(options.backbone, ours["shared"].config, graph)
tokenizer = processor.tokenizer


def in_batches(questions: list[Any]) -> list[list[Any]]:
    return [questions[start : start + options.batch_size] for start in range(0, len(questions), options.batch_size)]


def stock_inputs(questions: list[Any]) -> dict[str, torch.Tensor]:
    """The same tokens as ours, with the context repeated for each candidate."""
    pairs = [
        (f" {tokenizer.sep_token} ".join(map(event_text, question["context"])), event_text(candidate))
        for question in questions
        for candidate in question["candidates"]
    ]
    inputs = tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
    return {name: tensor.unflatten(0, (len(questions), -1)).to(device) for name, tensor in inputs.items()}


def train(model: Any, batches: list[Any], bf16: bool) -> None:
    model.train()
    for batch in batches:
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = model(**batch).loss
        loss.backward()
        optimizers[model].step()
        optimizers[model].zero_grad()


@torch.inference_mode()
def predict(model: Any, batches: Any) -> None:
    model.eval()
    for batch in batches:
        model(**batch).logits.tolist()


def report(job: str, count: int, our_job: Callable[[str], Any], stock_job: Callable[[], Any]) -> None:
    """`our_job` takes an encoding."""
    seconds = median_seconds({encoding: partial(our_job, encoding) for encoding in ours} | {"stock": stock_job})
    cells = [f"{count / seconds[name]:,.1f} ({seconds['stock'] / seconds[name]:.1f}×)" for name in ours]
    print(f"| {job} | {count / seconds['stock']:,.1f} | {' | '.join(cells)} |", flush=True)


count = options.batch_size * options.batches
questions = graphbert.load("roc-mcnc", "questions", split="validation").to_list()
batches = in_batches(questions[:count])
collate = graphbert.DataCollatorForNextEvent(processor)
our_training = [{name: tensor.to(device) for name, tensor in collate(batch).items()} for batch in batches]
stock_training = [
    stock_inputs(rows) | {"labels": batch["labels"]} for rows, batch in zip(batches, our_training, strict=True)
]
our_inputs, their_inputs = [processor(batch).to(device) for batch in batches], list(map(stock_inputs, batches))
optimizers = {model: torch.optim.AdamW(model.parameters(), 1e-6, fused=True) for model in (*ours.values(), stock)}

print(f"{torch.cuda.get_device_name() if device == 'cuda' else f'{torch.get_num_threads()} CPU threads'}\n")
print("| Job | Stock | Separate | Shared |\n|---|---|---|---|")
for name, bf16 in (("fp32", False), ("bf16", True)):
    report(
        f"Training, {name}",
        count,
        lambda encoding, bf16=bf16: train(ours[encoding], our_training, bf16),
        partial(train, stock, stock_training, bf16),
    )
halved = {encoding: copy.deepcopy(model).bfloat16() for encoding, model in ours.items()}
for job, models in (("Prediction, fp32", ours), ("Prediction in bf16, beside stock fp32", halved)):
    report(
        job,
        count,
        lambda encoding, models=models: predict(models[encoding], our_inputs),
        partial(predict, stock, their_inputs),
    )

processor.graph = None
rank = {
    encoding: pipeline(
        "next-event", model=model.eval(), processor=processor, batch_size=options.batch_size, device=device
    )
    for encoding, model in ours.items()
}
stories = list(generate_questions(graphbert.load("rocstories", "chains", split="validation"), ClozeSettings()))[:count]
# The pipeline sorts by length, so the stock model gets sorted batches too.
stories.sort(key=lambda question: stock_inputs([question])["input_ids"].shape[-1])
report(
    "Pipeline on sentences, fp32",
    count,
    lambda encoding: rank[encoding](stories),
    lambda: predict(stock, map(stock_inputs, in_batches(stories))),
)
report(
    "Pipeline, one question a call, fp32",
    len(batches[0]),
    lambda encoding: [rank[encoding](question) for question in batches[0]],
    lambda: predict(stock, (stock_inputs([question]) for question in batches[0])),
)

# All different, since the separate encoding would read a repeated one only once.
many = list({event_text(event): event for question in questions for event in question["candidates"]}.values())[:1000]
wide = {"context": questions[0]["context"], "candidates": many}
parts = [[wide | {"candidates": many[start : start + 200]}] for start in range(0, len(many), 200)]
report(
    "Pipeline, 1,000 candidates, fp32",
    1,
    lambda encoding: rank[encoding](wide),
    lambda: predict(stock, map(stock_inputs, parts)),
)
