from ..registration import register_next_event_model
from ..sgnn import SGNNProcessor
from .configuration_baselines import BaselineConfig
from .modeling_baselines import BaselineForMultipleChoice, BaselineModel

__all__ = ["BaselineConfig", "BaselineForMultipleChoice", "BaselineModel"]

register_next_event_model(BaselineConfig, BaselineModel, BaselineForMultipleChoice, SGNNProcessor)
