"""An event's participants, time and place as they are written."""

from collections.abc import Iterator
from datetime import datetime

from datasets_scripts.files import Row

from .chinese.setting import is_place
from .clause import FUTURE, IMPLIED, INTENDED, Clause
from .dates import resolve_date
from .english.dependents import trailing_times
from .entities import Entity
from .learned import is_a
from .parse import SENTENCE_REACH, Parse
from .words import word_set

_LOCATIVES = word_set(
    """in at on near off outside inside across along around through throughout into onto to from over under behind
    在 于 从 往"""
) | {"out of", ""}
_SURELY_LOCATIVES = word_set("near outside inside across along behind aboard 在")
_PLAIN = word_set("in at on 在 于")  # these add nothing to a time or a place
_PLACES = ("GPE", "LOC", "FAC")
_SETS_SCENE = word_set("发生 突发 有")
_AMOUNTS = ("MONEY", "PERCENT", "QUANTITY")
_MOVES = frozenset("往到至入进达赴")  # what follows 送往 or 赶到 is a place
# What hangs on a noun and is no part of its name.
_BESIDE = (
    "conj",
    "cc",
    "preconj",
    "appos",
    "relcl",
    "advcl",
    "parataxis",
    "case",
    "cop",
    "nsubj",
    "aux",
    "mark",
    "dep",
)


def arguments_of(parse: Parse, clause: Clause, entities: dict[int, Entity], today: datetime | None) -> list[Row]:
    """`{role, text, start, end, value}` for each, where `value` is a time's date or the name behind a pronoun."""
    arguments: dict[tuple[str, range], Row] = {}
    for role, head, tokens in _phrases(parse, clause):
        if role in ("time", "place") and len(tokens) > 1 and parse.word(tokens.start) in _PLAIN:
            tokens = tokens[1:]
        start = parse.starts[tokens.start]
        end = parse.ends[tokens[-1]]
        if role == "content" and end - start > SENTENCE_REACH:
            continue
        text, value = parse.text[start:end], None
        if role == "time":
            value = resolve_date(time_phrase(parse, tokens), today, clause.modality in (FUTURE, INTENDED))
        elif (entity := entities.get(head)) is not None and entity.mentions[0] != head:
            name = entity.name or _first_mention(parse, entity, head)
            is_sure = parse.word(head) != "it" or (role == "subject" and entity.name)  # other guesses often miss
            value = name if name and name not in text and is_sure else None
        arguments[role, tokens] = {
            "role": role,
            "text": text,
            "start": start,
            "end": end,
            "value": value,
        }
    return list(arguments.values())


def time_phrase(parse: Parse, tokens: range) -> str:
    """The cleaned words, spaced as they were."""
    gaps = (" " * (token > tokens.start and parse.starts[token] > parse.ends[token - 1]) for token in tokens)
    return "".join(gap * (parse.language == "en") + parse.words[token] for gap, token in zip(gaps, tokens, strict=True))


def _first_mention(parse: Parse, entity: Entity, head: int) -> str | None:
    first = entity.mentions[0]
    if parse.pos[head] != "PRON" or parse.pos[first] == "PRON":
        return None
    tokens = _noun_phrase(parse, first, None)
    return parse.text[parse.starts[tokens.start] : parse.ends[tokens[-1]]]


def _phrases(parse: Parse, clause: Clause) -> Iterator[tuple[str, int, range]]:
    """Each argument's role, head and tokens."""
    for role, nouns in (("subject", clause.subjects), ("object", clause.objects)):
        for noun in nouns:
            if noun == IMPLIED:
                continue
            tokens = _noun_phrase(parse, noun, clause)
            is_scene = role == "subject" and not _SETS_SCENE.isdisjoint(
                parse.words[noun + 1 : clause.token]
            )  # 四川发生地震
            if (
                parse.language == "zh"
                and (is_scene or clause.predicate[-1] in _MOVES)
                and _is_place(parse, "", noun)
                and (is_scene or role == "object")
            ):
                yield "place", noun, tokens
            else:
                yield role, noun, tokens
            yield from _trailing_places(parse, noun, clause)
    for preposition, nouns in clause.obliques:
        for noun in nouns:
            tokens = _noun_phrase(parse, noun, clause)
            role = _role(parse, preposition, noun, clause)
            opening = tokens.start - len(preposition.split())
            if (
                role not in ("object", "indirect_object")
                and preposition
                and parse.word(opening) == preposition.split()[0]
            ):
                tokens = range(opening, tokens.stop)
            yield role, noun, tokens
    for time in clause.times:
        yield "time", IMPLIED, time
    if parse.language == "en" and not clause.is_noun:
        for content in parse.dependents(clause.token, "ccomp", "xcomp"):
            if content not in clause.objects and clause.token not in (tokens := parse.phrase(content)):
                yield "content", IMPLIED, tokens


def _is_place(parse: Parse, preposition: str, noun: int) -> bool:
    is_known = is_place(parse, noun) if parse.language == "zh" else is_a("en-place", parse.lemmas[noun])
    if is_known or parse.entities[noun] in _PLACES:
        return preposition in _LOCATIVES or preposition in _SURELY_LOCATIVES
    is_name = parse.pos[noun] == "PROPN" and parse.entities[noun] not in ("DATE", "TIME", "PRODUCT")
    return (preposition in _SURELY_LOCATIVES and parse.language == "en") or (
        is_name and preposition in ("in", "at", "在")
    )


def _role(parse: Parse, preposition: str, noun: int, clause: Clause) -> str:
    if parse.entities[noun] in _AMOUNTS or parse.pos[noun] == "NUM":
        return "amount"
    if _is_place(parse, preposition, noun) or (preposition == "" and clause.predicate[-1] in _MOVES):
        return "place"
    if not clause.objects and is_a("en-object", f"{parse.lemmas[clause.token]} {preposition}"):
        return "object"  # "waited for the bus"
    return "indirect_object" if preposition in ("to", "向", "给", "对") else "other"


def _places_on(parse: Parse, noun: int) -> list[tuple[int, int]]:
    """The preposition and the noun of each place that hangs on a noun: "two suspects in Miami"."""
    phrases = [(each, parse.child(each, "pobj")) for each in parse.dependents(noun, "prep")]
    return [
        (preposition, place)
        for preposition, place in phrases
        if place is not None and parse.word(preposition) in ("in", "at", "near", "outside")
        if _is_place(parse, parse.word(preposition), place)
    ]


def _trailing_places(parse: Parse, noun: int, clause: Clause) -> Iterator[tuple[str, int, range]]:
    if noun > clause.token:
        for preposition, place in _places_on(parse, noun):
            yield "place", place, range(preposition, _noun_phrase(parse, place, clause).stop)


def _noun_phrase(parse: Parse, noun: int, clause: Clause | None) -> range:
    """The unbroken run of words that name a participant, without what the event has as a time or a place."""
    if clause is not None and noun == clause.token:
        words = {noun, *parse.dependents(noun, "det", "amod", "compound", "advmod", "nummod", "poss")}
    else:
        apart = set(parse.dependents(noun, *_BESIDE)) - {
            each
            for each in parse.children[noun]
            if parse.tags[each] in ("CD", "M", "LC") and parse.relations[each] in ("dep", "case")
        }
        if parse.language == "en":
            apart |= set(parse.dependents(noun, "acl"))
            if clause is not None and noun > clause.token:
                apart |= set(trailing_times(parse, noun))
                if noun in clause.objects:
                    apart |= {preposition for preposition, _ in _places_on(parse, noun)}
        words = set(parse.subtree(noun, ("relcl",))) - {each for top in apart for each in parse.subtree(top)}
        words -= {clause.token} if clause else set()
    first = last = noun
    while first - 1 in words and parse.words[first - 1] != "，":
        first -= 1
    while last + 1 in words and parse.words[last + 1] != "，":
        last += 1
    while (
        parse.language == "zh"
        and first < noun
        and parse.tags[first] in ("NT", "DEC", "P")
        and parse.word(first + 1) != "的"
    ):
        first += 1
    last -= last > noun and parse.words[last] in ("后", "之后", "时", "前", "之前")
    while first < noun and parse.pos[first] == "PUNCT" and not _is_paired(parse, first, first, last):
        first += 1
    while last > noun and parse.pos[last] == "PUNCT" and not _is_paired(parse, last, first, last):
        last -= 1
    return range(first, last + 1)


def _is_paired(parse: Parse, mark: int, first: int, last: int) -> bool:
    pair = next((pair for pair in ("()", '""', "（）", "“”", "《》") if parse.words[mark] in pair), None)
    return pair is not None and sum(word in pair for word in parse.words[first : last + 1]) % 2 == 0
