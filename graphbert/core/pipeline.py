"""The pipeline under every task: it takes any collection of inputs, and batches them itself."""

import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from typing import Any, ClassVar

import pandas as pd
from tqdm.auto import tqdm
from transformers import Pipeline

from datasets_scripts.schemas import rows_in

from .hub import Pushable
from .speedups import end_threads_before_forks

DEFAULT_BATCH_SIZE = 64
BATCHES_SORTED_TOGETHER = 32

Options = dict[str, Any]


class BatchedPipeline(Pushable, Pipeline):
    """The base class of the three tasks' pipelines.

    The stock pipeline handles one input at a time and pads with a tokenizer, which our inputs don't suit. Here a few
    batches' worth of inputs go through `prepare` and `pieces`, and are sorted by `size_of`. `preprocess`, `_forward`
    and `postprocess` then each handle a whole batch, and `join` gives each input its result.

    The keyword arguments of `postprocess` are the pipeline's options. Any other option is refused.

    Attributes:
        row_fields: A pandas Series that has one of these labels is one row, and not a column of inputs.
    """

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    row_fields: ClassVar[tuple[str, ...]] = ("text", "predicate", "context")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        end_threads_before_forks()

    def prepare(self, inputs: list[Any], first_index: int) -> list[Any]:
        """Check and encode inputs before they are put into batches. `first_index` counts those before them."""
        return inputs

    def pieces(self, prepared: Any) -> Sequence[Any]:
        """The parts of a prepared input that the model reads apart."""
        return [prepared]

    def join(self, results: list[Any]) -> Any:
        """An input's result, from those of its pieces."""
        return results[0]

    def size_of(self, piece: Any) -> int:
        """Pieces of like size share a batch, which saves padding."""
        return 0

    def batches(self, order: list[int], pieces: list[Any], batch_size: int) -> Iterator[list[int]]:
        """Cut `order`, the indexes of `pieces` from the smallest up, into batches."""
        return (order[start : start + batch_size] for start in range(0, len(order), batch_size))

    def __call__(self, inputs: Any, *, batch_size: int | None = None, progress: bool = False, **options: Any) -> Any:
        """One input gives one result. A list, a dataset, a DataFrame or any other iterable gives a list, in order."""
        results = list(self.stream(self.each(inputs), batch_size=batch_size, progress=progress, **options))
        return results[0] if self._is_single(inputs) else results

    def stream(
        self, inputs: Iterable[Any], *, batch_size: int | None = None, progress: bool = False, **options: Any
    ) -> Iterator[Any]:
        """Yield each input's result in order, holding only a few batches in memory."""
        batch_size = (self._batch_size or DEFAULT_BATCH_SIZE) if batch_size is None else batch_size
        if batch_size < 1:
            raise ValueError(f"batch_size is {batch_size}; it must be at least 1")
        stored = (self._preprocess_params, self._forward_params, self._postprocess_params)
        stages = [old | new for old, new in zip(stored, self._sanitize_parameters(**options), strict=True)]
        if self.model.training:
            self.model.eval()
        return self._results(self.each(inputs), batch_size, progress, *stages)

    def _results(
        self, inputs: Iterable[Any], batch_size: int, progress: bool, before: Options, during: Options, after: Options
    ) -> Iterator[Any]:
        remaining, done = iter(inputs), 0
        with tqdm(total=len(inputs) if isinstance(inputs, Sized) else None, disable=not progress, leave=False) as bar:
            while chunk := list(islice(remaining, batch_size * BATCHES_SORTED_TOGETHER)):
                cut = list(map(self.pieces, self.prepare(chunk, done)))
                pieces = list(chain.from_iterable(cut))
                order = sorted(range(len(pieces)), key=lambda index: self.size_of(pieces[index]))
                results: dict[int, Any] = {}
                for batch in self.batches(order, pieces, batch_size):
                    outputs = self.forward(self.preprocess([pieces[index] for index in batch], **before), **during)
                    results.update(zip(batch, self.postprocess(outputs, **after), strict=True))
                    bar.update(done + len(chunk) * len(results) // len(pieces) - bar.n)
                in_order = map(results.pop, range(len(pieces)))
                yield from (self.join(list(islice(in_order, len(own)))) for own in cut)
                done += len(chunk)

    def _is_single(self, inputs: Any) -> bool:
        if isinstance(inputs, pd.Series):
            return inputs.index.dtype.kind == "O" and any(field in inputs.index for field in self.row_fields)
        return isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)

    def each(self, inputs: Any) -> Iterable[Any]:
        """What a call was given, input by input, in plain Python values where pandas held them."""
        single = self._is_single(inputs)
        if not isinstance(inputs, pd.Series | pd.DataFrame):
            return [inputs] if single else inputs
        if isinstance(inputs, pd.Series) and not single:
            return [row["value"] for row in rows_in(inputs.to_frame("value"))]
        return list(rows_in(inputs.to_frame().T if single else inputs))

    def _sanitize_parameters(self, **options: Any) -> tuple[Options, Options, Options]:
        known = list(inspect.signature(self.postprocess).parameters)[1:] if options else []
        self._require_known(options, known)
        return {}, {}, options

    def _require_known(self, options: Options, known: Sequence[str]) -> None:
        if unknown := sorted(options.keys() - known):
            name = self.task or type(self).__name__
            raise TypeError(f"the {name} pipeline has no option {', '.join(unknown)}; it has {', '.join(known)}")

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the model with its processor or tokenizer."""
        # The stock method marks the checkpoint as remote code, and leaves the processor out.
        for part in self.model, self.processor or self.tokenizer:
            part.save_pretrained(save_directory, **kwargs)
