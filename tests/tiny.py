"""Small models and data, built on the spot."""

import random

import torch
from transformers import AutoConfig, AutoModelForMultipleChoice, BertTokenizer

from datasets_scripts import as_dataset
from graphbert import (
    BaselineConfig,
    BaselineForMultipleChoice,
    EnsembleForMultipleChoice,
    EnsembleProcessor,
    EventGraph,
    EventTensorForMultipleChoice,
    GraphBertConfig,
    GraphBertProcessor,
    SGNNConfig,
    SGNNForMultipleChoice,
    SGNNProcessor,
)
from graphbert.models.baselines.counts import count_pairs

SCRIPTS = [
    "enter cafe, read menu, order soup, eat soup, pay bill, leave cafe",
    "pack bag, board train, find seat, show ticket, reach city",
    "dig hole, plant seed, water seed, pull weed, pick bean",
    "feel sick, call doctor, take pill, rest, recover",
]
WORDS = sorted({word for script in SCRIPTS for word in script.replace(",", "").split()})


def event(words, **fields):
    predicate, _, direct_object = words.partition(" ")
    return {"subject": "X", "predicate": predicate, "object": direct_object or None, **fields}


def script_chains(count=40, seed=0):
    """Stretches of the four scripts."""
    rng = random.Random(seed)
    chains = []
    for index in range(count):
        steps = SCRIPTS[index % len(SCRIPTS)].split(", ")
        start = rng.randrange(len(steps) - 2)
        chains.append(
            {"id": str(index), "events": [event(step) for step in steps[start : rng.randint(start + 3, len(steps))]]}
        )
    return chains


def chain_dataset(chains):
    return as_dataset(chains, "chains")


def random_questions(sizes, seed=0):
    """A question for each (context events, candidates), from the scripts' events."""
    rng = random.Random(seed)
    steps = [event(step) for script in SCRIPTS for step in script.split(", ")]
    return [
        {
            "context": rng.choices(steps, k=context),
            "candidates": rng.choices(steps, k=candidates),
            "label": rng.randrange(candidates),
        }
        for context, candidates in sizes
    ]


def tokenizer():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "x", "not", *WORDS]
    return BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})


def backbone_config(model_type="bert", **options):
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    return AutoConfig.for_model(model_type, **{"vocab_size": len(WORDS) + 7, **sizes, **dropout, **options})


def scramble(model, seed=0, spread=0.3):
    """Large random weights, so that every module makes a difference."""
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.copy_(
                torch.randn(parameter.shape, generator=generator) * spread + ("norm.weight" in name.lower())
            )
        for module in model.modules():
            if isinstance(module, torch.nn.Embedding) and module.padding_idx is not None:
                module.weight[module.padding_idx] = 0
    return model.eval()


def wake_inferer(model, inputs):
    """Events share a large mean, which can put every input of the Inferer's ReLU below zero. If so, flip its sign."""
    attend = getattr(model.graphbert.inferer, "edges", model.graphbert.inferer).attend
    outputs = []
    with attend.register_forward_hook(lambda *call: outputs.append(call[2])), torch.no_grad():
        model(**inputs)
        attend.weight.mul_(outputs[0].mean().sign())
    return model


def graphbert(backbone=None, attention="sdpa", **options):
    """GraphBERT, or the architecture that `encoding` and `graph_mode` name."""
    graph = EventGraph.from_chains(chain_dataset(script_chains()), "predicate")
    options |= {"num_nodes": graph.num_nodes} if options.get("graph_mode") == "retrieve" else {}
    config = GraphBertConfig(backbone_config=backbone or backbone_config(), **options)
    model = AutoModelForMultipleChoice.from_config(config, attn_implementation=attention)
    return scramble(model), GraphBertProcessor.for_config(tokenizer(), config, graph)


def slot_model(method, **options):
    """SGNN or a baseline, with its processor."""
    chains = script_chains()
    graph = EventGraph.from_chains(chain_dataset(chains), "predicate")
    processor = SGNNProcessor([*graph.nodes.to_pylist(), "X", *WORDS], graph if method == "sgnn" else None)
    sizes = {"vocab_size": processor.vocab_size, "embedding_size": 4, "dropout": 0.0}
    if method == "sgnn":
        return scramble(SGNNForMultipleChoice(SGNNConfig(**sizes, **options))), processor
    config = BaselineConfig(method=method, hidden_size=6, **sizes, **options)
    if method not in ("pmi", "bigram"):
        return scramble(BaselineForMultipleChoice(config), spread=0.1), processor
    state = count_pairs(
        [[processor.ids[f"{item['predicate']}_subj"] for item in chain["events"]] for chain in chains], config
    )
    config.num_pairs = len(state["codes"])
    model = BaselineForMultipleChoice(config)
    model.baseline.counts.load_state_dict(state)
    return model.eval(), processor


def next_event_model(name):
    if name == "event-tensor":
        from tests.tiny_tensors import tensor_model  # which imports this module

        return tensor_model(EventTensorForMultipleChoice, freeze_word_vectors=False)
    if name == "ensemble":
        models, processors = zip(*map(next_event_model, ["graphbert", "sgnn", "pmi"]), strict=True)
        return EnsembleForMultipleChoice.from_members(models, [1.0, 0.5, 2.0]), EnsembleProcessor(processors)
    variants = {
        "graphbert": {},
        "graphbert-shared": {"encoding": "shared"},
        "bi-encoder": {"encoding": "separate"},
        "graphbert-joint": {"encoding": "joint"},
        "graphbert-retrieve": {"graph_mode": "retrieve"},
    }
    return graphbert(**variants[name]) if name in variants else slot_model(name)


def question_dataset(questions):
    return as_dataset(questions, "questions")
