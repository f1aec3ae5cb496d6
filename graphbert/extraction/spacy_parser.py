"""Text to `Parse` with spaCy, which is imported only when something needs parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .parse import Parse

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

DEFAULT_MODELS = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"}
BATCH_SIZE = 256
# The parser's memory grows with the text that it is given at once, so a longer paragraph is cut at a sentence's end.
MAX_PASSAGE = 10_000
# spaCy keeps every string that it has met. Loading the model afresh now and then keeps memory flat.
MAX_NEW_STRINGS = 200_000

# English is often hard-wrapped, so only a blank line ends its paragraphs.
_PARAGRAPH_BREAK = {"en": re.compile(r"\n\s*\n"), "zh": re.compile(r"\n")}
_LAST_STOP = re.compile(r".*(?:[.!?]\s|[。！？])|.*\s", re.DOTALL)
_COLUMNS: list[int | str] = ["ORTH", "LEMMA", "POS", "TAG", "DEP", "ENT_TYPE", "HEAD", "SENT_START"]


class MissingParserError(ValueError):
    """spaCy or one of its models is absent or unusable: no fault of any one document."""


def load_model(name: str) -> Language:
    try:
        import spacy
    except ImportError:
        raise MissingParserError(
            'parsing text needs spaCy: run `pip install ".[extract]"` in graphbert\'s folder, or '
            f"`pip install spacy spacy-pkuseg`, then `python -m spacy download {name}`"
        ) from None
    try:
        model = spacy.load(name)
    except OSError:
        raise MissingParserError(f"spaCy has no model {name}: run `python -m spacy download {name}`") from None
    except ImportError:
        raise MissingParserError(f"{name} needs a word segmenter: run `pip install spacy-pkuseg`") from None
    if model.lang not in DEFAULT_MODELS or not model.has_pipe("parser"):
        raise MissingParserError(f"{name} is not an English or Chinese model with a parser: try en_core_web_sm")
    _use_numpy_blas(model)
    return model


def _use_numpy_blas(model: Language) -> None:
    """spaCy's own matrix library has no kernels for recent processors, so numpy's makes parsing faster."""
    from thinc.api import Model, NumpyOps

    ops = NumpyOps(use_blis=False)
    for _, component in model.pipeline:
        network = getattr(component, "model", None)
        for layer in network.walk() if isinstance(network, Model) else ():
            if type(layer.ops) is NumpyOps:
                layer.ops = ops


def passages(text: str, language: str) -> Iterator[str]:
    """Cut `text` into what is parsed at once, with single spaces: the parser takes other white space for words."""
    for paragraph in _PARAGRAPH_BREAK[language].split(text):
        paragraph = " ".join(paragraph.split())
        start = 0
        while len(paragraph) - start > MAX_PASSAGE:
            stop = _LAST_STOP.match(paragraph, start, start + MAX_PASSAGE)
            end = stop.end() if stop else start + MAX_PASSAGE
            yield paragraph[start:end].strip()
            start = end
        if paragraph:
            yield paragraph[start:].strip()


class SpacyParser:
    def __init__(self, name: str) -> None:
        self.name = name
        self._load()

    def _load(self) -> None:
        self.model = load_model(self.name)
        self.language = str(self.model.lang)
        self._string_limit = len(self.model.vocab.strings) + MAX_NEW_STRINGS

    def __call__(self, documents: Sequence[Sequence[str]]) -> list[Parse]:
        """Each document is given as parts that no sentence crosses. Offsets count in the parts joined by spaces."""
        if len(self.model.vocab.strings) > self._string_limit:
            self._load()
        parses = [Parse(" ".join(parts), self.language) for parts in documents]
        owned = [
            (parse, passage)
            for parse, parts in zip(parses, documents, strict=True)
            for part in parts
            for passage in passages(part, self.language)
        ]
        for group in _groups([passage for _, passage in owned]):
            docs = self.model.pipe([passage for _, passage in owned[group]], batch_size=BATCH_SIZE)
            for (parse, _), doc in zip(owned[group], docs, strict=True):
                _append(parse, doc)
        return parses


def _groups(texts: list[str]) -> Iterator[slice]:
    """Runs of texts small enough to parse together: spaCy's own batches count texts, however long."""
    first = size = 0
    for number, text in enumerate(texts):
        size += len(text)
        if size >= 5 * MAX_PASSAGE or number == len(texts) - 1:
            yield slice(first, number + 1)
            first, size = number + 1, 0


def _append(parse: Parse, doc: Doc) -> None:
    # One array for the passage: reading the same through Token objects costs a tenth of the parse itself.
    table = doc.to_array(_COLUMNS)
    strings = doc.vocab.strings
    words, lemmas, pos, tags, relations, entities = (
        [strings[key] for key in column] for column in table[:, :6].T.tolist()
    )
    distances, openings = table[:, 6:].astype("int64").T.tolist()
    starts, position = [], parse.end(-1) if parse.words else 0
    for word in words:
        position = parse.text.index(word, position)
        starts.append(position)
        position += len(word)
    parse.extend(
        words=words,
        lemmas=lemmas,
        pos=pos,
        tags=tags,
        relations=relations,
        entities=entities,
        heads=[token + distance for token, distance in enumerate(distances)],
        starts=starts,
        opens_sentence=[opening == 1 for opening in openings],
    )
