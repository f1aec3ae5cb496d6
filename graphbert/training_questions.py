"""A training set whose questions are drawn afresh each epoch."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from datasets import Dataset
from transformers import TrainerCallback

from datasets_scripts import DataError
from datasets_scripts.cloze import ClozeSettings, Cut, Distractors, cut_questions, identities_by_text
from datasets_scripts.event_index import index_events
from datasets_scripts.mcnc import labels_of

from .models.processing import EncodedQuestion, EventProcessor


class TrainingQuestions(torch.utils.data.Dataset, TrainerCallback):
    """The given questions, and one for every event of every chain. Give it to `Trainer` as a callback too.

    Each epoch draws new distractors, so that there is little to memorise.

    Args:
        questions: Labelled questions.
        chains: The chains that the processor's graph was counted from. Each question is matched with its own, whose
            counts the processor then leaves out.
        fresh: False keeps to the given questions, unchanged.
    """

    def __init__(
        self,
        processor: EventProcessor,
        questions: Dataset | None = None,
        chains: Dataset | None = None,
        fresh: bool = True,
        settings: ClozeSettings | None = None,
    ) -> None:
        columns = [] if questions is None else [(questions, "context"), (questions, "candidates")]
        self.events, lists = index_events(columns + ([] if chains is None else [(chains, "events")]))
        self.chains = [] if chains is None else lists[-1]
        self.given = [] if questions is None else list(map(Cut, *lists[:2], labels_of(questions, "training data")))
        self.identities = identities_by_text(self.events)
        by_id = {} if chains is None else dict(zip(chains["id"][:], self.chains, strict=True))
        namesakes = [] if questions is None else [by_id.get(name, []) for name in questions["id"][:]]
        self.given_chains = _own_chains(self.given, namesakes, self.chains, self.identities)
        self.encoded = processor.encode_events(self.events)
        self.fresh, self.settings = fresh, settings or ClozeSettings(cut="all")
        self.epoch = -1
        self.set_epoch(0)
        if not self.cuts:
            raise DataError(f"nothing to train on: no chain has more than {self.settings.min_context} events")

    def set_epoch(self, epoch: int) -> None:
        if epoch == self.epoch:
            return
        self.epoch, seed = epoch, self.settings.seed * 1_000_003 + epoch
        given = self._with_new_distractors(random.Random(seed)) if self.fresh and epoch else self.given
        self.cuts = list(zip(given, self.given_chains, strict=True))
        if self.fresh or not self.given:
            settings = replace(self.settings, seed=seed) if self.fresh else self.settings
            cuts = cut_questions(self.events, self.chains, self.identities, settings)
            self.cuts += [(cut, self.chains[index]) for index, cut in cuts]

    def _with_new_distractors(self, rng: random.Random) -> list[Cut]:
        distractors = Distractors(self.events, self.identities, [cut.candidates[cut.label] for cut in self.given])
        seen = {self.identities[event] for chain in self.chains for event in chain}
        redrawn = []
        for context, candidates, label in self.given:
            # A distractor that is in no chain was written for its question, as in Story Cloze, and is worth keeping.
            if all(self.identities[event] in seen for event in candidates):
                drawn = distractors.around(candidates[label], len(candidates) - 1, rng, spare=candidates)
                candidates = [*drawn[:label], candidates[label], *drawn[label:]]
            redrawn.append(Cut(context, candidates, label))
        return redrawn

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.set_epoch(int(state.epoch))

    def __len__(self) -> int:
        return len(self.cuts)

    def __getitem__(self, index: int) -> EncodedQuestion:
        (context, candidates, label), chain = self.cuts[index]
        encoded = self.encoded.__getitem__
        return EncodedQuestion([*map(encoded, context)], [*map(encoded, candidates)], label, [*map(encoded, chain)])


def _own_chains(
    questions: Sequence[Cut], namesakes: Sequence[list[int]], chains: Sequence[list[int]], identities: Sequence[str]
) -> list[list[int]]:
    """The chain that each question was cut from: the one with its id, or else the first that holds it; or none."""

    def stretches(chain: list[int], length: int) -> list[tuple[str, ...]]:
        texts = tuple(identities[event] for event in chain)
        return [texts[start : start + length] for start in range(len(chain) - length + 1)]

    told = [tuple(identities[event] for event in (*cut.context, cut.candidates[cut.label])) for cut in questions]
    own = [chain if part in stretches(chain, len(part)) else [] for part, chain in zip(told, namesakes, strict=True)]
    lost = {part for part, chain in zip(told, own, strict=True) if not chain}
    lengths = {len(part) for part in lost}
    found = {
        part: chain for chain in chains[::-1] for length in lengths for part in stretches(chain, length) if part in lost
    }
    return [chain or found.get(part, []) for part, chain in zip(told, own, strict=True)]
