"""The ready `embedder`."""

import pytest
import torch
from transformers import pipeline

import graphbert
from graphbert.ready.embedders import FOLDER, pack, unpack
from tests.tiny_tensors import random_vectors, tensor_model


@pytest.fixture(scope="module")
def pipe():
    return graphbert.load_embedder(device="cpu")


def test_packing_keeps_the_vectors(tmp_path):
    model, processor = tensor_model(vectors=random_vectors(64), composition="three_way")
    pack(model, processor, tmp_path)
    events = ["X eat soup", "doctor not take trains", "rest"]
    before, after = (one(**reader(events)).pooler_output for one, reader in [(model, processor), unpack(tmp_path)])
    assert torch.cosine_similarity(before, after).min() > 0.98


def test_it_fits_its_share_of_the_package():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) <= 8_000_000


@pytest.mark.parametrize("other", ["police catch disease", "police did not catch robber", "robber catch police"])
def test_a_paraphrase_is_nearer_than_the_same_words_in_another_sense(pipe, other):
    event, paraphrase, other = pipe.embed(["police catch robber", "officers capture thief", other])
    assert event @ paraphrase > event @ other


@pytest.mark.filterwarnings("error")
def test_a_word_that_the_table_lacks_is_read_in_pieces(pipe):
    assert "snowboarders" not in pipe.processor.tokenizer.get_vocab()
    event, near, far = pipe.embed(["X meet snowboarders", "X meet skiers", "X meet lawyers"])
    assert event @ near > event @ far + 0.1


def test_it_saves_as_an_ordinary_checkpoint(pipe, tmp_path):
    pipe.save_pretrained(tmp_path)
    assert pipeline("event-embedding", model=tmp_path, device="cpu")("X not eat") == pipe("X not eat")


def test_the_schema_command_knows_it_by_name(cli, write_jsonl):
    chains = write_jsonl([{"events": ["X|study for|exam", "X|fail|exam", "X|bake|cake"]}])
    lines = cli("schema", "embedder", chains, "--event", "X|fail|exam").splitlines()
    assert [line.split("  ")[0] for line in lines[:-1]] == ["[X] study for [exam]", "[X] fail [exam]"]
