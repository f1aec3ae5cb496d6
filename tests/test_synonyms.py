import json

import numpy as np
import pytest
from transformers import AutoModelForSequenceClassification

from graphbert import EventGraph, propose_synonyms
from graphbert.synonyms import grouping
from graphbert.synonyms.predicates import are_opposed
from tests import tiny

SENSES = {
    "火灾": "火 劫难",
    "大火": "火 劫难",
    "起火": "焚烧",
    "着火": "焚烧",
    "死亡": "死",
    "身亡": "死",
    "熄灭": "死",
}
SENSES |= {"灭火": "火 消除", "救火": "火 消除", "扑救": "火 消除", "借入": "借", "借出": "借"}
TOPICS = ["火灾 大火 起火 着火 灭火 救火", "死亡 身亡 熄灭", "扑救", "借入 借出", "buy purchase sell", "lock unlock"]


def chains_of(words, types=None):
    return [{"events": [{"predicate": word, "type": (types or {}).get(word)} for word in words] * 2}]


@pytest.fixture
def by_topic(monkeypatch):
    """An encoder that, like real ones, puts opposites together."""

    def embed(names, encoder=None):
        return np.array([[float(name in topic.split()) for topic in TOPICS] for name in names])

    monkeypatch.setattr(grouping, "embed", embed)
    monkeypatch.setattr(grouping, "embed_english", embed)


def test_chinese_groups_rest_on_senses_and_types(by_topic, write_jsonl):
    lexicon = write_jsonl([{"word": word, "senses": [sememes.split()]} for word, sememes in SENSES.items()])
    chains = chains_of(SENSES, {"死亡": "death", "身亡": "death", "熄灭": "change"})
    groups = propose_synonyms(chains, lexicon=[lexicon])
    assert [{kept, *others} for kept, others in groups.items()] == [
        {"火灾", "大火", "起火", "着火"},
        {"灭火", "救火"},
        {"死亡", "身亡"},
    ]
    assert EventGraph.from_chains(chains).fold(groups).num_nodes == len(SENSES) - 5


def test_english_groups_need_entailment_and_keep_the_commonest_word(by_topic, monkeypatch):
    monkeypatch.setattr(
        grouping, "mutual_entailment", lambda pairs, *_: ["sell" not in (a.name, b.name) for a, b in pairs]
    )
    chains = chains_of(["buy", "purchase", "purchase", "sell", "lock", "unlock"])
    assert propose_synonyms(chains) == {"purchase": ["buy"]}


@pytest.mark.parametrize(
    "pair",
    ["lock/unlock", "agree/disagree", "turn on/switch off", "check in/checkout", "上涨/下跌", "符合/不符", "买入/卖出"],
)
def test_opposites_by_form(pair):
    assert are_opposed(*pair.split("/")) and are_opposed(*pair.split("/")[::-1])
    assert not are_opposed("turn off", "switch off")


@pytest.mark.parametrize(("bias", "groups"), [(20.0, 1), (-20.0, 0)])
def test_the_command_writes_what_graph_reads(cli, write_jsonl, tmp_path, monkeypatch, bias, groups):
    judge = AutoModelForSequenceClassification.from_config(tiny.backbone_config(id2label={0: "other", 1: "entailment"}))
    judge.classifier.bias.data[1] = bias
    judge.save_pretrained(tmp_path / "judge")
    tiny.tokenizer().save_pretrained(tmp_path / "judge")
    monkeypatch.setattr(grouping, "CANDIDATE", -2)
    chains, output = write_jsonl(chains_of(["eat", "order"])), tmp_path / "synonyms.json"
    command = ["synonyms", chains, "--output", output]
    cli(*command, "--entailment-model", tmp_path / "judge")
    assert len(json.loads(output.read_text(encoding="utf-8"))) == groups
    cli("graph", chains, "--synonyms", output, "--output", tmp_path / "graph")
    assert EventGraph.load(tmp_path / "graph").num_nodes == 2 - groups
    assert "does not exist yet" in cli(*command, fails=True)
