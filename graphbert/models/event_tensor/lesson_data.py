"""Training rows that carry, beside a run of a chain, a share of a teacher's lesson and some hard negatives."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from datasets_scripts import DataError
from datasets_scripts.files import Row

from .processing_event_tensor import EventTensorProcessor, pad_events
from .teacher import Lesson, near_rows
from .training_data import DataCollatorForEventTensor, EventTensorDataset
from .vocabulary import EMPTY_ID, PADDING_ID

TAUGHT_IN_A_ROW, CONTRASTS_IN_A_ROW = 8, 3
# Where the chains are few, they repeat until an epoch passes this often over the lesson.
MIN_PASSES = 3
# All of the lesson is padded to one length, so it leaves out the rare event with a longer slot.
MAX_SLOT_TOKENS = 8
# How often a hard negative changes the subject, the predicate and the object.
CHANGED_SLOT = (0.05, 0.15, 0.8)
WITHOUT_OBJECT = 0.1


class LessonDataset(torch.utils.data.Dataset):
    """The rows of `runs`, each with its own part of the lesson. `collate` batches them.

    A row's random choices depend on the seed and its number alone, so a run repeats when it is resumed or sharded.
    """

    def __init__(self, runs: EventTensorDataset, lesson: Lesson, processor: EventTensorProcessor, seed: int) -> None:
        encoded = processor.encode_slots(lesson.events)
        kept = [index for index, event in enumerate(encoded) if max(map(len, event)) <= MAX_SLOT_TOKENS]
        if not kept:
            raise DataError(f"every event has a slot of over {MAX_SLOT_TOKENS} words; add --teacher-events 0")
        self.runs, self.ids, self.vectors = runs, pad_events([encoded[index] for index in kept]), lesson.vectors[kept]
        vocabulary = processor.tokenizer.get_vocab()
        self.near = torch.tensor(near_rows(lesson.near, sorted(vocabulary, key=vocabulary.__getitem__)))

        rows = max(len(runs), -(-MIN_PASSES * len(kept) // TAUGHT_IN_A_ROW))
        random, shape = torch.Generator().manual_seed(seed), (rows, CONTRASTS_IN_A_ROW)
        self.taught = (torch.randperm(rows * TAUGHT_IN_A_ROW, generator=random) % len(kept)).view(rows, -1)
        self.hops = torch.randint(self.near.shape[1], (*shape, 2, 3, 1), generator=random)
        self.changed = torch.bucketize(torch.rand(shape, generator=random), torch.tensor(CHANGED_SLOT).cumsum(0)[:-1])
        self.without_object = torch.rand(shape, generator=random) < WITHOUT_OBJECT

    def __len__(self) -> int:
        return len(self.taught)

    def __getitem__(self, index: int) -> Row:
        return {**self.runs[index % len(self.runs)], "row": index}

    def collate(self, examples: Sequence[Row]) -> dict[str, Tensor]:
        """Rows of a plain `EventTensorDataset`, such as those for validation, get no lesson."""
        batch = DataCollatorForEventTensor()(examples)
        if "row" not in examples[0]:
            return batch
        rows = torch.tensor([example["row"] for example in examples])
        taught = self.taught[rows]
        lesson = {"taught_ids": self.ids[taught], "teacher_vectors": self.vectors[taught]}
        return batch | lesson | {"contrast_ids": self._contrasts(rows)}

    def _contrasts(self, rows: Tensor) -> Tensor:
        """`[rows, contrasts, 4, 3, words]`: an event, a paraphrase, one slot changed, and the roles swapped."""
        events, strangers = self.ids[self.taught[rows, : 2 * CONTRASTS_IN_A_ROW]].chunk(2, 1)
        empty = functional.pad(torch.tensor([EMPTY_ID]), (0, events.shape[-1] - 1), value=PADDING_ID)
        events[:, :, 2][self.without_object[rows]] = empty
        # A word's nearest words are mostly its own other forms, so a paraphrase takes two steps.
        first, second = self.hops[rows].unbind(2)
        paraphrases = self.near[self.near[events, first], second]
        changed = torch.where(functional.one_hot(self.changed[rows], 3).bool()[..., None], strangers, events)
        return torch.stack([events, paraphrases, changed, events.flip(2)], 2)
