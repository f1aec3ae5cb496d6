"""A weighted sum of next-event models."""

from .configuration_ensemble import EnsembleConfig
from .modeling_ensemble import EnsembleForMultipleChoice, EnsembleModel, fit_weights
from .processing_ensemble import EnsembleProcessor

__all__ = ["EnsembleConfig", "EnsembleForMultipleChoice", "EnsembleModel", "EnsembleProcessor", "fit_weights"]
