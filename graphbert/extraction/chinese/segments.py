"""A sentence as its stretches between commas, which are the scope of most Chinese function words."""

from collections.abc import Iterator

from ..parse import Parse

_PAUSES = frozenset("，,；;：:")
_LONGEST_ASIDE = 12  # tokens
_STOPS = frozenset("。！？!?")


def is_bracketed(parse: Parse, token: int) -> bool:
    """Whether a token lies within a short aside, as in (北纬37度，东经102度)."""
    before = "".join(parse.words[max(token - _LONGEST_ASIDE, 0) : token])
    is_open = max(before.rfind("("), before.rfind("（")) > max(before.rfind(")"), before.rfind("）"))
    return is_open and any(mark in word for word in parse.words[token : token + _LONGEST_ASIDE] for mark in ")）")


def segments_of(parse: Parse) -> Iterator[list[range]]:
    """Each sentence's segments, without the marks between them."""
    for first in parse.sentence_starts:
        sentence, segments, start = parse.sentence_tokens(first), [], first
        for token in (*sentence, sentence.stop):
            is_pause = token < sentence.stop and parse.words[token] in _PAUSES and not is_bracketed(parse, token)
            if token == sentence.stop or is_pause or parse.words[token] in _STOPS:
                if token > start:
                    segments.append(range(start, token))
                start = token + 1
        if segments:
            yield segments
