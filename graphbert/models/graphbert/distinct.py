"""The distinct events of a batch, for the separate encoding, which reads each of them once."""

from dataclasses import dataclass

import torch

from .windows import Windows, build_windows

TOKENS_PER_WINDOW = 32


@dataclass
class DistinctEvents:
    """D events with Q tokens in all, laid out as the candidates of one question whose context is only `[CLS]`."""

    input_ids: torch.Tensor  # [Q]
    windows: Windows
    of_token: torch.Tensor  # [P] each of the batch's flat tokens, among the Q
    of_event: torch.Tensor  # [B, events] each question's events, among the D; 0 in an empty slot


def distinct_events(input_ids: torch.Tensor, event_ids: torch.Tensor, windows: Windows) -> DistinctEvents:
    """From a processor's `[B, length]` tensors and their shared-encoding windows."""
    tokens, numbers = input_ids.flatten()[windows.source], event_ids.flatten()[windows.source]
    opens = numbers != numbers.roll(1)  # [CLS] counts as an event here, and comes first
    starts, event = opens.nonzero()[:, 0], opens.cumsum(0) - 1
    offset = torch.arange(len(tokens), device=tokens.device) - starts[event]
    spelling = tokens.new_zeros(int(offset.max()) + 1, len(starts))
    spelling[offset, event] = tokens + 1

    # A token at a time, since torch.unique is many times slower on whole rows.
    kind, base = torch.zeros_like(starts), spelling.max() + 1
    for column in spelling:
        kind = (kind * base + column).unique(return_inverse=True)[1]
    order = torch.arange(len(starts), device=tokens.device)
    first = torch.full_like(starts, len(starts)).scatter_reduce(0, kind, order, "amin")[kind]
    is_first = first == order
    number = (is_first.cumsum(0) - 2)[first]

    kept = is_first[event]
    kept_numbers = number[event][kept][None]
    of_event = tokens.new_zeros(len(input_ids), int(numbers.max()) + 1)
    real = number >= 0
    of_event[(windows.source[starts] // input_ids.shape[1])[real], numbers[starts][real]] = number[real]
    return DistinctEvents(
        input_ids=tokens[kept],
        windows=build_windows(torch.ones_like(kept_numbers), kept_numbers >= 0, kept_numbers, False, TOKENS_PER_WINDOW),
        of_token=(kept.cumsum(0) - 1)[starts[first][event] + offset],
        of_event=of_event,
    )
