"""SGNN: a gated graph network over the event graph."""

from .configuration_sgnn import SGNNConfig
from .modeling_sgnn import SGNNForMultipleChoice, SGNNModel
from .processing_sgnn import SGNNProcessor

__all__ = ["SGNNConfig", "SGNNForMultipleChoice", "SGNNModel", "SGNNProcessor"]
