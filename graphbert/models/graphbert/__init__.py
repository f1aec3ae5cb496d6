from ..registration import register_next_event_model
from .configuration_graphbert import GraphBertConfig
from .modeling_graphbert import GraphBertForMultipleChoice, GraphBertModel
from .processing_graphbert import GraphBertProcessor

__all__ = ["GraphBertConfig", "GraphBertForMultipleChoice", "GraphBertModel", "GraphBertProcessor"]

register_next_event_model(GraphBertConfig, GraphBertModel, GraphBertForMultipleChoice, GraphBertProcessor)
