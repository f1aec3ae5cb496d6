"""The baselines of the SGNN paper."""

from .configuration_baselines import BaselineConfig
from .modeling_baselines import BaselineForMultipleChoice, BaselineModel

__all__ = ["BaselineConfig", "BaselineForMultipleChoice", "BaselineModel"]
