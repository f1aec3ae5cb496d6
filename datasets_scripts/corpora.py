"""The corpora that download by name. Each address holds a commit, so a file is fetched once and then works offline."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from .files import file_digest
from .splits import ALL, SPLITS, chosen_split
from .values import DataError, Row
from .writing import atomic_output, json_line

GITHUB = "https://raw.githubusercontent.com"
CEC_URL = "https://github.com/shijiebei2009/CEC-Corpus/archive/3779039d69e1cb0343ebe4364769136aeb13548a.zip"
CASIE_URL = "https://github.com/Ebiquity/CASIE/archive/2c8beef56d48e8de6599891c6a5e0e5f0d82e20c.zip"
GENEVA_HOME = "PlusLabNLP/GENEVA/559e21e98ed16b00422b6cba91750c33cfe4bbcc/data"
FEWFC_HOME = "TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged"
SIMILARITY_HOME = "MagiaSN/CommonsenseERL_EMNLP_2019/043e9e6875c6b6b4bf59cd16f26693166ca34e6e/data"
CMCNC_HOME = "StonyBrookNLP/event-tensors/43c545cd48b40ec836f796957badf6c2b10c946e/data"
E_CARE_HOME = "Waste-Wood/e-CARE/c3b52648adcc919303a297a377811e24d703e197/dataset/Causal_Reasoning"
HOWNET_FILES = (
    "thunlp/SE-WRL-SAT/cdaeace402c920434fc106f7592d555382b50850/data/Word_Sense_Sememe_File.txt",
    "thunlp/sememe_prediction/f83c98bf09d164407d5ecb5d13e9820571b148f4/hownet.txt",
)


def download(url: str, advice: str = "give the path of your own copy") -> Path:
    """The cached copy of a file. Its SHA-256 is recorded at the first download, and checked at every later use."""
    try:
        path = Path(_manager().download(url))
        record = path.with_name(f"{path.name}.sha256")
        if not record.exists():
            with atomic_output(record) as temporary:
                temporary.write_text(file_digest(path), encoding="ascii")
        elif file_digest(path) != (recorded := record.read_text(encoding="ascii")):
            path.unlink()
            if file_digest(Path(_manager().download(url))) != recorded:
                raise DataError(f"{url}: its checksum is not that of the first download; to accept it, remove {record}")
    except OSError as error:  # Its message is often the address alone.
        raise DataError(f"cannot download {url} ({error!s:.200}); check the network, or {advice}") from error
    return path


def _manager() -> Any:
    from datasets import DownloadConfig, DownloadManager

    # With ETags, `datasets` asks the server before it looks in its cache.
    return DownloadManager(download_config=DownloadConfig(use_etag=False))


def _on_github(name: str, home: str, files: dict[str, list[str]]) -> Callable[[str | None], list[Path]]:
    """A corpus whose `files` are listed by split, or under "all"."""

    def fetch(split: str | None) -> list[Path]:
        splits = list(files) if ALL in (split, *files) else [chosen_split(name, split, files)]
        return [download(f"{GITHUB}/{home}/{file}") for one in splits for file in files[one]]

    return fetch


def cec_split(file_name: str) -> str:
    """CEC is published whole, so a document's name decides its split."""
    bucket = int(hashlib.sha1(file_name.encode()).hexdigest(), 16) % 20
    return "test" if bucket < 3 else "validation" if bucket < 6 else "train"


def casie_split(file_name: str) -> str:
    """CASIE is published whole too."""
    bucket = int(hashlib.sha1(Path(file_name).stem.encode()).hexdigest(), 16) % 10
    return {8: "validation", 9: "test"}.get(bucket, "train")


def _in_archive(name: str, url: str, pattern: str, split_of: Callable[[str], str], split: str | None) -> list[Path]:
    wanted = SPLITS if split in (None, ALL) else [chosen_split(name, split, SPLITS)]
    files = sorted(Path(_manager().extract(str(download(url)))).glob(pattern))
    return [file for file in files if split_of(file.name) in wanted]


def hownet_copy(folder: Path, public_file: str) -> Path | None:
    """The copy in `folder` of one of HowNet's public files, if it has one."""
    name = Path(public_file).name
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def fetch_hownet(public_file: str) -> Path:
    """One of HowNet's public files: the copy in the folder `hownet` under `GRAPHBERT_DATA`, or else a download."""
    root = os.environ.get("GRAPHBERT_DATA")
    copy = hownet_copy(Path(root, "hownet"), public_file) if root else None
    return copy or download(f"{GITHUB}/{public_file}", "give a copy with --lexicon, or --lexicon none")


def _openhownet(split: str | None) -> list[Path]:
    import datasets

    try:
        import OpenHowNet

        with redirect_stdout(sys.stderr):
            dictionary = OpenHowNet.HowNetDict()
        words = sorted(word for word in dictionary.get_zh_words() if word.strip())
    except (ImportError, OSError, AttributeError) as error:  # without its data, it makes a dictionary with no fields
        advice = 'pip install ".[hownet]", then python -c "import OpenHowNet; OpenHowNet.download()"'
        raise DataError(f"openhownet: not installed, or without its data; run {advice}") from error

    def row(word: str) -> Row:
        # Senses come in set order, and once for each English translation.
        senses = {sense.Def: sense for sense in sorted(dictionary.get_sense(word, language="zh"), key=lambda s: s.No)}
        return {
            "word": word,
            "senses": [sorted(one.zh for one in sense.get_sememe_list()) for sense in senses.values()],
        }

    path = Path(datasets.config.DOWNLOADED_DATASETS_PATH, "openhownet.jsonl")
    with atomic_output(path) as temporary:
        temporary.write_text("".join(json_line(row(word)) for word in words), encoding="utf-8")
    return [path]


# Each corpus's name, and a function from a split, or None, to its files on this machine.
CORPORA: dict[str, Callable[[str | None], list[Path]]] = {
    "casie": lambda split: _in_archive("casie", CASIE_URL, "*/data/annotation/*.json", casie_split, split),
    "cec": lambda split: _in_archive("cec", CEC_URL, "*/CEC/**/*.xml", cec_split, split),
    "geneva": _on_github(
        "geneva", GENEVA_HOME, {"train": ["train.json"], "validation": ["val.json"], "test": ["test.json"]}
    ),
    "fewfc": _on_github(
        "fewfc", FEWFC_HOME, {split: [f"{split}_base.json", f"{split}_trans.json"] for split in ("train", "test")}
    ),
    "cmcnc": _on_github("cmcnc", CMCNC_HOME, {"validation": ["cmcnc_dev.txt"], "test": ["cmcnc_test_final.txt"]}),
    "e-care": _on_github("e-care", E_CARE_HOME, {"train": ["train.jsonl"], "validation": ["dev.jsonl"]}),
    "hard-similarity": _on_github("hard-similarity", SIMILARITY_HOME, {ALL: ["hard.txt"]}),
    "hard-similarity-extended": _on_github("hard-similarity-extended", SIMILARITY_HOME, {ALL: ["hard_extend.txt"]}),
    "transitive-similarity": _on_github("transitive-similarity", SIMILARITY_HOME, {ALL: ["transitive.txt"]}),
    "hownet": lambda split: list(map(fetch_hownet, HOWNET_FILES)),
    "openhownet": _openhownet,
}
