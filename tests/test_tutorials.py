"""The tutorials' commands, as printed, on the bundled sample and on a slice of the real corpora."""

import gzip
import json
import re
import shlex
import shutil
import subprocess
from itertools import islice
from pathlib import Path

import pytest
from transformers import AutoModel, BertTokenizer

from datasets_scripts import load
from graphbert import sample
from tests import tiny
from tests.extras import require_parsers

DOCS = Path(__file__).parents[1] / "docs"
# Enough for the detector to find events, and for the other models to show that they train.
SHORT_TRAINING = {
    "graphbert": ["--max-steps", 2],
    "tlnn": ["--max-steps", 200, "--learning-rate", 0.02, "--dropout", 0],
}
SHORT_TRAINING["tlnn"] += ["--eval-steps", 200, "--save-steps", 200, "--eval-strategy=steps", "--save-strategy=steps"]
PREDICTION = re.compile(r"^ *\d+\.\d%  (.+)$", re.MULTILINE)


@pytest.fixture(params=["sample", "corpus"])
def real(request, tmp_path, monkeypatch):
    """The folder of real corpora, or None for the sample."""
    require_parsers()
    monkeypatch.chdir(tmp_path)
    return request.getfixturevalue("corpora") if request.param == "corpus" else None


def follow(page, cli, stand_ins=None):
    """Run a page's commands, and return what each graphbert command printed."""
    script = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL))
    printed = []
    for line in script.replace("\\\n", " ").splitlines():
        program, *arguments = ((stand_ins or {}).get(word, word) for word in shlex.split(line))
        if program == "graphbert":
            printed.append(cli(*arguments, *(SHORT_TRAINING[arguments[1]] if arguments[0] == "train" else ())))
        else:
            subprocess.run(line, shell=True, check=True)
    return printed


def test_english(real, cli):
    if real:
        with gzip.open(real / "mcscript/texts.jsonl.gz") as file:
            stories = b"".join(islice(file, 0, 2000, 33))
    else:
        stories = sample.STORIES.read_bytes()
    Path("mcscript").mkdir()
    Path("mcscript/texts.jsonl").write_bytes(stories)
    *_, before, trained, suggested, ranked = follow("tutorial-english.md", cli)
    assert "accuracy" in json.loads(before)
    assert json.loads(trained)["train_loss"] > 0
    assert len(PREDICTION.findall(suggested)) == 3
    assert "× after " in suggested
    assert PREDICTION.findall(ranked) == ["X water tree", "X pay bill"]
    assert "X order" in Path("graph.html").read_text(encoding="utf-8")


def write_sample_as_cec():
    rows = load(sample.TRIGGERS, "triggers").to_list()
    sentences = []
    for row in rows:
        text = row["text"]
        for event in reversed(row["events"]):
            marked = f'<Event><Denoter type="{event["type"]}">{text[event["start"] : event["end"]]}</Denoter></Event>'
            text = text[: event["start"]] + marked + text[event["end"] :]
        sentences.append(f"<Sentence>{text}</Sentence>")
    for start in range(0, len(rows), 4):
        for split in ("train", "validation"):
            Path("cec", split, f"{start}.xml").write_text(
                f"<Body>{''.join(sentences[start : start + 4])}</Body>", "utf-8"
            )


def test_chinese(real, cli):
    for split in ("train", "validation"):
        Path("cec", split).mkdir(parents=True)
        for file in sorted((real / "cec" / split / "火灾").glob("*.xml"))[:12] if real else ():
            shutil.copy(file, Path("cec", split))
    if not real:
        write_sample_as_cec()
    # The lexicon and the backbone are large, so small ones stand in.
    Path("words.txt").write_text("起火\n火灾\n赶到\n受伤\n扑灭\n救出\n", encoding="utf-8")
    characters = sorted(set("".join(file.read_text(encoding="utf-8") for file in Path("cec").rglob("*.xml"))))
    vocabulary = {token: index for index, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *characters])}
    BertTokenizer(vocab=vocabulary).save_pretrained("bert")
    AutoModel.from_config(tiny.backbone_config(vocab_size=len(vocabulary) + 1)).save_pretrained("bert")

    *_, suggested = follow("tutorial-chinese.md", cli, {"hownet": "words.txt", "google-bert/bert-base-chinese": "bert"})
    found, annotated = (
        {(chain["id"], event["start"], event["type"]) for chain in load(name) for event in chain["events"]}
        for name in ("train.jsonl", "annotated.jsonl")
    )
    assert len(found & annotated) > len(found | annotated) / 2
    assert any(event["subject"] for chain in load("train.jsonl") for event in chain["events"])
    assert len(PREDICTION.findall(suggested)) == 3
