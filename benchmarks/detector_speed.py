"""The ready detectors' characters a second, beside their bare backbones on the same sentences.

    GRAPHBERT_DATA=... python benchmarks/detector_speed.py

The backbone is the stock encoder with as many layers, on sorted batches that are already tokenized. It tags nothing.
"""

from functools import partial

import torch
from timing import median_seconds
from transformers import AutoModel, AutoTokenizer

import graphbert
from graphbert.ready.detectors import DETECTORS

SENTENCES, BATCH_SIZE = 128, 32


@torch.inference_mode()
def encode(encoder: torch.nn.Module, batches: list[dict[str, torch.Tensor]]) -> None:
    for batch in batches:
        encoder(**batch)


for language, corpus in ("en", "maven-part"), ("zh", "cec"):
    texts = sorted(graphbert.load(corpus, "triggers", split="validation")["text"][:SENTENCES], key=len)
    _, backbone, revision, layers, _ = DETECTORS[language]
    tokenizer = partial(AutoTokenizer.from_pretrained(backbone, revision=revision), padding=True, return_tensors="pt")
    batches = [tokenizer(texts[start : start + BATCH_SIZE]) for start in range(0, len(texts), BATCH_SIZE)]
    encoder = AutoModel.from_pretrained(backbone, revision=revision, num_hidden_layers=layers)
    detect = graphbert.load_detector(language)
    jobs = {
        "bare backbone": partial(encode, encoder, batches),
        "triggers": partial(detect, texts, arguments=False),
        "with arguments": partial(detect, texts),
    }
    for name, seconds in median_seconds(jobs, 3).items():
        print(f"detector-{language}, {name}: {sum(map(len, texts)) / seconds:,.0f}")
