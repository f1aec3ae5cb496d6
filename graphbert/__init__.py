"""Find events in text and predict what happens next. Importing this registers every model and pipeline."""

from datasets_scripts import DataError, load

from .graph import EventGraph
from .metrics.cloze import ClozeMetric, compute_cloze_metrics
from .models.baselines import BaselineConfig, BaselineForMultipleChoice, BaselineModel
from .models.ensemble import EnsembleConfig, EnsembleForMultipleChoice, EnsembleModel, EnsembleProcessor
from .models.graphbert import GraphBertConfig, GraphBertForMultipleChoice, GraphBertModel, GraphBertProcessor
from .models.processing import DataCollatorForNextEvent
from .models.sgnn import SGNNConfig, SGNNForMultipleChoice, SGNNModel, SGNNProcessor
from .pipelines.next_event import NextEventPipeline
from .training_questions import TrainingQuestions

__all__ = [
    "BaselineConfig",
    "BaselineForMultipleChoice",
    "BaselineModel",
    "ClozeMetric",
    "DataCollatorForNextEvent",
    "DataError",
    "EnsembleConfig",
    "EnsembleForMultipleChoice",
    "EnsembleModel",
    "EnsembleProcessor",
    "EventGraph",
    "GraphBertConfig",
    "GraphBertForMultipleChoice",
    "GraphBertModel",
    "GraphBertProcessor",
    "NextEventPipeline",
    "SGNNConfig",
    "SGNNForMultipleChoice",
    "SGNNModel",
    "SGNNProcessor",
    "TrainingQuestions",
    "compute_cloze_metrics",
    "load",
]
