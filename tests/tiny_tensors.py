"""Small event-tensor models, built on the spot."""

import math

import torch

from graphbert import EventEmbeddingPipeline, EventTensorModel, EventTensorProcessor, WordVectors
from tests.tiny import WORDS

VOCABULARY = [*WORDS, "not", "into", "on", "##s"]


def random_vectors(size=6):
    generator = torch.Generator().manual_seed(1)
    return WordVectors.from_words(VOCABULARY, torch.randn(len(VOCABULARY), size, generator=generator))


def tensor_model(head=EventTensorModel, vectors=None, **options):
    vectors = vectors or random_vectors()
    torch.manual_seed(0)
    return head.from_word_vectors(vectors, **options).eval(), EventTensorProcessor.from_word_vectors(vectors)


def embedding_pipeline(vectors=None, **options):
    model, processor = tensor_model(vectors=vectors, **options)
    return EventEmbeddingPipeline(model, processor=processor, device="cpu")


def angled_vectors(**planes):
    """Unit vectors whose cosines can be read off: each plane maps its words to their angles in degrees."""
    words, rows = [], []
    for index, plane in enumerate(planes.values()):
        for word, degrees in plane.items():
            row = [0.0] * (2 * len(planes))
            row[2 * index : 2 * index + 2] = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            words.append(word)
            rows.append(row)
    return WordVectors.from_words(words, torch.tensor(rows))


def write_vectors(path, vectors, header=False):
    lines = [
        f"{word} {' '.join(map(str, row))}" for word, row in zip(vectors.words, vectors.vectors.tolist(), strict=True)
    ]
    path.write_text("\n".join([f"{len(lines)} {vectors.vectors.shape[1]}"] * header + lines) + "\n", encoding="utf-8")
    return path
