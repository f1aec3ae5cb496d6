"""Put some events in the order in which a corpus's chains have them."""

import numpy as np

# Evidence comes from the events themselves; where that settles nothing, from corpus events within these distances.
DISTANCES = (1e-4, 0.2, 0.4)


def chain_order(distances: np.ndarray, events: np.ndarray, chains: np.ndarray) -> list[int]:
    """Indexes of the wanted events, earliest first. Next comes the one that the others least often precede.

    Args:
        distances: From each corpus event to each wanted one, `[corpus events, wanted]`.
        events: The corpus event at each place of the chains, laid end to end.
        chains: The chain of each place.
    """
    count = distances.shape[1]
    nearest, distance = distances.argmin(1)[events], distances.min(1)[events]
    leads = [_leads(nearest[close], chains[close], count) for limit in DISTANCES for close in [distance <= limit]]
    order: list[int] = []
    while left := [index for index in range(count) if index not in order]:
        order.append(min(left, key=lambda index: [lead[left, index].sum() for lead in leads]))
    return order


def _leads(wanted: np.ndarray, chains: np.ndarray, count: int) -> np.ndarray:
    """`[i, j]` is how clearly i first occurs before j in the chains that hold both: from 0 to under 1."""
    held, rows = np.unique(chains, return_inverse=True)
    first = np.full((len(held), count), np.nan)
    np.fmin.at(first, (rows, wanted), np.arange(len(wanted)))
    before = np.stack([(first[:, [index]] < first).sum(0) for index in range(count)])
    return (before - before.T).clip(min=0) / (before + before.T + 1)
