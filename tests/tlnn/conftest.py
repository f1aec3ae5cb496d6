import random

import pytest
import torch
from transformers import pipeline

from tlnn import DataCollatorForTLNN, TLNNConfig, TLNNForTokenClassification, TLNNTokenizer, group_types

LEXICON = {
    "火": [["火"], ["发怒"]],
    "打": [[sememe] for sememe in ["打", "买", "画", "写", "挖掘", "争斗", "射击"]],
    "起": [["起身"], ["发生"], ["名量"]],
    "起火": [["着火"]],
    "失火": [["着火"]],
    "工厂": [["设施", "制造"]],
    "收购": [["买"], ["商业", "得到"]],
    "打火机": [["用具", "火"]],
    "去世": [["死"]],
}
TRIGGERS = {"起火": ["火灾"], "去世": ["人生-死亡"], "收购": ["收购", "股权转让"], "打": ["Justice:Arrest-Jail"]}


@pytest.fixture(scope="session")
def rows():
    rng, made = random.Random(0), []
    for _ in range(64):
        text, events = "", []
        for word in rng.choices(
            [*TRIGGERS, *["工厂", "昨夜", "他", "的", "了", "，", "城", "里", "一起", "打火机", "x", "7"]],
            k=rng.randint(1, 12),
        ):
            events += [{"start": len(text), "end": len(text + word), "type": kind} for kind in TRIGGERS.get(word, [])]
            text += word
        made.append({"text": text, "events": events})
    return made


@pytest.fixture(scope="session")
def build(rows):
    """A tiny untrained model without dropout, and its collator."""

    def make(lexicon=LEXICON, tokenizer_options=None, **options):
        torch.manual_seed(0)
        tokenizer = TLNNTokenizer.from_texts([row["text"] for row in rows], lexicon, **tokenizer_options or {})
        tiny = {"hidden_size": 16, "unit_size": 12, "sense_size": 10, "feature_size": 6}
        quiet = {"dropout": 0.0, "unit_dropout": 0.0, "match_dropout": 0.0, "word_dropout": 0.0}
        config = TLNNConfig.for_tokenizer(tokenizer, group_types(rows), **(tiny | quiet | options))
        return TLNNForTokenClassification(config), DataCollatorForTLNN(tokenizer, config)

    return make


@pytest.fixture(scope="session")
def checkpoint(build, rows, tmp_path_factory):
    """The folder of a model that has learned `rows`."""
    model, collator = build(unit_dropout=0.1, word_dropout=0.5)
    optimizer, batch = torch.optim.Adam(model.parameters(), 0.03), collator(rows)
    for _ in range(80):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    folder = tmp_path_factory.mktemp("tlnn")
    model.save_pretrained(folder)
    collator.tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def detect(checkpoint):
    return pipeline("event-detection", model=str(checkpoint), device="cpu")
