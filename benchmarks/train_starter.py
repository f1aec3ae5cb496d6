"""Rebuild a starter's weights.

    GRAPHBERT_DATA=... python benchmarks/train_starter.py en
    GRAPHBERT_DATA=... python benchmarks/train_starter.py zh

The English one goes on from the default training on roc-mcnc, which `--start` may name if it has been run.
"""

import argparse
import random
import tempfile
from pathlib import Path
from typing import Any

import starter_data as data
import torch
from transformers import Trainer, TrainingArguments, set_seed

import graphbert
from datasets_scripts import as_dataset
from datasets_scripts.mcnc import chains_of
from graphbert import HardNegatives, TrainingQuestions
from graphbert.ready.differences import WEIGHTS_FILE, save_difference
from graphbert.ready.starters import STARTERS, untrained_starter
from graphbert.training.settings import has_fast_bf16

BATCH_SIZE = 128
MOST_BYTES = {"en": 8_800_000, "zh": 5_800_000}
IN_ORDER = HardNegatives(restart=0.35, earlier=0.5, later=0.05)
# A text's clauses and an activity's steps share so much that only the later ones make them hard.
CLOSE_STEPS = HardNegatives(restart=0.2, earlier=0.3, later=0.4)
NO_ORDER = HardNegatives(restart=0, earlier=0, later=0)


class Mixture(torch.utils.data.Dataset):
    """Whole batches of several sets in a random order, so that in-batch negatives come from the answer's own corpus."""

    def __init__(self, sets: list[Any]) -> None:
        self.batches = [(one, start) for one in sets for start in range(0, len(one) - BATCH_SIZE + 1, BATCH_SIZE)]
        random.shuffle(self.batches)

    def __len__(self) -> int:
        return len(self.batches) * BATCH_SIZE

    def __getitem__(self, index: int) -> Any:
        questions, start = self.batches[index // BATCH_SIZE]
        return questions[start + index % BATCH_SIZE]


def training_sets(language: str, processor: Any) -> list[Any]:
    def cut(chains: list[Any], rates: HardNegatives, questions: list[Any] | None = None) -> TrainingQuestions:
        given = questions and as_dataset(questions, "questions")
        return TrainingQuestions(
            processor, given, as_dataset(chains, "chains"), batch_size=BATCH_SIZE, hard_negatives=rates
        )

    def written(questions: list[Any]) -> list[Any]:
        given = as_dataset(questions, "questions")
        both = TrainingQuestions(processor, given, chains_of(given), batch_size=BATCH_SIZE, hard_negatives=NO_ORDER)
        return [question for question in both if not any(question.unrelated)]

    stories, chains = data.stories(), data.rows_of("roc-mcnc/chains.train")
    random.shuffle(stories)
    random.shuffle(chains)
    if language == "zh":
        told = stories[:7_000]
        return [
            cut(told, HardNegatives(restart=0.3, earlier=0.5, later=0.4), data.with_opposite_endings(told)),
            cut(data.chinese_clauses(), CLOSE_STEPS),
            cut(data.narratives()[:400], CLOSE_STEPS),
            cut(chains[:2_000], IN_ORDER),
            written(data.effects()),
            cut(data.causes(), NO_ORDER),
            written(data.reactions()[:4_000]),
        ]
    told = stories[:20_000]
    return [
        cut(chains, HardNegatives(restart=0.2, earlier=0.1)),
        cut(told, IN_ORDER, data.with_opposite_endings(told)),
        cut(data.mixed_with_events(stories[20_000:27_000], {one["id"]: one["events"] for one in chains}), IN_ORDER),
        written(data.effects() * 2),
        cut(data.causes(), NO_ORDER),
        written(data.reactions()[:13_000]),
        cut(data.recipes(), CLOSE_STEPS),
        cut(data.narratives(), CLOSE_STEPS),
        cut(data.news(), NO_ORDER),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=STARTERS)
    parser.add_argument("--start", type=Path, help="the result of the default training")
    parser.add_argument("--output", type=Path, help="the weights' file (default: the one in the package)")
    options = parser.parse_args()
    language = options.language

    set_seed(0)
    model, processor = untrained_starter(language, dropout=0.0)
    pretrained = {name: tensor.clone() for name, tensor in model.state_dict().items() if ".backbone." in name}
    backbone = model.graphbert.backbone
    with tempfile.TemporaryDirectory() as scratch:
        if language == "en":
            start = options.start or Path(scratch, "default")
            if not start.exists():
                graphbert.train(
                    "graphbert", train="roc-mcnc", chains="roc-mcnc", validation="roc-mcnc", output_dir=start
                )
            model.load_state_dict(type(model).from_pretrained(start).state_dict())
            processor.graph = graphbert.EventGraph.from_chains(data.rows_of("roc-mcnc/chains.train"), "predicate")
            backbone.get_input_embeddings().requires_grad_(False)
        else:  # Nearly all of the data is English, so the layers that align the two languages stay as they are.
            for module in (backbone.embeddings, *backbone.encoder.layer[: model.config.event_layers]):
                module.requires_grad_(False)
        model.set_attn_implementation("eager")
        args = TrainingArguments(
            scratch,
            num_train_epochs=1,
            train_sampling_strategy="sequential",
            per_device_train_batch_size=BATCH_SIZE,
            learning_rate=3e-4,
            warmup_steps=0.03,
            weight_decay=0.01,
            logging_steps=0.05,
            save_strategy="no",
            bf16=has_fast_bf16(),
            use_cpu=not torch.accelerator.is_available(),
        )
        sets = training_sets(language, processor)
        print("Questions in each set:", list(map(len, sets)), flush=True)
        Trainer(model, args, graphbert.DataCollatorForNextEvent(processor), Mixture(sets)).train()
    output = options.output or STARTERS[language].folder / WEIGHTS_FILE
    save_difference(model.state_dict(), pretrained, output, MOST_BYTES[language])


if __name__ == "__main__":
    main()
