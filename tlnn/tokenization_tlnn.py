"""The TLNN tokenizer: units, their offsets, and the lattice of senses over them."""

import json
import logging
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import BatchEncoding, PreTrainedTokenizer

from graphbert.core.hub import Pushable, naming_damage, write_side_files
from graphbert.core.versions import FORMAT_VERSION

from .embeddings import UNKNOWN_ID
from .features import FEATURES, PieceEncoder, unit_features
from .language import LanguageCheck
from .lexicon import Lexicon
from .lexicon.matching import Matcher
from .lexicon.senses import read_versioned
from .padding import Encoding, pad_encodings
from .units import UNITS, natural_unit, split_units, zero_digits

logger = logging.getLogger(__name__)

PAD, UNKNOWN = "[PAD]", "[UNK]"
# What each vocabulary begins with.
RESERVED = {
    "units": [PAD, UNKNOWN],
    "features": [PAD, UNKNOWN],
    "sememes": [PAD, UNKNOWN],
    "words": [PAD],
    "vectors": [PAD],
}


def _frequent(counts: Counter[str], least: int) -> list[str]:
    return [token for token, count in counts.most_common() if count >= least]


class TLNNTokenizer(Pushable, PreTrainedTokenizer):
    """Make one with `TLNNTokenizer.from_texts`. It saves its lexicon with itself.

    It returns `input_ids`, `attention_mask`, on request `offset_mapping`, and `lattice`: a `[start, end, sense]` for
    each sense of each lexicon word. With tensors or padding come `sense_features`, the ids of each sense's parts.

    Args:
        unit: "character", "word" (English) or "segment" (a Chinese segmenter's words).
        use_senses: if not, the lattice has one edge a word, and none for a single character.
        feature: what `feature_ids` hold for each unit: its "bigram", its "segment", its "characters", or a pretrained
            encoder's "pieces".
    """

    vocab_files_names = {"vocab_file": "vocab.json", "lexicon_file": "lexicon.json", "pieces_file": "pieces.json"}
    model_input_names = ["input_ids", "attention_mask", "lattice", "sense_features", "feature_ids"]

    def __init__(
        self,
        vocab_file: str | None = None,
        lexicon_file: str | None = None,
        pieces_file: str | None = None,
        unit: str = "character",
        use_senses: bool = True,
        feature: str | None = None,
        vocabularies: Mapping[str, Sequence[str]] | None = None,
        lexicon: Lexicon | None = None,
        **kwargs: Any,
    ) -> None:
        if unit not in UNITS or feature not in FEATURES:
            raise ValueError(f"found unit {unit!r} and feature {feature!r}; choose from {UNITS} and {FEATURES}")
        self.unit, self.use_senses, self.feature = unit, use_senses, feature
        self.vocabularies: dict[str, dict[str, int]] = {}
        if vocabularies is None and vocab_file is None:
            raise ValueError("found no vocab.json; copy the whole model, or use TLNNTokenizer.from_texts")
        tokens = read_versioned(vocab_file) if vocabularies is None and vocab_file else vocabularies or {}
        for name in RESERVED:
            self.set_vocabulary(name, tokens.get(name, ()))
        self.lexicon = Lexicon.load(lexicon_file) if lexicon_file else lexicon
        if self.lexicon is not None and unit == "segment":
            raise ValueError("a lattice lies over characters or words; segments take no lexicon")
        if feature == "pieces" and vocab_file and not pieces_file:
            raise ValueError("found no pieces.json; copy the whole model")
        self.pieces = PieceEncoder(Tokenizer.from_file(pieces_file)) if pieces_file else None
        defaults = {"pad_token": PAD, "unk_token": UNKNOWN, "split_special_tokens": True}
        super().__init__(unit=unit, use_senses=use_senses, feature=feature, **(defaults | kwargs))

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        lexicon: Lexicon | Iterable[Any] | None = None,
        *,
        unit: str | None = None,
        backbone: Any = None,
        **options: Any,
    ) -> "TLNNTokenizer":
        """A tokenizer whose vocabularies come from training texts.

        Args:
            lexicon: a `Lexicon`, or its entries. Without one there is no lattice.
            unit: by default characters for Chinese, and words for anything else.
            backbone: a pretrained encoder's tokenizer.
        """
        texts = list(texts)
        if lexicon is not None and not isinstance(lexicon, Lexicon):
            lexicon = Lexicon(lexicon)
        if backbone is not None:
            options["feature"] = "pieces"
        sememes = [] if lexicon is None else lexicon.sememes()
        tokenizer = cls(vocabularies={"sememes": sememes}, lexicon=lexicon, unit=unit or natural_unit(texts), **options)
        if backbone is not None:
            tokenizer.pieces = PieceEncoder(backbone.backend_tokenizer)
        counts: dict[str, Counter[str]] = {name: Counter() for name in ("units", "features", "words")}
        for text in texts:
            units, offsets = split_units(text, tokenizer.unit)
            forms = tokenizer._forms(units)
            counts["units"].update(forms)
            if tokenizer.feature not in (None, "pieces"):
                counts["features"].update(
                    name for own in unit_features(tokenizer.feature, text, forms, offsets) for name in own
                )
            if matcher := tokenizer.matcher:
                counts["words"].update(matcher.words[index] for index in matcher.find_words(units)[:, 0].tolist())
        matches, total = counts["words"].total(), counts["units"].total()
        if lexicon is not None and 100 * matches < total:
            logger.warning(
                f"The lexicon matches almost nothing: {matches:,} words in {total:,} {tokenizer.unit}s. "
                "Check its language, script and layout."
            )
        # What is seen once stands for the unknown. Units have `unit_dropout` for that.
        for name, least in ("units", 1), ("features", 2), ("words", 2):
            tokenizer.set_vocabulary(name, _frequent(counts[name], least))
        return tokenizer

    def set_vocabulary(self, name: str, tokens: Iterable[str]) -> None:
        """Replaces one of the vocabularies. Do it before making the model, whose tables follow them."""
        self.vocabularies[name] = {token: id for id, token in enumerate(dict.fromkeys([*RESERVED[name], *tokens]))}
        self._matcher: Matcher | None = None
        if name == "units":
            self._units, self.total_vocab_size = list(self.vocabularies[name]), len(self.vocabularies[name])
            self._language_check: LanguageCheck | None = None

    def add_words(self, entries: Iterable[Any]) -> None:
        """Adds lexicon entries (see `Lexicon`). The model needs no change, and ignores sememes that it never saw."""
        if self.lexicon is None:
            raise ValueError("this tokenizer has no lexicon, so its model reads no lattice")
        self.lexicon.add(entries)
        self._matcher = None

    @property
    def matcher(self) -> Matcher | None:
        """What finds the lexicon's words in a text; None without a lexicon."""
        if self._matcher is None and self.lexicon is not None:
            self._matcher = Matcher(self.lexicon, self.unit, self.use_senses, self.vocabularies)
        return self._matcher

    @property
    def language_check(self) -> LanguageCheck:
        """Called with texts, it raises if they are in another language than the training texts."""
        if self._language_check is None:
            lexicon = () if self.lexicon is None else self.lexicon
            self._language_check = LanguageCheck(self._units, self.unit == "word", lexicon, self.pieces is not None)
        return self._language_check

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_matcher": None}  # the automaton cannot be copied to a worker

    def _forms(self, units: list[str]) -> list[str]:
        if self.unit == "character":
            return list(zero_digits("".join(units)))
        return zero_digits(" ".join(units)).split()

    def encode_arrays(self, text: str) -> Encoding:
        """One text's encoding as arrays, with its offsets. `pad` takes a list of these."""
        if not isinstance(text, str):
            raise ValueError(f"expected a text, found {reprlib.repr(text)}")
        units, offsets = split_units(text, self.unit)
        forms, known = self._forms(units), self.vocabularies["units"]
        ids = np.fromiter(map(known.get, forms, repeat(UNKNOWN_ID)), np.int64, len(forms))
        encoding = {"input_ids": ids, "offset_mapping": offsets}
        if matcher := self.matcher:
            encoding["lattice"] = matcher.lattice(units)
        if self.feature:
            if self.pieces is not None:
                rows = [
                    self.pieces(text[start:end], text[start - 1 : start].isspace()) for start, end in offsets.tolist()
                ]
            else:
                known, names = self.vocabularies["features"], unit_features(self.feature, text, forms, offsets)
                rows = [[known.get(name, UNKNOWN_ID) for name in own] for own in names]
            width = max(map(len, rows), default=1)
            padded = [row + [0] * (width - len(row)) for row in rows]
            encoding["feature_ids"] = np.array(padded, dtype=np.int64).reshape(-1, width)
        return encoding

    def _encode_plus(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:
        if options.get("return_special_tokens_mask"):  # The stock pipeline asks for it.
            raise ValueError(
                "a TLNN has no special tokens, and the token-classification pipeline would bypass its CRF; "
                'use pipeline("event-detection")'
            )
        if text_pair is not None or options.get("return_overflowing_tokens") or options.get("is_split_into_words"):
            raise ValueError("TLNNTokenizer takes whole texts: no pairs, split words or overflowing tokens")
        single = isinstance(text, str)
        encodings = [self.encode_arrays(one) for one in ([text] if single else text)]
        max_length, tensors = options.get("max_length"), options.get("return_tensors")
        for encoding in encodings:
            encoding["attention_mask"] = np.ones_like(encoding["input_ids"])
            if not options.get("return_offsets_mapping"):
                del encoding["offset_mapping"]
            if options.get("truncation_strategy", "do_not_truncate") != "do_not_truncate" and max_length is not None:
                for name, array in encoding.items():
                    encoding[name] = array[array[:, 1] <= max_length] if name == "lattice" else array[:max_length]
        padding = options.get("padding_strategy", "do_not_pad")
        if tensors is None and padding == "do_not_pad":
            names = encodings[0] if encodings else ["input_ids", "attention_mask"]
            batch = {name: [encoding[name].tolist() for encoding in encodings] for name in names}
        else:
            shared = {name: options.get(name) for name in ("pad_to_multiple_of", "padding_side")}
            batch = self.pad(encodings, padding, max_length, return_tensors=tensors, **shared)
        return BatchEncoding({name: rows[0] if single and not tensors else rows for name, rows in batch.items()})

    def pad(
        self,
        encoded_inputs: Any,
        padding: Any = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        return_tensors: Any = None,
        **ignored: Any,
    ) -> BatchEncoding:
        """Pads encodings to one length, with their lattices and `labels`, and adds `sense_features`."""
        if isinstance(encoded_inputs, Mapping):
            encoded_inputs = [
                dict(zip(encoded_inputs, row, strict=True)) for row in zip(*encoded_inputs.values(), strict=True)
            ]
        length = max((len(encoding["input_ids"]) for encoding in encoded_inputs), default=0)
        if padding == "max_length":
            length = max(length, max_length or 0)
        length += -length % (pad_to_multiple_of or 1)
        batch = pad_encodings(encoded_inputs, length, padding_side or self.padding_side, self.matcher)
        if return_tensors is None:
            return BatchEncoding({name: array.tolist() for name, array in batch.items()})
        if return_tensors == "pt":
            return BatchEncoding({name: torch.from_numpy(array) for name, array in batch.items()})
        return BatchEncoding(batch, tensor_type=return_tensors)

    @property
    def vocab_size(self) -> int:
        return len(self._units)

    def get_vocab(self) -> dict[str, int]:
        return dict(self.vocabularies["units"])

    def add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        """Adds units, after which the model needs `resize_token_embeddings`. For lexicon words, see `add_words`."""
        before = len(self._units)
        tokens = [new_tokens] if isinstance(new_tokens, str) else new_tokens
        self.set_vocabulary("units", [*self._units, *(unit for token in tokens for unit in self._tokenize(str(token)))])
        return len(self._units) - before

    def _tokenize(self, text: str, **options: Any) -> list[str]:
        return self._forms(split_units(text, self.unit)[0])

    def _convert_token_to_id(self, token: str) -> int:
        return self.vocabularies["units"].get(token, UNKNOWN_ID)

    def _convert_id_to_token(self, index: int) -> str:
        return self._units[index]

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return (" " if self.unit == "word" else "").join(tokens)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        with naming_damage(pretrained_model_name_or_path, **kwargs):
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)

    def save_vocabulary(self, save_directory: str, filename_prefix: str | None = None) -> tuple[str, ...]:
        write_side_files(self, save_directory)
        prefix = f"{filename_prefix}-" if filename_prefix else ""
        vocab, lexicon, pieces = (Path(save_directory, prefix + name) for name in self.vocab_files_names.values())
        content = {"format_version": FORMAT_VERSION, **{name: list(ids) for name, ids in self.vocabularies.items()}}
        vocab.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        for part, path in (self.lexicon, lexicon), (self.pieces, pieces):
            if part is None:
                path.unlink(missing_ok=True)
            else:
                part.save(path)
        return tuple(str(path) for path in (vocab, lexicon, pieces) if path.exists())
