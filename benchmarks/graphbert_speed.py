"""Questions a second, beside `AutoModelForMultipleChoice` on the same backbone and questions, in fp32.

    GRAPHBERT_DATA=... python benchmarks/graphbert_speed.py [--training]

The stock encoder is timed as it loads, and like for like: with batches sorted by length and the same matrix kernels.
Every prediction starts from the text.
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
from graphbert.core.speedups import fast_linear_layers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--backbone", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--batch-size", type=int, default=32)
parser.add_argument("--questions", type=int, default=128)
parser.add_argument("--training", action="store_true", help="time a training step, and not prediction")
options = parser.parse_args()
device = "cuda" if torch.cuda.is_available() else "cpu"
transformers.logging.set_verbosity_error()

staged = graphbert.GraphBertForMultipleChoice.from_backbone(options.backbone).to(device)
bi_encoder = graphbert.EventBiEncoderForMultipleChoice.from_backbone(options.backbone).to(device)
stock = AutoModelForMultipleChoice.from_pretrained(options.backbone, dtype=torch.float32).to(device)
processor = graphbert.GraphBertProcessor.from_backbone(options.backbone, staged.config)


def in_batches(questions: list[Any]) -> list[list[Any]]:
    return [questions[start : start + options.batch_size] for start in range(0, len(questions), options.batch_size)]


def stock_inputs(questions: list[Any]) -> dict[str, torch.Tensor]:
    """The same words as ours, with the context repeated for each candidate."""
    pairs = [
        (f" {processor.tokenizer.sep_token} ".join(map(event_text, question["context"])), event_text(candidate))
        for question in questions
        for candidate in question["candidates"]
    ]
    inputs = processor.tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
    return {name: tensor.unflatten(0, (len(questions), -1)).to(device) for name, tensor in inputs.items()}


@torch.inference_mode()
def as_it_loads(questions: list[Any]) -> None:
    for batch in in_batches(questions):
        stock(**stock_inputs(batch)).logits.tolist()


@torch.inference_mode()
def like_for_like(by_length: list[Any]) -> None:
    with fast_linear_layers(stock.classifier.weight):
        as_it_loads(by_length)


def report(title: str, count: int, jobs: dict[str, Callable[[], Any]], baselines: int) -> None:
    """The first `baselines` jobs are those that the ratios are taken against."""
    seconds = median_seconds(jobs)
    print(f"\n{title}")
    for name, own in seconds.items():
        ratios = " | ".join(f"{baseline / own:.1f}×" for baseline in list(seconds.values())[:baselines])
        print(f"| {name} | {count / own:,.1f} | {ratios} |", flush=True)


def time_prediction(title: str, questions: list[Any]) -> None:
    by_length = sorted(questions, key=lambda question: stock_inputs([question])["input_ids"].shape[-1])
    jobs = {
        "Stock, as it loads": partial(as_it_loads, questions),
        "Stock, like for like": partial(like_for_like, by_length),
    }
    models = {"GraphBERT": staged, "GraphBERT, bf16": copy.deepcopy(staged).bfloat16(), "Bi-encoder": bi_encoder}
    for name, model in models.items():
        rank = pipeline("next-event", model=model, processor=processor, batch_size=options.batch_size, device=device)
        jobs[name] = partial(rank, questions)
    report(title, len(questions), jobs, baselines=2)


def time_training(questions: list[Any]) -> None:
    def steps(model: Any, optimizer: Any, batches: list[Any]) -> None:
        for batch in batches:
            with torch.autocast(device, torch.bfloat16):
                loss = model.train()(**batch).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    collate = graphbert.DataCollatorForNextEvent(processor)
    ours = [{name: tensor.to(device) for name, tensor in collate(rows).items()} for rows in in_batches(questions)]
    theirs = [
        stock_inputs(rows) | {"labels": own["labels"]} for rows, own in zip(in_batches(questions), ours, strict=True)
    ]
    jobs = {}
    for name, model, batches in ("Stock", stock, theirs), ("GraphBERT", staged, ours), ("Bi-encoder", bi_encoder, ours):
        model.set_attn_implementation("eager" if device == "cpu" else "sdpa")
        jobs[name] = partial(steps, model, torch.optim.AdamW(model.parameters(), 1e-6, fused=True), batches)
    report("Training in bf16, on questions that share no chain", len(questions), jobs, baselines=1)


print(torch.cuda.get_device_name() if device == "cuda" else f"{torch.get_num_threads()} CPU threads")
events = graphbert.load("roc-mcnc", "questions", split="validation").select(range(options.questions)).to_list()
if options.training:
    time_training(events)
else:
    time_prediction("Events", events)
    stories = generate_questions(graphbert.load("rocstories", "chains", split="validation"), ClozeSettings())
    time_prediction("Sentences", list(stories)[: options.questions // 2])
