import numpy as np
import torch

from graphbert import WordVectors
from tlnn import TLNNConfig, TLNNForTokenClassification
from tlnn.lexicon.vectors import InitialVectors


def test_each_kind_of_vector_reaches_its_table(build, tmp_path, caplog):
    tokenizer, vectors = build()[1].tokenizer, InitialVectors()
    sememes = tokenizer.lexicon.sememes()
    vectors.add(WordVectors(sememes, np.eye(len(sememes))), tokenizer)
    vectors.add(WordVectors(["火", "龘", "起", "他"], np.eye(4)), tokenizer)
    vectors.add(WordVectors(["收购#2", "收购", "失火"], np.eye(3)), tokenizer)
    vectors.extend(tokenizer)
    model = TLNNForTokenClassification(TLNNConfig.for_tokenizer(tokenizer, **vectors.sizes()))
    vectors.initialize(model, tokenizer)
    model.save_pretrained(tmp_path)
    body = TLNNForTokenClassification.from_pretrained(tmp_path).tlnn

    def hot(rows):
        return rows.nonzero()[:, -1].tolist()

    assert hot(body.get_input_embeddings()(torch.tensor(tokenizer.encode("龘火")))) == [1, 0]
    features = tokenizer("收购", return_tensors="pt")["sense_features"][0]
    assert hot(body.senses.table[features[:, 1]]) == [1, 0]
    assert hot(body.senses.sememes(features[0, 2])) == [sememes.index("买")]
    before = body.senses(features)
    body.senses.table.zero_()
    assert not torch.allclose(body.senses(features), before)
    assert not caplog.text


def test_a_file_that_matches_almost_nothing_is_reported(build, caplog):
    InitialVectors().add(WordVectors(["the", "fire"], np.eye(2)), build()[1].tokenizer, "glove.txt")
    assert "glove.txt matches almost nothing" in caplog.text
