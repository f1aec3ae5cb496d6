"""`graphbert train graphbert`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from transformers import set_seed

from ..models.graphbert import GraphBertConfig, GraphBertForMultipleChoice, GraphBertProcessor
from . import Recipe, option
from .fitting import check_output_dir, fit
from .next_event import DEFAULTS, NextEventOptions, TrainingData, build_trainer, graph_for, load_training_data

if TYPE_CHECKING:
    from transformers import TrainingArguments


@dataclass
class GraphBertOptions(NextEventOptions):
    backbone: str = option("sentence-transformers/all-MiniLM-L6-v2", "an encoder, or a GraphBERT to train further")
    joint: bool = option(False, "read the context again with each candidate, as the paper does")
    graph_mode: str = option("infer", "infer, retrieve (the GraphTransformer baseline) or none (the bare backbone)")
    graph_loss_weight: float = option(GraphBertConfig.graph_loss_weight, "lambda")
    aggregator_layer: int | None = option(None, "default: 7/12 of the backbone's depth")
    merger_layer: int | None = option(None, "default: 10/12 of the backbone's depth")
    dropout: float | None = option(None, "in the backbone (default: its own)")


def build(options: GraphBertOptions, data: TrainingData) -> tuple[GraphBertForMultipleChoice, GraphBertProcessor]:
    graph = graph_for(options, data.chains)
    model = GraphBertForMultipleChoice.from_backbone(
        options.backbone,
        dropout=options.dropout,
        encoding="joint" if options.joint else "shared",
        graph_mode=options.graph_mode,
        graph_loss_weight=options.graph_loss_weight,
        aggregator_layer=options.aggregator_layer,
        merger_layer=options.merger_layer,
        num_nodes=graph.num_nodes if options.graph_mode == "retrieve" else 0,
    )
    return model, GraphBertProcessor.from_backbone(options.backbone, model.config, graph)


def train(options: GraphBertOptions, args: "TrainingArguments") -> None:
    check_output_dir(args)
    set_seed(args.seed)
    data = load_training_data(options)
    fit(build_trainer(*build(options, data), data, options, args))


RECIPES = {
    "graphbert": Recipe(
        GraphBertOptions,
        train,
        DEFAULTS
        | {
            "learning_rate": 2e-4,
            "per_device_train_batch_size": 64,
            "per_device_eval_batch_size": 64,
            "num_train_epochs": 3,
            "warmup_steps": 0.05,
            "weight_decay": 0.01,
        },
    )
}
