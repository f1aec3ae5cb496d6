"""A sentence as its stretches between commas, which are the scope of most Chinese function words."""

from collections.abc import Iterator

from ..parse import Parse

_PAUSES = frozenset("，,；;：:")
_STOPS = frozenset("。！？!?")


def segments_of(parse: Parse) -> Iterator[list[range]]:
    """Each sentence's segments, without the marks between them."""
    for first in parse.sentence_starts:
        sentence, segments, start = parse.sentence_tokens(first), [], first
        for token in (*sentence, sentence.stop):
            if token == sentence.stop or parse.words[token] in _PAUSES or parse.words[token] in _STOPS:
                if token > start:
                    segments.append(range(start, token))
                start = token + 1
        if segments:
            yield segments
