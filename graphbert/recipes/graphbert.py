"""`graphbert train graphbert`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow.compute as pc
import torch
from transformers import PreTrainedModel, set_seed

from ..graph import EventGraph
from ..models.graphbert import GraphBertConfig, GraphBertForMultipleChoice, GraphBertProcessor
from ..models.sgnn.initial_vectors import deepwalk, embedding_table
from ..tasks import load_config, load_pipeline
from . import Recipe, Trained, option
from .fitting import fit
from .memory import MemoryReuse
from .next_event import (
    DEFAULTS,
    TrainingData,
    VectorOptions,
    build_trainer,
    given_vectors,
    graph_for,
    load_training_data,
)

if TYPE_CHECKING:
    from transformers import TrainingArguments

QUESTION_BUDGET = 300_000


@dataclass
class GraphBertOptions(VectorOptions):
    backbone: str = option("sentence-transformers/all-MiniLM-L6-v2", "an encoder, or a GraphBERT to train further")
    joint: bool = option(False, "read the context again with each candidate, as the paper does")
    graph_mode: str = option("infer", "infer, retrieve (the GraphTransformer baseline) or none (the bare backbone)")
    graph_loss_weight: float = option(GraphBertConfig.graph_loss_weight, "lambda")
    aggregator_layer: int | None = option(None, "default: 7/12 of the backbone's depth")
    merger_layer: int | None = option(None, "default: 10/12 of the backbone's depth")
    dropout: float = option(0.0, "in the backbone; worth setting to 0.1 for several epochs on little data")


def build(options: GraphBertOptions, data: TrainingData, seed: int) -> tuple[PreTrainedModel, GraphBertProcessor]:
    if options.backbone == "starter" or isinstance(load_config(options.backbone), GraphBertConfig):
        return _continued(options, data)
    graph = _graph(options, data) if options.graph_mode != "none" else None
    table = None
    if graph is not None and options.graph_mode == "retrieve":
        nodes = graph.nodes.to_pylist()
        vectors = given_vectors(options, nodes) or deepwalk(graph, GraphBertConfig.node_size, seed)
        table = torch.from_numpy(embedding_table(nodes, vectors, len(next(iter(vectors.values())))))
    elif options.vectors:
        raise ValueError("--vectors are node vectors, which only --graph-mode retrieve reads")
    model = GraphBertForMultipleChoice.from_backbone(
        options.backbone,
        dropout=options.dropout,
        encoding="joint" if options.joint else "shared",
        graph_mode=options.graph_mode,
        graph_loss_weight=options.graph_loss_weight,
        aggregator_layer=options.aggregator_layer,
        merger_layer=options.merger_layer,
        **({} if table is None else {"num_nodes": len(table) - 1, "node_size": table.shape[1]}),
    )
    if table is not None:
        model.graphbert.node_embeddings.load_state_dict({"weight": table})
    return model, GraphBertProcessor.from_backbone(options.backbone, model.config, graph)


def _continued(options: GraphBertOptions, data: TrainingData) -> tuple[PreTrainedModel, GraphBertProcessor]:
    for name in ("joint", "graph_mode", "aggregator_layer", "merger_layer", "dropout", "vectors"):
        if getattr(options, name) != getattr(GraphBertOptions, name):
            raise ValueError(f"--{name.replace('_', '-')} is fixed by the trained model in --backbone; leave it out")
    pipe = load_pipeline(options.backbone)
    pipe.model.config.graph_loss_weight = options.graph_loss_weight
    if pipe.model.config.graph_mode == "infer":
        pipe.processor.graph = _graph(options, data)
    return pipe.model.requires_grad_(), pipe.processor


def _graph(options: GraphBertOptions, data: TrainingData) -> EventGraph | None:
    """None where the Tutor would have only plain sentences to count, which hardly ever recur."""
    events = pc.list_flatten(data.chains.with_format("arrow")["events"][:])
    only_sentences = pc.struct_field(events, "predicate").null_count == len(events)
    if only_sentences and options.graph_mode == "infer" and options.graph is None:
        return None
    return graph_for(options, data.chains)


def train(options: GraphBertOptions, args: "TrainingArguments") -> Trained:
    set_seed(args.seed)
    data = load_training_data(options)
    trainer = build_trainer(*build(options, data, args.seed), data, options, args, QUESTION_BUDGET)
    trainer.add_callback(MemoryReuse)
    return fit(trainer)


RECIPES = {
    "graphbert": Recipe(
        GraphBertOptions,
        train,
        DEFAULTS
        | {
            "learning_rate": 2e-4,
            "per_device_train_batch_size": 64,
            "per_device_eval_batch_size": 64,
            "weight_decay": 0.01,
        },
    )
}
