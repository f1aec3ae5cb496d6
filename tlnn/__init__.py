"""Trigger detection on a lattice of word senses. Importing this registers the model, tokenizer and pipeline."""

from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

import graphbert.core  # noqa: F401  First, since importing graphbert imports the modules below.

from .configuration_tlnn import TLNNConfig
from .data_collator import DataCollatorForTLNN
from .lexicon import Lexicon
from .metrics import TriggerMetric, compute_trigger_metrics
from .modeling_tlnn import TLNNForTokenClassification, TLNNModel
from .pipeline import EventDetectionPipeline
from .tagging import group_types, roles_by_type
from .tokenization_tlnn import TLNNTokenizer

AutoConfig.register(TLNNConfig.model_type, TLNNConfig)
AutoModel.register(TLNNConfig, TLNNModel)
AutoModelForTokenClassification.register(TLNNConfig, TLNNForTokenClassification)
AutoTokenizer.register(TLNNConfig, tokenizer_class=TLNNTokenizer)
PIPELINE_REGISTRY.register_pipeline(
    TLNNConfig.pipeline_task, pipeline_class=EventDetectionPipeline, pt_model=AutoModelForTokenClassification
)

__all__ = [
    "DataCollatorForTLNN",
    "EventDetectionPipeline",
    "Lexicon",
    "TLNNConfig",
    "TLNNForTokenClassification",
    "TLNNModel",
    "TLNNTokenizer",
    "TriggerMetric",
    "compute_trigger_metrics",
    "group_types",
    "roles_by_type",
]
