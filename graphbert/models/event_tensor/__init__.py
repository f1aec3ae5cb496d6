"""Event embeddings, composed from word vectors by a tensor."""

from ...core.word_vectors import WordVectors
from .configuration_event_tensor import EventTensorConfig
from .modeling_event_tensor import EventTensorForMultipleChoice, EventTensorForPreTraining, EventTensorModel
from .processing_event_tensor import EventTensorProcessor, UnknownWordWarning
from .training_data import DataCollatorForEventTensor, EventTensorDataset, IndexedChains
from .vector_sources import MeanEncoder, load_word_vectors, vectors_from_encoder

__all__ = [
    "DataCollatorForEventTensor",
    "EventTensorConfig",
    "EventTensorDataset",
    "EventTensorForMultipleChoice",
    "EventTensorForPreTraining",
    "EventTensorModel",
    "EventTensorProcessor",
    "IndexedChains",
    "MeanEncoder",
    "UnknownWordWarning",
    "WordVectors",
    "load_word_vectors",
    "vectors_from_encoder",
]
