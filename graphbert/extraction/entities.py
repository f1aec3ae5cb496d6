"""Entities, and what a single mention says about one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from datasets_scripts.events import PROTAGONIST

from .learned import is_a
from .parse import Parse
from .words import (
    FEMALE,
    FIRST_NAMES,
    GENDERED_NOUNS,
    GROUP,
    GROUP_NOUNS,
    LISTENER,
    MALE,
    PETS,
    PRONOUNS,
    SPEAKER,
    SPEAKERS,
    THING,
    is_nickname,
)

Clusters = Sequence[Sequence[Sequence[int]]]  # each a list of `[start, end)` character offsets

PERSON = "person"  # of a gender not yet known
ORGANIZATION = "organization"
NAMED = "named"  # a name that may be a person's or a thing's

NAME_PARTS = ("compound", "flat")
_NOT_NAMES = {"DATE", "TIME", "MONEY", "CARDINAL", "ORDINAL", "QUANTITY", "PERCENT"}
_PLACES = {"GPE", "LOC", "FAC"}
_FIRM_ENDINGS = {"inc", "inc.", "corp", "corp.", "ltd", "ltd.", "co.", "plc", "llc", "group", "airways", "motors"}


@dataclass(eq=False, slots=True)
class Entity:
    kind: str
    name: str | None = None  # as first written
    name_parts: frozenset[str] = frozenset()
    salience: float = 0.0
    sentence: int = 0
    mentions: list[int] = field(default_factory=list)
    members: list[Entity] = field(default_factory=list)  # of "Nina and Paul"
    group: Entity | None = None  # the latest that it is a member of

    @property
    def is_person(self) -> bool:
        is_one = self.kind in (MALE, FEMALE, PERSON, SPEAKER, SPEAKERS, LISTENER)
        return is_one or any(member.is_person for member in self.members)


def is_name(parse: Parse, token: int) -> bool:
    if parse.words[token] == PROTAGONIST or (parse.language == "zh" and is_nickname(parse.words[token])):
        return True
    if parse.pos[token] == "NOUN" and parse.words[token].istitle():
        # At the start of a sentence, Grace and Victor are tagged as common nouns.
        return parse.entities[token] == "PERSON" or (parse.lemmas[token] in FIRST_NAMES and not parse.children[token])
    return parse.pos[token] == "PROPN" and parse.entities[token] not in _NOT_NAMES


def is_new(parse: Parse, noun: int) -> bool:
    """Whether a phrase cannot mean one that was mentioned: "a man", "no workers", "12 people"."""
    words = [parse.word(child) for child in parse.children[noun]]
    is_counted = any(parse.tags[child] in ("CD", "M") for child in parse.children[noun])
    is_definite = any(word == "the" or word[0] in "这该那" for word in words)
    is_anybody = parse.words[noun] in ("人", "人员") and not words
    return (
        is_anybody or (is_counted and not is_definite) or bool({"a", "an", "another", "other", "no", "另"} & set(words))
    )


def name_tokens(parse: Parse, token: int) -> list[int]:
    return sorted([*parse.dependents(token, *NAME_PARTS), token])


def is_person_noun(parse: Parse, token: int) -> bool:
    lemma = parse.lemmas[token]
    return lemma in GENDERED_NOUNS or is_a(f"{parse.language}-person", lemma)


def kind_of(parse: Parse, token: int) -> str:
    word, lemma = parse.word(token), parse.lemmas[token]
    if word in PRONOUNS:
        return PRONOUNS[word]
    is_organization = is_a(f"{parse.language}-organization", lemma)
    if not is_name(parse, token):
        if parse.tags[token] in ("NNS", "NNPS") or lemma in GROUP_NOUNS or word.endswith("们"):
            return GROUP
        if lemma in PETS:
            return NAMED  # "he" as well as "it"
        if is_person_noun(parse, token):
            return GENDERED_NOUNS.get(lemma, PERSON)
        is_bare_subject = parse.relations[token] == "nsubj" and not parse.children[token]
        return ORGANIZATION if is_organization else NAMED if is_bare_subject and parse.words[token].istitle() else THING
    parts = name_tokens(parse, token)
    if word in _FIRM_ENDINGS or (len(parts) > 1 and is_organization and parse.entities[token] != "PERSON"):
        return ORGANIZATION
    for part in parts:
        if gender := GENDERED_NOUNS.get(parse.lemmas[part]) or FIRST_NAMES.get(parse.lemmas[part]):
            return gender
    is_office = len(parts) == 1 and not parse.entities[token] and is_person_noun(parse, token)  # "Mayor"
    if parse.entities[token] == "PERSON" or is_nickname(word) or is_office:
        return PERSON
    is_acronym = len(word) > 1 and parse.words[token].isupper()
    if is_acronym or (parse.entities[token] == "ORG" and (len(parts) > 1 or not parse.words[token].istitle())):
        return ORGANIZATION
    if parse.tags[token] == "NNPS" or lemma in GROUP_NOUNS:
        return GROUP
    # The tagger takes many unfamiliar people for places or firms, but places seldom act.
    acts = parse.relations[token] == "nsubj" and parse.language == "en"
    return THING if parse.entities[token] in _PLACES and not acts else NAMED


def is_title(parse: Parse, token: int) -> bool:
    return parse.word(token) in ("dr", "dr.") or (
        is_person_noun(parse, token) and parse.lemmas[token] not in FIRST_NAMES
    )


def from_clusters(parse: Parse, clusters: Clusters) -> dict[int, Entity]:
    """The entity at each mention's head token, from another resolver's clusters."""
    spans = [(span, number) for number, cluster in enumerate(clusters) for span in cluster]
    entities, found = [Entity(THING) for _ in clusters], {}
    # "Ann and Tom" and "Ann" have one head, and it belongs to the shorter.
    for (start, end), number in sorted(spans, key=lambda item: item[0][0] - item[0][1]):
        if (head := parse.head_of_span(start, end)) is not None:
            found[head] = entities[number]
    for token in range(len(parse.words)):
        if token not in found and is_name(parse, token):
            found[token] = Entity(THING)  # resolvers leave out those who are mentioned once
        if (entity := found.get(token)) is not None:
            entity.mentions.append(token)
            if is_name(parse, token) and entity.name is None:
                entity.name = parse.words[token]
            if not entity.is_person:
                entity.kind = kind_of(parse, token)
    return found
