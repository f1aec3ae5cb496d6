"""Who is who in a document: links names, repeated nouns and pronouns by rule, with nothing to download."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .clause import Clause
from .parse import Parse
from .words import (
    FEMALE,
    FIRST_NAMES,
    GENDERED_NOUNS,
    GROUP,
    GROUP_NOUNS,
    LISTENER,
    MALE,
    PERSON_NOUNS,
    PRONOUNS,
    SPEAKER,
    SPEAKERS,
    SPEECH_VERBS,
    THING,
)

PERSON = "person"  # of a gender not yet known
NAMED = "named"  # a name that may be a person's or a thing's

# How well an entity of each kind answers to a pronoun; a kind that is not listed does not.
_FIT = {
    MALE: {MALE: 1.0, PERSON: 0.7, NAMED: 0.3},
    FEMALE: {FEMALE: 1.0, PERSON: 0.7, NAMED: 0.3},
    THING: {THING: 1.0, NAMED: 0.5},
    GROUP: {GROUP: 1.0},
}
# A clause's subject has a prominence of 1, and a little more for each further clause that shares it.
_SHARED_PROMINENCE = 0.2
_PROMINENCE = {"nsubj": 0.5, "obj": 0.5, "iobj": 0.5, "poss": 0.4}
_OTHER_PROMINENCE = 0.3
_FADING = 0.5  # of an entity's salience with each sentence
_CANDIDATES = 40  # a pronoun looks at this many of the latest entities of each kind
_LONGEST_QUOTATION = 200  # tokens; a stray mark must not turn the rest of the story into speech
_NAME_PARTS = ("compound", "flat")
_NOT_PEOPLE = {"DATE", "TIME", "MONEY", "CARDINAL", "ORDINAL", "QUANTITY", "PERCENT"}
_PLACES = {"GPE", "LOC", "FAC"}
_NICKNAME = re.compile("[小老阿][王李张刘陈杨黄赵周吴徐孙朱马胡郭林何高罗郑梁谢宋唐明红华强丽芳]")


@dataclass(eq=False, slots=True)
class Entity:
    kind: str
    name: str | None = None  # as first written
    name_parts: frozenset[str] = frozenset()
    salience: float = 0.0
    sentence: int = 0
    mentions: list[int] = field(default_factory=list)

    @property
    def is_person(self) -> bool:
        return self.kind in (MALE, FEMALE, PERSON, SPEAKER, SPEAKERS, LISTENER)


def resolve(parse: Parse, clauses: Sequence[Clause]) -> dict[int, Entity]:
    """Map the head token of each mention to its entity."""
    return _Resolver(parse, clauses).run()


def from_clusters(parse: Parse, clusters: Sequence[Sequence[Sequence[int]]]) -> dict[int, Entity]:
    """The same from another resolver's clusters, each a list of `[start, end)` character offsets."""
    spans = [(span, number) for number, cluster in enumerate(clusters) for span in cluster]
    entities, found = [Entity(THING) for _ in clusters], {}
    # "Ann and Tom" and "Ann" have one head, and it belongs to the shorter.
    for (start, end), number in sorted(spans, key=lambda item: item[0][0] - item[0][1]):
        if (head := parse.head_of_span(start, end)) is not None:
            found[head] = entities[number]
    for token in range(len(parse.words)):
        if token not in found and _is_name(parse, token):
            found[token] = Entity(THING)  # resolvers leave out those who are mentioned once
        if (entity := found.get(token)) is not None:
            entity.mentions.append(token)
            if _is_name(parse, token) and entity.name is None:
                entity.name = parse.words[token]
            if not entity.is_person:
                entity.kind = _kind(parse, token)
    return found


def _is_name(parse: Parse, token: int) -> bool:
    if parse.language == "zh" and _NICKNAME.fullmatch(parse.words[token]):
        return True
    if parse.pos[token] == "NOUN" and parse.words[token].istitle():
        # At the start of a sentence, Grace and Victor are tagged as common nouns.
        return parse.entities[token] == "PERSON" or (parse.lemmas[token] in FIRST_NAMES and not parse.children[token])
    return parse.pos[token] == "PROPN" and parse.entities[token] not in _NOT_PEOPLE


def _name_tokens(parse: Parse, token: int) -> list[int]:
    parts = [child for child in parse.children[token] if parse.relations[child] in _NAME_PARTS]
    return sorted([*parts, token])


def _kind(parse: Parse, token: int) -> str:
    """What one mention says about its entity."""
    word, lemma = parse.words[token].lower(), parse.lemmas[token]
    if word in PRONOUNS:
        return PRONOUNS[word]
    if parse.tags[token] in ("NNS", "NNPS") or lemma in GROUP_NOUNS:
        return GROUP
    if not _is_name(parse, token):
        is_bare_subject = parse.relations[token] == "nsubj" and not parse.children[token]
        unknown = NAMED if is_bare_subject and parse.words[token].istitle() else THING
        return GENDERED_NOUNS.get(lemma) or (PERSON if lemma in PERSON_NOUNS else unknown)
    for part in _name_tokens(parse, token):
        if gender := GENDERED_NOUNS.get(parse.lemmas[part]) or FIRST_NAMES.get(parse.lemmas[part]):
            return gender
    if parse.entities[token] == "PERSON" or _NICKNAME.fullmatch(word):
        return PERSON
    # The tagger takes many unfamiliar people for places, but places seldom act.
    return THING if parse.entities[token] in _PLACES and parse.relations[token] != "nsubj" else NAMED


class _Resolver:
    def __init__(self, parse: Parse, clauses: Sequence[Clause]) -> None:
        self.parse = parse
        self.found: dict[int, Entity] = {}
        self.by_noun: dict[tuple[str, bool, Entity | None], Entity] = {}
        self.by_name: dict[str, list[Entity]] = {}
        self.voices = {kind: Entity(kind) for kind in (SPEAKER, SPEAKERS, LISTENER)}
        # Dictionaries as ordered sets, latest last. People stand apart so that many things cannot crowd them out.
        self.people: dict[Entity, None] = {}
        self.things: dict[Entity, None] = {}
        self.sentence = 0
        self.prominence: dict[int, float] = {}
        for clause in clauses:
            for token in clause.topics:
                self.prominence[token] = self.prominence.get(token, 1 - _SHARED_PROMINENCE) + _SHARED_PROMINENCE
        self.subjects_of = {
            token: clause.topics
            for clause in clauses
            for slot in (clause.objects, *(objects for _, objects in clause.obliques))
            for token in slot
            if slot is not clause.topics
        }

    def run(self) -> dict[int, Entity]:
        parse, quotation, quoted = self.parse, None, []
        for token, kind in enumerate(parse.pos):
            if kind == "PUNCT":
                mark = parse.words[token]
                if mark in ("“", "「") or (mark == '"' and (quotation is None or self._opens_quotation(token))):
                    quotation = token
                elif mark in ("”", "」", '"'):
                    quotation = None
            elif kind in ("NOUN", "PROPN", "PRON") and parse.relations[token] not in _NAME_PARTS:
                self.sentence = parse.sentence_number(token)
                person = PRONOUNS.get(parse.words[token].lower()) if kind == "PRON" else None
                if person in self.voices and quotation is not None and token - quotation < _LONGEST_QUOTATION:
                    quoted.append((token, person, quotation))
                elif person is not None:
                    self._mention(token, self.voices.get(person) or self._antecedent(token, person))
                elif kind != "PRON":
                    self._mention(token, self._named(token) if _is_name(parse, token) else self._described(token))
        self._attribute(quoted)
        return self.found

    def _opens_quotation(self, mark: int) -> bool:
        text, start = self.parse.text, self.parse.starts[mark]
        return text[start - 1].isspace() and text[start + 1 : start + 2].isalnum()

    def _attribute(self, quoted: list[tuple[int, str, int]]) -> None:
        """A quoted "I" is whoever is said to speak, and never simply the narrator."""
        parse = self.parse
        unknown: dict[tuple[str, int], Entity] = {}
        for token, person, quotation in quoted:
            verb = token
            while parse.heads[verb] != verb:
                verb = parse.heads[verb]
            speaks = person == SPEAKER and parse.lemmas[verb] in SPEECH_VERBS
            subject = parse.child(verb, "nsubj") if speaks else None
            speaker = None if subject is None else self.found.get(subject)
            self.found[token] = speaker or unknown.setdefault((person, quotation), Entity(person))
            self.found[token].mentions.append(token)

    def _mention(self, token: int, entity: Entity) -> None:
        self.found[token] = entity
        entity.mentions.append(token)
        prominence = self.prominence.get(token) or _PROMINENCE.get(self.parse.relations[token], _OTHER_PROMINENCE)
        entity.salience = self._salience(entity) + prominence
        entity.sentence = self.sentence
        for latest in self._lists(entity.kind):
            latest.pop(entity, None)
            latest[entity] = None
            if len(latest) > _CANDIDATES:
                del latest[next(iter(latest))]

    def _lists(self, kind: str) -> tuple[dict[Entity, None], ...]:
        if kind == NAMED:
            return self.people, self.things
        return (self.things,) if kind in (THING, GROUP) else (self.people,)

    def _salience(self, entity: Entity) -> float:
        return entity.salience * _FADING ** (self.sentence - entity.sentence)

    def _antecedent(self, pronoun: int, kind: str) -> Entity:
        parse, fit = self.parse, _FIT[kind]
        subjects = [self.found.get(token) for token in self.subjects_of.get(pronoun, ())]
        if parse.words[pronoun].endswith(("self", "selves")):
            if subjects and subjects[0] is not None:
                return subjects[0]
            subjects = []
        # In "Tom saw him", him is anyone but Tom.
        candidates = [entity for entity in self._lists(kind)[0] if entity.kind in fit and entity not in subjects]
        if not candidates:
            return Entity(kind)
        best = max(reversed(candidates), key=lambda entity: fit[entity.kind] * self._salience(entity))
        if kind in (MALE, FEMALE):
            best.kind = kind
        return best

    def _introduced(self, token: int) -> Entity | None:
        """The entity that this mention renames: "her brother, Tom"; "a man named Tom"."""
        parse = self.parse
        head = parse.heads[token]
        if parse.relations[token] in ("oprd", "xcomp") and parse.lemmas[head] in ("name", "call"):
            return self.found.get(parse.heads[head])
        if parse.relations[token] == "appos" and _is_name(parse, token) != _is_name(parse, head):
            return self.found.get(head)
        return None

    def _named(self, token: int) -> Entity:
        parse, kind = self.parse, _kind(self.parse, token)
        tokens = _name_tokens(parse, token)
        words = [parse.words[part].lower() for part in tokens if part == token or _is_name(parse, part)]
        parts = frozenset(word for word in words if word not in GENDERED_NOUNS and word not in PERSON_NOUNS)
        parts = parts or frozenset(words)
        # "Reed" is Ann Reed, but neither Tom Reed nor Mr Reed is.
        matches = [
            entity
            for part in sorted(parts)
            for entity in self.by_name.get(part, ())[-_CANDIDATES:]
            if (parts <= entity.name_parts or entity.name_parts <= parts) and {kind, entity.kind} != {MALE, FEMALE}
        ]
        entity = max(matches, key=self._salience) if matches else self._introduced(token) or Entity(kind)
        if (kind in (MALE, FEMALE) and entity.kind not in (MALE, FEMALE)) or (kind == PERSON and not entity.is_person):
            entity.kind = kind
        for part in parts - entity.name_parts:
            self.by_name.setdefault(part, []).append(entity)
        entity.name_parts |= parts
        entity.name = entity.name or parse.text[parse.starts[tokens[0]] : parse.end(tokens[-1])]
        return entity

    def _described(self, token: int) -> Entity:
        parse, owner, is_new = self.parse, None, False
        for child in parse.children[token]:
            if parse.relations[child] == "poss":
                owner = self.found.get(child)
            is_new |= parse.lemmas[child] in ("a", "an", "another", "other", "另")
        noun, plural = parse.lemmas[token], parse.tags[token] == "NNS"
        entity = self._introduced(token) or (None if is_new else self.by_noun.get((noun, plural, owner)))
        if entity is None:
            entity = Entity(_kind(parse, token))
        elif entity.kind in (PERSON, NAMED) and (kind := _kind(parse, token)) in (MALE, FEMALE, PERSON):
            entity.kind = kind
        # "her dog" may later be "the dog", but never "his dog".
        self.by_noun[noun, plural, owner] = self.by_noun[noun, plural, None] = entity
        return entity
