"""What `graphbert train` tells the model card, and `--push-to-hub`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError

from ..core.hub import naming_hub_failures, push_folder
from .recipes import Trained

if TYPE_CHECKING:
    from transformers import TrainingArguments


def record_training(trained: Trained, options: Any) -> None:
    given, config = vars(options), trained.model.config
    lexicon = [name for name in given.get("lexicon") or ["hownet"] if name != "none"]
    vectors = given.get("vectors") or (given["backbone"] if config.model_type == "event-tensor" else None)
    trained.model.record_training(
        data=[given[name] for name in ("train", "chains", "graph", "documents", "raw_text") if given.get(name)],
        validation=options.validation,
        metrics=trained.metrics,
        lexicon=lexicon if getattr(config, "use_lattice", False) else None,
        vectors=vectors,
    )


def take_over_push(args: "TrainingArguments") -> Callable[[], None]:
    """Keep `Trainer` from pushing, and return what pushes the finished model instead, if that was asked for.

    `Trainer` would upload unfinished models, and put its own card in place of ours.
    """
    wanted, token = args.push_to_hub, args.hub_token
    args.push_to_hub, args.hub_token = False, None  # Each checkpoint holds a copy of the arguments.
    if wanted and args.hub_strategy in ("checkpoint", "all_checkpoints"):
        raise ValueError("graphbert train pushes only the finished model; leave out --hub-strategy")
    if not wanted or args.process_index != 0:
        return lambda: None
    name = args.hub_model_id or Path(args.output_dir).absolute().name
    try:  # now, so that a missing token does not show only after the training
        with naming_hub_failures():
            repo_id = HfApi(token=token).create_repo(name, private=args.hub_private_repo, exist_ok=True).repo_id
    except HfHubHTTPError as error:
        advice = "check --hub-model-id, and log in with hf auth login"
        raise ValueError(f"{name}: the Hub refused it ({error.response.status_code}); {advice}") from error

    def push() -> None:
        commit = push_folder(args.output_dir, repo_id, token=token, revision=args.hub_revision)
        print(f"Pushed to {commit.commit_url}", file=sys.stderr)

    return push
