"""The configuration of the SGNN paper's baselines."""

from typing import Any

from ..sgnn.configuration_sgnn import SlotConfig

COUNTED = ("pmi", "bigram")
METHODS = (*COUNTED, "word2vec", "deepwalk", "eventcomp", "pairlstm")


class BaselineConfig(SlotConfig):
    """
    Args:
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
        self.require_choice("method", METHODS)
        super().__post_init__(**kwargs)
