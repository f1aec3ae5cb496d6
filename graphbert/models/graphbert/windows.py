"""Which tokens see which.

The backbone's linear layers run on one flat list of real tokens, without padding. Attention runs in windows: a window
is a question's context followed by some of its candidates. Under the shared encoding every window of a question points
at the same context tokens, so the context is computed once and the cost is linear in the number of candidates. Under
the joint encoding each window has one candidate and its own copy of the context.

Shapes: B questions, R windows, P flat tokens; a window has L token slots and N event slots.
"""

from dataclasses import dataclass

import torch
from torch.nn import functional

# A window takes candidates until it has about this many of their tokens, or as many as the longest context or event.
CANDIDATE_TOKENS_PER_WINDOW = 96


@dataclass
class Windows:
    source: torch.Tensor  # [P] each flat token's place in the flattened [B, length] input
    positions: torch.Tensor  # [P] every candidate starts right after its context
    slot_of_token: torch.Tensor  # [P] the token's first slot among the R * L
    token_in_slot: torch.Tensor  # [R, L]
    token_mask: torch.Tensor  # [R, L]
    token_sees_token: torch.Tensor  # [R, L or 1, L]
    token_sees_event: torch.Tensor  # [R, L or 1, N]
    members: torch.Tensor  # [R, N, L] whether the token belongs to the event
    question: torch.Tensor  # [R]
    event_numbers: torch.Tensor  # [R, N] within the question, context first; 0 in an empty slot
    event_mask: torch.Tensor  # [R, N]
    neighbours: torch.Tensor  # [R, N, N] the other events that an event may be linked with
    is_candidate: torch.Tensor  # [R, N]
    counted: torch.Tensor  # [R, N] false for an empty slot, and for a shared context in its later windows
    context_events: torch.Tensor  # [B]
    candidate_mask: torch.Tensor  # [B, most candidates]

    def spread(self, tokens: torch.Tensor) -> torch.Tensor:
        """`[P, d]` to `[R, L, d]`."""
        return tokens.index_select(0, self.token_in_slot.flatten()).unflatten(0, self.token_in_slot.shape)

    def flatten(self, slots: torch.Tensor) -> torch.Tensor:
        """`[R, L, d]` to `[P, d]`."""
        return slots.flatten(0, 1).index_select(0, self.slot_of_token)

    def event_means(self, slots: torch.Tensor) -> torch.Tensor:
        """`[R, L, d]` to `[R, N, d]`."""
        return self.members.to(slots.dtype) @ slots / self.members.sum(-1, keepdim=True).clamp(min=1)

    def per_event(self, values: torch.Tensor) -> torch.Tensor:
        """`[B, events]` to `[R, N]`."""
        return values[self.question[:, None], self.event_numbers]

    def per_pair(self, values: torch.Tensor) -> torch.Tensor:
        """`[B, events, events]` to `[R, N, N]`."""
        return values[self.question[:, None, None], self.event_numbers[:, :, None], self.event_numbers[:, None, :]]

    def by_candidate(self, values: torch.Tensor) -> torch.Tensor:
        """One value for each candidate, in order, to `[B, most candidates, ...]`."""
        result = values.new_zeros(*self.candidate_mask.shape, *values.shape[1:])
        result[self.candidate_mask] = values
        return result


def build_windows(
    attention_mask: torch.Tensor,
    token_type_ids: torch.Tensor,
    event_ids: torch.Tensor,
    joint: bool,
    least_width: int = CANDIDATE_TOKENS_PER_WINDOW,
) -> Windows:
    """From a processor's `[B, length]` tensors. Padding may be on either side."""
    real = attention_mask.bool()
    in_candidate = real & token_type_ids.bool()
    in_context = real & ~in_candidate
    context_tokens, question_tokens = in_context.sum(1), real.sum(1)
    context_events = torch.where(in_context, event_ids, -1).amax(1) + 1
    candidate_counts = (torch.where(real, event_ids, -1).amax(1) + 1 - context_events).clamp(min=0)
    question_start = question_tokens.cumsum(0) - question_tokens
    source = real.flatten().nonzero()[:, 0]
    events = event_ids.flatten()[source]

    # Candidates, in order: where each starts among the real tokens, and whether it opens a window.
    question_of_token = source // real.shape[1]
    candidate_token = in_candidate.flatten()[source]
    opens_event = events != events.roll(1)
    starts = (candidate_token & opens_event).nonzero()[:, 0]
    owner = question_of_token[starts]
    if not joint:
        width = torch.maximum(context_tokens.max(), opens_event.cumsum(0).bincount().max()).clamp(min=least_width)
        group = (starts - (question_start + context_tokens)[owner]) // width
        opens_window = (events[starts] == context_events[owner]) | (group != group.roll(1))
        starts, owner = starts[opens_window], owner[opens_window]
    ends = torch.minimum(
        functional.pad(starts[1:], (0, 1), value=len(source)), (question_start + question_tokens)[owner]
    )

    token_in_slot, token_mask, context_slot = _two_ranges(question_start[owner], context_tokens[owner], starts, ends)
    event_numbers, event_mask, context_event = _two_ranges(
        torch.zeros_like(owner), context_events[owner], events[starts], events[ends - 1] + 1
    )
    slot_events = events[token_in_slot]
    members = (event_numbers[:, :, None] == slot_events[:, None]) & event_mask[:, :, None] & token_mask[:, None]
    others = ~torch.eye(event_mask.shape[1], dtype=torch.bool, device=real.device)

    if joint:
        slot_of_token = token_mask.flatten().nonzero()[:, 0]
        source = source[token_in_slot.flatten()[slot_of_token]]
        positions = slot_of_token % token_mask.shape[1]
        token_in_slot = token_mask.flatten().cumsum(0).view_as(token_mask) - 1
        token_sees_token, token_sees_event = token_mask[:, None], event_mask[:, None]
        linkable = counted = event_mask
    else:
        first_window = (events[starts] == context_events[owner])[:, None]
        slot_of_token = (token_mask & (first_window | ~context_slot)).flatten().nonzero()[:, 0]
        index = torch.arange(len(source), device=real.device)
        event_start = torch.where(opens_event, index, 0).cummax(0).values
        origin = torch.where(
            candidate_token, event_start - context_tokens[question_of_token], question_start[question_of_token]
        )
        positions = index - origin
        same_event = (slot_events[:, :, None] == slot_events[:, None]) & token_mask[:, None]
        token_sees_token = context_slot[:, None] | same_event
        token_sees_event = context_event[:, None] | members.transpose(1, 2)
        linkable, counted = context_event, event_mask & (first_window | ~context_event)

    return Windows(
        source=source,
        positions=positions,
        slot_of_token=slot_of_token,
        token_in_slot=token_in_slot,
        token_mask=token_mask,
        token_sees_token=token_sees_token,
        token_sees_event=token_sees_event,
        members=members,
        question=owner,
        event_numbers=event_numbers,
        event_mask=event_mask,
        neighbours=event_mask[:, :, None] & linkable[:, None] & others,
        is_candidate=event_mask & ~context_event,
        counted=counted,
        context_events=context_events,
        candidate_mask=torch.arange(int(candidate_counts.max()), device=real.device) < candidate_counts[:, None],
    )


def _two_ranges(
    first_start: torch.Tensor, first_length: torch.Tensor, second_start: torch.Tensor, second_end: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each row's two ranges end to end, padded with 0; which entries are real; and which are of the first range."""
    lengths = first_length + second_end - second_start
    column = torch.arange(int(lengths.max()), device=lengths.device)
    in_first, real = column < first_length[:, None], column < lengths[:, None]
    values = column + torch.where(in_first, first_start[:, None], (second_start - first_length)[:, None])
    return values * real, real, in_first
