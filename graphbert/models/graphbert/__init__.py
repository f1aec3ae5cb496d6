from transformers import AutoConfig, AutoModel, AutoModelForMultipleChoice, AutoProcessor

from .configuration_graphbert import GraphBertConfig
from .modeling_graphbert import GraphBertForMultipleChoice, GraphBertModel
from .processing_graphbert import GraphBertProcessor

__all__ = ["GraphBertConfig", "GraphBertForMultipleChoice", "GraphBertModel", "GraphBertProcessor"]

AutoConfig.register(GraphBertConfig.model_type, GraphBertConfig)
AutoModel.register(GraphBertConfig, GraphBertModel)
AutoModelForMultipleChoice.register(GraphBertConfig, GraphBertForMultipleChoice)
AutoProcessor.register(GraphBertConfig, GraphBertProcessor)
