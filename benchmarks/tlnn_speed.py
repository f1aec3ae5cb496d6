"""TLNN's characters a second on FewFC with the full lexicon, beside two networks that have no lattice.

GRAPHBERT_DATA=... python benchmarks/tlnn_speed.py

One is the usual tagger, `nn.LSTM` with `pytorch-crf`, which decodes in Python. The other is the bare `nn.LSTM`, which
tags nothing and so is the limit. All have hidden size 80 + 80 and read the same batches, sorted by length, which spares
the LSTM most of its padding.
"""

import argparse
from collections.abc import Callable
from typing import Any

import torch
from timing import median_seconds
from torch import Tensor, nn
from torchcrf import CRF
from transformers import AutoModelForTokenClassification, pipeline

from datasets_scripts import hownet, load
from graphbert.models.tlnn.continuing import with_new_labels
from graphbert.models.tlnn.recipe import TLNNOptions, label_settings
from tlnn import DataCollatorForTLNN, TLNNConfig, TLNNForTokenClassification, TLNNTokenizer, group_types
from tlnn.tagging import encode_triggers, tag_names, triggers_of
from tlnn.units import unit_offsets

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--batch-size", type=int, default=32)
parser.add_argument("--sentences", type=int, default=896)
parser.add_argument("--bert", action="store_true", help="also time one sentence a call beside bert-base-chinese")
parser.add_argument("--device", default="cpu")
options = parser.parse_args()
device = options.device


class BareLSTM(nn.Module):
    def __init__(self, config: TLNNConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.unit_size)
        self.lstm = nn.LSTM(config.unit_size, config.hidden_size, batch_first=True, bidirectional=True)

    def forward(self, input_ids: Tensor, **unused: Tensor) -> Tensor:
        hidden = self.lstm(self.embedding(input_ids))[0]
        return hidden.square().mean() if self.training else hidden


class PlainTagger(nn.Module):
    def __init__(self, config: TLNNConfig, tags: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.unit_size)
        self.lstm = nn.LSTM(config.unit_size, config.hidden_size, batch_first=True, bidirectional=True)
        self.classifier = nn.Linear(2 * config.hidden_size, tags)
        self.crf = CRF(tags, batch_first=True)

    def forward(self, input_ids: Tensor, mask: Tensor, labels: Tensor) -> Any:
        emissions = self.classifier(self.lstm(self.embedding(input_ids))[0])
        return -self.crf(emissions, labels, mask, "mean") if self.training else self.crf.decode(emissions, mask)


training_rows = load("fewfc", "triggers", split="train").to_list()
rows = load("fewfc", "triggers", split="validation").to_list()[: options.sentences]
rows.sort(key=lambda row: len(row["text"]))
texts = [row["text"] for row in rows]
tokenizer = TLNNTokenizer.from_texts([row["text"] for row in training_rows], hownet.load_lexicon().to_list())
config = TLNNConfig.for_tokenizer(tokenizer, group_types(training_rows), type_prior=TLNNOptions.type_prior)
types = sorted(kind for group in config.type_groups for kind in group)
torch.manual_seed(0)
ours, plain = TLNNForTokenClassification(config).to(device), PlainTagger(config, len(tag_names(types))).to(device)
bare = BareLSTM(config).to(device)

our_batches, plain_batches = [], []
for start in range(0, len(rows), options.batch_size):
    own = rows[start : start + options.batch_size]
    batch = {name: tensor.to(device) for name, tensor in DataCollatorForTLNN(tokenizer, config)(own).items()}
    tags = [encode_triggers(triggers_of(row["events"]), unit_offsets(row["text"], "character"), [types]) for row in own]
    labels = nn.utils.rnn.pad_sequence([torch.from_numpy(one[:, 0]) for one, _ in tags], batch_first=True).clamp(min=0)
    our_batches.append(batch)
    plain_batches.append(
        {"input_ids": batch["input_ids"], "mask": batch["attention_mask"] > 0, "labels": labels.to(device)}
    )


def training(model: nn.Module, batches: list[dict[str, Tensor]], adversarial_noise: float = 0.0) -> Callable[[], None]:
    optimizer = torch.optim.AdamW(model.parameters(), 5e-3, fused=True)

    def run() -> None:
        config.adversarial_noise = adversarial_noise
        model.train()
        for batch in batches:
            optimizer.zero_grad()
            output = model(**batch)
            getattr(output, "loss", output).backward()
            optimizer.step()

    return run


def prediction(model: nn.Module, batches: list[dict[str, Any]]) -> Callable[[], object]:
    return torch.no_grad()(lambda: [model.eval()(**batch) for batch in batches])


def report(jobs: dict[str, Callable[[], object]], characters: int, rounds: int = 3) -> None:
    """Each job's speed, and that as a multiple of each baseline's."""
    seconds = median_seconds(jobs, rounds)
    baselines = [taken for name, taken in seconds.items() if "TLNN" not in name]
    for name, taken in seconds.items():
        ratios = "".join(f"{baseline / taken:8.2f}" for baseline in baselines)
        print(f"{name:46}{characters / taken:10,.0f} characters a second{ratios}")


characters = sum(map(len, texts))
edges = sum(int((batch["lattice"][:, :, 0] >= 0).sum()) for batch in our_batches)
print(f"{device}, {torch.get_num_threads()} threads; {characters:,} characters, {edges / characters:.1f} edges each")
# Training comes first, so that prediction finds triggers about as often as a real model does.
report(
    {
        "training, nn.LSTM + pytorch-crf": training(plain, plain_batches),
        "training, bare nn.LSTM": training(bare, plain_batches),
        "training, TLNN": training(ours, our_batches),
        "training, TLNN with the adversarial pass": training(ours, our_batches, 1.0),
    },
    characters,
)
detect = pipeline("event-detection", model=ours, tokenizer=tokenizer, device=device)
both = with_new_labels(ours, label_settings(rows, "character") | {"type_groups": config.type_groups}).to(device)
with_arguments = DataCollatorForTLNN(tokenizer, both.config)
for _ in range(6):
    training(
        both,
        [
            {name: one.to(device) for name, one in with_arguments(rows[at : at + 32]).items()}
            for at in range(0, len(rows), 32)
        ],
    )()
detect_both = pipeline("event-detection", model=both, tokenizer=tokenizer, device=device)
for name, found in ("Triggers only", detect(texts)), ("With arguments", detect_both(texts)):
    events = [event for own in found for event in own]
    print(
        f"{name}: {len(events):,} triggers and {sum(len(event.get('arguments', ())) for event in events):,} arguments"
    )
report(
    {
        "prediction, nn.LSTM + pytorch-crf": prediction(plain, plain_batches),
        "prediction, bare nn.LSTM": prediction(bare, plain_batches),
        "prediction, TLNN": prediction(ours, [{**batch, "labels": None} for batch in our_batches]),
        "pipeline from raw text, TLNN": lambda: detect(texts, batch_size=options.batch_size),
        "pipeline with arguments, TLNN": lambda: detect_both(texts, batch_size=options.batch_size),
        "pipeline on one long text, TLNN": lambda: detect("".join(texts), batch_size=options.batch_size),
    },
    characters,
    rounds=5,
)
if options.bert:
    name, few = "google-bert/bert-base-chinese", texts[len(texts) // 32 :: len(texts) // 16]
    bert = AutoModelForTokenClassification.from_pretrained(name, num_labels=len(tag_names(types)))
    stock = pipeline("token-classification", model=bert, tokenizer=name, device=device)
    jobs = {"one sentence a call, bert-base-chinese": stock, "one sentence a call, TLNN": detect}
    report({name: lambda pipe=pipe: [pipe(text) for text in few] for name, pipe in jobs.items()}, sum(map(len, few)))
