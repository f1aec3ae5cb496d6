"""The builder of multiple-choice narrative cloze questions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from datasets import Dataset

from .builder import FilesConfig, RowBuilder
from .cloze import ClozeSettings, generate_questions
from .features import dataset_of
from .files import Source
from .reading import checked_rows
from .schemas import table_of
from .values import DataError, Row


@dataclass(kw_only=True)
class MCNCConfig(FilesConfig):
    """With `from_chains`, the files hold chains, and questions are cut from them with those settings."""

    from_chains: ClozeSettings | None = None


class MCNC(RowBuilder):
    """Questions, `{id, context, candidates, label}`."""

    BUILDER_CONFIG_CLASS = MCNCConfig
    kind = "questions"

    def rows(self, sources: list[Source]) -> Iterator[Row]:
        """The files' questions, or those cut from their chains."""
        if self.config.from_chains is None:
            return super().rows(sources)
        chains = table_of(checked_rows("chains", sources, self.config.format), "chains")
        return generate_questions(chains, self.config.from_chains)


def labels_of(questions: Dataset, name: str) -> list[int]:
    """Every question's label, for work that cannot do without one."""
    labels = questions["label"][:]
    if None in labels:
        raise DataError(
            f"{name}: question {questions['id'][labels.index(None)]!r} has no label; add its answer's index"
        )
    return labels


def chains_of(questions: Dataset) -> Dataset:
    """Each labelled question's context and answer, as a chain."""
    table = questions.with_format("arrow")[:]
    context, candidates = (table[name].combine_chunks() for name in ("context", "candidates"))
    context_offsets, candidate_offsets = (
        np.append(0, column.value_lengths().to_numpy().cumsum()) for column in (context, candidates)
    )
    answers = candidates.flatten().take(candidate_offsets[:-1] + labels_of(questions, "questions"))
    order = np.insert(np.arange(context_offsets[-1]), context_offsets[1:], context_offsets[-1] + np.arange(len(table)))
    events = pa.concat_arrays([context.flatten(), answers]).take(order)
    chains = pa.ListArray.from_arrays(context_offsets + np.arange(len(table) + 1), events)
    return dataset_of(pa.table({"id": table["id"], "events": chains}), "chains")
