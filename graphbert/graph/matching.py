"""Finds the node for an event that a user typed."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from datasets_scripts.edges import EMPTY_OBJECTS, LIGHT_VERBS
from datasets_scripts.events import PROTAGONIST, event_text, is_factual, normalize_event
from datasets_scripts.values import DataError, Row, brief

from .contents import Contents
from .nodes import UNKNOWN, event_of_key, has_protagonist, readable
from .words import base_forms, is_past, words_of

NODES_LISTED = 8
_LONGEST_PREDICATE = 4  # words, or Chinese characters
_AUXILIARIES = {"be", "have", "do", "get"}
# Any of these may negate a verb or change who acts, so a text that holds one is not read without a parser.
_CUES = set(words_of("not t never cannot no none nobody nothing neither nor without hardly by 不没未无别非被遭"))
_OTHER_PEOPLE = re.compile(r"\b(?:him|her|me|us|them|you)\b|\s[A-Z]|[他她我你]")  # who could be the protagonist instead
_BEFORE_VERB = re.compile(
    r"(?:(?:an?|the) )?[a-z]+(?P<english> (?:(?:did|does|do) not|(?:didn|doesn|don) t|never))?"
    r"|(?:[^\sa-z不没未无别非被遭] ?){1,3}(?P<chinese>没 有|[不没未])?"
)


class AmbiguousEventError(DataError):
    """A text could mean several nodes, or cannot be read without a parser.

    Attributes:
        nodes: The keys of the nodes that it could mean, commonest first.
    """

    def __init__(self, message: str, nodes: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.nodes = list(nodes)


class _Reading(NamedTuple):
    predicate: str
    negated: bool
    role: str = "subj"
    preposition: str | None = None  # the protagonist's


class Matcher:
    """Reads words as an event is written out, else with the parser that builds chains, else as a plain clause."""

    def __init__(self, graph: Contents, popularity: np.ndarray, look_up: Callable[[list[Row]], np.ndarray]) -> None:
        self.keys, self.key, self.examples, self.look_up = graph.nodes.to_pylist(), graph.key, graph.examples, look_up
        self.by_predicate: dict[str, list[int]] = {}
        self.by_text: dict[str, int] = {}
        self.has_fields = False
        for node in np.argsort(-popularity, kind="stable").tolist():
            event = event_of_key(self.keys[node], self.key)
            self.has_fields |= bool(event["predicate"])
            shown = [event, event | {"subject": None}] if event["subject"] == PROTAGONIST else [event]
            for text in map(event_text, shown):
                self.by_text.setdefault(readable(text).lower(), node)
            self.by_predicate.setdefault(event["predicate"] or event["text"], []).append(node)
        self.ranks = {name: rank for rank, name in enumerate(self.by_predicate)}
        self.predicates = {name.lower(): name for name in self.by_predicate}
        self.predicates |= {word: kept for word, kept in graph.synonyms.items() if kept in self.by_predicate}
        self.spellings = {tuple(words_of(word)): name for word, name in self.predicates.items()}

    def match(self, text: str) -> int:
        """The node that `text` means, or `UNKNOWN`."""
        if (written := readable(text).lower()) in self.by_text:
            return self.by_text[written]
        if readings := list(self._written_out(text)):
            return self._only(text, self._nodes(readings, text))
        events, advice = _parse(text) if self.has_fields else ([], "")
        if events:
            return self._only(text, self._of_last(events))
        if reading := self._plain_clause(text):
            return self._only(text, self._nodes([reading], text))
        if near := self.near(text):
            raise self._ambiguous(text, near, advice)
        return UNKNOWN

    def near(self, text: str) -> list[int]:
        """The nodes of every predicate that `text` may hold, each predicate's commonest first."""
        groups = [self.by_predicate[name] for name in dict.fromkeys(self._predicates_in(words_of(text)).values())]
        return [
            node
            for _, node in sorted((pair for group in groups for pair in enumerate(group)), key=lambda pair: pair[0])
        ]

    def _only(self, text: str, nodes: list[int]) -> int:
        if len(nodes) > 1:
            raise self._ambiguous(text, nodes)
        return nodes[0] if nodes else UNKNOWN

    def _ambiguous(self, text: str, nodes: list[int], advice: str = "") -> AmbiguousEventError:
        keys = [self.keys[node] for node in nodes]
        message = f"{brief(text)} could mean {listed(keys)}; give a node's key in its place{advice}"
        return AmbiguousEventError(message, keys)

    def _written_out(self, text: str) -> Iterator[_Reading]:
        """Each way to read "X not pay bill", "police arrest X" or a predicate alone, as `event_text` writes them."""
        words = text.lower().rstrip(".").split()
        for subject in (0, 1) if "x" in words else (0,):
            negated = words[subject : subject + 1] in (["not"], ["不"])
            start = subject + negated
            ends = range(min(len(words), start + _LONGEST_PREDICATE), start, -1)
            end = next((end for end in ends if " ".join(words[start:end]) in self.predicates), None)
            if end is None:
                continue
            predicate, rest = self.predicates[" ".join(words[start:end])], words[end:]
            if _CUES.intersection(rest) - {"by"} or self._leads_to_verb(predicate, rest):
                continue
            if words[:subject] == ["x"] or not (subject or rest):
                yield _Reading(predicate, negated)
            elif rest[:1] == ["x"]:
                yield _Reading(predicate, negated, "obj")
            elif "x" in rest:
                yield _Reading(predicate, negated, "iobj", rest[rest.index("x") - 1])
                yield _Reading(predicate, negated, "iobj")

    def _leads_to_verb(self, predicate: str, rest: list[str]) -> bool:
        places = self._predicates_in(rest) if predicate in _AUXILIARIES else ()
        return any(is_past(rest[place]) or rest[place].endswith("ing") for place in places)

    def _of_last(self, events: list[Row]) -> list[int]:
        """The nodes of a sentence's last event that the graph knows. Facts go first, and among them X's own."""
        for event in sorted(events, key=lambda event: (is_factual(event), has_protagonist(event)))[::-1]:
            # In its document, the one whom this happened to may not have been the protagonist.
            exact, without_x = self.look_up([event, event | {"role": "subj"}]).tolist()
            if exact != UNKNOWN or without_x in self.examples.without_protagonist:
                return [without_x if exact == UNKNOWN else exact]
            predicate = self.predicates.get(event["predicate"]) if self.key == "event" else None
            if predicate and (nodes := self._nodes([_reading_of(event | {"predicate": predicate})], event_text(event))):
                return nodes
        return []

    def _plain_clause(self, text: str) -> _Reading | None:
        """The reading of "Mia ate the soup", "She didn't pay" or "小王点了面", and of nothing more involved."""
        words = words_of(text)
        found = self._predicates_in(words)
        for place, predicate in found.items():
            before, rest = _BEFORE_VERB.fullmatch(" ".join(words[:place])), words[place + 1 :]
            if not before or _CUES.intersection([words[0], *rest]):
                continue
            negation, past = before["english"] or before["chinese"], is_past(words[place])
            if words[place].isascii() and not (past or negation):
                continue
            opening = range(place - len((negation or "").split()))
            other_verbs = [at for at in found if at > place and _may_be_verb(words[at - 1], words[at])]
            if not (other_verbs or any(at in found for at in opening) or _OTHER_PEOPLE.search(text, 1)):
                return _Reading(predicate, bool(negation))
        return None

    def _predicates_in(self, words: list[str]) -> dict[int, str]:
        """The longest, then commonest, predicate that starts at each place, outside any earlier one."""
        found, free = {}, 0
        for place, word in enumerate(words):
            rests = [words[place + 1 : place + length] for length in range(_LONGEST_PREDICATE, 0, -1)]
            known = [(form, *rest) for rest in rests for form in base_forms(word) if (form, *rest) in self.spellings]
            if known and place >= free:
                spelling = min(known, key=lambda spelling: (-len(spelling), self.ranks[self.spellings[spelling]]))
                found[place], free = self.spellings[spelling], place + len(spelling)
        return found

    def _nodes(self, readings: Sequence[_Reading], text: str) -> list[int]:
        """The nodes of these readings. Of keys that hold participants, those with the most in `text` and no others."""
        words = words_of(text)
        given = {form for word in words for form in base_forms(word)} | {"someone", *text.lower().split()}
        named = {}
        for predicate in dict.fromkeys(reading.predicate for reading in readings):
            # "X take umbrella" is not the node of "take" without an object.
            has_object = any(
                w not in EMPTY_OBJECTS and not predicate.endswith(tuple(base_forms(w))) for w in words[-1:]
            )
            needs_object = self.key == "phrase" and predicate in LIGHT_VERBS and has_object
            for node in self.by_predicate[predicate]:
                event = event_of_key(self.keys[node], self.key)
                own = {word.lower() for word in _participants(event)}
                fits = all(word in given or (not word.isascii() and word in text) for word in own)
                if fits and _reading_of(event) in readings and (own or event["role"] != "subj" or not needs_object):
                    named[node] = len(own)
        most = max(named.values(), default=0)
        return [node for node, count in named.items() if count == most]


def listed(keys: Sequence[str]) -> str:
    more = f" or {len(keys) - NODES_LISTED:,} more" if len(keys) > NODES_LISTED else ""
    return ", ".join(map(brief, keys[:NODES_LISTED])) + more


def _parse(text: str) -> tuple[list[Row], str]:
    """The text's events, or else what stands in the way of reading them."""
    from ..extraction.reading import read_events  # most queries need none of extraction

    try:
        return [normalize_event(event) for event in read_events(text)], ""
    except ValueError as error:
        return [], f". To have sentences parsed: {error}"


def _may_be_verb(previous: str, word: str) -> bool:
    """After a clause's verb, "water" and "drinks" are nouns. In Chinese, no form tells."""
    return is_past(word) or word.endswith("ing") or previous in ("to", "and", "but", "then") or not word.isascii()


def _reading_of(event: Row) -> _Reading:
    role = event["role"] or "subj"
    preposition = event["preposition"] if role == "iobj" else None
    return _Reading(event["predicate"] or event["text"], bool(event["negated"]), role, preposition)


def _participants(event: Row) -> list[str]:
    slots = (event[slot] for slot in ("subject", "object", "preposition", "indirect_object"))
    return [word for slot in slots if slot and slot != PROTAGONIST for word in slot.split()]
