"""Train a model: graphbert train TYPE --train DATA --output-dir DIR."""

import json
from typing import Any

from transformers import HfArgumentParser

from ..core import processes
from ..training.fitting import hardware_defaults, run
from ..training.output_dir import LAST
from ..training.recipes import RECIPES
from ._options import Parser


class DataclassParser(Parser, HfArgumentParser):
    def __init__(self, dataclasses: list[type], **options: Any) -> None:
        HfArgumentParser.__init__(self, dataclasses, **options)


def main(argv: list[str]) -> None:
    from transformers import TrainingArguments

    recipes = RECIPES
    chooser = Parser(prog="graphbert train", description=f"{__doc__} `graphbert train TYPE --help` lists its options.")
    chooser.add_argument("type", choices=sorted(recipes), metavar="TYPE", help=", ".join(sorted(recipes)))
    name = chooser.parse_args(argv[:1]).type
    recipe = recipes[name]

    parser = DataclassParser(
        [recipe.options, TrainingArguments],
        prog=f"graphbert train {name}",
        allow_abbrev=False,
        conflict_handler="resolve",
    )
    parser.add_argument(
        "--resume-from-checkpoint",
        "--resume_from_checkpoint",
        nargs="?",
        const=LAST,
        metavar="CHECKPOINT",
        help="go on from this folder; given alone, from the last whole one in --output-dir, or else from the start",
    )
    parser.set_defaults(**{**hardware_defaults(), **recipe.defaults})
    given = parser.parse_args(argv[1:])
    if given.output_dir is None:
        parser.error("the following arguments are required: --output-dir")
    parser.set_defaults(**recipe.defaults_for(given))
    if given.validation is None or given.eval_strategy == "no":
        parser.set_defaults(eval_strategy="no", load_best_model_at_end=False)
    elif given.save_strategy == "no":
        parser.set_defaults(load_best_model_at_end=False)
    else:  # The best model can be kept only if each one that is scored is also saved.
        parser.set_defaults(save_strategy=given.eval_strategy, save_steps=given.eval_steps or given.save_steps)
    options, args = parser.parse_args_into_dataclasses(argv[1:], look_for_args_file=False)
    processes.join()
    print(json.dumps(run(recipe.train, options, args), ensure_ascii=False))
