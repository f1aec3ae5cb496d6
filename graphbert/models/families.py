"""Every model family. Importing this registers their classes, pipelines and recipes."""

import tlnn  # noqa: F401

from ..pipelines import event_embedding, next_event  # noqa: F401
from ..training.recipes import RECIPES
from .ensemble import recipe as ensemble
from .event_tensor import recipe as event_tensor
from .graphbert import recipe as graphbert
from .sgnn import recipe as sgnn
from .tlnn import recipe as tlnn_recipe

for family in (graphbert, sgnn, ensemble, event_tensor, tlnn_recipe):
    RECIPES.update(family.RECIPES)
