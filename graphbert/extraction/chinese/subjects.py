"""A verb's written subject. The parser's own choice is one feature among several."""

from ..learned import is_a, log_odds
from ..parse import Parse
from ..words import PRONOUNS, is_nickname
from .dictionary import PLACE_ENDINGS, word_class
from .segments import is_bracketed

_TOWARDS = ("与", "同", "跟", "对", "向", "给", "沿")
_REACH = 25  # tokens
_LEAST_ODDS = -0.5


def is_person(parse: Parse, token: int) -> bool:
    word = parse.words[token]
    return is_nickname(word) or word in PRONOUNS or parse.entities[token] == "PERSON" or is_a("zh-person", word)


def is_individual(parse: Parse, token: int) -> bool:
    return is_person(parse, token) and (parse.pos[token] != "NOUN" or is_nickname(parse.words[token]))


def can_act(parse: Parse, noun: int) -> bool:
    word = parse.words[noun]
    is_name = parse.pos[noun] == "PROPN" and not word.endswith(PLACE_ENDINGS)
    return (
        is_name or is_person(parse, noun) or is_a("zh-organization", word) or word.endswith(tuple("车船机队方们局部院"))
    )


def candidates(parse: Parse, verb: int, segment: range) -> list[int]:
    tokens = range(max(segment.start, verb - _REACH), verb)
    # In 客车与迎面而来的货车相撞, all from the preposition to the verb is its object.
    stop = next((token for token in tokens if parse.tags[token] == "P" and parse.words[token] in _TOWARDS), verb)
    tokens = range(tokens.start, stop) if "VV" not in parse.tags[verb - 1 : verb] else tokens
    return [token for token in tokens if parse.tags[token] in ("NN", "NR", "PN", "M", "CD", "ETC")]


def subject_features(parse: Parse, noun: int, verb: int, segment: range) -> list[str]:
    tags, word, head = parse.tags, parse.words[noun], parse.heads[noun]
    between = tags[noun + 1 : verb]
    opener = next(
        (tag for tag in reversed(tags[segment.start : noun]) if tag in ("P", "BA", "LB", "VV", "VE", "LC")), ""
    )
    kind = "person" if is_person(parse, noun) else "actor" if can_act(parse, noun) else "thing"
    whose = "own" if head == verb else "governor's" if head == parse.heads[verb] else "other"
    return [
        *("", f"word {word}", f"last {word[-1]}", f"{tags[noun]} {word_class(word)}", f"entity {parse.entities[noun]}"),
        *(f"{whose} {parse.relations[noun]}", f"{kind} {whose} {parse.relations[noun]}", f"{kind} after {opener}"),
        *(
            f"then {tags[noun + 1]} {min(verb - noun, 4)}",
            f"then {parse.words[noun + 1]}",
            f"{kind} {parse.words[verb]}",
        ),
        f"{sum(tag in ('NN', 'NR', 'PN') for tag in between) > 0} {'P' in between} {'VV' in between} {kind}",
        *(f"past {tag}" for tag in sorted(set(between))),
    ]


def written_subject(parse: Parse, verb: int, segment: range, taken: set[int]) -> int | None:
    """The likeliest word before the verb in its segment, of those not `taken` for another role."""
    odds = {
        noun: log_odds("zh-subject", subject_features(parse, noun, verb, segment))
        for noun in candidates(parse, verb, segment)
        if noun not in taken and not is_bracketed(parse, noun)
    }
    for noun in odds:  # the corpus leaves many a plain subject unmarked
        if parse.heads[noun] == verb and parse.relations[noun] in ("nsubj", "nsubjpass"):
            odds[noun] += 1.5
        elif noun + 1 == verb and parse.words[parse.heads[noun]] in ("使", "令", "使得") and parse.heads[noun] < noun:
            odds[noun] += 3
    best = max(odds, key=odds.__getitem__, default=None)
    return best if best is not None and odds[best] > _LEAST_ODDS else None
