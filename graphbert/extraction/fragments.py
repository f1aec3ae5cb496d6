"""Orders and headlines, which spaCy's models mostly take for strings of nouns.

Such a sentence is reworded as an ordinary one ("You must boil water", "Storm will hit coast"), parsed again, and
given the labels of that parse.
"""

from dataclasses import dataclass

from datasets_scripts.events import PROTAGONIST

from .learned import look_up
from .parse import Parse

_FINITE = ("VBD", "VBZ", "VBP", "MD")
_OPENERS = {"then", "first", "next", "now", "finally", "please", "just", "also", "meanwhile", "and", ",", '"'}
_SUBORDINATORS = {"until", "if", "when", "while", "before", "after", "once", "so", "that", "as", "because", "which"}
_OPENS_OBJECT = {"the", "a", "an", "your", "it", "them", "each", "all", "some", "both", "any", "up", "off", "out"}
_LONGEST = 40  # tokens
# The log-odds of being a verb that a word needs, by how much its place already says so.
_LIKELY, _UNLIKELY = -1.0, -3.5


@dataclass
class Rewording:
    """`words` to parse, with the document's token for each, or None for one that was put in."""

    words: list[str]
    tokens: list[int | None]
    verb: int | None = None
    tag: str = ""  # the verb's, as it was written


def reword(parse: Parse, sentence: range) -> Rewording | None:
    """An ordinary sentence that says the same, where this one seems to have been misread."""
    if not 2 <= len(sentence) <= _LONGEST:
        return None
    words = parse.words[sentence.start : sentence.stop]
    is_title = _is_title(words)
    if is_title:
        words = [word if word.isupper() and len(word) < 5 and not is_title > 1 else word.lower() for word in words]
    tokens: list[int | None] = list(sentence)
    if PROTAGONIST in words and len(parse.sentence_starts) == 1:  # typed: "A dog bit X"
        words = [
            "him" if word == PROTAGONIST and place else "Tom" if word == PROTAGONIST else word
            for place, word in enumerate(words)
        ]
        if _order(parse, sentence, is_title) is None:
            return Rewording(words, tokens) if words[-1] in ".!?" else Rewording([*words, "."], [*tokens, None])
    if (verb := _order(parse, sentence, is_title)) is not None:
        inserted, written, tag = ["you", "must"], parse.word(verb), "VB"
    elif found := _headline(parse, sentence, is_title):
        verb, written, tag = found
        inserted = ["has"] if tag == "VBD" else ["will"]
    elif is_title:
        return Rewording(words, tokens)
    else:
        return None
    place = verb - sentence.start
    words[place : place + 1] = [*inserted, written]
    tokens[place:place] = [None] * len(inserted)
    return Rewording(words, tokens, verb, tag)


def _is_title(words: list[str]) -> int:
    """1 for Title Case, 2 for CAPITALS."""
    long = [word for word in words if len(word) > 3 and word.isalpha()]
    if len(long) >= 2 and all(word.upper() == word for word in words):
        return 2
    return len(long) >= 3 and all(word[0].isupper() for word in long) and words[-1] not in '."'


def base_form(word: str) -> str | None:
    """The verb of which `word` would be the present or the regular past."""
    stems = [word]
    if word.endswith("s"):
        stems = [word[:-1], word[:-2], word[:-3] + "y"]
    elif word.endswith("ed"):
        stems = [word[:-1], word[:-2], word[:-3], word[:-3] + "y"]
    return next((stem for stem in (*stems, word) if look_up("en-verb", stem) is not None), None)


def _is_finite(parse: Parse, token: int) -> bool:
    return parse.tags[token] in _FINITE and (parse.pos[token] == "AUX" or base_form(parse.lemmas[token]) is not None)


def _order(parse: Parse, sentence: range, is_title: int) -> int | None:
    """The verb of "Water the soil" or "Season with salt"."""
    verb = next((token for token in sentence[:-1] if parse.word(token) not in _OPENERS), None)
    if verb is None or (odds := look_up("en-verb", parse.word(verb))) is None or parse.pos[verb] == "AUX":
        return None
    if parse.tags[verb] in ("VBD", "VBN") and parse.word(verb + 1) in ("by", "in", "on", "at"):  # "Hit by a car"
        return None
    if parse.tags[verb] == "VB" and parse.relations[verb] == "root":
        return None
    following, has_stop = parse.word(verb + 1), parse.words[sentence[-1]] in ".!"
    if following in _OPENS_OBJECT:
        return verb if parse.tags[verb] != "VBD" else None
    for token in range(verb + 1, sentence.stop):
        if parse.word(token) in _SUBORDINATORS:
            break
        if _is_finite(parse, token) and (parse.tags[token] != "VBD" or token > verb + 1 or odds < 1):
            is_noun = parse.tags[token] == "VBZ" and (look_up("en-verb", parse.lemmas[token]) or 0) < _LIKELY < odds
            if not is_noun:
                return None
    if following == "to" and odds < 0:  # "Bank to cut jobs"
        return None
    if following in ("of", "'s", ":", "-") or (parse.pos[verb + 1] == "PROPN" and not is_title and odds < 0):
        return None
    rival = _headline(parse, sentence, is_title)
    if rival and (look_up("en-verb", base_form(parse.word(rival[0])) or "") or 0) > min(odds, 0):
        return None
    return verb if odds > (_UNLIKELY if has_stop or parse.words[verb].islower() else _LIKELY) else None


def _headline(parse: Parse, sentence: range, is_title: int) -> tuple[int, str, str] | None:
    """The verb of "Storm hits coast", with the form to parse it in and its own tag."""
    best, best_odds = None, _UNLIKELY + 1
    for token in sentence:
        word = parse.word(token)
        if word in _SUBORDINATORS and token > sentence.start:
            break
        if parse.pos[token] == "AUX" or (_is_finite(parse, token) and not is_title):
            return None
        if parse.tags[token] == "VB" and parse.relations[token] == "root" and parse.child(token, "nsubj") is None:
            return None
        is_name = parse.words[token][0].isupper() and not is_title
        if token == sentence.start or is_name or not (base := base_form(word)):
            continue
        before = parse.word(token - 1)
        if parse.pos[token - 1] not in ("NOUN", "PROPN", "PRON", "NUM", "VERB") or parse.tags[token - 1] == "PRP$":
            continue
        is_plural = before.endswith("s") or before in ("police", "people", "men", "women", "children")
        if word.endswith("ed") and base != word:
            found = (token, word, "VBD")
        elif base != word and parse.tags[token - 1] != "NNS" and parse.pos[token - 1] != "NUM":
            found = (token, base, "VBZ")
        elif base == word and is_plural:
            found = (token, base, "VBP")
        else:
            continue
        # A verb comes early, and seldom last or before "of".
        odds = (look_up("en-verb", base) or 0) - 0.4 * (token - sentence.start - 1)
        odds -= 1.5 * (token == sentence[-1] or parse.word(token + 1) in (".", ",", "and")) + 3 * (
            parse.word(token + 1) == "of"
        )
        if odds > best_odds:
            best, best_odds = found, odds
    return best
