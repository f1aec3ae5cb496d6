"""A checkpoint with a file that is cut short, missing or from a newer format never loads as if it were whole."""

import json
from contextlib import suppress

import pytest
from transformers import AutoModel, AutoProcessor, AutoTokenizer

from graphbert.pipelines.loading import load_pipeline
from tests.hub_server import USER


def files_of(checkpoint):
    return sorted(path for path in checkpoint.rglob("*") if path.suffix in (".json", ".safetensors", ".parquet"))


def assert_one_line(error, *words):
    assert len(str(error.value).splitlines()) == 1 and all(word in str(error.value) for word in words), error.value


def test_a_file_that_is_cut_short_is_named(checkpoint):
    for path in files_of(checkpoint):
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        with pytest.raises((ValueError, OSError)) as error:
            load_pipeline(str(checkpoint))
        assert_one_line(error, "event_graph" if path.parent.name == "event_graph" else path.name)
        path.write_bytes(whole)


def test_the_auto_classes_name_cut_weights(checkpoint):
    weights = checkpoint / "model.safetensors"
    for length in -1, 100, 5, 0:
        weights.write_bytes(weights.read_bytes()[:length])
        with pytest.raises(ValueError, match=r"model\.safetensors: damaged or cut short"):
            AutoModel.from_pretrained(checkpoint)


@pytest.mark.parametrize(
    ("name", "file"), [("graphbert", "tokenizer.json"), ("sgnn", "vocabulary.json"), ("tlnn-backbone", "pieces.json")]
)
def test_a_cut_file_on_the_hub_is_named(hub, family, file):
    family.pipeline().push_to_hub("model")
    files = hub.repository(f"{USER}/model").files()
    files[file] = files[file][:-9]
    with pytest.raises(ValueError, match=f"{file}: damaged or cut short"):
        family.load(f"{USER}/model")


def test_a_missing_file_is_an_error_or_changes_nothing(family, checkpoint):
    expected = family.outputs(family.load(checkpoint))  # The model in memory differs from this by rounding.
    for path in files_of(checkpoint):
        whole = path.read_bytes()
        path.unlink()
        found = expected
        with suppress(Exception):
            found = family.outputs(family.load(checkpoint))
        assert found == expected, path.name
        path.write_bytes(whole)


def test_a_newer_format_is_refused(family, checkpoint):
    reader = AutoTokenizer if family.task == "event-detection" else AutoProcessor
    contents = {path: json.loads(path.read_bytes()) for path in checkpoint.rglob("*.json")}
    stamped = {path: content for path, content in contents.items() if "format_version" in content}
    # Only the tokenizers' files are in formats of others.
    assert all(path.name.startswith(("tokenizer", "pieces")) for path in contents.keys() - stamped)
    for path, content in stamped.items():
        newer = dict.fromkeys(["composition", "encoding", "feature_encoder"], "new")
        path.write_text(json.dumps(content | newer | {"format_version": content["format_version"] + 1}))
        with pytest.raises(ValueError) as error:
            (AutoModel if path.name == "config.json" else reader).from_pretrained(checkpoint)
        assert_one_line(error, "upgrade graphbert")
        path.write_text(json.dumps(content))
