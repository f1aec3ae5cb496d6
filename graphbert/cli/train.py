"""Train a model: graphbert train TYPE --train DATA --output-dir DIR."""

import argparse
import json
from dataclasses import fields
from typing import Any

from transformers import HfArgumentParser, TrainingArguments

from ..training.output_dir import LAST
from ..training.recipes import RECIPES
from ..training.runs import train
from ..training.settings import default_settings
from ._options import Parser


class _SettingsParser(Parser, HfArgumentParser):
    def __init__(self, dataclasses: list[type], **options: Any) -> None:
        HfArgumentParser.__init__(self, dataclasses, **options)


def main(argv: list[str]) -> None:
    chooser = Parser(prog="graphbert train", description=f"{__doc__} `graphbert train TYPE --help` lists its options.")
    chooser.add_argument("type", choices=sorted(RECIPES), metavar="TYPE", help=", ".join(sorted(RECIPES)))
    name = chooser.parse_args(argv[:1]).type

    dataclasses = [RECIPES[name].options, TrainingArguments]
    parser = _SettingsParser(
        dataclasses, prog=f"graphbert train {name}", allow_abbrev=False, conflict_handler="resolve"
    )
    parser.add_argument(
        "--resume-from-checkpoint",
        "--resume_from_checkpoint",
        nargs="?",
        const=LAST,
        metavar="CHECKPOINT",
        help="go on from this folder; given alone, from the last whole one in --output-dir, or else from the start",
    )
    parser.add_argument("--seeds", type=int, nargs="+", help="train with each, and report means and deviations")
    parser.set_defaults(**default_settings(RECIPES[name]))  # for --help
    # argparse fills in no default for a name that the namespace has, so what is not None afterwards was given.
    unset = {one.name: None for settings in dataclasses for one in fields(settings)}
    parsed = parser.parse_args(argv[1:], argparse.Namespace(**unset))
    given = {setting: value for setting, value in vars(parsed).items() if value is not None}
    if "output_dir" not in given:
        parser.error("the following arguments are required: --output-dir")
    print(json.dumps(train(name, **given), ensure_ascii=False))
