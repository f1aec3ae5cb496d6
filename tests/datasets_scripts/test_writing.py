"""Outputs, the cache and downloads, when the disk, the network or another program gets in the way."""

import os
import shutil
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from datasets_scripts import DataError, corpora, load, read_table, write_rows
from datasets_scripts.writing import atomic_output
from tests import tiny

HARD = "a|b|c|d|e|f|g|h|i|j|k|l\n"


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.parquet"])
def test_neither_a_full_disk_nor_an_empty_result_replaces_a_file(tmp_path, name):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(OSError, match=f"{name}: no room to write"), room_for(100):
        write_rows(tiny.script_chains(), path)
    with pytest.raises(DataError, match="no rows"):
        write_rows([], path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize("size", [0, 100, 5_000])
@pytest.mark.usefixtures("capsys")  # or the progress bar would go to a file, and meet the limit too
def test_a_full_disk_under_the_cache_is_named_and_spoils_no_later_load(write_jsonl, size):
    path = write_jsonl(tiny.script_chains(200, seed=size))
    with pytest.raises(OSError, match=r"no room to write .* HF_DATASETS_CACHE"), room_for(size):
        load(path)
    assert len(load(path)) == 200


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "out.jsonl").touch(0o600)
    mode = path.stat().st_mode
    write_rows([{"id": "a"}], path)
    assert path.stat().st_mode == mode


@pytest.mark.skipif(sys.platform != "linux", reason="lists the open files in /proc")
def test_renames_follow_the_rules_of_windows(tmp_path, monkeypatch):
    def replace(source, target):
        open_files = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
        if target.is_dir() or {str(source), str(target)} & open_files:
            raise PermissionError(13, "Access is denied")
        os.replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    for name in "a.jsonl", "a.jsonl.gz", "a.parquet":
        write_rows(tiny.script_chains(3), tmp_path / name)
        assert write_rows(read_table(tmp_path / name), tmp_path / name) == 3
    with (tmp_path / "a.jsonl").open(), pytest.raises(OSError, match="close any program that has it open"):
        write_rows([{"id": "a"}], tmp_path / "a.jsonl")
    (tmp_path / "empty").mkdir()
    with atomic_output(tmp_path / "empty") as folder:
        folder.mkdir()
        (folder / "file").touch()
    assert (tmp_path / "empty/file").exists()


def test_a_download_works_offline_and_is_checked_against_its_first_checksum(served, monkeypatch):
    folder, address = served
    monkeypatch.setattr(corpora, "GITHUB", address)
    (home := folder / corpora.SIMILARITY_HOME).mkdir(parents=True)
    (home / "hard.txt").write_text(HARD)
    [cached] = corpora.CORPORA["hard-similarity"](None)
    cached.write_text(HARD * 2)
    assert len(load("hard-similarity")) == 1  # fetched again
    shutil.move(home, folder / "gone")
    assert len(load("hard-similarity")) == 1
    shutil.move(folder / "gone", home)
    cached.write_text(HARD * 2)
    (home / "hard.txt").write_text(HARD * 3)
    with pytest.raises(DataError, match="checksum is not that of the first download"):
        load("hard-similarity")
