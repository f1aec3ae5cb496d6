"""New events from the words of real ones, so that a teacher is heard on words that the chains lack."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice

import torch
from torch.nn import functional

from ...core.word_vectors import WordVectors

NEAR_WORDS = 10

Triple = tuple[str, str, str]


def near_words(vectors: WordVectors) -> dict[str, list[str]]:
    """Each whole word's nearest other words, nearest first."""
    whole = vectors.select(word for word in vectors if word.isalpha())
    units = functional.normalize(whole.vectors, dim=-1)
    units = functional.normalize(units - units.mean(0), dim=-1)
    count = min(NEAR_WORDS + 1, len(whole))
    rows = torch.cat([(chunk @ units.T).topk(count).indices[:, 1:] for chunk in units.split(1024)])
    return {word: [whole.words[row] for row in own] for word, own in zip(whole, rows.tolist(), strict=True)}


def recombined(events: Sequence[Triple], near: dict[str, list[str]], count: int, draw: random.Random) -> list[Triple]:
    """`count` events, in which the words of `near` take turns to stand where a word like them stood.

    Half of the other slots change to a near word too.
    """
    places = defaultdict(list)
    for event in events:
        for slot, phrase in enumerate(event):
            places[phrase].append((event, slot))
    made = []
    for word in islice(cycle(draw.sample(list(near), len(near))), count):
        hosts = [host for host in (word, *near[word]) if host in places]
        event, slot = draw.choice(places[draw.choice(hosts)]) if hosts else (draw.choice(events), draw.choice((0, 2)))
        phrases = [draw.choice(near[old]) if near.get(old) and draw.random() < 0.5 else old for old in event]
        phrases[slot] = word
        made.append((phrases[0], phrases[1], phrases[2]))
    return made
