"""Find events in text and predict what happens next. Importing this registers every model and pipeline."""

from .core.launch import started_as_command

# The command imports only what it needs: torch and transformers take seconds, and half of the commands use neither.
if not started_as_command():
    from datasets_scripts import DataError, load

    from .core.adapters import lora_config
    from .core.hub import PortableModel
    from .extraction import Extractor, extract_to_file
    from .graph import AmbiguousEventError, EventGraph
    from .metrics.cloze import ClozeMetric, compute_cloze_metrics
    from .metrics.similarity import HardSimilarityMetric, TransitiveSimilarityMetric
    from .models import families  # noqa: F401
    from .models.baselines import BaselineConfig, BaselineForMultipleChoice, BaselineModel
    from .models.configuration import NextEventConfig
    from .models.ensemble import EnsembleConfig, EnsembleForMultipleChoice, EnsembleModel, EnsembleProcessor
    from .models.event_tensor import (
        DataCollatorForEventTensor,
        EventTensorConfig,
        EventTensorDataset,
        EventTensorForMultipleChoice,
        EventTensorForPreTraining,
        EventTensorModel,
        EventTensorProcessor,
        WordVectors,
    )
    from .models.graphbert import (
        EventBiEncoderConfig,
        EventBiEncoderForMultipleChoice,
        EventBiEncoderModel,
        EventCrossEncoderConfig,
        EventCrossEncoderForMultipleChoice,
        EventCrossEncoderModel,
        GraphBertConfig,
        GraphBertForMultipleChoice,
        GraphBertModel,
        GraphBertProcessor,
        GraphTransformerConfig,
        GraphTransformerForMultipleChoice,
        GraphTransformerModel,
        JointGraphBertConfig,
        JointGraphBertForMultipleChoice,
        JointGraphBertModel,
        SharedGraphBertConfig,
        SharedGraphBertForMultipleChoice,
        SharedGraphBertModel,
    )
    from .models.graphbert.recipe import recipe_for
    from .models.processing import DataCollatorForNextEvent, EventProcessor
    from .models.sgnn import SGNNConfig, SGNNForMultipleChoice, SGNNModel, SGNNProcessor
    from .pipelines.evaluation import compare_models, evaluate_model
    from .pipelines.event_embedding import EventEmbeddingPipeline
    from .pipelines.next_event import NextEventPipeline
    from .ready.detectors import load_detector
    from .ready.embedders import load_embedder
    from .ready.starters import load_starter
    from .schemas.growing import Schema, grow_schema
    from .schemas.search import EventSearch
    from .synonyms import propose_synonyms
    from .training.hard_negatives import HardNegatives
    from .training.next_event import next_event_recipe
    from .training.questions import TrainingQuestions
    from .training.recipes import Recipe
    from .training.registration import register
    from .training.runs import train

__all__ = [
    "AmbiguousEventError",
    "BaselineConfig",
    "BaselineForMultipleChoice",
    "BaselineModel",
    "ClozeMetric",
    "DataCollatorForEventTensor",
    "DataCollatorForNextEvent",
    "DataError",
    "EnsembleConfig",
    "EnsembleForMultipleChoice",
    "EnsembleModel",
    "EnsembleProcessor",
    "EventBiEncoderConfig",
    "EventBiEncoderForMultipleChoice",
    "EventBiEncoderModel",
    "EventCrossEncoderConfig",
    "EventCrossEncoderForMultipleChoice",
    "EventCrossEncoderModel",
    "EventEmbeddingPipeline",
    "EventGraph",
    "EventProcessor",
    "EventSearch",
    "EventTensorConfig",
    "EventTensorDataset",
    "EventTensorForMultipleChoice",
    "EventTensorForPreTraining",
    "EventTensorModel",
    "EventTensorProcessor",
    "Extractor",
    "GraphBertConfig",
    "GraphBertForMultipleChoice",
    "GraphBertModel",
    "GraphBertProcessor",
    "GraphTransformerConfig",
    "GraphTransformerForMultipleChoice",
    "GraphTransformerModel",
    "HardNegatives",
    "HardSimilarityMetric",
    "JointGraphBertConfig",
    "JointGraphBertForMultipleChoice",
    "JointGraphBertModel",
    "NextEventConfig",
    "NextEventPipeline",
    "PortableModel",
    "Recipe",
    "SGNNConfig",
    "SGNNForMultipleChoice",
    "SGNNModel",
    "SGNNProcessor",
    "Schema",
    "SharedGraphBertConfig",
    "SharedGraphBertForMultipleChoice",
    "SharedGraphBertModel",
    "TrainingQuestions",
    "TransitiveSimilarityMetric",
    "WordVectors",
    "compare_models",
    "compute_cloze_metrics",
    "evaluate_model",
    "extract_to_file",
    "grow_schema",
    "load",
    "load_detector",
    "load_embedder",
    "load_starter",
    "lora_config",
    "next_event_recipe",
    "propose_synonyms",
    "recipe_for",
    "register",
    "train",
]
