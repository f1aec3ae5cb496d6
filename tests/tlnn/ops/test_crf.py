"""The CRF against enumeration of every path."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from tlnn.ops import CRF
from tlnn.tagging import decode_spans, legal_transitions, tag_names

TYPES = ["人生-死亡", "Justice:Arrest-Jail"]
NAMES = tag_names(TYPES)
LENGTHS = np.array([3, 0, 1, 4, 2])
BACKENDS = [(True, "cpu"), (False, "cpu"), pytest.param(None, "cuda", marks=pytest.mark.cuda)]
pytestmark = pytest.mark.parametrize(("fused", "device"), BACKENDS)


def is_legal(path):
    inside = None
    for prefix, _, kind in (NAMES[tag].partition("-") for tag in path):
        if inside != (kind if prefix in "IE" else None):
            return False
        inside = kind if prefix in "BI" else None
    return inside is None


PATHS = {n: [path for path in product(range(len(NAMES)), repeat=n) if is_legal(path)] for n in LENGTHS}


def enumerate_paths(crf, emissions):
    """Each sentence's offset, its legal paths and their log probabilities."""
    for offset, length in zip(np.cumsum(LENGTHS) - LENGTHS, LENGTHS, strict=True):
        if length:
            paths = torch.tensor(PATHS[length], device=emissions.device)
            scores = crf.start_transitions[paths[:, 0]] + crf.stop_transitions[paths[:, -1]]
            scores = scores + sum(emissions[offset + t, paths[:, t]] for t in range(length))
            scores = scores + sum(crf.transitions[a, b] for a, b in pairwise(paths.T))
            yield offset, paths, scores.log_softmax(0)


@pytest.fixture(autouse=True)
def on_two_threads(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr("tlnn.ops.threads.UNITS_FOR_A_THREAD", 0)


def make(fused, device, seed, scale=1.0):
    torch.manual_seed(seed)
    crf = CRF(*legal_transitions(TYPES)).double()
    crf.fused = fused
    for weight in crf.parameters():
        torch.nn.init.normal_(weight)
    emissions = scale * torch.randn(LENGTHS.sum(), len(NAMES), dtype=torch.float64)
    return crf.to(device), emissions.to(device).requires_grad_()


@pytest.mark.parametrize("ignored", [[], [1, 5, 6], [4, 5, 6, 7], list(range(10))])
@pytest.mark.parametrize("scale", [1.0, 40.0])
def test_loss_and_gradients(fused, device, ignored, scale):
    crf, emissions = make(fused, device, 0, scale)
    tags = torch.tensor([1, 2, 3, 8, 0, 5, 7, 4, 0, 0], device=device)
    tags[ignored] = -100
    expected = 0
    for offset, paths, log_probabilities in enumerate_paths(crf, emissions):
        own = tags[offset : offset + paths.shape[1]]
        expected = expected - log_probabilities[((paths == own) | (own == -100)).all(1)].logsumexp(0)
    loss, leaves = crf(emissions, LENGTHS, tags), [emissions, *crf.parameters()]
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, leaves), torch.autograd.grad(expected, leaves))


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_and_span_probabilities(fused, device, seed):
    crf, emissions = make(fused, device, seed, 2.0)
    tags = crf.decode(emissions, LENGTHS)
    spans = decode_spans(tags.cpu().numpy())
    best, probabilities = [], []
    for offset, paths, log_probabilities in enumerate_paths(crf, emissions):
        best += paths[log_probabilities.argmax()].tolist()
        for start, end, _ in spans[(spans[:, 0] >= offset) & (spans[:, 0] < len(best))]:
            holds = (paths[:, start - offset : end - offset] == tags[start:end]).all(1)
            probabilities.append(log_probabilities[holds].exp().sum().item())
    assert tags.tolist() == best
    assert probabilities
    assert crf.span_probabilities(emissions, LENGTHS, tags, spans).tolist() == pytest.approx(probabilities)


def test_no_emission_makes_an_illegal_path_win(fused, device):
    crf, emissions = make(fused, device, 0)
    emissions = emissions.detach()
    emissions[:, NAMES.index("I-人生-死亡")] = 1e4
    assert all(is_legal(path.tolist()) for path in crf.decode(emissions, LENGTHS).split(LENGTHS.tolist()))


def test_illegal_labels_are_refused(fused, device):
    crf, emissions = make(fused, device, 0)
    with pytest.raises(ValueError, match="not legal"):
        crf(emissions, LENGTHS, torch.full([10], NAMES.index("I-人生-死亡"), device=device))


def test_autocast_changes_nothing_on_a_device_without_doubles(fused, device, monkeypatch):
    monkeypatch.setattr("tlnn.ops.crf._precision", lambda device: torch.float32)
    crf, emissions = make(fused, device, 0, 2.0)
    results = []
    for enabled in False, True:
        with torch.autocast(device, torch.bfloat16, enabled=enabled):
            tags = crf.decode(emissions, LENGTHS)
            loss = crf(emissions, LENGTHS, tags)
            scores = crf.span_probabilities(emissions, LENGTHS, tags, decode_spans(tags.cpu().numpy()))
            results.append([tags, loss, scores, *torch.autograd.grad(loss, [emissions, *crf.parameters()])])
    torch.testing.assert_close(*results)
