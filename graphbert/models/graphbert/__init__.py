from .configuration_graphbert import GraphBertConfig
from .modeling_graphbert import GraphBertForMultipleChoice, GraphBertModel
from .processing_graphbert import GraphBertProcessor

__all__ = ["GraphBertConfig", "GraphBertForMultipleChoice", "GraphBertModel", "GraphBertProcessor"]
