"""Where word vectors come from: a GloVe or word2vec file, a spaCy model, or an encoder."""

import os
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import torch
from tqdm.auto import tqdm
from transformers import AutoModel, AutoTokenizer

from datasets_scripts import DataError
from datasets_scripts.word_vectors import read_word_vectors

from ...core.word_vectors import CONTINUATION, WordVectors, as_token, first_rows

DEFAULT_ENCODER = "sentence-transformers/paraphrase-mpnet-base-v2"
MAX_WORDS = 100_000
TEXTS_PER_BATCH = 256


class MeanEncoder:
    """A Hub encoder as a function from texts to the mean of their tokens' vectors."""

    def __init__(self, name: str, dtype: torch.dtype = torch.float32, device: torch.device | str = "cpu") -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.model = AutoModel.from_pretrained(name, dtype=dtype, trust_remote_code=False).to(device).eval()

    @torch.no_grad()
    def __call__(self, texts: Sequence[str], progress: bool = False) -> torch.Tensor:
        ids = self.tokenizer(list(texts), return_attention_mask=False, return_token_type_ids=False)["input_ids"]
        lengths = torch.tensor([len(row) for row in ids])
        # Texts of one length share a batch, so nothing is padded.
        batches = [rows for n in lengths.unique() for rows in (lengths == n).nonzero()[:, 0].split(TEXTS_PER_BATCH)]
        vectors = torch.empty(len(ids), self.model.config.hidden_size)
        for rows in tqdm(batches, "Encoding", disable=not progress, leave=False):
            batch = torch.tensor([ids[row] for row in rows.tolist()], device=self.model.device)
            vectors[rows] = self.model(batch).last_hidden_state.float().mean(1).cpu()
        return vectors


def vectors_from_encoder(
    encoder: MeanEncoder, needed: Collection[str] = (), prompt: str = "", max_words: int = MAX_WORDS
) -> WordVectors:
    """Encode the first `max_words` entries of the encoder's vocabulary, and the `needed` words, each after `prompt`."""
    tokenizer = encoder.tokenizer
    entries = sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1])
    special = set(tokenizer.all_special_tokens)
    spellings = (tokenizer.convert_tokens_to_string([token]).strip() for token, _ in entries if token not in special)
    own = islice(first_rows(spellings), max_words)
    # Words that the encoder cannot spell would all get one vector, and pass for known.
    readable = (word for word in needed if tokenizer.unk_token not in tokenizer.tokenize(word))
    words = list(dict.fromkeys([*own, *readable]))
    texts = [f"{prompt} {word.removeprefix(CONTINUATION)}".strip() for word in words]
    return WordVectors.from_words(words, encoder(texts, progress=sys.stderr.isatty()))


class _FirstAndNeeded:
    """Holds the first `count` words that it is asked about, and the needed ones."""

    def __init__(self, count: int, needed: Collection[str]) -> None:
        self.count, self.needed = count, set(needed)

    def __contains__(self, word: object) -> bool:
        self.count -= 1
        return self.count >= 0 or as_token(str(word)) in self.needed


def load_word_vectors(
    source: str | os.PathLike[str], needed: Collection[str] = (), max_words: int = MAX_WORDS, encoding: str = "utf-8"
) -> WordVectors:
    """The first `max_words` words, and the `needed` ones, of a GloVe or word2vec text file or of a spaCy model."""
    keep, path = _FirstAndNeeded(max_words, needed), Path(source)
    if path.is_file():
        return WordVectors.from_words(*read_word_vectors(path, keep, encoding))
    if not ((path / "config.cfg").is_file() or (str(source).isidentifier() and find_spec(str(source)))):
        raise DataError(f"{source}: no such file or spaCy model; check the path, or run `python -m spacy download`")
    if not find_spec("spacy"):
        raise DataError(f"{source}: reading a spaCy model needs spaCy; run `pip install spacy`")
    import spacy

    if not path.is_dir() and not spacy.util.is_package(str(source)):
        raise DataError(f"{source}: a Python module, but no spaCy model; try en_core_web_md")
    model = spacy.load(str(source), exclude=["tok2vec", "tagger", "parser", "senter", "ner", "lemmatizer"])
    table = model.vocab.vectors
    rows = {model.vocab.strings[key]: row for key, row in table.key2row.items()}
    if not rows:
        raise DataError(f"{source}: this spaCy model has no table of word vectors; use an md or lg model")
    words = [word for word in _likely_commonest(rows, [*sorted(model.Defaults.stop_words), *needed]) if word in keep]
    return WordVectors.from_words(words, torch.as_tensor(table.data)[[rows[word] for word in words]])


def _likely_commonest(words: Collection[str], first: Sequence[str]) -> list[str]:
    """One spelling of each word. spaCy's tables are in no order, so after `first` come short words of many casings."""
    places = {word: place for place, word in enumerate(dict.fromkeys(first))}
    casings = Counter(word.lower() for word in words)
    spellings = {lower: lower if lower in words else word for word in words for lower in [word.lower()]}
    order = sorted(
        spellings,
        key=lambda word: (places.get(word, len(places)), not word.isalpha(), -min(casings[word], 3), len(word)),
    )
    return [spellings[word] for word in order]
