"""`graphbert train sgnn`, and the baselines of its paper."""

from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from transformers import PreTrainedModel, set_seed

from datasets_scripts.event_index import index_events

from ...core.word_vectors import WordVectors
from ...graph import EventGraph
from ...training.fitting import fit
from ...training.next_event import (
    DEFAULTS,
    NextEventOptions,
    TrainingData,
    VectorOptions,
    build_trainer,
    given_vectors,
    graph_for,
    load_training_data,
)
from ...training.recipes import Recipe, Trained, option
from ..baselines import BaselineConfig, BaselineForMultipleChoice
from ..baselines.configuration_baselines import COUNTED
from ..baselines.counts import count_pairs
from . import SGNNConfig, SGNNForMultipleChoice, SGNNProcessor
from .configuration_sgnn import COMPOSITIONS, EDGES, LOSSES, SIMILARITIES
from .initial_vectors import deepwalk, embedding_table, skip_gram
from .processing_sgnn import slot_tokens

if TYPE_CHECKING:
    from transformers import TrainingArguments

QUESTION_BUDGET = 600_000


@dataclass
class BigramOptions(NextEventOptions):
    skip: int = option(BaselineConfig.skip, "also count pairs with up to this many events between them")
    sum_logs: bool = option(BaselineConfig.sum_logs, "sum log probabilities, in place of averaging probabilities")


@dataclass
class NetworkOptions(VectorOptions):
    composition: str = option(SGNNConfig.composition, ", ".join(COMPOSITIONS))
    loss: str = option(SGNNConfig.loss, ", ".join(LOSSES))
    margin: float = option(SGNNConfig.margin, "of the margin loss")
    dropout: float = option(SGNNConfig.dropout, "on the slot vectors")
    deepwalk: bool = option(False, "start predicates from DeepWalk, as the paper does, in place of skip-gram")


@dataclass
class SGNNOptions(NetworkOptions):
    similarity: str = option(SGNNConfig.similarity, ", ".join(SIMILARITIES))
    edges: str = option(SGNNConfig.edges, ", ".join(EDGES))
    attention: bool = option(SGNNConfig.attention, "weight the context events for each candidate")
    num_steps: int = option(SGNNConfig.num_steps, "rounds of message passing")


def build(method: str, options: Any, data: TrainingData, seed: int) -> tuple[PreTrainedModel, SGNNProcessor]:
    events, (chains,) = index_events([(data.chains, "events")])
    slots = slot_tokens(events)
    vocabulary = sorted({token for tokens in slots for token in tokens if token})
    walks = method == "deepwalk" or getattr(options, "deepwalk", False)
    graph = graph_for(options, data.chains) if walks or method == "sgnn" else None
    processor = SGNNProcessor(vocabulary, graph if method == "sgnn" else None)
    config_class = SGNNConfig if method == "sgnn" else BaselineConfig
    names = {field.name for field in fields(config_class)}
    settings = {name: value for name, value in (vars(options) | {"method": method}).items() if name in names}
    if method in ("word2vec", "deepwalk"):
        settings["composition"] = "average"
    config = config_class(**settings, vocab_size=processor.vocab_size)

    if method in COUNTED:
        state = count_pairs([[processor.ids[slots[event][0]] for event in chain] for chain in chains], config)
        config.num_pairs = len(state["codes"])
        model = BaselineForMultipleChoice(config)
        model.baseline.counts.load_state_dict(state)
        return model, processor

    vectors = given_vectors(options, vocabulary)
    if vectors is None:
        vectors = WordVectors()
        if method != "deepwalk":
            sentences = [[token for event in chain for token in slots[event] if token] for chain in chains]
            vectors = skip_gram(sentences, config.embedding_size, seed)
        if graph is not None and walks:
            by_predicate = (
                graph if graph.key == "predicate" else EventGraph.from_chains(data.chains, "predicate", links=False)
            )
            vectors = deepwalk(by_predicate, config.embedding_size, seed).extended(vectors)
    config.embedding_size = vectors.size
    model = (SGNNForMultipleChoice if method == "sgnn" else BaselineForMultipleChoice)(config)
    table = embedding_table(vocabulary, vectors, config.embedding_size)
    model.base_model.encoder.embeddings.load_state_dict({"weight": torch.from_numpy(table)})
    return model, processor


def train(method: str, options: NextEventOptions, args: "TrainingArguments") -> Trained:
    set_seed(args.seed)
    data = load_training_data(options)
    model, processor = build(method, options, data, args.seed)
    return fit(
        build_trainer(model, processor, data, options, args, QUESTION_BUDGET), train=isinstance(options, NetworkOptions)
    )


NETWORK_DEFAULTS = DEFAULTS | {
    "learning_rate": 2e-3,
    "per_device_train_batch_size": 256,
    "per_device_eval_batch_size": 256,
}
PAIR_NETWORK_DEFAULTS = NETWORK_DEFAULTS | {"learning_rate": 7e-4}
# Nothing is fitted by gradient, and bf16 would only blur the scores.
UNTRAINED_DEFAULTS = NETWORK_DEFAULTS | {"bf16": False}

RECIPES = {
    method: Recipe(options, partial(train, method), defaults)
    for method, options, defaults in [
        ("sgnn", SGNNOptions, NETWORK_DEFAULTS),
        ("eventcomp", NetworkOptions, PAIR_NETWORK_DEFAULTS),
        ("pairlstm", NetworkOptions, PAIR_NETWORK_DEFAULTS),
        ("pmi", NextEventOptions, UNTRAINED_DEFAULTS),
        ("bigram", BigramOptions, UNTRAINED_DEFAULTS),
        ("word2vec", VectorOptions, UNTRAINED_DEFAULTS),
        ("deepwalk", VectorOptions, UNTRAINED_DEFAULTS),
    ]
}
