"""Both implementations of the recurrence against an oracle that reads like the paper."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tlnn.ops import LatticeWeights, lattice_lstm

UNIT, SENSE, SENSES = 5, 7, 9


def oracle(x, senses, words, w, sharpness):
    """One sentence, forwards. `words` maps (first, last) to that word's senses."""
    size = len(w.merge)
    W_i, W_o, W_g, W_a, W_m = w.unit.T.split(size)
    b_i, b_o, b_g, b_a, b_m = w.unit_bias.split(size)
    U_i, U_o, U_g, *U_sense = w.recurrent.T.split(size)
    U_a, U_m = w.attention.T, w.merge.T

    def cell(s, h, c):
        i, f, g = (
            W @ s + U @ h + b for W, U, b in zip(w.sense.T.split(size), U_sense, w.sense_bias.split(size), strict=True)
        )
        return f.sigmoid() * c + i.sigmoid() * g.tanh()

    def norm(gates, cells):
        return ((sharpness * torch.stack(gates)).softmax(0) * torch.stack(cells)).sum(0)

    def merged_senses(ids, x_b, h, c):
        cells = [cell(senses[j], h, c) for j in ids]
        return norm([torch.sigmoid(W_a @ x_b + U_a @ c_j + b_a) for c_j in cells], cells)

    h, c = {-1: x.new_zeros(size)}, {-1: x.new_zeros(size)}
    for t in range(len(x)):
        i = torch.sigmoid(W_i @ x[t] + U_i @ h[t - 1] + b_i)
        o = torch.sigmoid(W_o @ x[t] + U_o @ h[t - 1] + b_o)
        g = torch.tanh(W_g @ x[t] + U_g @ h[t - 1] + b_g)
        c_words = [merged_senses(ids, x[b], h[b], c[b]) for (b, e), ids in words.items() if b < e == t]
        if (t, t) in words or c_words:
            c_star = merged_senses(words[t, t], x[t], h[t - 1], c[t - 1]) if (t, t) in words else g
            c[t] = norm([i] + [torch.sigmoid(W_m @ x[t] + U_m @ c_w + b_m) for c_w in c_words], [c_star, *c_words])
        else:
            c[t] = (1 - i) * c[t - 1] + i * g
        h[t] = o * torch.tanh(c[t])
    return torch.stack([h[t] for t in range(len(x))])


def oracle_batch(units, senses, sentences, weights, sharpness):
    outputs = []
    for x, (length, words) in zip(units.split([length for length, _ in sentences]), sentences, strict=True):
        if length:
            mirrored = {(length - 1 - e, length - 1 - b): ids for (b, e), ids in words.items()}
            backwards = oracle(x.flip(0), senses, mirrored, weights[1], sharpness).flip(0)
            outputs.append(torch.cat([oracle(x, senses, words, weights[0], sharpness), backwards], 1))
    return torch.cat(outputs)


def random_sentence(rng, length, density):
    spans = [
        (b, e) for b in range(length) for e in range(b, min(b + 6, length)) if rng.random() < density / (1 + e - b)
    ]
    return length, {span: rng.integers(SENSES, size=rng.choice([1, 1, 2, 5])).tolist() for span in spans}


def check(sentences, size, sharpness, fused, device="cpu", seed=0):
    torch.manual_seed(seed)
    lengths = np.array([length for length, _ in sentences])
    shapes = [
        (UNIT, 5 * size),
        (5 * size,),
        (SENSE, 3 * size),
        (3 * size,),
        (size, 6 * size),
        (size, size),
        (size, size),
    ]
    leaves = [torch.randn(lengths.sum(), UNIT), torch.randn(SENSES, SENSE)]
    leaves += [torch.randn(shape) * (size**-0.5 if index % 7 > 3 else 0.5) for index, shape in enumerate(shapes * 2)]
    offsets = np.cumsum(lengths) - lengths
    edges = [
        (at + b, at + e, j)
        for at, (_, words) in zip(offsets, sentences, strict=True)
        for (b, e), js in words.items()
        for j in js
    ]
    edges = np.random.default_rng(seed).permutation(np.array(edges, dtype=np.int64).reshape(-1, 3))
    probe = torch.randn(lengths.sum(), 2 * size)

    def results(run, **kind):
        tensors = [leaf.to(**kind).detach().requires_grad_() for leaf in leaves]
        output = run(*tensors[:2], [LatticeWeights(*tensors[2:9]), LatticeWeights(*tensors[9:])])
        gradients = torch.autograd.grad((output * probe.to(output)).sum(), tensors, materialize_grads=True)
        return [tensor.cpu().float() for tensor in (output, *gradients)]

    def ours(units, senses, weights):
        with torch.no_grad():
            untaped = lattice_lstm(units, senses, lengths, edges, weights, sharpness, fused)
        output = lattice_lstm(units, senses, lengths, edges, weights, sharpness, fused)
        torch.testing.assert_close(untaped, output)
        return output

    expected = results(lambda x, s, w: oracle_batch(x, s, sentences, w, sharpness), dtype=torch.float64)
    torch.testing.assert_close(results(ours, device=device), expected, rtol=2e-4, atol=1e-4)


@pytest.mark.parametrize("fused", [True, False])
@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    lengths=st.lists(st.integers(0, 7), min_size=1, max_size=5).filter(any),
    density=st.sampled_from([0.0, 0.3, 0.7, 6.0]),
    size=st.sampled_from([1, 3, 16, 21]),
    sharpness=st.sampled_from([1.0, 4.0]),
    seed=st.integers(0, 99),
)
def test_generated_lattices_match_the_oracle(fused, lengths, density, size, sharpness, seed):
    rng = np.random.default_rng(seed)
    check([random_sentence(rng, length, density) for length in lengths], size, sharpness, fused, seed=seed)


def wide_batch():
    rng = np.random.default_rng(0)
    polysemous = 3, {(1, 1): rng.integers(SENSES, size=31).tolist(), (0, 2): [1, 2]}
    return [polysemous, (1, {}), *(random_sentence(rng, length, 0.3) for length in rng.integers(10, 20, size=20))]


@pytest.mark.parametrize("size", [80, 90])  # whole tiles of the products, and some columns over
def test_a_wide_batch_on_two_threads_matches_the_oracle(monkeypatch, size):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    check(wide_batch(), size, 1.0, fused=True)


def test_the_vectors_gradients_are_the_same_without_the_weights():
    torch.manual_seed(0)
    vectors = [torch.randn(3, UNIT, requires_grad=True), torch.randn(SENSES, SENSE, requires_grad=True)]
    shapes = [(UNIT, 10), 10, (SENSE, 6), 6, (2, 12), (2, 2), (2, 2)]
    weights, gradients = LatticeWeights(*map(torch.randn, shapes)), []
    for learning in False, True:
        weights.merge.requires_grad_(learning)
        output = lattice_lstm(*vectors, np.array([3]), np.array([(0, 1, 2), (2, 2, 0)]), [weights] * 2)
        gradients.append(torch.autograd.grad(output.sum(), vectors))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("edge", [(-1, 0, 0), (1, 0, 0), (1, 2, 0), (3, 3, 0), (0, 0, SENSES)])
def test_an_edge_out_of_bounds_is_refused(edge):
    weights = LatticeWeights(*map(torch.zeros, [(UNIT, 5), 5, (SENSE, 3), 3, (1, 6), (1, 1), (1, 1)]))
    with pytest.raises(ValueError, match="an edge leaves"):
        lattice_lstm(
            torch.zeros(3, UNIT), torch.zeros(SENSES, SENSE), np.array([2, 1]), np.array([edge]), [weights] * 2
        )


@pytest.mark.cuda
def test_cuda_matches_the_oracle():
    check(wide_batch(), 80, 1.0, fused=None, device="cuda")
