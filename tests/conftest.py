import json
import os
import socket
import threading
from pathlib import Path

import datasets
import huggingface_hub
import pytest
import torch
import transformers

from tests.hub_server import TOKEN, StandInHub


def pytest_report_header():
    return ", ".join(f"{one.__name__} {one.__version__}" for one in (transformers, datasets, huggingface_hub))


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
def hub(monkeypatch, tmp_path_factory):
    """A stand-in Hub, with the clients of this process and of its children logged in to it. No other host answers."""
    server, home = StandInHub(), tmp_path_factory.mktemp("hub")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    look_up, strays = socket.getaddrinfo, []

    def only_the_stand_in(host, port, *args, **kwargs):
        if (host, port) != server.server_address:
            strays.append((host, port))
            pytest.fail(f"a client tried to reach {host}")
        return look_up(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    variables = {"HF_ENDPOINT": server.url, "HF_TOKEN": TOKEN, "HF_HOME": home, "HF_HUB_CACHE": home / "hub"}
    for name, value in (variables | {"HF_HUB_OFFLINE": 0, "HF_HUB_DISABLE_XET": 1, "NO_PROXY": "127.0.0.1"}).items():
        monkeypatch.setenv(name, str(value))
    # The libraries have read those variables already.
    settings = {
        huggingface_hub.constants: {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
        },
        huggingface_hub.hf_api.api: {"endpoint": server.url},
        datasets.config: {
            "HF_ENDPOINT": server.url,
            "HUB_DATASETS_URL": server.url + "/datasets/{repo_id}/resolve/{revision}/{path}",
            "HF_HUB_OFFLINE": False,
            "HF_UPDATE_DOWNLOAD_COUNTS": False,
            "USE_PARQUET_EXPORT": False,
        },
    }
    for owner, values in settings.items():
        for name, value in values.items():
            monkeypatch.setattr(owner, name, value)
    monkeypatch.setattr(transformers.utils.hub, "_hf_api", None, raising=False)
    huggingface_hub.close_session()  # An open connection would need no look-up.
    yield server
    huggingface_hub.close_session()
    server.shutdown()
    server.server_close()
    assert not strays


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
