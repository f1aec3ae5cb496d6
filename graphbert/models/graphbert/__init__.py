"""GraphBERT, and the other architectures that rank events with a pretrained encoder."""

from .configuration_graphbert import (
    EventBiEncoderConfig,
    EventCrossEncoderConfig,
    GraphBertConfig,
    GraphTransformerConfig,
    JointGraphBertConfig,
    SharedGraphBertConfig,
)
from .modeling_bi_encoder import EventBiEncoderForMultipleChoice, EventBiEncoderModel
from .modeling_graphbert import GraphBertForMultipleChoice, GraphBertModel
from .modeling_in_context import (
    EventCrossEncoderForMultipleChoice,
    EventCrossEncoderModel,
    GraphTransformerForMultipleChoice,
    GraphTransformerModel,
    JointGraphBertForMultipleChoice,
    JointGraphBertModel,
    SharedGraphBertForMultipleChoice,
    SharedGraphBertModel,
)
from .processing_graphbert import GraphBertProcessor
from .stages import Aggregator, Inferer, Merger

__all__ = [
    "Aggregator",
    "EventBiEncoderConfig",
    "EventBiEncoderForMultipleChoice",
    "EventBiEncoderModel",
    "EventCrossEncoderConfig",
    "EventCrossEncoderForMultipleChoice",
    "EventCrossEncoderModel",
    "GraphBertConfig",
    "GraphBertForMultipleChoice",
    "GraphBertModel",
    "GraphBertProcessor",
    "GraphTransformerConfig",
    "GraphTransformerForMultipleChoice",
    "GraphTransformerModel",
    "Inferer",
    "JointGraphBertConfig",
    "JointGraphBertForMultipleChoice",
    "JointGraphBertModel",
    "Merger",
    "SharedGraphBertConfig",
    "SharedGraphBertForMultipleChoice",
    "SharedGraphBertModel",
]
