"""The order in which one direction of the recurrence visits a batch's lattice.

A *slot* is a unit (a character, or an English word), numbered step by step: every sentence's first unit, then every
second one, and so on. An *arc* is a lexicon entry found in a sentence, and an *edge* is one sense of an arc. Nothing is
padded, so the work follows the number of edges and not the largest sense count.
"""

from typing import NamedTuple

import numpy as np


class Schedule(NamedTuple):
    """Index arrays. The slot after the last one holds the zero state that every sentence starts from."""

    units: np.ndarray  # [slots] the unit that each slot holds
    previous: np.ndarray  # [slots] the slot before it in its sentence
    own_arc: np.ndarray  # [slots] the arc of the unit's own senses, or -1
    merges: np.ndarray  # [slots] 1 where any arc ends
    step_slots: np.ndarray  # [steps + 1] where each step's slots begin
    step_rows: np.ndarray  # [steps + 1] where their states lie: at the slots themselves, unless `recycled`
    step_arcs: np.ndarray  # [2 * steps + 1] where each step's one-unit arcs, then its longer arcs, begin
    source: np.ndarray  # [arcs] the slot whose state the arc's senses read
    first: np.ndarray  # [arcs] the slot of the arc's first unit, which weighs its senses
    last: np.ndarray  # [arcs] the slot of its last unit, where it merges
    arc_edges: np.ndarray  # [arcs + 1] where each arc's edges begin
    senses: np.ndarray  # [edges] each edge's row in the table of senses

    def recycled(self) -> "Schedule":
        """The same order, with states in a few rows that are used again once no later step reads them.

        `previous`, `source`, `first` and `last` then name rows, and the zero state follows the last row.
        """
        counts = np.diff(self.step_slots)
        step = np.repeat(np.arange(len(counts)), counts)
        kept = (step[self.last] - step[self.first]).max(initial=1) + 1
        step_rows = np.append(self.step_slots[np.arange(len(counts)) % kept], self.step_slots[min(kept, len(counts))])
        row = np.append(ranges(step_rows[:-1], counts), step_rows[-1])
        moved = {name: row[getattr(self, name)] for name in ("previous", "source", "first", "last")}
        return self._replace(step_rows=step_rows, **moved)


def bounds(counts: np.ndarray) -> np.ndarray:
    """Where consecutive runs of these sizes begin, and where the last ends."""
    result = np.zeros(len(counts) + 1, dtype=np.int64)
    counts.cumsum(out=result[1:])
    return result


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`range(start, start + count)` for each pair, concatenated."""
    shifts = (starts - counts.cumsum() + counts).repeat(counts)
    return shifts + np.arange(len(shifts))


def _order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort. In 16 bits or fewer, numpy takes a radix sort."""
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")


def plan(lengths: np.ndarray, first: np.ndarray, last: np.ndarray, senses: np.ndarray) -> tuple[Schedule, Schedule]:
    """Schedules for reading forwards and backwards.

    Args:
        lengths: `[sentences]`. Units are numbered through the batch, one sentence after another.
        first, last: `[edges]`, each edge's first and last unit.
        senses: `[edges]`, each edge's sense.
    """
    total = int(lengths.sum())
    position = ranges(np.zeros_like(lengths), lengths)
    extents = last - first
    spans = first * (extents.max(initial=0) + 1) + extents
    by_span = _order(spans)
    heads = np.flatnonzero(np.diff(spans[by_span], prepend=-1))
    sizes = np.diff(heads, append=len(spans))
    first, last, senses = first[by_span[heads]], last[by_span[heads]], senses[by_span]

    def direction(step: np.ndarray, opening: np.ndarray, closing: np.ndarray, stride: int) -> Schedule:
        units = _order(step)
        slot = np.full(total + 1, total)
        slot[units] = np.arange(total)
        previous = slot[np.where(step[units] > 0, units - stride, total)]
        step_slots = bounds(np.bincount(step))

        group = 2 * step[closing] + (opening != closing)
        arcs = _order(group)
        begins, ends = slot[opening[arcs]], slot[closing[arcs]]
        single = begins == ends
        own_arc, merges = np.full(total, -1), np.zeros(total, dtype=np.int64)
        own_arc[ends[single]] = np.flatnonzero(single)
        merges[ends] = 1
        step_arcs = bounds(np.bincount(group, minlength=2 * (len(step_slots) - 1)))
        source = np.where(single, previous[begins], begins)
        edges = senses[ranges(heads[arcs], sizes[arcs])]
        by_step, by_arc = (step_slots, step_slots, step_arcs), (source, begins, ends, bounds(sizes[arcs]))
        return Schedule(units, previous, own_arc, merges, *by_step, *by_arc, edges)

    return direction(position, first, last, 1), direction(np.repeat(lengths, lengths) - 1 - position, last, first, -1)
