"""A document's events and entities to chain rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from datasets_scripts.events import MAX_EVENTS, PROTAGONIST, ROLES
from datasets_scripts.files import Row

from .clause import IMPLIED, Clause, Link
from .entities import NAMED, Entity
from .parse import Parse
from .words import FEMALE, MALE, PRONOUNS

GROUPINGS = ("document", "protagonist", "participants")
# A story is about its people, even where some thing ("it") takes part in somewhat more events.
_PERSON_WEIGHT = 2


@dataclass
class Story:
    """What a document tells. `events` stand in the order of time."""

    parse: Parse
    events: list[Clause]
    links: list[Link]
    entities: dict[int, Entity]  # by the head token of each mention
    arguments: dict[Clause, list[Row]]

    def taking_part(self, tokens: Sequence[int]) -> list[Entity]:
        """Who is among these participants. Nina is among "they", and "they" are in "Nina and Paul"."""
        named = [self.entities[token] for token in tokens if token in self.entities]
        groups = [entity.group for entity in named if entity.group and set(entity.group.members) <= set(named)]
        return [*groups, *named, *(member for entity in named for member in entity.members)]


def build_chains(document: str, story: Story, grouping: str, min_events: int) -> list[Row]:
    """One document's chains, the main participant's first."""
    involved: dict[Entity, list[Clause]] = {}
    for clause in story.events:
        slots = (clause.subjects, clause.objects, *(nouns for _, nouns in clause.obliques))
        for entity in dict.fromkeys(entity for slot in slots for entity in story.taking_part(slot)):
            involved.setdefault(entity, []).append(clause)
    ranked = sorted(involved, key=lambda entity: _rank(story, entity, involved[entity]))
    chosen: list[tuple[Entity | None, Sequence[Clause]]]
    if grouping == "document":
        mains = [entity for entity in ranked if _stands_out(story, entity, involved[entity])]
        chosen = [(mains[0] if mains else None, story.events)]
    else:
        chosen = [(entity, involved[entity]) for entity in ranked if len(involved[entity]) >= min_events]
    if any(len(members) > MAX_EVENTS for _, members in chosen):
        raise ValueError(f"a chain would be over the limit of {MAX_EVENTS:,} events; split the document")
    return [
        {
            "id": f"{document}#{number}" if number else document,
            "protagonist": protagonist and (protagonist.name or story.parse.words[protagonist.mentions[0]]),
            "events": [_event(document, story, clause, protagonist) for clause in members],
            "links": _links(story.links, members),
        }
        for number, (protagonist, members) in enumerate(chosen if grouping == "participants" else chosen[:1])
        if len(members) >= min_events
    ]


def _rank(story: Story, entity: Entity, events: list[Clause]) -> tuple[int, ...]:
    weight = len(events) * (_PERSON_WEIGHT if entity.is_person else 1)
    as_topic = sum(entity in story.taking_part(event.topics) for event in events)
    return entity.name != PROTAGONIST, -weight, -as_topic, not entity.members, -len(entity.mentions), entity.mentions[0]


def _stands_out(story: Story, entity: Entity, events: list[Clause]) -> bool:
    """Whether one can be called the main participant: no one can in a report where each takes part once."""
    if entity.name == PROTAGONIST:
        return True
    if len(events) > 1:  # but not a place at which several things happen
        return any(entity in story.taking_part(event.topics + event.subjects) for event in events) or entity.is_person
    is_topic = entity in story.taking_part(story.events[0].topics or story.events[0].subjects)
    return len(story.parse.sentence_starts) == 1 and (entity.is_person or is_topic)


def _links(links: list[Link], events: Sequence[Clause]) -> list[Row] | None:
    place = {event: number for number, event in enumerate(events)}
    rows = [
        {"source": place[link.source], "target": place[link.target], "type": link.type, "cue": link.cue}
        for link in links
        if link.source in place and link.target in place
    ]
    return sorted(rows, key=lambda row: (row["source"], row["target"])) or None


def _event(document: str, story: Story, clause: Clause, protagonist: Entity | None) -> Row:
    def write(tokens: list[int]) -> str | None:
        if protagonist in story.taking_part(tokens):
            return PROTAGONIST
        is_written = tokens and tokens[0] != IMPLIED
        return _describe(story.parse, tokens[0], story.entities.get(tokens[0])) if is_written else None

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
        "modality": clause.modality,
        "type": clause.type,
        "document": document,
        "start": clause.start,
        "end": clause.end,
        "text": story.parse.sentence(clause.token),
        "arguments": story.arguments[clause],
    }


def _describe(parse: Parse, token: int, entity: Entity | None) -> str:
    """A participant other than the protagonist: `someone` for a named person or a pronoun's, else the head word."""
    word = parse.word(token)
    if entity is not None:
        by_name = entity.name is not None and (parse.pos[token] == "PROPN" or parse.words[token] == entity.name)
        if by_name and (entity.is_person or (entity.kind == NAMED and parse.relations[token] == "nsubj")):
            return "someone"
        if word in PRONOUNS and entity.is_person:
            first = entity.mentions[0]
            described = PRONOUNS[word] in (MALE, FEMALE) and entity.name is None and parse.pos[first] == "NOUN"
            return parse.lemmas[first] if described else "someone"
    return word if parse.pos[token] in ("ADJ", "VERB", "PRON") else parse.lemmas[token]
