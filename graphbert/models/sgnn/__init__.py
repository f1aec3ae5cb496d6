from ..registration import register_next_event_model
from .configuration_sgnn import SGNNConfig
from .modeling_sgnn import SGNNForMultipleChoice, SGNNModel
from .processing_sgnn import SGNNProcessor

__all__ = ["SGNNConfig", "SGNNForMultipleChoice", "SGNNModel", "SGNNProcessor"]

register_next_event_model(SGNNConfig, SGNNModel, SGNNForMultipleChoice, SGNNProcessor)
