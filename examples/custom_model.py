"""Give GraphBERT an Inferer of your own, train it, and load it again as itself.

python examples/custom_model.py CHAINS OUTPUT_DIR [BACKBONE]
"""

import sys

from torch import nn
from transformers import pipeline

import graphbert
from graphbert.models.graphbert import Inferer


class NormedInferer(Inferer):
    def __init__(self, config):
        super().__init__(config)
        self.node_norm = nn.LayerNorm(config.hidden_size)

    def queries_and_keys(self, nodes, chains):
        return super().queries_and_keys(self.node_norm(nodes), chains)


class NormedConfig(graphbert.GraphBertConfig):
    model_type = "normed-graphbert"


class NormedModel(graphbert.GraphBertModel):
    config_class, inferer_class = NormedConfig, NormedInferer


class NormedForMultipleChoice(graphbert.GraphBertForMultipleChoice):
    config_class, model_class = NormedConfig, NormedModel


graphbert.register(
    NormedConfig,
    NormedModel,
    NormedForMultipleChoice,
    processor=graphbert.GraphBertProcessor,
    recipes={"normed": graphbert.recipe_for(NormedForMultipleChoice)},
)

chains, output_dir, *backbone = sys.argv[1:]
graphbert.train("normed", train=chains, output_dir=output_dir, **({"backbone": backbone[0]} if backbone else {}))

rank = pipeline("next-event", model=output_dir)
print(type(rank.model.base_model.inferer).__name__)
print(rank({"context": ["X enter cafe", "X order soup"], "candidates": ["X eat soup", "X board train"]}))
