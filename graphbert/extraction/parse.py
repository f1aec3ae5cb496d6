"""A document's dependency parse as plain lists, whoever made it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from .cleaning import HAN, without_urls

# spaCy's English and Chinese models and Universal Dependencies name the same relations differently.
RELATIONS = {
    "ROOT": "root",
    "dobj": "obj",
    "dative": "iobj",
    "nsubj:pass": "nsubjpass",
    "nsubj:outer": "nsubj",
    "aux:pass": "auxpass",
    "compound:prt": "prt",
    "acl:relcl": "relcl",
    "advcl:loc": "advcl",
    "nmod:poss": "poss",
    "nmod:assmod": "poss",
    "nmod:prep": "obl",
    "nmod:topic": "nsubj",
    "nmod:desc": "compound",
    "compound:nn": "compound",
    "name": "compound",
    "flat:name": "flat",
}
SENTENCE_REACH = 1000  # characters on each side of an event that are quoted with it
_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")


def language_of(text: str) -> str:
    """Return "zh" where Chinese characters outnumber Latin words, else "en"."""
    sample = text[:5000]
    if sample.isascii():
        return "en"
    sample = without_urls(sample)
    return "zh" if len(_HAN.findall(sample)) > len(_LATIN_WORD.findall(sample)) else "en"


@dataclass
class Parse:
    """One list per token attribute. A token is its index, and a sentence's root is its own head.

    `text` and the offsets are the original's, while `words` are as cleaned for the parser.
    """

    text: str
    language: str
    words: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)  # lower-cased
    pos: list[str] = field(default_factory=list)  # universal
    tags: list[str] = field(default_factory=list)  # Penn
    relations: list[str] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)  # named entity type, or ""
    heads: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)  # character offsets
    ends: list[int] = field(default_factory=list)
    children: list[list[int]] = field(default_factory=list)
    sentence_starts: list[int] = field(default_factory=list)  # each sentence's first token

    @classmethod
    def from_tokens(cls, text: str, tokens: Sequence[Mapping[str, Any]]) -> Parse:
        """Read the `tokens` of a document that came with its analysis, as CoNLL-U files do."""
        parse = cls(text, language_of(text))
        parse.extend(
            words=[token["word"] for token in tokens],
            lemmas=[token["lemma"] for token in tokens],
            pos=[token["pos"] for token in tokens],
            tags=[token["tag"] for token in tokens],
            relations=["root" if token["head"] == place else token["relation"] for place, token in enumerate(tokens)],
            entities=[token["entity"] for token in tokens],
            heads=[token["head"] for token in tokens],
            starts=[token["start"] for token in tokens],
            ends=[token["start"] + len(token["word"]) for token in tokens],
            opens_sentence=[token["opens_sentence"] for token in tokens],
        )
        return parse

    def extend(
        self,
        *,
        words: list[str],
        lemmas: list[str],
        pos: list[str],
        tags: list[str],
        relations: list[str],
        entities: list[str],
        heads: list[int],
        starts: list[int],
        ends: list[int],
        opens_sentence: list[bool],
    ) -> None:
        """Append whole sentences. `heads` count from the first of these tokens."""
        first = len(self.words)
        self.words += words
        self.lemmas += [normalize("NFC", lemma or word).lower() for lemma, word in zip(lemmas, words, strict=True)]
        self.pos += pos
        self.tags += tags
        self.relations += [RELATIONS.get(relation, relation) for relation in relations]
        self.entities += entities
        self.heads += [first + head for head in heads]
        self.starts += starts
        self.ends += ends
        self.sentence_starts += [token for token, opens in enumerate(opens_sentence, first) if opens or token == first]
        self.children += [[] for _ in words]
        for token, head in enumerate(self.heads[first:], first):
            if head != token:
                self.children[head].append(token)

    def child(self, token: int, *relations: str) -> int | None:
        """The first dependent of `token` in one of these relations."""
        for child in self.children[token]:
            if self.relations[child] in relations:
                return child
        return None

    def conjuncts(self, token: int) -> list[int]:
        """`token` and the nouns conjoined to it: Ann and Tom in "Ann and Tom left"."""
        found = [token]
        for member in found:
            for child in self.children[member]:
                if self.relations[child] == "conj" and self.pos[child] in ("NOUN", "PROPN", "PRON"):
                    found.append(child)
        return found

    def dependents(self, token: int, *relations: str) -> list[int]:
        return [child for child in self.children[token] if self.relations[child] in relations]

    def subtree(self, token: int, without: Container[str] = ()) -> list[int]:
        """`token` and what depends on it, nearest first, leaving out the branches in these relations."""
        found = [token]
        for member in found:
            found += [child for child in self.children[member] if self.relations[child] not in without]
        return found

    def phrase(self, token: int) -> range:
        """The tokens from the first to the last that depend on `token`, without the punctuation around them."""
        words = [each for each in self.subtree(token, ("relcl",)) if self.pos[each] != "PUNCT"] or [token]
        first, stop = min(words), max(words) + 1
        return range(first, stop + (self.word(stop) == ")" and "(" in self.words[first:stop]))

    def top_down(self) -> list[int]:
        """Every token, each after its head, sentence by sentence."""
        return [token for root, head in enumerate(self.heads) if root == head for token in self.subtree(root)]

    def attach(self, token: int, head: int, relation: str) -> None:
        """Mend the parse: make `token` a dependent of `head`, or a root where that is itself."""
        if self.heads[token] != token:
            self.children[self.heads[token]].remove(token)
        self.heads[token], self.relations[token] = head, relation
        if head != token:
            insort(self.children[head], token)

    def word(self, token: int) -> str:
        """The word in lower case, or "" beyond either end of the document."""
        return self.words[token].lower() if 0 <= token < len(self.words) else ""

    def sentence_number(self, token: int) -> int:
        return bisect_right(self.sentence_starts, token) - 1

    def sentence_tokens(self, token: int) -> range:
        following = bisect_right(self.sentence_starts, token)
        stop = self.sentence_starts[following] if following < len(self.sentence_starts) else len(self.words)
        return range(self.sentence_starts[following - 1], stop)

    def sentence(self, token: int) -> str:
        """The text of the sentence that holds `token`, with "…" for what lies very far from it."""
        tokens = self.sentence_tokens(token)
        first, last = self.starts[tokens[0]], self.ends[tokens[-1]]
        start, end = max(first, self.starts[token] - SENTENCE_REACH), min(last, self.starts[token] + SENTENCE_REACH)
        return "…" * (start > first) + self.text[start:end] + "…" * (end < last)

    def head_of_span(self, start: int, end: int) -> int | None:
        """The token that governs the characters `start:end`, or None if they hold no token."""
        first = max(bisect_right(self.starts, start) - 1, 0)
        span = [token for token in range(first, bisect_left(self.starts, end)) if self.ends[token] > start]
        tops = [token for token in span if self.heads[token] == token or not span[0] <= self.heads[token] <= span[-1]]
        return max(tops, key=lambda token: (self.pos[token] != "PUNCT", len(self.children[token])), default=None)
