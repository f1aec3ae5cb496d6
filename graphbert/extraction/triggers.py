"""Events that a trigger detector picked, with participants from the parse."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .clause import Clause
from .parse import Parse


def triggered_clauses(parse: Parse, clauses: Sequence[Clause], triggers: Sequence[Mapping[str, Any]]) -> list[Clause]:
    """One clause for each span among `triggers` (`{start, end, type, score}`), under its likeliest type."""
    by_token = {clause.token: clause for clause in clauses}
    likeliest = {(found["start"], found["end"]): found for found in sorted(triggers, key=lambda found: found["score"])}
    picked = []
    for (start, end), trigger in sorted(likeliest.items()):
        if (token := parse.head_of_span(start, end)) is None:
            continue
        clause = by_token.get(token) or _nominal_clause(parse, token, by_token)
        # A Chinese trigger may be part of a word or several words, so it is its own predicate.
        predicate = parse.text[start:end] if parse.language == "zh" else clause.predicate
        picked.append(replace(clause, predicate=predicate, start=start, end=end, type=trigger["type"]))
    return picked


def _nominal_clause(parse: Parse, noun: int, by_token: dict[int, Clause]) -> Clause:
    """An event written as a noun takes its participants from its verb (工厂发生火灾), or else from its modifier."""
    clause = Clause(noun, parse.lemmas[noun], parse.starts[noun], parse.end(noun))
    governor = by_token.get(parse.heads[noun])
    if governor is not None and noun in governor.objects and noun not in governor.topics:
        return replace(clause, subjects=governor.subjects, obliques=governor.obliques, negated=governor.negated)
    if (modifier := parse.child(noun, "nsubj", "poss", "compound")) is not None:
        clause.subjects = [modifier]
    if (patient := parse.child(noun, "obj")) is not None:
        clause.objects = [patient]
    return clause
