"""Each composition and loss against its formula, written directly."""

import pytest
import torch
from torch import einsum
from torch.nn import functional

from graphbert import EventTensorConfig
from graphbert.models.event_tensor import compositions, objectives
from graphbert.models.event_tensor.configuration_event_tensor import COMPOSITIONS


def role_factored(tensor, layer, s, p, o):
    v_s, v_o = einsum("ijk,bj,bk->bi", tensor, p, s), einsum("ijk,bj,bk->bi", tensor, p, o)
    return einsum("ei,bi->be", layer.subject_role, v_s) + einsum("ei,bi->be", layer.object_role, v_o)


def low_rank(layer, *slots):
    tensor = einsum("ij,ik->ijk", layer.predicate_factor, layer.argument_factor)
    return role_factored(tensor, layer, *(torch.cat([slot, torch.ones(len(slot), 1)], 1) for slot in slots))


def network(layer, *parts):
    return einsum("eh,bh->be", layer.output, einsum("hf,bf->bh", layer.hidden, torch.cat(parts, 1)).tanh())


def three_way(layer, *slots):
    scale = slots[0].shape[1] ** 0.5
    ones = torch.ones(1, layer.factors.shape[2])
    factors = [torch.cat([factor * scale, ones]) for factor in layer.factors]
    tensor = einsum("er,ar,br,cr->eabc", layer.mixing / scale, *factors)
    products = einsum("eabc,na,nb,nc->ne", tensor, *(functional.pad(slot, (0, 1), value=1) for slot in slots))
    topic = einsum("rd,rnd->nd", layer.slot_weights, torch.stack(slots)) + products - tensor[:, -1, -1, -1]
    roles = torch.cat(slots, 1) @ layer.role_map.T * (1 + scale * torch.cat(slots[:2], 1) @ layer.role_gate.T)
    topic, roles = (part / part.norm(dim=1, keepdim=True) for part in (topic, roles))
    return torch.cat([topic, 1.1 * slots[2].norm(dim=1, keepdim=True).clamp(max=1) * roles], 1)


DIRECT = {
    "three_way": three_way,
    "low_rank": low_rank,
    "role_factored": lambda layer, *slots: role_factored(layer.tensor.transpose(0, 1), layer, *slots),
    "predicate_tensor": lambda layer, s, p, o: einsum("ijk,ba,ajk,bj,bk->bi", layer.base, p, layer.scales, s, o),
    "additive": lambda layer, s, p, o: network(layer, p, s, o),
    "multiplicative": lambda layer, s, p, o: network(layer, s, p, o, p * s, p * o),
    "average": lambda layer, *slots: einsum("rbi->bi", torch.stack(slots)) / 3,
}


def assert_same_with_gradients(fast, direct, leaves):
    torch.testing.assert_close(fast, direct, rtol=1e-5, atol=1e-6)
    weights = torch.randn_like(fast)
    gradients = [torch.autograd.grad(output, leaves, weights, retain_graph=True) for output in (fast, direct)]
    torch.testing.assert_close(*gradients, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", COMPOSITIONS)
@pytest.mark.parametrize(("events", "size", "hidden"), [(1, 1, 3), (7, 5, 13)])
def test_composition_equals_its_einsum(name, events, size, hidden):
    torch.manual_seed(0)
    config = EventTensorConfig(composition=name, word_size=size, hidden_size=hidden)
    layer = compositions.COMPOSITION_CLASSES[name](config).double()
    for weight in layer.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    slots = [torch.randn(events, size, dtype=torch.float64, requires_grad=True) for _ in range(3)]
    assert_same_with_gradients(layer(*slots), DIRECT[name](layer, *slots), [*slots, *layer.parameters()])


def test_low_rank_starts_as_a_weighted_sum(monkeypatch):
    monkeypatch.setattr(compositions, "STARTING_INTERACTION", 0)
    layer = compositions.LowRankRoleFactored(EventTensorConfig(word_size=5))
    layer.load_state_dict(layer.initial_values())
    slots = torch.randn(3, 4, 5)
    torch.testing.assert_close(layer(*slots), einsum("r,rbi->bi", torch.tensor(compositions.STARTING_WEIGHTS), slots))


def test_tensors_and_matrices_start_at_the_papers_scales():
    values = compositions.RoleFactored(EventTensorConfig(composition="role_factored", word_size=64)).initial_values()
    assert values["tensor"].std() == pytest.approx(1 / 64, rel=0.05)
    assert values["object_role"].std() == pytest.approx(1 / 8, rel=0.1)


@pytest.fixture
def batch():
    torch.manual_seed(0)
    lengths = [4, 2, 3]
    events = functional.normalize(torch.randn(3, 4, 5, dtype=torch.float64), dim=-1).requires_grad_()
    return events, torch.arange(4) < torch.tensor(lengths)[:, None], [events[i, :n] for i, n in enumerate(lengths)]


def test_in_batch_loss(batch):
    events, real, chains = batch
    losses = []
    for chain in chains:
        strangers = torch.cat([other for other in chains if other is not chain])
        for place, event in enumerate(chain):
            context = torch.cat([chain[:place], chain[place + 1 :]])
            scores = (torch.cat([event[None], strangers]) @ context.T).mean(1) / 0.2
            losses.append(-scores.log_softmax(0)[0])
    assert_same_with_gradients(objectives.in_batch_loss(events, real, 0.2).double(), torch.stack(losses).mean(), events)


def test_margin_loss(batch):
    events, real, chains = batch
    pairs = [(chain[place], chain[place + 1]) for chain in chains for place in range(len(chain) - 1)]
    losses = [(0.5 - e @ after + e @ pairs[index - 3][1]).clamp(min=0) for index, (e, after) in enumerate(pairs)]
    assert_same_with_gradients(objectives.margin_loss(events, real, 0.5), torch.stack(losses).mean(), events)


@pytest.mark.parametrize(("samples", "sample"), [(512, [1, 2, 3, 2, 5]), (3, [1, 3, 5])])
def test_sampled_word_loss(batch, samples, sample):
    events, table = batch[0][0], torch.randn(6, 5, dtype=torch.float64, requires_grad=True)
    word_ids = torch.tensor([[1, 2, 3], [2, 0, 0], [0, 0, 0], [5, 0, 0]])
    losses = []
    for event, words in zip(events, word_ids.tolist(), strict=True):
        for word in filter(None, words):
            rivals = table[[word, *(other for other in sample if other != word)]]
            losses.append(-(functional.cosine_similarity(rivals, event[None]) * event.norm() / 0.4).log_softmax(0)[0])
    fast = objectives.sampled_word_loss(events, word_ids, table, samples, 0.4).double()
    assert_same_with_gradients(fast, torch.stack(losses).mean(), [batch[0], table])


def test_contrast_loss(batch):
    variants, losses = batch[0], []
    for index, (event, _, *negatives) in enumerate(variants):
        rivals = (variants[:, 1] @ event / 0.2).exp()
        hard = 20 * (torch.stack(negatives) @ event / 0.2).exp()
        losses.append(-(rivals[index] / (rivals.sum() + hard.sum())).log())
    assert_same_with_gradients(objectives.contrast_loss(variants), torch.stack(losses).mean(), variants)
