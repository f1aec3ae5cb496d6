"""Train the starter weights on roc-mcnc's chains and rocstories' sentences.

GRAPHBERT_DATA=... python benchmarks/train_starter.py graphbert/ready
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pyarrow as pa
from datasets import Dataset, concatenate_datasets
from peft import get_peft_model
from safetensors.torch import load_file, save_file
from transformers import Trainer, TrainingArguments, set_seed

import graphbert
from datasets_scripts.features import CHAIN_FEATURES
from graphbert.ready.starters import BACKBONE, SETTINGS_FILE
from graphbert.training.settings import has_fast_bf16

BATCH_SIZE = 384
SAVED_SETTINGS = ("format_version", "encoding", "inferer_residual")
NOT_NAMES = ("My", "We", "One", "Last", "Today", "Yesterday", "There")


def with_shuffled_names(stories: Dataset) -> Dataset:
    """Each mention of a story's lead character gets another's name, so that a name never gives the answer away."""
    sentences = [[event["text"] for event in events] for events in stories["events"]]
    words = Counter(word for story in sentences for sentence in story for word in re.findall(r"\w+", sentence))
    leads, names_by_pronoun = [], defaultdict(list)
    for story in sentences:
        capitalised = re.findall(r"\b[A-Z][a-z]+", story[0])
        names = [word for word in capitalised if words[word.lower()] < words[word] / 2 and word not in NOT_NAMES]
        pronouns = Counter(re.findall(r"\b(he|she|i|we|they)\b", " ".join(story).lower()))
        others = names_by_pronoun[max(pronouns, key=pronouns.__getitem__, default="")]
        others += names[:1]
        leads.append((names[0], others) if names else None)

    rows = []
    for index, (story, lead) in enumerate(zip(sentences, leads, strict=True)):
        if lead:
            story = [re.sub(rf"\b{lead[0]}\b", random.choice(lead[1]), text) for text in story]
        rows.append({"id": f"story-{index}", "events": [{"text": text} for text in story]})
    return Dataset(pa.Table.from_pylist(rows, schema=CHAIN_FEATURES.arrow_schema), fingerprint="stories")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--stories", type=int, default=20_000, help="how many of rocstories are in the mix")
    parser.add_argument("--epochs", type=float, default=1)
    parser.add_argument("--learning-rate", type=float, default=1.5e-3)
    options = parser.parse_args()

    set_seed(0)
    chains = graphbert.load("roc-mcnc", "chains", split="train")
    base = graphbert.GraphBertForMultipleChoice.from_backbone(BACKBONE, dropout=0.0, encoding="separate")
    processor = graphbert.GraphBertProcessor.from_backbone(
        BACKBONE, base.config, graphbert.EventGraph.from_chains(chains)
    )
    adapters = graphbert.lora_config(base, r=64, lora_alpha=64)
    model = get_peft_model(base, adapters)
    stories = with_shuffled_names(graphbert.load("rocstories", "chains", split="train").select(range(options.stories)))
    questions = graphbert.TrainingQuestions(
        processor, chains=concatenate_datasets([chains, stories]), batch_size=BATCH_SIZE
    )

    with tempfile.TemporaryDirectory() as scratch:
        settings = {"bf16": has_fast_bf16(), "remove_unused_columns": False, "save_strategy": "no"}
        args = TrainingArguments(
            scratch,
            num_train_epochs=options.epochs,
            train_sampling_strategy="sequential",
            logging_steps=0.05,
            learning_rate=options.learning_rate,
            warmup_steps=0.05,
            per_device_train_batch_size=BATCH_SIZE,
            per_device_eval_batch_size=256,
            label_names=["labels"],
            **settings,
        )
        Trainer(
            model,
            args,
            data_collator=graphbert.DataCollatorForNextEvent(processor),
            train_dataset=questions,
            eval_dataset=graphbert.load("roc-mcnc", "questions", split="validation"),
            compute_metrics=graphbert.compute_cloze_metrics,
            callbacks=[questions],
        ).train()
        model.save_pretrained(scratch, save_embedding_layers=False)
        weights = load_file(Path(scratch, "adapter_model.safetensors"))

    adapters.base_model_name_or_path = BACKBONE
    adapters.save_pretrained(options.output)
    save_file({name: tensor.half() for name, tensor in weights.items()}, options.output / "adapter_model.safetensors")
    saved = {name: getattr(base.config, name) for name in SAVED_SETTINGS}
    (options.output / SETTINGS_FILE).write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
