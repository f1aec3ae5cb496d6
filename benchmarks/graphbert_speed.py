"""GraphBERT's questions a second, beside `AutoModelForMultipleChoice` on the same backbone, precision and batches.

GRAPHBERT_DATA=... python benchmarks/graphbert_speed.py
"""

import argparse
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
from graphbert.starter import BACKBONE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--backbone", default=BACKBONE)
parser.add_argument("--batch-size", type=int, default=32)
parser.add_argument("--batches", type=int, default=4)
options = parser.parse_args()
device = "cuda" if torch.cuda.is_available() else "cpu"
transformers.logging.set_verbosity_error()

graph = graphbert.EventGraph.from_chains(graphbert.load("roc-mcnc", "chains", split="train"))
ours = graphbert.GraphBertForMultipleChoice.from_backbone(options.backbone).to(device)
stock = AutoModelForMultipleChoice.from_pretrained(options.backbone, dtype=torch.float32).to(device)
processor = graphbert.GraphBertProcessor.from_backbone(options.backbone, ours.config, graph)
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


def train(model: Any, optimizer: torch.optim.Optimizer, batches: list[Any], bf16: bool) -> None:
    model.train()
    for batch in batches:
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


@torch.inference_mode()
def predict(model: Any, batches: Any) -> None:
    model.eval()
    for batch in batches:
        model(**batch).logits.tolist()


def report(job: str, count: int, our_job: Callable[[], Any], stock_job: Callable[[], Any]) -> None:
    seconds = median_seconds({"ours": our_job, "stock": stock_job})
    ours, stock = count / seconds["ours"], count / seconds["stock"]
    print(f"| {job} | {ours:,.1f} | {stock:,.1f} | {ours / stock:.1f} |", flush=True)


count = options.batch_size * options.batches
questions = graphbert.load("roc-mcnc", "questions", split="validation").to_list()
batches = in_batches(questions[:count])
collate = graphbert.DataCollatorForNextEvent(processor)
our_training = [{name: tensor.to(device) for name, tensor in collate(batch).items()} for batch in batches]
stock_training = [
    stock_inputs(rows) | {"labels": batch["labels"]} for rows, batch in zip(batches, our_training, strict=True)
]
our_inputs, their_inputs = [processor(batch).to(device) for batch in batches], list(map(stock_inputs, batches))
our_optimizer, stock_optimizer = (torch.optim.AdamW(model.parameters(), 1e-6, fused=True) for model in (ours, stock))

print(f"{torch.cuda.get_device_name() if device == 'cuda' else f'{torch.get_num_threads()} CPU threads'}\n")
print("| Job | GraphBERT | Stock | Ratio |\n|---|---|---|---|")
for name, bf16 in (("fp32", False), ("bf16", True)):
    jobs = (
        partial(train, ours, our_optimizer, our_training, bf16),
        partial(train, stock, stock_optimizer, stock_training, bf16),
    )
    report(f"Training, {name}", count, *jobs)
report("Prediction, fp32", count, partial(predict, ours, our_inputs), partial(predict, stock, their_inputs))

processor.graph = None
rank = pipeline("next-event", model=ours.eval(), processor=processor, batch_size=options.batch_size, device=device)
stories = list(generate_questions(graphbert.load("rocstories", "chains", split="validation"), ClozeSettings()))[:count]
# The pipeline sorts by length, so the stock model gets sorted batches too.
stories.sort(key=lambda question: stock_inputs([question])["input_ids"].shape[-1])
report(
    "Pipeline on sentences, fp32",
    count,
    lambda: rank(stories),
    lambda: predict(stock, map(stock_inputs, in_batches(stories))),
)

many = [question["candidates"][0] for question in questions[:1000]]
wide = {"context": questions[0]["context"], "candidates": many}
parts = [[wide | {"candidates": many[start : start + 200]}] for start in range(0, len(many), 200)]
report("Pipeline, 1,000 candidates, fp32", 1, lambda: rank(wide), lambda: predict(stock, map(stock_inputs, parts)))
