"""The pretrained models that compare predicates."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, pipeline

from ..ready.embedders import load_embedder
from .predicates import Predicate

BATCH_SIZE = 128


@torch.inference_mode()
def embed(names: Sequence[str], encoder: str) -> np.ndarray:
    """Unit vectors, centred so that what all the words share does not make them alike."""
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    parts = []
    for start in range(0, len(names), BATCH_SIZE):
        inputs = tokenizer(names[start : start + BATCH_SIZE], padding=True, truncation=True, return_tensors="pt")
        mask = inputs["attention_mask"][..., None]
        parts.append((model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1))
    return _centred(torch.cat(parts))


def embed_english(names: Sequence[str]) -> np.ndarray:
    """The same from the ready embedder, for each predicate as an event without participants."""
    return _centred(load_embedder(device="cpu").embed([{"predicate": name} for name in names]))  # type: ignore[attr-defined]


def _centred(vectors: torch.Tensor) -> np.ndarray:
    return functional.normalize(vectors - vectors.mean(0), dim=1).numpy()


def mutual_entailment(pairs: Sequence[tuple[Predicate, Predicate]], model: str, at_least: float) -> list[bool]:
    """Whether each English predicate implies the other, with the usual object of either: "They fix the car"."""
    classify = pipeline("text-classification", model=model, top_k=None, truncation=True)
    holding = set(range(len(pairs)))
    for forwards, owner in (True, 0), (False, 1), (False, 0), (True, 1):
        asked = sorted(holding)
        clauses = [[_clause(one, pairs[index][owner]) for one in pairs[index]] for index in asked]
        inputs = [{"text": both[not forwards], "text_pair": both[forwards]} for both in clauses]
        for index, labels in zip(asked, classify(inputs, batch_size=BATCH_SIZE) if inputs else (), strict=True):
            if sum(label["score"] for label in labels if label["label"].lower() == "entailment") < at_least:
                holding.remove(index)
    return [index in holding for index in range(len(pairs))]


def _clause(predicate: Predicate, like: Predicate) -> str:
    usual = like.objects.most_common(1)[0][0] if like.objects and predicate.objects else ""
    name = "are" + predicate.name[2:] if predicate.name.startswith("be ") else predicate.name
    return f"They {name}{' it' if usual == 'it' else usual and f' the {usual}'}."
