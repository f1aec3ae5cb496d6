"""The learned rival of extraction's English rules: one encoder, trained on PropBank's and UDS's labels.

    GRAPHBERT_DATA=... python benchmarks/extraction_encoder.py WEIGHTS.safetensors [--split test]

It trains unless the file is there, scores itself on the corpora, and prints where it differs from the rules on news.
"""

import argparse
import random
import tempfile
from bisect import bisect_right
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from event_encoder import ORDERS, ROLES, EventEncoder
from extraction_corpora import head_word, rows
from extraction_targets import f1
from safetensors.torch import load_model, save_model
from torch import nn
from torch.nn import functional
from transformers import Trainer, TrainingArguments, set_seed

from graphbert.extraction.reading import load_parser, read_story
from graphbert.training.settings import has_fast_bf16

RUN = 4  # neighbouring sentences that share a batch, so that the order of their predicates can be learned


def labelled_runs(split: str) -> list[list[dict[str, Any]]]:
    """Sentences with their words and labels. A word is known by its place, from 1."""
    given = rows("propbank-ewt", split)
    sentences, by_id = [], {}
    for row, parse in zip(given, load_parser("en_core_web_sm")([[row["text"]] for row in given]), strict=True):
        own = {"id": row["id"], "text": row["text"], "words": parse.words, "starts": parse.starts}
        own |= {"predicates": [], "roles": [], "facts": [], "pairs": []}
        for event in row["events"]:
            own["predicates"] += [place := bisect_right(parse.starts, event["start"])] * (event["pos"] != "AUX")
            heads = {one["role"]: head_word(parse, one) for one in reversed(event["arguments"])}
            if event["arguments"] or event["pos"] != "AUX":
                own["roles"].append([place, *(0 if heads.get(role) is None else heads[role] + 1 for role in ROLES)])
        if parse.words:
            sentences.append(by_id.setdefault(row["id"], own))
    for row in rows("uds-factuality", split):
        if (own := by_id.get(row["id"].rpartition(":")[0])) and own["text"] == row["text"]:
            own["facts"].append((bisect_right(own["starts"], row["start"]), (row["happened"] + 3) / 6))
    for row in rows("uds-time", split):
        name, _, number, _ = row["id"].split(":")
        own, other = by_id.get(name), by_id.get(f"{name.rpartition('-')[0]}-{number}")
        if own and other and row["text"].startswith(own["text"]) and row["text"].endswith(other["text"]):
            first = bisect_right(own["starts"], row["first"][0])
            second = bisect_right(other["starts"], row["second"][0] - len(row["text"]) + len(other["text"]))
            own["pairs"].append((first, other["id"], second, ORDERS.index(row["order"])))
    documents = defaultdict(list)
    for own in sorted(sentences, key=lambda own: own["id"]):
        documents[own["id"].rpartition("-")[0]].append(own)
    return [each[start : start + RUN] for each in documents.values() for start in range(0, len(each), RUN)]


class Lessons(nn.Module):
    def __init__(self, encoder: EventEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def read(self, sentences: list[dict[str, Any]]) -> tuple[torch.Tensor, torch.Tensor]:
        """In parts of like length, which spares most of the padding."""
        size = -(-len(sentences) // 3)
        parts = [
            self.encoder([own["words"] for own in sentences[at : at + size]]) for at in range(0, len(sentences), size)
        ]
        return tuple(
            nn.utils.rnn.pad_sequence([row for part in kind for row in part], True) for kind in zip(*parts, strict=True)
        )

    def forward(self, sentences: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
        vectors, filled = self.read(sentences)
        number = {own["id"]: row for row, own in enumerate(sentences)}

        def table(name: str, width: int) -> torch.Tensor:
            entries = [(row, *one) for row, own in enumerate(sentences) for one in own[name]]
            return torch.tensor(entries, dtype=torch.float32).reshape(-1, width)

        is_predicate, happened = self.encoder.words(vectors).float().unbind(-1)
        wanted = torch.zeros_like(is_predicate)
        for row, own in enumerate(sentences):
            wanted[row, own["predicates"]] = 1
        loss = functional.binary_cross_entropy_with_logits(is_predicate[filled], wanted[filled], reduction="sum")
        facts, roles = table("facts", 3), table("roles", 4).long()
        rated = happened[facts[:, 0].long(), facts[:, 1].long()]
        loss += 3 * functional.binary_cross_entropy_with_logits(rated, facts[:, 2], reduction="sum")
        logits = self.encoder.participants(vectors, filled)[roles[:, 0], roles[:, 1]]
        loss += (
            functional.cross_entropy(logits.flatten(0, 1), roles[:, 2:].flatten(), reduction="none")
            .nan_to_num(0, 0)
            .sum()
        )
        pairs = [
            (row, a, number[other], b, order)
            for row, own in enumerate(sentences)
            for a, other, b, order in own["pairs"]
            if other in number
        ]
        row, first, other, second, order = torch.tensor(pairs, dtype=torch.long).reshape(-1, 5).T
        logits = self.encoder.order(vectors[row, first], vectors[other, second], row == other)
        return {
            "loss": (loss + 0.5 * functional.cross_entropy(logits.float(), order, reduction="sum")) / len(sentences)
        }


def batch(runs: list[list[dict[str, Any]]]) -> dict[str, Any]:
    return {"sentences": sorted((own for run in runs for own in run), key=lambda own: len(own["words"]))}


def train(encoder: EventEncoder) -> None:
    set_seed(0)
    runs = labelled_runs("train")
    random.shuffle(runs)
    encoder.backbone.get_input_embeddings().requires_grad_(False)
    encoder.backbone.set_attn_implementation("eager")
    for name, module in encoder.named_modules():
        if name.endswith("attention.self.dropout"):
            module.p = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"learning_rate": 3e-4, "warmup_steps": 0.05, "weight_decay": 0.01, "num_train_epochs": 6}
        settings |= {
            "bf16": has_fast_bf16(True),
            "use_cpu": True,
            "save_strategy": "no",
            "remove_unused_columns": False,
        }
        Trainer(
            Lessons(encoder), TrainingArguments(scratch, per_device_train_batch_size=10, **settings), batch, runs
        ).train()


class Reading(NamedTuple):
    """A sentence's words by place, from 1. A head of 0 is none."""

    vectors: torch.Tensor
    is_predicate: list[float]
    happened: list[float]
    heads: list[list[int]]
    sureness: list[list[float]]


def read(encoder: EventEncoder, words: list[str]) -> Reading:
    vectors, filled = encoder([words])
    sureness, heads = encoder.participants(vectors, filled)[0].softmax(-1).max(-1)
    return Reading(vectors[0], *encoder.words(vectors[0]).sigmoid().T.tolist(), heads.tolist(), sureness.tolist())


def score(encoder: EventEncoder, split: str) -> None:
    sentences = [own for run in labelled_runs(split) for own in run]
    readings = {own["id"]: read(encoder, own["words"]) for own in sentences}
    found, gold, facts, orders = set(), set(), Counter(), Counter()
    for own in sentences:
        name, reading = own["id"], readings[own["id"]]
        predicates = [place for place, chance in enumerate(reading.is_predicate) if chance > 0.5]
        wanted = [roles for roles in own["roles"] if roles[0] in own["predicates"]]
        for items, events in (found, [[place, *reading.heads[place]] for place in predicates]), (gold, wanted):
            items |= {("predicates", name, place) for place, *_ in events}
            items |= {("arguments", name, at, *role) for at, *heads in events for role in enumerate(heads) if role[1]}
        facts.update(
            (rated > 0.5, reading.happened[at] > 0.5) for at, rated in own["facts"] if abs(rated - 0.5) > 0.333
        )
        for first, other, second, order in (pair for pair in own["pairs"] if ORDERS[pair[3]] != "overlap"):
            pair = reading.vectors[[first]], readings[other].vectors[[second]], torch.tensor([other == name])
            orders[order == 0, int(encoder.order(*pair)[0, :2].argmax()) == 0] += 1
    for kind in "predicates", "arguments":
        print(
            f"PropBank {kind}:", f1(*(sum(item[0] == kind for item in items) for items in (found & gold, found, gold)))
        )
    for name, counts in ("UDS factuality", facts), ("UDS time", orders):
        accuracy = (counts[True, True] + counts[False, False]) / counts.total()
        recall = counts[False, False] / (counts[False, False] + counts[False, True])
        print(f"{name}: accuracy {accuracy:.1%}, recall of the rarer class {recall:.1%}")


def differences(encoder: EventEncoder) -> None:
    """A sample of each kind, where the encoder is sure."""
    news, kinds = rows("eventstoryline", "validation")[:40] + rows("casie", "validation")[:12], defaultdict(list)
    for parse in load_parser("en_core_web_sm")([[row["text"]] for row in news]):
        for event in (event for event in read_story(parse).events if event.predicate != "be"):
            tokens = parse.sentence_tokens(event.token)
            reading, at = read(encoder, parse.words[tokens.start : tokens.stop]), event.token - tokens.start + 1
            agent, theme = (head - 1 + tokens.start if head else None for head in reading.heads[at])
            is_fact, is_sure = (
                not (event.negated or event.modality),
                reading.sureness[at][0] > 0.8 and not event.is_noun,
            )
            found = {
                "no event": reading.is_predicate[at] < 0.1,
                "happened": not is_fact and not event.is_noun and reading.happened[at] > 0.8,
                "did not happen": is_fact and not event.is_noun and reading.happened[at] < 0.3,
                "no subject": is_sure and agent is None and event.subjects and theme not in event.subjects,
                "another subject": is_sure and agent is not None and agent not in event.subjects,
            }
            subjects = [parse.word(token) for token in event.subjects], "" if agent is None else parse.word(agent)
            for kind in filter(found.get, found):
                kinds[kind].append(f"{parse.word(event.token)} {subjects}: {parse.sentence(event.token)!r:.250}")
    for kind, lines in kinds.items():
        print(
            f"\nThe encoder says {kind}, {len(lines)} times:",
            *random.Random(0).sample(lines, min(16, len(lines))),
            sep="\n",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--split", default="validation")
    options, encoder = parser.parse_args(), EventEncoder()
    if not options.weights.exists():
        train(encoder)
        save_model(encoder, options.weights)
    load_model(encoder, options.weights)
    with torch.inference_mode():
        score(encoder.eval(), options.split)
        differences(encoder)


if __name__ == "__main__":
    main()
