"""A checkpoint stands alone, and opens with or without `import graphbert`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.contract.families import CALLS, FAMILIES, assert_same
from tests.hub_server import USER


def test_saved_twice_and_moved_it_opens_with_no_remote_code(family, checkpoint, expected, tmp_path):
    first = {path.relative_to(checkpoint) for path in checkpoint.rglob("*")}
    family.load(checkpoint, trust_remote_code=True).save_pretrained(tmp_path / "second")
    shutil.rmtree(checkpoint)
    moved = (tmp_path / "second").rename(tmp_path / "搬家 moved")
    assert {path.relative_to(moved) for path in moved.rglob("*")} == first
    assert not any(bytes(tmp_path) in path.read_bytes() for path in moved.rglob("*") if path.is_file())
    for module in moved.rglob("*.py"):
        module.write_text("raise AssertionError('the installed code is enough')")
    assert_same(family.outputs(family.load(moved)), expected)


def test_trust_remote_code_stands_in_for_the_import(hub, saved, tmp_path):
    """One family of each config class: by id, and then from a second save."""
    jobs, expected = [], []
    for name in ("graphbert-retrieve", "sgnn", "pmi", "ensemble", "event-embedding", "tlnn-backbone"):
        family, again = FAMILIES[name], str(tmp_path / name)
        pipe = family.load(saved[name][0])
        pipe.push_to_hub(name)
        call = {"task": family.task, "inputs": family.inputs, "options": CALLS[family.task][1]}
        jobs += [call | {"model": f"{USER}/{name}", "save_to": again}, call | {"model": again}]
        expected += [saved[name][1]] * 2
    for name, auto_class, class_name in [
        ("graphbert-retrieve", "AutoProcessor", "GraphBertProcessor"),
        ("ensemble", "AutoProcessor", "EnsembleProcessor"),
        ("sgnn", "AutoModelForMultipleChoice", "SGNNForMultipleChoice"),
        ("event-embedding", "AutoModel", "EventTensorModel"),
        ("tlnn-backbone", "AutoTokenizer", "TLNNTokenizer"),
        ("tlnn-backbone", "AutoModelForTokenClassification", "TLNNForTokenClassification"),
    ]:
        jobs.append({"auto_class": auto_class, "model": str(tmp_path / name)})
        expected.append(class_name)
    command = [sys.executable, Path(__file__).with_name("open_without_import.py")]
    done = subprocess.run(command, input=json.dumps(jobs), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert_same(json.loads(done.stdout), expected)
