"""The published GraphBERT beside a transcription of its equations that handles one candidate at a time."""

import pytest
import torch
from torch.nn import functional

from graphbert import DataCollatorForNextEvent
from tests import tiny

SIZES = [(1, 2), (4, 5), (7, 3), (2, 70)]


def attention(module, queries, keys):
    size = queries.shape[-1] // module.heads
    heads = []
    for head in range(module.heads):
        part = slice(head * size, (head + 1) * size)
        scores = module.query(queries)[:, part] @ module.key(keys)[:, part].T / size**0.5
        heads.append(scores.softmax(-1) @ module.value(keys)[:, part])
    return module.output(torch.cat(heads, -1))


def infer(inferer, events, neighbours, joint):
    projected = inferer.project(events)
    u = inferer.attend.weight.flatten()
    states = []
    for i, others in enumerate(neighbours):
        mixed = torch.zeros_like(projected[i])
        if others:
            logits = torch.stack([torch.relu(u @ torch.cat([projected[i], projected[j]])) for j in others])
            mixed = logits.softmax(0) @ projected[others]
        states.append(torch.sigmoid(mixed) + (0 if joint else projected[i]))
    z = torch.stack(states)
    logits = z @ inferer.relation.weight.T @ z.T
    if joint:
        return logits.softmax(-1)
    rows = []
    for i, others in enumerate(neighbours):
        row = torch.full((len(z) + 1,), -torch.inf, dtype=z.dtype)
        row[others], row[-1] = logits[i, others] / z.shape[1] ** 0.5, inferer.no_link(z[i])[0]
        rows.append(row.softmax(0))
    return torch.stack(rows)


def divergences(predicted, weights, frequencies, neighbours, joint):
    """The KL divergence of each row that has edges, by event."""
    result = {}
    for i, row in enumerate(predicted):
        target = weights[i] if joint else torch.cat([weights[neighbours[i], i], frequencies[i : i + 1]])
        if target.sum() > 0:
            target = target / target.sum()
            if joint:
                p, q = ((side + 0.1) / (side + 0.1).sum() for side in (row, target))
            else:
                p, q = target, row[[*neighbours[i], -1]]
            result[i] = (p[p > 0] * (p[p > 0] / q[p > 0]).log()).sum()
    return result


def one_candidate(model, processor, context, candidate):
    """The candidate's score, the adjacency and the Tutor's rows."""
    core, config, joint = model.graphbert, model.config, model.config.joint
    ids, spans = [processor.tokenizer.cls_token_id], []
    for event in [*context, candidate]:
        words = [word for word in ("x", event["predicate"], event["object"], "[SEP]") if word]
        spans.append(slice(len(ids), len(ids) + len(words)))
        ids += processor.tokenizer.convert_tokens_to_ids(words)
    count, split = len(spans), spans[-1].start
    types = (torch.arange(len(ids)) >= split).long() * (config.backbone_config.type_vocab_size > 1)
    positions = torch.arange(len(ids)) + (0 if config.backbone_config.model_type == "bert" else 2)
    hidden = core.backbone.embeddings(
        input_ids=torch.tensor([ids]), token_type_ids=types[None], position_ids=positions[None]
    )
    mask = torch.zeros(1, 1, len(ids), len(ids), dtype=hidden.dtype)
    mask[..., :split, split:] = 0 if joint else -torch.inf
    neighbours = [[j for j in range(count if joint else count - 1) if j != i] for i in range(count)]

    for depth, layer in enumerate(core.backbone.encoder.layer):
        tokens = hidden[0]
        if depth == config.aggregator_layer:
            pooled = [attention(core.aggregator.attention, tokens[s].mean(0, keepdim=True), tokens[s]) for s in spans]
            events = torch.cat(pooled)
            adjacency = infer(core.inferer, events, neighbours, joint)
        if depth == config.merger_layer:
            columns = events if joint else torch.cat([events, core.merger.no_link.weight])
            updated = torch.sigmoid(adjacency @ columns @ core.merger.update.weight.T)
            from_context = attention(core.merger.attention, tokens[:split], updated if joint else updated[:-1])
            from_candidate = attention(core.merger.attention, tokens[split:], updated)
            hidden = (tokens + torch.cat([from_context, from_candidate]))[None]
            if joint:
                hidden = functional.layer_norm(hidden, [16], core.merger.norm.weight, core.merger.norm.bias, 1e-12)
        hidden = layer(hidden, mask)

    nodes = processor.graph.node_ids([*context, candidate])[None]
    weights, frequencies = (
        torch.tensor(a[0]).double() for a in (processor.graph.adjacency(nodes), processor.graph.frequencies(nodes))
    )
    rows = divergences(adjacency, weights, frequencies, neighbours, joint)
    return model.classifier(hidden[0, split:].mean(0))[0], adjacency, rows


@pytest.mark.parametrize(
    ("backbone", "attention_kind"), [("bert", "sdpa"), ("roberta", "eager"), ("xlm-roberta", "sdpa")]
)
@pytest.mark.parametrize("encoding", ["shared", "joint"])
def test_outputs_and_gradients_match_the_equations(encoding, backbone, attention_kind):
    config = tiny.backbone_config(backbone, type_vocab_size=2 if backbone == "bert" else 1)
    model, processor = tiny.graphbert(config, attention_kind, encoding=encoding, aggregator_layer=1, merger_layer=2)
    questions = tiny.random_questions(SIZES)
    questions[1]["context"][1] = questions[1]["candidates"][0] = tiny.event("soup")  # not in the graph
    tiny.wake_inferer(model.double(), processor(questions))
    output = model(**DataCollatorForNextEvent(processor)(questions), output_adjacency=True)

    losses = []
    for index, question in enumerate(questions):
        size = len(question["context"])
        results = [one_candidate(model, processor, question["context"], item) for item in question["candidates"]]
        scores = torch.stack([score for score, _, _ in results])
        torch.testing.assert_close(output.logits[index, : len(scores)], scores)
        rows = {}
        for number, (_, adjacency, kl) in enumerate(results):
            if encoding == "joint":
                torch.testing.assert_close(output.adjacency[index, number, : size + 1, : size + 1], adjacency)
            else:
                columns = [*range(size), -1]
                found = output.adjacency[index, [*range(size), size + number]]
                torch.testing.assert_close(found[:, columns], adjacency[:, columns])
            rows |= {(row, number if encoding == "joint" or row == size else None): value for row, value in kl.items()}
        graph_loss = sum(rows.values()) / max(len(rows), 1)
        choice_loss = functional.cross_entropy(scores, torch.tensor(question["label"]))
        losses.append(choice_loss + model.config.graph_loss_weight * graph_loss)

    expected = torch.stack(losses).mean()
    torch.testing.assert_close(output.loss, expected, atol=1e-6, rtol=1e-6)
    parameters = list(model.parameters())
    for found, wanted in zip(*(torch.autograd.grad(loss, parameters) for loss in (output.loss, expected)), strict=True):
        torch.testing.assert_close(found, wanted, atol=1e-6, rtol=1e-5)
