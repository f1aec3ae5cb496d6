"""A training set whose questions are drawn afresh each epoch."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import torch
from datasets import Dataset
from transformers import TrainerCallback

from datasets_scripts import DataError
from datasets_scripts.cloze import ClozeSettings, Cut, Distractors, cut_questions, identities_by_text
from datasets_scripts.event_index import factual_chains, index_events
from datasets_scripts.mcnc import labels_of
from datasets_scripts.same_chain import SameChain
from datasets_scripts.schemas import arrow_of

from ..models.processing import EncodedQuestion, EventProcessor
from .hard_negatives import HardNegatives

# With `batch_size`: the most questions that lend each other distractors, the most of one chain that stay side by side,
# and the fewest such runs in a batch.
NEIGHBOURHOOD, LONGEST_RUN, FEWEST_RUNS = 128, 16, 16


class TrainingQuestions(torch.utils.data.Dataset, TrainerCallback):
    """The given questions, and one for every event of every chain. Give it to `Trainer` as a callback too.

    Each epoch draws new distractors, so that there is little to memorise.

    Args:
        questions: Labelled questions.
        chains: The chains that the processor's graph was counted from. Each question is matched with its own, whose
            counts the processor then leaves out.
        fresh: False keeps to the given questions, unchanged.
        batch_size: A step's whole batch, for GraphBERT or the bi-encoder with `train_sampling_strategy="sequential"`.
            The questions then come shuffled by chain, with their neighbours' answers for distractors, so that a batch
            has few distinct events. The Tutor sets each against the rest of its batch.
        hard_negatives: Negatives from a question's own chain, beside those from other chains. By default GraphBERT
            gets them, and other models do not.
    """

    def __init__(
        self,
        processor: EventProcessor,
        questions: Dataset | None = None,
        chains: Dataset | None = None,
        fresh: bool = True,
        settings: ClozeSettings | None = None,
        batch_size: int = 0,
        hard_negatives: HardNegatives | bool | None = None,
    ) -> None:
        self.fresh, self.settings, self.batch_size = fresh, settings or ClozeSettings(cut="all"), batch_size
        hard = processor.hard_negatives if hard_negatives is None else hard_negatives
        self.processor, self.hard = processor, (HardNegatives() if hard is True else hard) if hard and fresh else None
        if chains is not None:
            chains = arrow_of(chains) if self.settings.modal else factual_chains(chains)
        columns = [] if questions is None else [(questions, "context"), (questions, "candidates")]
        self.events, lists = index_events(columns + ([] if chains is None else [(chains, "events")]))
        self.chains = [] if chains is None else lists[-1]
        self.given = [] if questions is None else list(map(Cut, *lists[:2], labels_of(questions, "training data")))
        self.identities = identities_by_text(self.events)
        by_id = {} if chains is None else {name: number for number, name in enumerate(chains["id"].to_pylist())}
        namesakes = [] if questions is None else [by_id.get(name) for name in questions["id"][:]]
        self.given_chains = _own_chains(self.given, namesakes, self.chains, self.identities)
        self.encoded = processor.encode_events(self.events)
        self.same_chain = SameChain(self.events, self.identities)
        self.in_a_chain = {self.identities[event] for chain in self.chains for event in chain}
        self.epoch = -1
        self.set_epoch(0)
        if not self.cuts:
            raise DataError(f"nothing to train on: no chain has more than {self.settings.min_context} events")

    def set_epoch(self, epoch: int) -> None:
        """Draws that epoch's questions. As a callback of `Trainer`, it does so by itself."""
        if epoch == self.epoch:
            return
        self.epoch, seed = epoch, self.settings.seed * 1_000_003 + epoch
        rng = random.Random(seed)
        self.cuts = list(zip(self.given_chains, self.given, strict=True))
        if self.fresh and epoch and not self.batch_size:
            distractors = Distractors(self.events, self.identities, [cut.answer for cut in self.given])
            self.cuts = [(number, self._redrawn(cut, distractors, rng)) for number, cut in self.cuts]
        if self.fresh or not self.given:
            settings = replace(self.settings, seed=seed) if self.fresh else self.settings
            cuts = cut_questions(self.events, self.chains, self.identities, settings)
            self.cuts += self._with_hard_negatives(cuts, self.hard, rng) if self.hard else cuts
        if self.batch_size:
            self.cuts = self._shuffled_by_chain(rng)
        if self.batch_size and self.fresh:
            self.cuts = list(self._with_neighbours_answers(rng))

    def _with_hard_negatives(
        self, cuts: list[tuple[int, Cut]], rates: HardNegatives, rng: random.Random
    ) -> list[tuple[int, Cut]]:
        hardened = []
        for number, own in groupby(cuts, itemgetter(0)):
            chain = self.chains[number]
            drawn = list(rates.draw(chain, self.same_chain, self.settings, rng))
            for place, (_, cut) in enumerate(own):
                context, hard = drawn[place if self.settings.cut == "all" else self._place_of(cut, chain)]
                hardened.append((number, cut._replace(context=context, hard=hard)))
        if made_up := self.events[len(self.encoded) :]:
            self.encoded += self.processor.encode_events(made_up)
        return hardened

    def _place_of(self, cut: Cut, chain: list[int]) -> int:
        """Which of its chain's cuts this is."""
        told, first = [*cut.context, cut.answer], self.settings.min_context
        return next(end - first for end in range(first, len(chain)) if chain[: end + 1][-len(told) :] == told)

    def _is_written(self, cut: Cut) -> bool:
        """A distractor that is in no chain was written for its question, as in Story Cloze, and is worth keeping."""
        return not self.in_a_chain.issuperset(map(self.identities.__getitem__, cut.candidates))

    def _redrawn(self, cut: Cut, distractors: Distractors, rng: random.Random) -> Cut:
        if self._is_written(cut):
            return cut
        drawn = distractors.around(cut.answer, len(cut.candidates) - 1, rng, spare=cut.candidates)
        return cut._replace(candidates=[*drawn[: cut.label], cut.answer, *drawn[cut.label :]])

    def _shuffled_by_chain(self, rng: random.Random) -> list[tuple[int, Cut]]:
        chains = [list(cuts) for _, cuts in groupby(sorted(self.cuts, key=itemgetter(0)), itemgetter(0))]
        length = min(max(self.batch_size // FEWEST_RUNS, 1), LONGEST_RUN)
        runs = [cuts[start : start + length] for cuts in chains for start in range(0, len(cuts), length)]
        rng.shuffle(runs)
        # Chains of sentences, of events with fields and of both keep to their own batches. Otherwise the link loss
        # would teach that a candidate must have the form of its context.
        runs.sort(key=lambda run: sum({1 if self.events[e]["predicate"] else 2 for e in self._chain_of(*run[0])}))
        cuts, size = [cut for run in runs for cut in run], self.batch_size
        whole = len(cuts) // size
        order = [*rng.sample(range(whole), whole), whole]
        return [cut for batch in order for cut in cuts[batch * size : (batch + 1) * size]]

    def _chain_of(self, number: int, cut: Cut) -> list[int]:
        return self.chains[number] if number >= 0 else [*cut.context, cut.answer]

    def _with_neighbours_answers(self, rng: random.Random) -> Iterator[tuple[int, Cut]]:
        everywhere = Distractors(self.events, self.identities, [cut.answer for _, cut in self.cuts])
        size = min(max(self.batch_size, FEWEST_RUNS), NEIGHBOURHOOD)
        for start in range(0, len(self.cuts), size):
            neighbours = self.cuts[start : start + size]
            answers = [(number, cut.answer) for number, cut in neighbours]
            for number, run in groupby(neighbours, itemgetter(0)):
                distractors = everywhere.among([answer for other, answer in answers if other != number])
                yield from ((number, self._redrawn(cut, distractors, rng)) for _, cut in run)

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.fresh and args.dataloader_persistent_workers:
            raise ValueError("persistent workers would keep the first epoch's questions; leave that option out")

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.set_epoch(int(state.epoch))

    def __len__(self) -> int:
        return len(self.cuts)

    def __getitem__(self, index: int) -> EncodedQuestion:
        number, cut = self.cuts[index]
        encoded = self.encoded.__getitem__
        question = EncodedQuestion(
            [*map(encoded, cut.context)], [*map(encoded, (*cut.candidates, *cut.hard))], cut.label
        )
        question.own_chain = [*map(encoded, self.chains[number])] if number >= 0 else []
        if self.batch_size or self.hard:
            question.chain_id = number
        if self.hard:
            drawn = 0 if self._is_written(cut) else len(cut.candidates)
            question.unrelated = [cut.label != place < drawn for place in range(len(question.candidates))]
        return question


def _own_chains(
    questions: Sequence[Cut], namesakes: Sequence[int | None], chains: Sequence[list[int]], identities: Sequence[str]
) -> list[int]:
    """The chain that each question was cut from: the one with its id, or else the first that holds it.

    A question that is in no chain gets a negative number of its own.
    """

    def stretches(number: int, length: int) -> list[tuple[str, ...]]:
        texts = tuple(identities[event] for event in chains[number])
        return [texts[start : start + length] for start in range(len(texts) - length + 1)]

    told = [tuple(identities[event] for event in (*cut.context, cut.answer)) for cut in questions]
    own = {
        index: number
        for index, (part, number) in enumerate(zip(told, namesakes, strict=True))
        if number is not None and part in stretches(number, len(part))
    }
    lost = {part for index, part in enumerate(told) if index not in own}
    lengths = {len(part) for part in lost}
    found = {
        part: number
        for number in reversed(range(len(chains)))
        for length in lengths
        for part in stretches(number, length)
        if part in lost
    }
    return [own.get(index, found.get(part, -1 - index)) for index, part in enumerate(told)]
