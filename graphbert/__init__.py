"""Find events in text and predict what happens next. Importing this registers every model and pipeline."""

from datasets_scripts import DataError, load

from .graph import EventGraph
from .metrics.cloze import ClozeMetric, compute_cloze_metrics
from .models.graphbert import GraphBertConfig, GraphBertForMultipleChoice, GraphBertModel, GraphBertProcessor
from .models.processing import DataCollatorForNextEvent
from .pipelines.next_event import NextEventPipeline
from .training_questions import TrainingQuestions

__all__ = [
    "ClozeMetric",
    "DataCollatorForNextEvent",
    "DataError",
    "EventGraph",
    "GraphBertConfig",
    "GraphBertForMultipleChoice",
    "GraphBertModel",
    "GraphBertProcessor",
    "NextEventPipeline",
    "TrainingQuestions",
    "compute_cloze_metrics",
    "load",
]
