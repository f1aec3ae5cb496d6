"""Text to `Parse` with spaCy, which is imported only when something needs parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ..core.speedups import use_numpy_blas
from .chinese.dictionary import recut
from .cleaning import BREAK, CleanText
from .fragments import Rewording, reword
from .parse import RELATIONS, Parse
from .words import NICKNAMES

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

DEFAULT_MODELS = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"}
BATCH_SIZE = 256
# The parser's memory grows with the text that it is given at once, so a longer paragraph is cut at a sentence's end.
MAX_PASSAGE = 10_000
# spaCy keeps every string that it has met. Loading the model afresh now and then keeps memory flat.
MAX_NEW_STRINGS = 200_000

_LAST_STOP = re.compile(r".*(?:[.!?]\s|[。！？])|.*\s", re.DOTALL)
_STOPS = ("。", "！", "？")
_COLUMNS: list[int | str] = ["ORTH", "LEMMA", "POS", "TAG", "DEP", "ENT_TYPE", "HEAD", "SENT_START"]
_INSTALL_EXTRA = "pip install spacy spacy-pkuseg opencc"


class MissingParserError(ValueError):
    """spaCy or one of its models is absent or unusable: no fault of any one document."""


def _load_model(name: str) -> Language:
    download = f"python -m spacy download {name}"
    try:
        import spacy
    except ImportError:
        raise MissingParserError(f"parsing text needs spaCy and {name}: run `{_INSTALL_EXTRA} && {download}`") from None
    try:
        model = spacy.load(name)
    except OSError:
        raise MissingParserError(f"spaCy has no model {name}: run `{download}`") from None
    except ImportError:
        raise MissingParserError(f"{name} needs a word segmenter: run `{_INSTALL_EXTRA}`") from None
    if model.lang not in DEFAULT_MODELS or not model.has_pipe("parser"):
        raise MissingParserError(f"{name} is not an English or Chinese model with a parser: try en_core_web_sm")
    if model.lang == "zh":
        if find_spec("opencc") is None:
            raise MissingParserError(f"Chinese text needs OpenCC: run `{_INSTALL_EXTRA}`")
        _mend_segmenter(model)
    use_numpy_blas(model)
    return model


def _mend_segmenter(model: Language) -> None:
    from spacy.tokens import Doc

    segmenter: Any = model.tokenizer
    if getattr(segmenter, "segmenter", None) == "pkuseg":
        segmenter.pkuseg_update_user_dict([*NICKNAMES, "不得不"])  # it cuts 小陈端起 as 小, 陈端, 起

    def segment(text: str) -> Doc:
        words = [word for part in text.split() for word in recut([token.text for token in segmenter(part)])]
        return Doc(model.vocab, words, [False] * len(words))

    model.tokenizer = segment


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """What is parsed at once, each with its offset."""
    for line in re.finditer(r"\S(?:.*\S)?", text):
        start, end = line.span()
        while start < end:
            stop = end
            if end - start > MAX_PASSAGE:
                last_stop = _LAST_STOP.match(text, start, start + MAX_PASSAGE)
                stop = last_stop.end() if last_stop else start + MAX_PASSAGE
            yield start, " ".join(text[start:stop].split())  # the parser takes other white space for words
            start = stop


class SpacyParser:
    def __init__(self, name: str) -> None:
        self.name = name
        self._load()

    def _load(self) -> None:
        self.model = _load_model(self.name)
        self.language = str(self.model.lang)
        self._string_limit = len(self.model.vocab.strings) + MAX_NEW_STRINGS

    def __call__(self, documents: Sequence[Sequence[str]]) -> list[Parse]:
        """Each document is given as parts that no sentence crosses. Offsets count in the parts joined by spaces."""
        if len(self.model.vocab.strings) > self._string_limit:
            self._load()
        parses = [Parse(" ".join(parts), self.language) for parts in documents]
        cleaned = [CleanText(BREAK.join(parts), self.language) for parts in documents]
        owned = [(number, *passage) for number, clean in enumerate(cleaned) for passage in _passages(clean.text)]
        for group in _groups([passage for *_, passage in owned]):
            docs = self.model.pipe([passage for *_, passage in owned[group]], batch_size=BATCH_SIZE)
            for (number, offset, _), doc in zip(owned[group], docs, strict=True):
                _append(parses[number], doc, cleaned[number], offset)
        if self.language == "en":
            self._mend_fragments(parses)
        return parses

    def _mend_fragments(self, parses: list[Parse]) -> None:
        from spacy.tokens import Doc

        reworded = [
            (parse, rewording)
            for parse in parses
            for first in parse.sentence_starts
            if (rewording := reword(parse, parse.sentence_tokens(first)))
        ]
        docs = (
            Doc(self.model.vocab, each.words, sent_starts=[place == 0 for place in range(len(each.words))])
            for _, each in reworded
        )
        for (parse, rewording), doc in zip(reworded, self.model.pipe(docs, batch_size=BATCH_SIZE), strict=True):
            _relabel(parse, rewording, doc)


def _groups(texts: list[str]) -> Iterator[slice]:
    """Runs of texts small enough to parse together: spaCy's own batches count texts, however long."""
    first = size = 0
    for number, text in enumerate(texts):
        size += len(text)
        if size >= 5 * MAX_PASSAGE or number == len(texts) - 1:
            yield slice(first, number + 1)
            first, size = number + 1, 0


def _append(parse: Parse, doc: Doc, clean: CleanText, position: int) -> None:
    # One array for the passage: reading the same through Token objects costs a tenth of the parse itself.
    table = doc.to_array(_COLUMNS)
    strings = doc.vocab.strings
    words, lemmas, pos, tags, relations, entities = (
        [strings[key] for key in column] for column in table[:, :6].T.tolist()
    )
    distances, openings = table[:, 6:].astype("int64").T.tolist()
    if parse.language == "zh":  # its sentences end at a stop, and the parser also ends them at commas
        openings = [0] + [
            before in _STOPS or (before == "”" and earlier in _STOPS) for earlier, before in pairwise(["", *words[:-1]])
        ]
        openings = [opening and word != "”" for opening, word in zip(openings, words, strict=True)]
    spans = []
    for word in words:
        position = clean.text.index(word, position) + len(word)
        spans.append(clean.span(position - len(word), position))
    parse.extend(
        words=words,
        lemmas=lemmas,
        pos=pos,
        tags=tags,
        relations=relations,
        entities=entities,
        heads=[token + distance for token, distance in enumerate(distances)],
        starts=[start for start, _ in spans],
        ends=[end for _, end in spans],
        opens_sentence=[opening == 1 for opening in openings],
    )


def _relabel(parse: Parse, rewording: Rewording, doc: Doc) -> None:
    """Give a sentence the labels of its rewording, unless that parse leans on a word that was put in."""
    tokens = rewording.tokens
    kept = [(token, new, tokens[new.head.i]) for token, new in zip(tokens, doc, strict=True) if token is not None]
    if any(head is None or (token == rewording.verb and new.pos_ != "VERB") for token, new, head in kept):
        return
    for token, new, head in kept:
        parse.lemmas[token], parse.pos[token] = new.lemma_.lower() or new.lower_, new.pos_
        parse.tags[token] = rewording.tag if token == rewording.verb else new.tag_
        parse.entities[token] = new.ent_type_
        parse.attach(token, token if head is None else head, RELATIONS.get(new.dep_, new.dep_))
