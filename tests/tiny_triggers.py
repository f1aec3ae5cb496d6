"""Small trigger taggers and their data, built on the spot."""

import random

from transformers import BertTokenizer

from tests.tiny import backbone_config, scramble
from tlnn import TLNNConfig, TLNNForTokenClassification, TLNNTokenizer, group_types

LEXICON = {"火": [["火"], ["发怒"]], "起火": [["着火"]], "工厂": [["设施", "制造"]], "去世": [["死"]]}
TRIGGERS = {"起火": "火灾", "去世": "人生-死亡"}


def trigger_rows(count):
    rng, rows = random.Random(0), []
    for _ in range(count):
        before = "".join(rng.choices(["工厂", "昨夜", "他", "的", "，", "打火机"], k=rng.randint(1, 6)))
        word = rng.choice(list(TRIGGERS))
        events = [{"start": len(before), "end": len(before + word), "type": TRIGGERS[word]}]
        if before.startswith("工厂"):  # Some batches, and some processes' shares, then have no labelled argument.
            events[0]["arguments"] = [{"start": 0, "end": 2, "role": "地点"}]
        rows.append({"text": before + word + rng.choice(["", "了。"]), "events": events})
    return rows


def tagger(backbone=False, lexicon=LEXICON, **tokenizer_options):
    """A TLNN with random weights and no dropout, and its tokenizer."""
    rows, pieces, options = trigger_rows(8), None, {}
    if backbone:
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"工厂昨夜他起火去世"]
        pieces = BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "max_position_embeddings": 32}
        options = {"encoder_config": backbone_config(vocab_size=len(tokens), **sizes)}
        options |= {"backbone_size": 4, "shortcut": True, "type_prior": 0.5, "type_prior_size": 61}
        options |= {"roles": {kind: ["地点"] for kind in TRIGGERS.values()}, "argument_size": 4}
    tokenizer = TLNNTokenizer.from_texts([row["text"] for row in rows], lexicon, backbone=pieces, **tokenizer_options)
    options |= {"hidden_size": 6, "unit_size": 6, "sense_size": 4}
    options |= {"dropout": 0.0, "unit_dropout": 0.0, "match_dropout": 0.0, "word_dropout": 0.0}
    config = TLNNConfig.for_tokenizer(tokenizer, group_types(rows), **options)
    return scramble(TLNNForTokenClassification(config)), tokenizer
