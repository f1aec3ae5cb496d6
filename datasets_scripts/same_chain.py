"""Wrong candidates that share the answer's topic, so that matching words cannot tell them from it."""

from collections.abc import Sequence

from .events import WORD_FIELDS, event_text, normalize_event
from .values import Row

KINDS = ("earlier", "later", "repeat", "negated", "swapped")


def identity_of(event: Row) -> str:
    """What two candidates of one question may not share."""
    return event_text(event).lower()


class SameChain:
    """Finds distractors in a question's own chain. Events are numbers, and those that it makes up join `events`."""

    def __init__(self, events: list[Row], identities: list[str]) -> None:
        self.events, self.identities = events, identities
        self._altered: dict[tuple[str, int], list[int]] = {}

    def of_kind(self, kind: str, chain: Sequence[int], start: int, end: int) -> list[int]:
        """The distractors for `chain[end]` after the context `chain[start:end]`, nearest first.

        Args:
            kind: An "earlier" event than the context, a "later" one than the answer, a "repeat" of a context event, or
                the answer "negated" or with its subject and object "swapped". The last two need events with fields.
        """
        if kind in ("negated", "swapped"):
            return self._altered_answer(kind, chain[end])
        found = {"earlier": chain[:start][::-1], "later": chain[end + 1 :], "repeat": chain[start:end][::-1]}[kind]
        taken = {self.identities[event] for event in chain[end if kind == "repeat" else start : end + 1]}
        return [event for event in found if self.identities[event] not in taken]

    def _altered_answer(self, kind: str, answer: int) -> list[int]:
        if (kind, answer) not in self._altered:
            self._altered[kind, answer] = []
            if altered := _altered(self.events[answer], kind):
                self._altered[kind, answer].append(len(self.events))
                self.events.append(altered)
                self.identities.append(identity_of(altered))
        return self._altered[kind, answer]


def _altered(event: Row, kind: str) -> Row | None:
    """Without the source sentence, which says something else."""
    if event["predicate"] is None:
        return None
    fields = {name: event[name] for name in (*WORD_FIELDS, "negated")}
    if kind == "negated":
        return normalize_event(fields | {"negated": not event["negated"], "role": event["role"]})
    subject, direct_object = event["subject"], event["object"]
    if not subject or not direct_object or subject.lower() == direct_object.lower():
        return None
    role = {"subj": "obj", "obj": "subj"}.get(event["role"], event["role"])
    return normalize_event(fields | {"subject": direct_object, "object": subject, "role": role})
