"""GraphBERT in stages, beside a transcription that reads one chain at a time and shares nothing."""

import pytest
import torch
from torch.nn import functional
from transformers import pipeline

import graphbert
from graphbert import DataCollatorForNextEvent
from graphbert.models.graphbert import Inferer
from graphbert.models.processing import EncodedQuestion
from graphbert.training.recipes import RECIPES
from tests import tiny
from tests.models.graphbert.test_bi_encoder import link_loss_of, query_of, unit
from tests.models.graphbert.test_equations import attention, divergences, infer

SIZES = [(1, 2), (4, 5), (11, 3), (2, 40)]


def run(layers, hidden, owners, sees):
    """`owners` are the tokens' events, with 0 for `[CLS]`."""
    mask = torch.zeros(1, 1, len(owners), len(owners), dtype=hidden.dtype)
    mask[0, 0, ~sees(owners[:, None], owners)] = -torch.inf
    for layer in layers:
        hidden = layer(hidden[None], mask)[0]
    return hidden


def one_chain(model, processor, chain):
    """For the chain's last event: its fit, its order, the two queries, its key and the Tutor's rows."""
    core, layers = model.graphbert, model.graphbert.backbone.encoder.layer
    words = [["[CLS]"], *([word for word in ("x", one["predicate"], one["object"]) if word] for one in chain)]
    ids = torch.tensor(processor.tokenizer.convert_tokens_to_ids([word for own in words for word in own]))
    owners = torch.tensor([number for number, own in enumerate(words) for _ in own])
    positions = torch.tensor([0, *(place + 1 for own in words[1:] for place in range(len(own)))])
    hidden = core.backbone.embeddings(input_ids=ids[None], position_ids=positions[None])[0]
    hidden = run(layers[: model.config.event_layers], hidden, owners, lambda q, k: (q == k) | (k == 0))

    tokens = [hidden[owners == number] for number in range(len(words))]
    nodes = torch.cat([own.mean(0) + attention(core.aggregator.attention, own.mean(0)[None], own) for own in tokens])[
        1:
    ]
    linker, merger, neighbours = core.inferer.linker, core.merger, [list(range(i)) for i in range(len(chain))]
    keys, adjacency = unit(nodes + linker.key(nodes)), infer(core.inferer.edges, nodes, neighbours, joint=False)
    no_link = merger.neighbours.no_link.weight
    updated = torch.sigmoid(merger.neighbours.update(torch.cat([no_link, adjacency @ torch.cat([nodes, no_link])])))
    merged = []
    for number, own in enumerate(tokens):
        features, i = hidden.new_tensor([0, 0, 0, 0, 0, 0, 1, 0]), number - 1
        repeated = torch.isin(ids[owners == number], ids[(owners > 0) & (owners < number)])
        if i > 0:
            query, cosines = query_of(linker, nodes[:i]), keys[:i] @ keys[i]
            nearest = cosines.max().clamp(min=0)
            features = [(30 * (nearest - 1)).exp(), query @ keys[i] / 8, nearest, cosines.mean(), cosines[-1]]
            features = torch.stack([*features, cosines @ adjacency[i, :i], adjacency[i, -1], repeated.double().mean()])
        own = own + attention(merger.neighbours.attention, own, updated[: number + 1]) + merger.links(features)
        merged.append(own + 5 * merger.depth.weight[min(number, 9)] + 2.5 * merger.repeated(repeated.long()))
    hidden = run(layers[model.config.event_layers :], torch.cat(merged), owners, lambda q, k: q >= k)

    latest, last = (hidden[owners == number].mean(0) for number in (len(chain) - 1, len(chain)))
    informed = query + 2.4 * core.query_update(latest)
    correction, order = model.classifier(functional.gelu(core.pooler(last) + core.link_pooler(features)))
    ids = processor.graph.node_ids(chain)[None]
    counted = [
        torch.tensor(one[0]).double() for one in (processor.graph.adjacency(ids), processor.graph.frequencies(ids))
    ]
    rows = divergences(adjacency, *counted, neighbours, joint=False)
    return informed @ keys[-1] + correction, order + 1 - 8 * features[0], (query, informed), keys[-1], features[0], rows


@pytest.mark.parametrize(("event_layers", "attention_kind"), [(0, "eager"), (2, "sdpa")])
def test_outputs_and_gradients_match_the_equations(event_layers, attention_kind):
    model, processor = tiny.graphbert(attention=attention_kind, event_layers=event_layers, order_offsets=[-1.0, 0.5])
    questions, chain_ids = tiny.random_questions(SIZES), [5, -2, 5, 0]
    questions[2]["context"][:3] = questions[1]["context"][:3]
    tiny.wake_inferer(model.double(), processor(questions))
    output = model(**DataCollatorForNextEvent(processor)(questions), chain_ids=torch.tensor(chain_ids))

    losses, queries, answers = [], [], []
    for index, question in enumerate(questions):
        size, rows = len(question["context"]), {}
        results = [one_chain(model, processor, [*question["context"], one]) for one in question["candidates"]]
        offset = -1.0 if size == 1 else 0.5
        scores = torch.stack(
            [-((-fit).exp() + (-order - offset * (1 - again)).exp()).log() for fit, order, *_, again, _ in results]
        )
        torch.testing.assert_close(output.logits[index, : len(scores)], scores)
        for number, (*_, kl) in enumerate(results):
            rows |= {(row, number if row == size else None): value for row, value in kl.items()}
        choice_loss = functional.cross_entropy(scores, torch.tensor(question["label"]))
        losses.append(choice_loss + 0.3 * sum(rows.values()) / max(len(rows), 1))
        queries.append(results[0][2])
        answers.append(results[question["label"]][3])
    links = [link_loss_of(query, index, answers, chain_ids) for index, both in enumerate(queries) for query in both]
    expected = torch.stack(losses).mean() + 0.3 * model.config.link_weight * torch.stack(links).mean()

    torch.testing.assert_close(output.loss, expected, atol=1e-6, rtol=1e-6)
    parameters = list(model.parameters())
    for found, wanted in zip(*(torch.autograd.grad(loss, parameters) for loss in (output.loss, expected)), strict=True):
        torch.testing.assert_close(found, wanted, atol=1e-6, rtol=1e-5)


def test_one_pass_over_a_chain_serves_every_cut():
    model, processor = tiny.graphbert()
    chain, sizes = ["enter cafe", "read menu", "order soup", "eat soup"], []
    for layer in model.graphbert.backbone.encoder.layer:
        layer.register_forward_pre_hook(lambda _, args: sizes.append(args[0].shape[:2].numel()))
    model(**processor([{"context": chain[:end], "candidates": [chain[end], "rest"]} for end in (1, 2, 3)]))
    assert sizes == [1 + 8 + 1, 1 + 8 + 3, 1 + 8 + 3]


def test_event_layers_attend_within_an_event_and_chain_layers_along_the_chain():
    model, processor = tiny.graphbert()
    inputs = processor({"context": ["eat soup", "rest"], "candidates": ["rest", "pay bill", "rest"]})
    output = model(**inputs, output_attentions=True, output_hidden_states=True)
    events, read = inputs["event_ids"][0], inputs["input_ids"][0] != processor.tokenizer.sep_token_id
    own = (events[:, None] == events) | (events == -1)
    for weights, visible in zip(
        output.attentions[:2], (own, own | (events < events[:, None].clamp(max=2))), strict=True
    ):
        assert torch.equal(weights[0, 0] > 0, visible & read & read[:, None])
        torch.testing.assert_close(weights[0, 0].sum(-1), read.float())
    assert [states.shape for states in output.hidden_states] == [(1, len(events), 16)] * 4


def test_in_training_the_chain_layers_read_hard_negatives_and_only_the_close_calls_among_the_rest():
    model, processor = tiny.graphbert()
    steps = [step for script in tiny.SCRIPTS for step in script.split(", ")]
    events = processor.encode_events([{"text": step} for step in steps])
    flags = [False, False, True, True, True]
    questions = [EncodedQuestion([events[n]], events[n + 1 : n + 6], 0, (), n, flags) for n in range(15)]
    batch = DataCollatorForNextEvent(processor)(questions)
    encoded = model.graphbert(**batch, answers=batch["labels"])
    links = (encoded.link_keys @ encoded.link_queries[:, 0, :, None])[..., 0]
    close = []
    for own, read in zip(links.tolist(), encoded.read_mask.tolist(), strict=True):
        first, second, *_ = sorted([0, 2, 3, 4], key=lambda place: -own[place])
        close.append(0 in (first, second) and own[first] - own[second] < 1.5)
        assert read == [place < 2 or (close[-1] and place in (first, second)) for place in range(5)]
    assert 0 < sum(close) < len(close)


class HalvingInferer(Inferer):
    def queries_and_keys(self, nodes, chains):
        queries, keys = super().queries_and_keys(nodes, chains)
        return queries / 2, keys


class HalvingConfig(graphbert.GraphBertConfig):
    model_type = "halving-graphbert"


class HalvingModel(graphbert.GraphBertModel):
    config_class, inferer_class = HalvingConfig, HalvingInferer


class HalvingForMultipleChoice(graphbert.GraphBertForMultipleChoice):
    config_class, model_class = HalvingConfig, HalvingModel


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A subclass with its own Inferer, trained on the four scripts by the default recipe, and loaded again."""
    folder = tmp_path_factory.mktemp("stages")
    torch.manual_seed(0)
    graphbert.GraphBertModel(tiny.graphbert()[0].config).backbone.save_pretrained(folder / "backbone")
    tiny.tokenizer().save_pretrained(folder / "backbone")
    classes, recipe = (
        (HalvingConfig, HalvingModel, HalvingForMultipleChoice),
        graphbert.recipe_for(HalvingForMultipleChoice),
    )
    graphbert.register(*classes, processor=graphbert.GraphBertProcessor, recipes={"halving": recipe})
    chains = [{"id": f"{n}", "events": list(map(tiny.event, tiny.SCRIPTS[n % 4].split(", ")))} for n in range(64)]
    settings = {"max_steps": 80, "learning_rate": 1e-2, "bf16": False, "save_strategy": "no"}
    graphbert.train("halving", train=chains, output_dir=folder / "model", backbone=folder / "backbone", **settings)
    del RECIPES["halving"]
    return lambda: pipeline("next-event", model=str(folder / "model"))


def accuracy(rank, distractors):
    """How often a script's next step beats all its distractors."""
    scripts = [list(map(tiny.event, script.split(", "))) for script in tiny.SCRIPTS]
    questions = []
    for steps in scripts:
        others = [one for other in scripts if other != steps for one in other]
        for place in range(1, len(steps) - 1):
            questions.append(
                {"context": [steps[place]], "candidates": [*distractors(steps, place, others), steps[place + 1]]}
            )
    return sum(
        ranked[0]["event"] == one["candidates"][-1] for one, ranked in zip(questions, rank(questions), strict=True)
    ) / len(questions)


def test_a_subclassed_inferer_reloads_as_itself(trained):
    assert type(trained().model.graphbert.inferer) is HalvingInferer


def test_default_training_learns_order_and_shuns_repeats(trained):
    rank = trained()
    assert accuracy(rank, lambda steps, place, others: [steps[place - 1]]) >= 0.9
    assert accuracy(rank, lambda steps, place, others: [steps[place]]) == 1


def test_a_trained_model_needs_its_inferer(trained):
    rank = trained()
    with_it = accuracy(rank, lambda steps, place, others: others)
    for parameter in rank.model.graphbert.inferer.parameters():
        parameter.data.zero_()
    assert with_it >= 0.8 and accuracy(rank, lambda steps, place, others: others) <= with_it - 0.2
