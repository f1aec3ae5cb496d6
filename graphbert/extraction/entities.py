"""Entities, and what a single mention says about one."""

from __future__ import annotations

import re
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
)

PERSON = "person"  # of a gender not yet known
ORGANIZATION = "organization"
NAMED = "named"  # a name that may be a person's or a thing's

NAME_PARTS = ("compound", "flat")
_NOT_NAMES = {"DATE", "TIME", "MONEY", "CARDINAL", "ORDINAL", "QUANTITY", "PERCENT"}
_PLACES = {"GPE", "LOC", "FAC"}
_NICKNAME = re.compile("[小老阿][王李张刘陈杨黄赵周吴徐孙朱马胡郭林何高罗郑梁谢宋唐韩冯邓曹明红华强丽芳]")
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
    if parse.words[token] == PROTAGONIST or (parse.language == "zh" and _NICKNAME.fullmatch(parse.words[token])):
        return True
    if parse.pos[token] == "NOUN" and parse.words[token].istitle():
        # At the start of a sentence, Grace and Victor are tagged as common nouns.
        return parse.entities[token] == "PERSON" or (parse.lemmas[token] in FIRST_NAMES and not parse.children[token])
    return parse.pos[token] == "PROPN" and parse.entities[token] not in _NOT_NAMES


def name_tokens(parse: Parse, token: int) -> list[int]:
    return sorted([*parse.dependents(token, *NAME_PARTS), token])


def is_person_noun(parse: Parse, token: int) -> bool:
    lemma = parse.lemmas[token]
    return lemma in GENDERED_NOUNS or lemma in PETS or is_a(f"{parse.language}-person", lemma)


def kind_of(parse: Parse, token: int) -> str:
    word, lemma = parse.word(token), parse.lemmas[token]
    if word in PRONOUNS:
        return PRONOUNS[word]
    is_organization = is_a(f"{parse.language}-organization", lemma)
    if not is_name(parse, token):
        if parse.tags[token] in ("NNS", "NNPS") or lemma in GROUP_NOUNS or word.endswith("们"):
            return GROUP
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
    is_title = len(parts) == 1 and not parse.entities[token] and is_person_noun(parse, token)  # "Mayor"
    if parse.entities[token] == "PERSON" or _NICKNAME.fullmatch(word) or is_title:
        return PERSON
    is_acronym = len(word) > 1 and parse.words[token].isupper()
    if is_acronym or (parse.entities[token] == "ORG" and (len(parts) > 1 or not parse.words[token].istitle())):
        return ORGANIZATION
    if parse.tags[token] == "NNPS" or lemma in GROUP_NOUNS:
        return GROUP
    # The tagger takes many unfamiliar people for places or firms, but places seldom act.
    return THING if parse.entities[token] in _PLACES and parse.relations[token] != "nsubj" else NAMED
