from math import log

import pytest
import torch
from transformers import pipeline

from graphbert.models.ensemble import fit_weights
from tests import tiny

# a: 3, b: 3, c: 2 and d: 1 of 9 events. Within a chain: ab 2, ac 1, bc 2 and ad 1 of 6 pairs.
CORPUS = ["a b c", "a b", "b c", "a d"]


@pytest.fixture
def counted_scores(cli, write_jsonl, tmp_path):
    def scores(method, *options):
        chains = write_jsonl([{"events": [{"predicate": word} for word in chain.split()]} for chain in CORPUS])
        cli("train", method, "--train", chains, "--output-dir", tmp_path / "model", "--num-candidates", 2, *options)
        question = {
            "context": [{"predicate": "a"}, {"predicate": "b"}],
            "candidates": [{"predicate": word} for word in ("c", "d", "new")],
        }
        ranked = pipeline("next-event", model=str(tmp_path / "model"))(question, sort=False, function_to_apply="none")
        return [item["score"] for item in ranked]

    return scores


def test_pmi_equals_values_worked_out_by_hand(counted_scores):
    a_c = 1 / 2 * 2 / 3 * log((1 / 12) / (3 / 9 * 2 / 9))
    b_c = 2 / 3 * 2 / 3 * log((2 / 12) / (3 / 9 * 2 / 9))
    a_d = 1 / 2 * 1 / 2 * log((1 / 12) / (3 / 9 * 1 / 9))
    assert counted_scores("pmi") == pytest.approx([a_c + b_c, a_d, 0], rel=1e-5)


def test_bigram_equals_values_worked_out_by_hand(counted_scores):
    # After a: b twice and d once. After b: c twice. Each of the 4 events gets 0.1 more.
    expected = [(0.1 / 3.4 + 2.1 / 2.4) / 2, (1.1 / 3.4 + 0.1 / 2.4) / 2, (0.1 / 3.4 + 0.1 / 2.4) / 2]
    assert counted_scores("bigram") == pytest.approx(list(map(log, expected)), rel=1e-5)


def test_bigram_with_a_skip_and_summed_logs(counted_scores):
    expected = [1.1 / 4.4 * 2.1 / 2.4, 1.1 / 4.4 * 0.1 / 2.4, 0.1 / 4.4 * 0.1 / 2.4]
    assert counted_scores("bigram", "--skip", 1, "--sum-logs") == pytest.approx(list(map(log, expected)), rel=1e-5)


@pytest.mark.parametrize(("method", "reads_order"), [("pairlstm", True), ("eventcomp", False), ("word2vec", False)])
def test_only_pairlstm_reads_the_contexts_order(method, reads_order):
    model, processor = tiny.slot_model(method)
    (question,) = tiny.random_questions([(4, 3)])
    forward, backward = model.double()(
        **processor([question, question | {"context": question["context"][::-1]}])
    ).logits
    assert ((forward - backward).abs().max() > 1e-9) == reads_order


def test_ensemble_weights_favour_the_informative_member_whatever_its_scale():
    generator = torch.Generator().manual_seed(0)
    labels = torch.randint(4, (500,), generator=generator)
    signal, noise = torch.randn(2, 500, 4, generator=generator)
    signal[range(500), labels] += 1.5
    plain, scaled = (fit_weights([(signal * k + 7).tolist(), noise.tolist()], labels.tolist()) for k in (1, 100))
    assert plain[0] == pytest.approx(1.5, abs=0.3) and abs(plain[1]) < 0.2
    assert scaled == pytest.approx([plain[0] / 100, plain[1]], rel=1e-3)
