"""A document's text to its parse, and its parse to events in order with their links."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache

from datasets_scripts.files import Row

from . import chinese, english
from .arguments import arguments_of
from .chains import Story, build_chains
from .clause import BEFORE, Clause, Link
from .coreference import resolve
from .dates import is_point
from .entities import Clusters, from_clusters
from .order import in_order
from .parse import Parse, language_of
from .spacy_parser import DEFAULT_MODELS, SpacyParser
from .triggers import Trigger, place_triggers, triggered_clause

load_parser = cache(SpacyParser)


def read_events(text: str) -> list[Row]:
    """The events of one short text, in the order of time, exactly as its chain would hold them.

    A literal `X` in the text is the protagonist.

    ```python
    [event] = read_events("Tom was bitten by a dog")  # dog bite X
    ```

    Raises:
        MissingParserError: spaCy, or its model for the text's language, is not installed.
    """
    text = text[:-1] if text.endswith(" X.") else text  # spaCy would take it for an initial
    [parse] = load_parser(DEFAULT_MODELS[language_of(text)])([[text]])
    return [event for chain in build_chains("0", read_story(parse), "document", 1) for event in chain["events"]]


def read_story(
    parse: Parse,
    clusters: Clusters | None = None,
    triggers: Sequence[Trigger] | None = None,
    today: datetime | None = None,
) -> Story:
    """What a parsed document tells.

    Args:
        clusters: Coreference, in place of the built-in resolver's.
        triggers: The events, in place of those that the parse gives.
        today: The document's date.
    """
    language = chinese if parse.language == "zh" else english
    placed = place_triggers(parse, triggers or [])
    found = language.read_clauses(parse, {token for token, _ in placed})
    entities = resolve(parse, list(found.values())) if clusters is None else from_clusters(parse, clusters)
    if triggers is None:
        events = sorted((clause for clause in found.values() if not clause.carries), key=lambda clause: clause.start)
    else:
        events = [triggered_clause(parse, found[token], trigger) for token, trigger in placed]
    links = language.read_links(parse, events, found)
    links += _for_objects(events, links)
    first = _first_mentions(parse, events) if triggers is None else {}
    events = [event for event in events if event not in first]
    links = _distinct(
        [
            link._replace(source=first.get(link.source, link.source), target=first.get(link.target, link.target))
            for link in links
        ]
    )
    arguments = {event: arguments_of(parse, event, entities, today) for event in events}
    dates = {
        event: argument["value"]
        for event in events
        for argument in arguments[event]
        if argument["role"] == "time" and argument["value"] and is_point(argument["text"])
    }
    return Story(parse, in_order(events, links, dates), [link for link in links if link.cue], entities, arguments)


def _for_objects(events: list[Clause], links: list[Link]) -> list[Link]:
    """The vote in "had lost the vote" goes where the losing does."""
    nouns = {event.token: event for event in events if event.is_noun}
    return [Link(nouns[noun], link.target, BEFORE) for link in links for noun in link.source.objects if noun in nouns]


def _first_mentions(parse: Parse, events: list[Clause]) -> dict[Clause, Clause]:
    """The earlier event that each bare "the fire" repeats, which would else be counted twice."""
    latest: dict[tuple[str, bool, str | None], Clause] = {}
    repeats = {}
    for event in events:
        name = event.predicate, event.negated, event.modality
        adds_nothing = not (event.subjects or event.objects or event.obliques or event.times)
        is_definite = parse.language == "zh" or "the" in map(parse.word, parse.dependents(event.token, "det"))
        if event.is_noun and adds_nothing and is_definite and name in latest:
            repeats[event] = latest[name]
        elif event.is_noun or parse.language == "zh":
            latest[name] = event
    return repeats


def _distinct(links: list[Link]) -> list[Link]:
    """Each pair's first link of each type, preferring one that the text states."""
    kept: dict[tuple[Clause, Clause, str], Link] = {}
    for link in sorted(links, key=lambda link: link.cue is None):
        if link.source is not link.target and (link.target, link.source, link.type) not in kept:
            kept.setdefault((link.source, link.target, link.type), link)
    return list(kept.values())
