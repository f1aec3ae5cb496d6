"""The slots that a word's own dependents fill."""

import re

from ..clause import Clause
from ..parse import Parse
from ..words import word_set

_COMPLEMENTS = word_set("obj attr acomp")
_PREPOSITIONAL_DATIVES = word_set("to for")
_TIME_WORDS = word_set(
    """second minute hour day week fortnight month year decade century morning afternoon evening night noon midnight
    dawn dusk weekend today tonight yesterday tomorrow ago overnight a.m. p.m. am pm o'clock gmt utc summer winter
    autumn monday tuesday wednesday thursday friday saturday sunday january february april june july august september
    october november december"""
)
_CLOCK_OR_YEAR = re.compile(r"\d{1,2}(?::\d\d){1,2}(?:[ap]m)?|\d{4}-\d\d-\d\d|(?:1[5-9]|20)\d\d")
_TIME_PREPOSITIONS = word_set(
    "at on in by for since until till from to before after during within over around about between through throughout"
)


def read_dependents(parse: Parse, clause: Clause) -> None:
    lemmas, recipients = parse.lemmas, []
    for child in parse.children[clause.token]:
        relation = parse.relations[child]
        if relation == "punct":
            continue
        if (
            relation == "nsubj"
            and parse.word(child + 1) in ("later", "earlier")
            and lemmas[child] in {*_TIME_WORDS, "time"}
        ):
            clause.times.append(range(parse.phrase(child).start, child + 2))  # "but a day later closed it"
        elif relation in ("nsubj", "nsubjpass"):
            clause.topics = parse.conjuncts(child)
            clause.passive |= relation == "nsubjpass"
        elif relation in ("npadvmod", "advmod", "obl:tmod", "obl:unmarked") and is_time(parse, child):
            clause.times.append(parse.phrase(child))
        elif relation == "oprd" and (clause.passive or clause.objects):
            clause.obliques.insert(0, ("", [child]))  # "was found guilty"
        elif relation in _COMPLEMENTS or (relation in ("xcomp", "oprd") and parse.pos[child] in ("ADJ", "NOUN")):
            clause.objects = clause.objects or parse.conjuncts(child)
        elif relation == "iobj" and lemmas[child] not in _PREPOSITIONAL_DATIVES:
            recipients = parse.conjuncts(child)
        elif relation in ("prep", "agent", "iobj") and parse.word(child) != "according":
            _read_preposition(parse, clause, child)
        elif relation in ("obl", "obl:agent", "nmod") and (case := parse.child(child, "case")) is not None:
            _add_phrase(parse, clause, lemmas[case], child, child)
        elif relation == "npadvmod" and parse.entities[child] in ("PERCENT", "MONEY", "QUANTITY"):
            clause.obliques.append(("by", [child]) if not clause.passive else ("", [child]))  # "fell 4 percent"
        elif lemmas[child] == "home" and relation in ("advmod", "npadvmod"):
            clause.objects = clause.objects or [child]
        elif relation == "auxpass":
            clause.passive = True
        elif relation == "prt":
            clause.predicate += " " + lemmas[child]
    if recipients and clause.objects:
        clause.obliques.insert(0, ("to", recipients))
    elif recipients:
        clause.objects = recipients
    # Parsers hang a time on the nearest noun: "arrested a man in Leeds on Monday".
    for noun in (*clause.objects, *(noun for _, nouns in clause.obliques for noun in nouns)):
        clause.times += [parse.phrase(time) for time in trailing_times(parse, noun) if noun > clause.token]


def is_time(parse: Parse, noun: int) -> bool:
    if parse.lemmas[noun] in _TIME_WORDS or _CLOCK_OR_YEAR.fullmatch(parse.words[noun]):
        return parse.entities[noun] not in ("MONEY", "ORG") and parse.word(noun + 1) != "old"
    return parse.entities[noun] in ("DATE", "TIME") and parse.lemmas[noun] not in ("old", "age")


def trailing_times(parse: Parse, noun: int) -> list[int]:
    """The heads of the time phrases that hang on a noun, or on a place that hangs on it."""
    times = []
    for child in parse.dependents(noun, "prep", "npadvmod"):
        inner = child if parse.relations[child] == "npadvmod" else parse.child(child, "pobj")
        if inner is None or child < noun:
            continue
        if is_time(parse, inner) and (inner == child or parse.lemmas[child] in _TIME_PREPOSITIONS):
            times.append(child)
        elif inner - noun < 20:
            times += trailing_times(parse, inner)
    return times


def _read_preposition(parse: Parse, clause: Clause, first: int) -> None:
    name, preposition = parse.lemmas[first], first
    if (inner := parse.child(first, "prep")) is not None and parse.child(first, "pobj") is None:
        name, preposition = f"{name} {parse.lemmas[inner]}", inner  # "out of"
    elif parse.word(first + 1) in ("of", "to") and parse.relations[first + 1] == "pcomp":
        name = f"{name} {parse.word(first + 1)}"  # "because of"
    if (noun := parse.child(preposition, "pobj")) is not None:
        _add_phrase(parse, clause, name, first, noun)
    for other in parse.dependents(first, "conj", "prep"):  # "in Leeds and in York"; "from Leeds to York"
        if other != preposition and (noun := parse.child(other, "pobj")) is not None:
            _add_phrase(parse, clause, parse.lemmas[other], other, noun)


def _add_phrase(parse: Parse, clause: Clause, preposition: str, head: int, noun: int) -> None:
    if is_time(parse, noun) and preposition.partition(" ")[0] in _TIME_PREPOSITIONS:
        clause.times.append(parse.phrase(head))
    else:
        clause.obliques.append((preposition, parse.conjuncts(noun)))
