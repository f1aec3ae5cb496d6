"""Clauses and entities to chain rows."""

from collections.abc import Sequence

from datasets_scripts.events import MAX_EVENTS, PROTAGONIST, ROLES
from datasets_scripts.files import Row

from .clause import Clause
from .coreference import NAMED, Entity
from .parse import Parse
from .words import FEMALE, MALE, PRONOUNS

GROUPINGS = ("protagonist", "participants", "document")
# A story is about its people, even where some thing ("it") takes part in somewhat more events.
_PERSON_WEIGHT = 2


def build_chains(
    document: str, parse: Parse, clauses: Sequence[Clause], entities: dict[int, Entity], grouping: str, min_events: int
) -> list[Row]:
    """One document's chains, the main protagonist's first."""
    involved: dict[Entity, list[Clause]] = {}
    for clause in clauses:
        tokens = clause.subjects + clause.objects + [token for _, objects in clause.obliques for token in objects]
        for entity in dict.fromkeys(entities[token] for token in tokens if token in entities):
            involved.setdefault(entity, []).append(clause)
    weight = {entity: len(involved[entity]) * (_PERSON_WEIGHT if entity.is_person else 1) for entity in involved}
    ranked = sorted(involved, key=lambda entity: (-weight[entity], -len(entity.mentions), entity.mentions[0]))
    chosen: list[tuple[Entity | None, Sequence[Clause]]]
    if grouping == "document":
        chosen = [(ranked[0] if ranked else None, clauses)]
    else:
        chosen = [(entity, involved[entity]) for entity in ranked if len(involved[entity]) >= min_events]
    if any(len(members) > MAX_EVENTS for _, members in chosen):
        raise ValueError(f"a chain would be over the limit of {MAX_EVENTS:,} events; split the document")
    return [
        {
            "id": f"{document}#{number}" if number else document,
            "protagonist": protagonist and (protagonist.name or parse.words[protagonist.mentions[0]]),
            "events": [_event(document, parse, clause, entities, protagonist) for clause in members],
        }
        for number, (protagonist, members) in enumerate(chosen if grouping == "participants" else chosen[:1])
        if len(members) >= min_events
    ]


def _event(document: str, parse: Parse, clause: Clause, entities: dict[int, Entity], protagonist: Entity | None) -> Row:
    def write(tokens: list[int]) -> str | None:
        if protagonist is not None and any(entities.get(token) is protagonist for token in tokens):
            return PROTAGONIST
        return _describe(parse, tokens[0], entities.get(tokens[0])) if tokens else None

    subject, direct = write(clause.subjects), write(clause.objects)
    obliques = [(preposition, write(objects)) for preposition, objects in clause.obliques]
    preposition, indirect = min(obliques, key=lambda oblique: oblique[1] != PROTAGONIST, default=(None, None))
    slots = (subject, direct, indirect)
    return {
        "predicate": clause.predicate,
        "subject": subject,
        "object": direct,
        "preposition": preposition or None,
        "indirect_object": indirect,
        "role": ROLES[slots.index(PROTAGONIST)] if PROTAGONIST in slots else None,
        "negated": clause.negated,
        "type": clause.type,
        "document": document,
        "start": clause.start,
        "end": clause.end,
        "text": parse.sentence(clause.token),
    }


def _describe(parse: Parse, token: int, entity: Entity | None) -> str:
    """A participant other than the protagonist: `someone` for a named person or a pronoun's, else the head word."""
    word = parse.words[token].lower()
    if entity is not None:
        by_name = entity.name is not None and (parse.pos[token] == "PROPN" or parse.words[token] == entity.name)
        if by_name and (entity.is_person or (entity.kind == NAMED and parse.relations[token] == "nsubj")):
            return "someone"
        if word in PRONOUNS and entity.is_person:
            first = entity.mentions[0]
            described = PRONOUNS[word] in (MALE, FEMALE) and entity.name is None and parse.pos[first] == "NOUN"
            return parse.lemmas[first] if described else "someone"
    return word if parse.pos[token] in ("ADJ", "VERB", "PRON") else parse.lemmas[token]
