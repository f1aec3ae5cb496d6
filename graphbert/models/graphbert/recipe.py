"""`train graphbert` and `train bi-encoder`."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import torch
from transformers import PreTrainedModel, TrainingArguments, set_seed

from datasets_scripts.schemas import arrow_of

from ...graph import EventGraph
from ...pipelines.loading import config_class, load_pipeline
from ...training.fitting import fit
from ...training.next_event import (
    DEFAULTS,
    QUESTION_BUDGET,
    TrainingData,
    VectorOptions,
    build_trainer,
    given_vectors,
    graph_for,
    load_training_data,
)
from ...training.recipes import Recipe, Trained, option
from ..sgnn.initial_vectors import deepwalk, embedding_table
from . import (
    EventBiEncoderConfig,
    EventBiEncoderForMultipleChoice,
    EventCrossEncoderConfig,
    EventCrossEncoderForMultipleChoice,
    GraphBertConfig,
    GraphBertForMultipleChoice,
    GraphBertProcessor,
    GraphTransformerConfig,
    GraphTransformerForMultipleChoice,
    JointGraphBertForMultipleChoice,
    SharedGraphBertForMultipleChoice,
)
from .configuration_graphbert import EncoderConfig

# The link loss learns best from large batches, as long as an epoch keeps this many steps.
LARGEST_BATCH, SMALLEST_BATCH, LEAST_STEPS = 256, 64, 100
LINKED_EPOCHS = 2  # A third learns the chains by heart.
_LINKED = (GraphBertConfig, EventBiEncoderConfig)
_LOSS_SETTINGS = ("graph_loss_weight", "kl_weight", "link_weight")
_SHAPE_SETTINGS = ("event_layers", "aggregator_layer", "merger_layer")


@dataclass
class EncoderOptions(VectorOptions):
    backbone: str = option("sentence-transformers/all-MiniLM-L6-v2", "an encoder, or a trained model to go on from")
    graph_loss_weight: float | None = option(None, "lambda, on the Tutor's loss (default: 0.3)")
    kl_weight: float | None = option(None, "within the Tutor's loss, on its KL divergence from the graph (default: 1)")
    link_weight: float | None = option(None, "within the Tutor's loss, on the link loss (default: 10)")
    dropout: float = option(0.0, "in the backbone; worth setting to 0.1 for several epochs on little data")


@dataclass
class GraphBertOptions(EncoderOptions):
    event_layers: int | None = option(None, "how many layers read each event alone (default: half)")
    joint: bool = option(False, "the published model, which reads the context again with each candidate")
    shared: bool = option(False, "the published model, but with the context read once")
    graph_mode: str = option("infer", "infer, retrieve (the GraphTransformer baseline) or none (the bare backbone)")
    aggregator_layer: int | None = option(None, "with --joint or --shared (default: 7/12 of the backbone's depth)")
    merger_layer: int | None = option(None, "with --joint or --shared (default: 10/12 of the backbone's depth)")


def _architecture(options: Any, default: Any) -> Any:
    """The model class that the options ask for."""
    if default is not GraphBertForMultipleChoice:
        return default
    if options.joint and options.shared:
        raise ValueError("--joint and --shared are two architectures; give one")
    baselines = {"retrieve": GraphTransformerForMultipleChoice, "none": EventCrossEncoderForMultipleChoice}
    if options.graph_mode not in ("infer", *baselines):
        raise ValueError(f"graph_mode is {options.graph_mode!r}; use one of infer, retrieve, none")
    shared = options.shared or (options.aggregator_layer, options.merger_layer) != (None, None)
    inferring = JointGraphBertForMultipleChoice if options.joint else SharedGraphBertForMultipleChoice
    return baselines.get(options.graph_mode, inferring if options.joint or shared else default)


def _trained_config(options: Any) -> type | None:
    return kind if issubclass(kind := config_class(options.backbone), EncoderConfig) else None


def _defaults_for(default: Any, options: Any) -> dict[str, Any]:
    kind = _trained_config(options) or _architecture(options, default).config_class
    if not options.fresh_questions or not issubclass(kind, _LINKED):
        return {}
    largest = len(_events(load_training_data(options))) // LEAST_STEPS
    batch = min(max(2 ** largest.bit_length() // 2, SMALLEST_BATCH), LARGEST_BATCH)
    defaults = {"per_device_train_batch_size": batch, "train_sampling_strategy": "sequential", "learning_rate": 3e-4}
    return defaults | ({"num_train_epochs": LINKED_EPOCHS} if largest >= SMALLEST_BATCH else {})


def _settings(options: Any, kind: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """The config's settings among `names` that the user gave."""
    given = {name: value for name in names if (value := getattr(options, name, None)) is not None}
    if foreign := sorted(given.keys() - {one.name for one in fields(kind)}):
        raise ValueError(f"{kind.title} has no setting --{foreign[0].replace('_', '-')}; leave it out")
    return given


def _new(default: Any, options: Any, data: TrainingData, seed: int) -> tuple[PreTrainedModel, GraphBertProcessor]:
    model_class = _architecture(options, default)
    kind, table = model_class.config_class, None
    settings, graph = _settings(options, kind, _LOSS_SETTINGS + _SHAPE_SETTINGS), _graph(kind, options, data)
    if kind in (GraphTransformerConfig, EventCrossEncoderConfig):
        settings["joint"] = options.joint
    if kind is GraphTransformerConfig and graph is not None:
        nodes = graph.nodes.to_pylist()
        vectors = given_vectors(options, nodes) or deepwalk(graph, kind.node_size, seed)
        table = torch.from_numpy(embedding_table(nodes, vectors, vectors.size))
        settings |= {"num_nodes": len(nodes), "node_size": vectors.size, "merger_norm": options.joint}
    elif options.vectors:
        raise ValueError("--vectors are node vectors, which only --graph-mode retrieve reads")
    model = model_class.from_backbone(options.backbone, dropout=options.dropout, **settings)
    if table is not None:
        model.graphbert.node_embeddings.load_state_dict({"weight": table})
    return model, GraphBertProcessor.from_backbone(options.backbone, model.config, graph)


def _continued(options: Any, data: TrainingData) -> tuple[PreTrainedModel, GraphBertProcessor]:
    for name in (*_SHAPE_SETTINGS, "shared", "joint", "graph_mode", "dropout", "vectors"):
        if getattr(options, name, None) != getattr(type(options), name, None):
            raise ValueError(f"--{name.replace('_', '-')} is fixed by the trained model in --backbone; leave it out")
    pipe = load_pipeline(options.backbone)
    kind = type(pipe.model.config)
    pipe.model.config.update(_settings(options, kind, _LOSS_SETTINGS))
    pipe.processor.scripts = None  # It may now learn another language.
    if not pipe.processor.retrieves:
        pipe.processor.graph = _graph(kind, options, data)
    return pipe.model.requires_grad_(), pipe.processor


def _graph(kind: type, options: Any, data: TrainingData) -> EventGraph | None:
    """None for the bare backbone, and where the Tutor would have only plain sentences, which hardly ever recur."""
    events = _events(data)
    nothing_to_count = pc.struct_field(events, "predicate").null_count == len(events) and options.graph is None
    if kind is EventCrossEncoderConfig or (nothing_to_count and kind is not GraphTransformerConfig):
        return None
    return graph_for(options, data.chains)


def _events(data: TrainingData) -> pa.ChunkedArray:
    return pc.list_flatten(arrow_of(data.chains)["events"])


def _whole_batch(args: TrainingArguments) -> int:
    """A step's questions. The Tutor needs them at once, so checkpointing saves the memory that accumulation would."""
    if args.gradient_accumulation_steps > 1:
        args.per_device_train_batch_size *= args.gradient_accumulation_steps
        args.gradient_accumulation_steps = 1
        args.activation_checkpointing = args.gradient_checkpointing = True  # its new name and its old one
    return args.train_batch_size * args.world_size


def _train(default: Any, options: Any, args: TrainingArguments) -> Trained:
    set_seed(args.seed)
    data = load_training_data(options)
    model, processor = (
        _continued(options, data) if _trained_config(options) else _new(default, options, data, args.seed)
    )
    if isinstance(model.config, GraphBertConfig):
        # Words that training never sees then keep their place among those that it does.
        model.get_input_embeddings().requires_grad_(False)
    if args.bf16 and args.device.type == "cpu":
        model.set_attn_implementation("eager")  # There the fused kernel trains several times slower on short rows.
    batch_size = _whole_batch(args) if isinstance(model.config, _LINKED) and options.fresh_questions else 0
    trainer = build_trainer(model, processor, data, options, args, QUESTION_BUDGET, batch_size)
    return fit(trainer)


def recipe_for(model_class: type[PreTrainedModel]) -> Recipe:
    """GraphBERT's recipe for a model class, such as your subclass of `GraphBertForMultipleChoice`, for `register`."""
    options = EncoderOptions if issubclass(model_class, EventBiEncoderForMultipleChoice) else GraphBertOptions
    sizes = {"per_device_train_batch_size": 64, "per_device_eval_batch_size": 64}
    defaults = DEFAULTS | sizes | {"learning_rate": 2e-4, "weight_decay": 0.01}
    return Recipe(options, partial(_train, model_class), defaults, partial(_defaults_for, model_class))
