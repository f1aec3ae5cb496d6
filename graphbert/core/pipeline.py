"""A pipeline that batches its own inputs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any

from tqdm.auto import tqdm
from transformers import Pipeline

from .hub import Pushable

DEFAULT_BATCH_SIZE = 64
BATCHES_SORTED_TOGETHER = 32


class BatchedPipeline(Pushable, Pipeline):
    """`preprocess`, `_forward` and `postprocess` each handle a whole batch.

    The stock pipeline runs them on one input at a time and pads with a tokenizer, which our inputs don't suit.
    """

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    def prepare(self, inputs: list[Any], first_index: int) -> list[Any]:
        """Check and encode inputs before they are put into batches."""
        return inputs

    def size_of(self, prepared: Any) -> int:
        """Inputs of like size share a batch, which saves padding."""
        return 0

    def batches(self, order: list[int], prepared: list[Any], batch_size: int) -> Iterator[list[int]]:
        return (order[start : start + batch_size] for start in range(0, len(order), batch_size))

    def __call__(self, inputs: Any, *, batch_size: int | None = None, progress: bool = False, **options: Any) -> Any:
        """One input gives one result. A list, a dataset or any other iterable gives a list, in the same order."""
        single = isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable)
        results = list(self.stream([inputs] if single else inputs, batch_size=batch_size, progress=progress, **options))
        return results[0] if single else results

    def stream(
        self, inputs: Iterable[Any], *, batch_size: int | None = None, progress: bool = False, **options: Any
    ) -> Iterator[Any]:
        """Yield each input's result in order, holding only a few batches in memory."""
        batch_size = (self._batch_size or DEFAULT_BATCH_SIZE) if batch_size is None else batch_size
        if batch_size < 1:
            raise ValueError(f"batch_size is {batch_size}; it must be at least 1")
        stored = (self._preprocess_params, self._forward_params, self._postprocess_params)
        before, during, after = (
            old | new for old, new in zip(stored, self._sanitize_parameters(**options), strict=True)
        )
        remaining, done = iter(inputs), 0
        total = len(inputs) if isinstance(inputs, Sized) else None
        with tqdm(total=total, disable=not progress, leave=False) as bar:
            while chunk := list(islice(remaining, batch_size * BATCHES_SORTED_TOGETHER)):
                prepared = self.prepare(chunk, done)
                results: dict[int, Any] = {}
                order = sorted(range(len(chunk)), key=lambda index: self.size_of(prepared[index]))
                for batch in self.batches(order, prepared, batch_size):
                    outputs = self.forward(self.preprocess([prepared[index] for index in batch], **before), **during)
                    results.update(zip(batch, self.postprocess(outputs, **after), strict=True))
                    bar.update(len(batch))
                yield from (results[index] for index in range(len(chunk)))
                done += len(chunk)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The stock method marks the checkpoint as remote code, and leaves the processor out.
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory, **kwargs)
