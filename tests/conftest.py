import json
import os
from pathlib import Path

import datasets
import pytest
import torch


def pytest_collection_modifyitems(items):
    if not torch.cuda.is_available():
        for item in items:
            if item.get_closest_marker("cuda"):
                item.add_marker(pytest.mark.skip(reason="needs a GPU"))


@pytest.fixture(scope="session", autouse=True)
def private_dataset_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("datasets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_DATASETS_CACHE", str(cache))
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", cache)
        patch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", cache / "downloads")
        yield


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora."""
    if not os.environ.get("GRAPHBERT_DATA"):
        pytest.skip("GRAPHBERT_DATA is not set")
    return Path(os.environ["GRAPHBERT_DATA"])


@pytest.fixture
def write_jsonl(tmp_path):
    def write(rows, name="rows.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and return what it printed: the output, or with `fails` the one error line."""
    from graphbert.cli import main

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main(arguments)
        printed = capsys.readouterr()
        assert (status != 0) == fails, printed.err
        if fails:
            assert printed.out == ""
            return printed.err.splitlines()[-1]
        return printed.out

    return run
