"""The configuration of the SGNN paper's baselines."""

from typing import Any

from ..sgnn.configuration_sgnn import SLOT_LIMIT, SlotConfig

COUNTED = ("pmi", "bigram")
METHODS = {name.lower(): name for name in ("PMI", "Bigram", "Word2vec", "DeepWalk", "EventComp", "PairLSTM")}


class BaselineConfig(SlotConfig):
    """The settings of a baseline from the SGNN paper.

    Args:
        method: "pmi", "bigram", "word2vec", "deepwalk", "eventcomp" or "pairlstm".
        hidden_size: Of EventComp's event vectors and PairLSTM's states.
        num_pairs: How many pairs of predicates were counted, for PMI and Bigram.
        skip: Bigram also counts pairs with up to this many events between them.
        smoothing: What Bigram adds to every count.
        sum_logs: Whether Bigram sums log probabilities over the context, in place of averaging probabilities.
    """

    model_type = "event-baseline"

    method: str = "pmi"
    hidden_size: int = 256
    num_pairs: int = 1
    skip: int = 0
    smoothing: float = 0.1
    sum_logs: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        self.require_choice("method", tuple(METHODS))
        super().__post_init__(**kwargs)

    @property
    def display_name(self) -> str:
        return METHODS[self.method]

    def description(self) -> tuple[str, list[str]]:
        return "It is one of the baselines in Li et al. (2018).", [SLOT_LIMIT]
