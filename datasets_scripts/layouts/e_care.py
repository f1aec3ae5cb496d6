"""e-CARE's causal questions: a premise, two hypotheses, and whether its cause or its effect is asked for."""

from ..files import Placed, Source
from .layout import Layout

_HYPOTHESES = ("hypothesis1", "hypothesis2")
_FIELDS = ("index", "premise", "ask-for", "label", *_HYPOTHESES)


def _read(source: Source) -> Placed:
    for place, record in source.records():
        if (asked := record.get("ask-for")) not in ("cause", "effect"):
            raise source.error(place, f"ask-for is {asked!r:.30}; use cause or effect")
        events = {"context": [record.get("premise")], "candidates": [record.get(name) for name in _HYPOTHESES]}
        yield place, {"id": record.get("index"), **events, "label": record.get("label"), "ask_for": asked}


LAYOUTS = [Layout("e-care", "questions", lambda source: source.has_fields("premise", *_HYPOTHESES), _read, _FIELDS)]
