"""Who is who in a document: links names, repeated nouns and pronouns by rule, with nothing to download."""

from collections.abc import Sequence
from itertools import product

from datasets_scripts.events import PROTAGONIST

from .clause import IMPLIED, Clause
from .entities import (
    NAME_PARTS,
    NAMED,
    ORGANIZATION,
    PERSON,
    Entity,
    is_name,
    is_new,
    is_person_noun,
    is_title,
    kind_of,
    name_tokens,
)
from .learned import is_a
from .parse import Parse
from .words import (
    ANY_FIRM,
    ANY_PERSON,
    EPITHETS,
    FEMALE,
    GROUP,
    LISTENER,
    MALE,
    PRONOUNS,
    SPEAKER,
    SPEAKERS,
    SPEECH_VERBS,
    THING,
)

# How well an entity of each kind answers to a pronoun; a kind that is not listed does not.
_FIT = {
    MALE: {MALE: 1.0, PERSON: 0.7, NAMED: 0.3},
    FEMALE: {FEMALE: 1.0, PERSON: 0.7, NAMED: 0.3},
    THING: {THING: 1.0, ORGANIZATION: 1.0, NAMED: 0.7},
    GROUP: {GROUP: 1.0, ORGANIZATION: 0.3},
    ORGANIZATION: {ORGANIZATION: 1.0, NAMED: 0.8},  # "the company"
    PERSON: {MALE: 1.0, FEMALE: 1.0, PERSON: 1.0},  # "the suspect"
}
# A clause's subject has a prominence of 1, and a little more for each further clause that shares it.
_SHARED_PROMINENCE = 0.2
_PROMINENCE = {"nsubj": 0.5, "obj": 0.5, "iobj": 0.5, "poss": 0.4}
_OTHER_PROMINENCE = 0.3
_FADING = 0.5  # of an entity's salience with each sentence
_LEAST_SALIENCE = 0.2  # for "the company" to mean an entity that it does not name
_CANDIDATES = 40  # a pronoun looks at this many of the latest entities of each kind
_LONGEST_QUOTATION = 200  # tokens; a stray mark must not turn the rest of the story into speech


def resolve(parse: Parse, clauses: Sequence[Clause]) -> dict[int, Entity]:
    """Map the head token of each mention to its entity."""
    return _Resolver(parse, clauses).run()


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
        self.conjoined = {
            max(slot): slot for clause in clauses for slot in (clause.topics, clause.objects) if len(slot) > 1
        }
        if any(IMPLIED in clause.topics for clause in clauses):
            self.found[IMPLIED] = self.voices[LISTENER]
            self.voices[LISTENER].name, self.voices[LISTENER].mentions = "you" if parse.language == "en" else "你", [0]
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
            if parse.words[token] == PROTAGONIST and len(parse.sentence_starts) == 1 and not parse.children[token]:
                self._mention(token, self._named(token))
            elif kind == "PUNCT":
                mark = parse.words[token]
                if mark in ("“", "「") or (mark == '"' and (quotation is None or self._opens_quotation(token))):
                    quotation = token
                elif mark in ("”", "」", '"'):
                    quotation = None
            elif kind in ("NOUN", "PROPN", "PRON") and parse.relations[token] not in NAME_PARTS:
                self.sentence = parse.sentence_number(token)
                person = PRONOUNS.get(parse.words[token].lower()) if kind == "PRON" else None
                if person in self.voices and quotation is not None and token - quotation < _LONGEST_QUOTATION:
                    quoted.append((token, person, quotation))
                elif person == THING and self._is_empty(token):
                    continue
                elif person is not None:
                    self._mention(token, self.voices.get(person) or self._antecedent(token, person))
                elif kind != "PRON":
                    self._mention(token, self._named(token) if is_name(parse, token) else self._described(token))
                if token in self.conjoined:
                    self._gather(self.conjoined[token])
        self._attribute(quoted)
        return self.found

    def _is_empty(self, it: int) -> bool:
        """Whether "it" stands for nothing, as in "it rained" and "it is hard to say"."""
        parse, verb = self.parse, self.parse.heads[it]
        holds_clause = parse.lemmas[verb] in ("be", "seem") and parse.child(verb, "ccomp", "xcomp") is not None
        return parse.relations[it] == "nsubj" and (holds_clause or parse.lemmas[verb] in ("rain", "snow"))

    def _gather(self, tokens: list[int]) -> None:
        """Make "Nina and Paul" one more entity, which "they" can mean."""
        members = list(dict.fromkeys(self.found[token] for token in tokens if token in self.found))
        if len(members) < 2:
            return
        group = members[0].group
        if group is None or set(group.members) != set(members):
            names = [member.name or self.parse.words[member.mentions[0]] for member in members]
            group = Entity(GROUP, (" and " if self.parse.language == "en" else "和").join(names), members=members)
        for member in members:
            member.group = group
        self._notice(tokens[0], group)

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
        self._notice(token, entity)

    def _notice(self, token: int, entity: Entity) -> None:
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
        return (self.things,) if kind in (THING, GROUP, ORGANIZATION) else (self.people,)

    def _salience(self, entity: Entity) -> float:
        return entity.salience * _FADING ** (self.sentence - entity.sentence)

    def _antecedent(self, pronoun: int, kind: str) -> Entity:
        parse, fit = self.parse, _FIT[kind]
        if anticipated := self._anticipated(pronoun, kind):
            return anticipated
        subjects = [self.found.get(token) for token in self.subjects_of.get(pronoun, ())]
        if parse.words[pronoun].endswith(("self", "selves")):
            if subjects and subjects[0] is not None:
                return subjects[0]
            subjects = []
        # In "Tom saw him", him is anyone but Tom.
        candidates = [entity for entity in self._lists(kind)[0] if entity.kind in fit and entity not in subjects]
        if kind == GROUP and parse.language == "zh":  # nouns have no plural there: 三名工人 … 他们
            fit = {**fit, PERSON: 0.5, THING: 0.1}
            candidates += [
                each for each in self.people if each.kind == PERSON and not each.name and each not in subjects
            ]
        if not candidates:
            return Entity(kind)
        is_object = parse.relations[pronoun] == "obj" and kind in (THING, GROUP)

        def likelihood(entity: Entity) -> float:
            # "used them" is seldom said of a firm.
            return fit[entity.kind] * self._salience(entity) * (0.4 if is_object and entity.kind == ORGANIZATION else 1)

        best = max(reversed(candidates), key=likelihood)
        if kind in (MALE, FEMALE):
            best.kind = kind
        elif kind == THING and best.kind == NAMED and parse.relations[pronoun] != "obj":
            best.kind = ORGANIZATION
        return best

    def _anticipated(self, pronoun: int, kind: str) -> Entity | None:
        """The main clause's subject, in "Before she left, Ann wept"."""
        parse, verb = self.parse, self.parse.heads[pronoun]
        subject = parse.child(parse.heads[verb], "nsubj", "nsubjpass") if parse.relations[verb] == "advcl" else None
        if subject is None or subject < pronoun or parse.relations[pronoun] == "obj" or parse.pos[subject] == "PRON":
            return None
        if kind_of(parse, subject) not in _FIT[kind] or is_new(parse, subject):
            return None
        return self._named(subject) if is_name(parse, subject) else self._described(subject)

    def _titled(self, token: int) -> Entity | None:
        """张校长 is the latest person whose name starts with 张."""
        parse, word = self.parse, self.parse.words[token]
        is_whole = len(word) == 3 and is_a("zh-person", word[1:]) and not is_a("zh-person", word)
        is_whole |= len(word) == 1 and is_a("zh-person", parse.word(token + 1))
        surname = word[0] if is_whole else parse.word(token - 1) if is_person_noun(parse, token) else ""
        named = (each for each in reversed(self.people) if each.name and each.name.lstrip("小老")[:1] == surname)
        return next(named, None) if len(surname) == 1 else None

    def _redescribed(self, token: int, kind: str) -> Entity | None:
        """Who was just spoken of, and is now "the company" or "the suspect"."""
        parse, noun = self.parse, self.parse.lemmas[token]
        modifiers = [parse.word(child) for child in parse.children[token] if parse.relations[child] != "relcl"]
        is_definite = modifiers[:1] in (["the"], ["该"], ["这家"], ["这名"]) or (
            not modifiers and parse.language == "zh"
        )
        if not is_definite or kind == GROUP or len(modifiers) > 1 + (noun in ANY_FIRM):
            return None
        sought = PERSON if noun in ANY_PERSON or noun in EPITHETS else ORGANIZATION
        subjects = [self.found.get(each) for each in self.subjects_of.get(token, ())]
        candidates = [
            entity
            for entity in self._lists(sought)[0]
            if entity.kind in _FIT[sought] and {entity.kind, kind} != {MALE, FEMALE} and entity not in subjects
            if entity.sentence < self.sentence and self._salience(entity) >= _LEAST_SALIENCE
            if noun in ANY_PERSON
            or noun in entity.name_parts
            or ((noun in ANY_FIRM or noun in EPITHETS) and entity.name)
        ]
        return max(reversed(candidates), key=self._salience, default=None)

    def _introduced(self, token: int) -> Entity | None:
        """The entity that this mention renames: "her brother, Tom"; "a man named Tom"."""
        parse = self.parse
        head = parse.heads[token]
        if parse.language == "zh" and (known := self._titled(token)):
            return known
        if parse.relations[token] in ("oprd", "xcomp") and parse.lemmas[head] in ("name", "call"):
            return self.found.get(parse.heads[head])
        if parse.relations[token] == "appos" and token - head < 8 and is_name(parse, token) != is_name(parse, head):
            return self.found.get(head)
        return None

    def _named(self, token: int) -> Entity:
        parse, kind = self.parse, kind_of(self.parse, token)
        tokens = name_tokens(parse, token)
        words = [part for part in tokens if part == token or is_name(parse, part)]
        # A title, as in "Senator Reyes", is no part of the name.
        parts = frozenset(parse.word(part) for part in words if part == token or not is_title(parse, part))
        # "Reed" is Ann Reed, but neither Tom Reed nor Mr Reed is.
        matches = [
            entity
            for part in sorted(parts)
            for entity in self.by_name.get(part, ())[-_CANDIDATES:]
            if (parts <= entity.name_parts or entity.name_parts <= parts) and {kind, entity.kind} != {MALE, FEMALE}
        ]
        entity = max(matches, key=self._salience) if matches else self._introduced(token) or Entity(kind)
        if (kind in (MALE, FEMALE) and entity.kind not in (MALE, FEMALE)) or (
            kind in (PERSON, ORGANIZATION) and entity.kind in (NAMED, THING)
        ):
            entity.kind = kind
        for part in parts - entity.name_parts:
            self.by_name.setdefault(part, []).append(entity)
        entity.name_parts |= parts
        for title in (parse.lemmas[part].rstrip(".") for part in tokens[:-1] if is_title(parse, part)):
            self.by_noun["doctor" if title == "dr" else title, False, None] = entity  # "Mayor Reyes" is "the mayor"
        entity.name = entity.name or parse.text[parse.starts[words[0]] : parse.ends[words[-1]]]
        return entity

    def _described(self, token: int) -> Entity:
        parse, kind = self.parse, kind_of(self.parse, token)
        owner = next((self.found.get(child) for child in parse.dependents(token, "poss")), None)
        noun, plural = parse.lemmas[token], parse.tags[token] == "NNS"
        # "fire crews" may later be "the crews", but never "rescue crews".
        is_compound = token - 1 in parse.dependents(token, "compound")
        name = f"{parse.word(token - 1)} {noun}" if is_compound else noun
        entity = self._introduced(token) or (None if is_new(parse, token) else self.by_noun.get((name, plural, owner)))
        if entity is None:
            entity = self._redescribed(token, kind) or Entity(kind)
            entity.kind = ORGANIZATION if entity.kind == NAMED and kind != NAMED else entity.kind
        elif entity.kind in (PERSON, NAMED) and kind in (MALE, FEMALE, PERSON):
            entity.kind = kind
        # "her dog" may later be "the dog", but never "his dog".
        for key in product({name, noun}, [plural], {owner, None}):
            self.by_noun[key] = entity
        return entity
