"""Documents in, chains out."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from datasets_scripts import DataError, as_dataset
from datasets_scripts.documents import Documents, checked_clusters, full_text, stream_documents
from datasets_scripts.files import Row

from .chains import GROUPINGS, build_chains
from .dates import document_date
from .entities import Clusters
from .parse import Parse, language_of
from .reading import load_parser, read_story
from .spacy_parser import DEFAULT_MODELS, MissingParserError
from .table import event_table
from .triggers import detect

if TYPE_CHECKING:
    from datasets import Dataset
    from pandas import DataFrame

logger = logging.getLogger(__name__)

BATCH_CHARACTERS = 50_000
BATCH_DOCUMENTS = 1_000
LANGUAGE_NAMES = {"en": "English", "zh": "Chinese"}

Item = Row | DataError  # a document, or why it could not be read
Outcome = list[Row] | DataError  # a document's chains, or why it has none


@dataclass(frozen=True)
class Extractor:
    """Turns English or Chinese documents into event chains.

    ```python
    [chain] = Extractor()(["Mia ordered soup. She did not pay."])
    ```

    Args:
        parser: A spaCy model's name or folder. By default the small model of each document's language.
        triggers: An event detector: a folder, a Hub id, "detector-en" or "detector-zh". It picks and types the events,
            and the parse gives the rest.
        chains: "document", the default, gives each document one chain of all its events, "protagonist" its main
            participant's chain, and "participants" a chain for every participant.
        min_events: Shorter chains are left out. By default 1 for "document", else 2.
        coreference: Another resolver: a function from a text to its clusters, each a list of `[start, end)`
            character offsets. A document's own `clusters` come before it.
        device: Where the `triggers` model runs. spaCy parses on the CPU.
    """

    parser: str | None = None
    triggers: str | os.PathLike[str] | None = None
    chains: str | None = None
    min_events: int | None = None
    coreference: Callable[[str], Clusters] | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if self.chains not in (None, *GROUPINGS):
            raise ValueError(f"chains is {self.chains!r}; choose from {', '.join(GROUPINGS)}")
        if self.min_events is not None and self.min_events < 1:
            raise ValueError(f"min_events is {self.min_events}; give 1 or more")
        if self.device not in (None, "cpu") and self.triggers is None:
            raise ValueError(f"device is {self.device}, but only a triggers model runs there; spaCy parses on the CPU")

    def __call__(
        self, documents: Documents, on_error: Callable[[DataError], None] = logger.warning, **options: Any
    ) -> Iterator[Row]:
        """Stream the chains of `documents`.

        Args:
            documents: The path of a file or folder, or a DataFrame, dataset or other iterable of texts or rows.
            on_error: Is given each bad document's error; the rest go on.
            options: `text_field`, and for a path `format`, `encoding` and `split`.
        """
        for batch in batches(stream_documents(documents, **options)):
            for outcome in self.process(batch):
                if isinstance(outcome, DataError):
                    on_error(outcome)
                else:
                    yield from outcome

    def to_dataset(self, documents: Documents, **options: Any) -> Dataset:
        """The same chains as a dataset in memory, ready for `EventGraph.from_chains`."""
        return as_dataset(self(documents, **options), "chains")

    def to_table(self, documents: Documents, **options: Any) -> DataFrame:
        """A pandas DataFrame with a row for each event: see `event_table`."""
        return event_table(self(documents, **options))

    def process(self, batch: Sequence[Item]) -> list[Outcome]:
        """One outcome for each item. Where the batch fails, its documents are tried singly to find the bad one."""
        documents = [item for item in batch if not isinstance(item, DataError)]
        detector = self._detector
        try:
            chains = iter(self._extract(documents, detector))
        except MissingParserError:
            raise
        except Exception as error:
            if len(batch) > 1:
                return [outcome for item in batch for outcome in self.process([item])]
            reason = error if isinstance(error, ValueError) else repr(error)
            return [DataError(f"{documents[0]['place']}: {reason}")]
        return [item if isinstance(item, DataError) else next(chains) for item in batch]

    @cached_property
    def _detector(self) -> Any:
        if self.triggers is None:
            return None
        from ..pipelines.loading import load_pipeline  # brings in torch and transformers

        return load_pipeline(str(self.triggers), task="event-detection", device=self.device)

    def _extract(self, documents: list[Row], detector: Any) -> list[list[Row]]:
        parses, results = self._parse(documents), []
        detected = detect(detector, parses) if detector else [None] * len(parses)
        min_events = self.min_events or (1 if self.chains in (None, "document") else 2)
        for document, parse, triggers in zip(documents, parses, detected, strict=True):
            clusters = document["clusters"]
            if clusters is None and self.coreference is not None:
                clusters = checked_clusters(self.coreference(parse.text), parse.text)
            story = read_story(parse, clusters, triggers, document_date(document["meta"]))
            chains = build_chains(document["id"], story, self.chains or "document", min_events)
            results.append([{**chain, "meta": document["meta"]} for chain in chains])
        return results

    def _parse(self, documents: list[Row]) -> list[Parse]:
        parses: dict[int, Parse] = {}
        by_language: dict[str, list[int]] = {}
        for number, document in enumerate(documents):
            text = full_text(document)
            if document["tokens"] or not text.strip():
                parses[number] = Parse.from_tokens(text, document["tokens"] or [])
            else:
                by_language.setdefault(language_of(text), []).append(number)
        for language, numbers in by_language.items():
            parser = load_parser(self.parser or DEFAULT_MODELS[language])
            if parser.language != language:
                raise ValueError(
                    f"the text is {LANGUAGE_NAMES[language]} and {parser.name} parses "
                    f"{LANGUAGE_NAMES[parser.language]}; leave --parser out to choose by document"
                )
            parts = [documents[number]["sentences"] or [documents[number]["text"]] for number in numbers]
            parses.update(zip(numbers, parser(parts), strict=True))
        return [parses[number] for number in range(len(documents))]


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(full_text(item)) if isinstance(item, Mapping) else 0
        if size >= BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
