"""Every model family. Importing this registers their classes, pipelines and recipes."""

import tlnn as _tlnn  # noqa: F401  It registers its own classes and pipeline.

from ..pipelines import event_embedding, next_event  # noqa: F401
from ..training.recipes import RECIPES
from ..training.registration import register
from . import graphbert
from .baselines import BaselineConfig, BaselineForMultipleChoice, BaselineModel
from .ensemble import EnsembleConfig, EnsembleForMultipleChoice, EnsembleModel, EnsembleProcessor
from .ensemble import recipe as ensemble
from .event_tensor import (
    EventTensorConfig,
    EventTensorForMultipleChoice,
    EventTensorForPreTraining,
    EventTensorModel,
    EventTensorProcessor,
)
from .event_tensor import recipe as event_tensor
from .graphbert.recipe import recipe_for
from .sgnn import SGNNConfig, SGNNForMultipleChoice, SGNNModel, SGNNProcessor
from .sgnn import recipe as sgnn
from .tlnn import recipe as tlnn

for head, names in {
    graphbert.GraphBertForMultipleChoice: ["graphbert"],
    graphbert.EventBiEncoderForMultipleChoice: ["bi-encoder"],
    # Options of the type "graphbert" choose these.
    graphbert.JointGraphBertForMultipleChoice: [],
    graphbert.SharedGraphBertForMultipleChoice: [],
    graphbert.GraphTransformerForMultipleChoice: [],
    graphbert.EventCrossEncoderForMultipleChoice: [],
}.items():
    recipes = {name: recipe_for(head) for name in names}
    register(head.config_class, head.model_class, head, processor=graphbert.GraphBertProcessor, recipes=recipes)
register(SGNNConfig, SGNNModel, SGNNForMultipleChoice, processor=SGNNProcessor, recipes=sgnn.RECIPES)
register(BaselineConfig, BaselineModel, BaselineForMultipleChoice, processor=SGNNProcessor)
register(
    EnsembleConfig, EnsembleModel, EnsembleForMultipleChoice, processor=EnsembleProcessor, recipes=ensemble.RECIPES
)
register(
    EventTensorConfig,
    EventTensorModel,
    EventTensorForPreTraining,
    EventTensorForMultipleChoice,
    processor=EventTensorProcessor,
    recipes=event_tensor.RECIPES,
)
RECIPES.update(tlnn.RECIPES)
