"""`graphbert train graphbert`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import torch
from transformers import PreTrainedModel, set_seed

from ...graph import EventGraph
from ...pipelines.loading import load_config, load_pipeline
from ...ready import starter_settings
from ...training.fitting import fit
from ...training.memory import MemoryReuse
from ...training.next_event import (
    DEFAULTS,
    TrainingData,
    VectorOptions,
    build_trainer,
    given_vectors,
    graph_for,
    load_training_data,
)
from ...training.recipes import Recipe, Trained, option
from ..sgnn.initial_vectors import deepwalk, embedding_table
from . import GraphBertConfig, GraphBertForMultipleChoice, GraphBertProcessor

if TYPE_CHECKING:
    from transformers import TrainingArguments

QUESTION_BUDGET = 300_000
# The separate encoding learns best from large batches, as long as an epoch keeps this many steps.
LARGEST_BATCH, SMALLEST_BATCH, LEAST_STEPS = 512, 64, 100
SEPARATE_EPOCHS = 2  # A third learns the chains by heart.


@dataclass
class GraphBertOptions(VectorOptions):
    backbone: str = option("sentence-transformers/all-MiniLM-L6-v2", "an encoder, or a GraphBERT to train further")
    shared: bool = option(False, "let a candidate's tokens see the context, and not only the graph modules")
    joint: bool = option(False, "read the context again with each candidate, as the paper does")
    graph_mode: str = option("infer", "infer, retrieve (the GraphTransformer baseline) or none (the bare backbone)")
    graph_loss_weight: float = option(GraphBertConfig.graph_loss_weight, "lambda")
    aggregator_layer: int | None = option(None, "default: 7/12 of the backbone's depth")
    merger_layer: int | None = option(None, "default: 10/12 of the backbone's depth")
    dropout: float = option(0.0, "in the backbone; worth setting to 0.1 for several epochs on little data")


def _new_encoding(options: GraphBertOptions, data: TrainingData) -> str:
    """The separate encoding needs fresh questions to gain anything, and has no layers to choose."""
    if options.joint and options.shared:
        raise ValueError("--joint and --shared are two encodings; give one")
    layers = (options.aggregator_layer, options.merger_layer) != (None, None)
    in_context = options.shared or layers or options.graph_mode != "infer" or not options.fresh_questions
    return "joint" if options.joint else "shared" if in_context or _only_sentences(data) else "separate"


def _trained_encoding(backbone: str) -> str | None:
    config = None if backbone == "starter" else load_config(backbone)
    if config is None:
        return starter_settings()["encoding"]
    return config.encoding if isinstance(config, GraphBertConfig) else None


def defaults_for(options: GraphBertOptions) -> dict[str, Any]:
    if not options.fresh_questions:
        return {}
    data = load_training_data(options)
    if (_trained_encoding(options.backbone) or _new_encoding(options, data)) != "separate":
        return {}
    largest = len(_events(data)) // LEAST_STEPS
    batch = min(max(2 ** largest.bit_length() // 2, SMALLEST_BATCH), LARGEST_BATCH)
    defaults = {"per_device_train_batch_size": batch, "train_sampling_strategy": "sequential", "learning_rate": 3e-4}
    return defaults | ({"num_train_epochs": SEPARATE_EPOCHS} if largest >= SMALLEST_BATCH else {})


def build(options: GraphBertOptions, data: TrainingData, seed: int) -> tuple[PreTrainedModel, GraphBertProcessor]:
    if _trained_encoding(options.backbone) is not None:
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
        encoding=_new_encoding(options, data),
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
    for name in ("shared", "joint", "graph_mode", "aggregator_layer", "merger_layer", "dropout", "vectors"):
        if getattr(options, name) != getattr(GraphBertOptions, name):
            raise ValueError(f"--{name.replace('_', '-')} is fixed by the trained model in --backbone; leave it out")
    pipe = load_pipeline(options.backbone)
    pipe.model.config.graph_loss_weight = options.graph_loss_weight
    if pipe.model.config.graph_mode == "infer":
        pipe.processor.graph = _graph(options, data)
    return pipe.model.requires_grad_(), pipe.processor


def _graph(options: GraphBertOptions, data: TrainingData) -> EventGraph | None:
    """None where the Tutor would have only plain sentences to count, which hardly ever recur."""
    if _only_sentences(data) and options.graph_mode == "infer" and options.graph is None:
        return None
    return graph_for(options, data.chains)


def _events(data: TrainingData) -> pa.ChunkedArray:
    return pc.list_flatten(data.chains.with_format("arrow")["events"][:])


def _only_sentences(data: TrainingData) -> bool:
    return pc.struct_field(events := _events(data), "predicate").null_count == len(events)


def _whole_batch(args: "TrainingArguments") -> int:
    """A step's questions. The Tutor needs them at once, so checkpointing saves the memory that accumulation would."""
    if args.gradient_accumulation_steps > 1:
        args.per_device_train_batch_size *= args.gradient_accumulation_steps
        args.gradient_accumulation_steps = 1
        args.activation_checkpointing = args.gradient_checkpointing = True  # its new name and its old one
    return args.train_batch_size * args.world_size


def train(options: GraphBertOptions, args: "TrainingArguments") -> Trained:
    set_seed(args.seed)
    data = load_training_data(options)
    model, processor = build(options, data, args.seed)
    batch_size = _whole_batch(args) if model.config.encoding == "separate" and options.fresh_questions else 0
    trainer = build_trainer(model, processor, data, options, args, QUESTION_BUDGET, batch_size)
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
        defaults_for,
    )
}
