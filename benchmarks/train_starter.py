"""Train the starter weights on roc-mcnc's chains and rocstories' sentences.

GRAPHBERT_DATA=... python benchmarks/train_starter.py graphbert/starter
"""

import argparse
import json
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pyarrow as pa
from datasets import Dataset, concatenate_datasets
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import Trainer, TrainingArguments, set_seed

import graphbert
from datasets_scripts.cloze import ClozeSettings, generate_questions
from datasets_scripts.events import CHAIN_FEATURES, QUESTION_FEATURES
from graphbert.recipes.fitting import hardware_defaults
from graphbert.starter import BACKBONE, SETTINGS_FILE

LEAD = "\ue000"
SAVED_SETTINGS = ("format_version", "encoding", "aggregator_layer", "merger_layer", "inferer_residual", "merger_norm")


def story_questions(stories: Dataset) -> Dataset:
    """Questions whose distractors have the story's own lead character, so that a name never gives the answer away."""
    sentences = [[event["text"] for event in events] for events in stories["events"]]
    words = Counter(word for story in sentences for sentence in story for word in re.findall(r"\w+", sentence))
    groups, leads = defaultdict(list), []
    for index, story in enumerate(sentences):
        names = [word for word in re.findall(r"\b[A-Z][a-z]+", story[0]) if words[word.lower()] < words[word] / 2]
        names = [name for name in names if name not in ("My", "We", "One", "Last", "Today", "Yesterday", "There")]
        leads.append(names[0] if names else "")
        pronouns = Counter(re.findall(r"\b(he|she|i|we|they)\b", " ".join(story).lower()))
        events = [{"text": re.sub(rf"\b{names[0]}\b", LEAD, text) if names else text} for text in story]
        groups[bool(names), max(pronouns, key=pronouns.__getitem__, default="")].append(
            {"id": str(index), "events": events}
        )

    questions = []
    for rows in groups.values():
        chains = Dataset(pa.Table.from_pylist(rows, schema=CHAIN_FEATURES.arrow_schema), fingerprint="group")
        for question in generate_questions(chains, ClozeSettings(num_candidates=4, cut="all")):
            lead = leads[int(question["id"].split("-")[0])]
            for field in ("context", "candidates"):
                question[field] = [{"text": event["text"].replace(LEAD, lead)} for event in question[field]]
            questions.append(question)
    return Dataset(pa.Table.from_pylist(questions, schema=QUESTION_FEATURES.arrow_schema), fingerprint="stories")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--chain-rounds", type=int, default=2, help="copies of the chains in the mix")
    parser.add_argument("--max-steps", type=int, default=2600, help="-1 for every question")
    parser.add_argument("--batch-size", type=int, default=48)
    parser.add_argument("--learning-rate", type=float, default=8e-4)
    options = parser.parse_args()

    set_seed(0)
    chains = graphbert.load("roc-mcnc", "chains", split="train")
    base = graphbert.GraphBertForMultipleChoice.from_backbone(BACKBONE, dropout=0.0)
    processor = graphbert.GraphBertProcessor.from_backbone(
        BACKBONE, base.config, graphbert.EventGraph.from_chains(chains)
    )
    adapters = LoraConfig(
        r=64,
        lora_alpha=64,
        target_modules=r".*\.encoder\..*\.(query|key|value|dense)",
        modules_to_save=["aggregator", "inferer", "merger", "classifier", "token_type_embeddings"],
    )
    model = get_peft_model(base, adapters)
    questions = graphbert.TrainingQuestions(
        processor,
        story_questions(graphbert.load("rocstories", "chains", split="train")),
        concatenate_datasets([chains] * options.chain_rounds),
    )

    with tempfile.TemporaryDirectory() as scratch:
        settings = hardware_defaults() | {"save_strategy": "no", "load_best_model_at_end": False}
        args = TrainingArguments(
            scratch,
            num_train_epochs=1,
            max_steps=options.max_steps,
            logging_steps=0.05,
            learning_rate=options.learning_rate,
            warmup_steps=0.05,
            per_device_train_batch_size=options.batch_size,
            per_device_eval_batch_size=options.batch_size,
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
