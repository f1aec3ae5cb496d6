"""Pushing a saved checkpoint or graph to the Hub."""

import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitInfo, HfApi
from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError
from huggingface_hub.utils import httpx

from .cards import CARD_FILE, for_repository, read_generated, write_card
from .side_files import PRIVATE_FILES

# Files of an earlier push that loading would still pick up, under the file whose arrival outdates them.
OUTDATED_BY = {
    "model.safetensors": ["model*.safetensors*"],
    "model.safetensors.index.json": ["model*.safetensors"],
    "vocab.json": ["lexicon.json", "pieces.json"],
}


@contextmanager
def naming_hub_failures() -> Iterator[None]:
    """The client's own errors for a missing network are no `OSError`, and do not say what was being tried."""
    try:
        yield
    except httpx.TransportError as error:
        raise ConnectionError(f"cannot reach the Hub ({error}); check the network, and push again") from error


@naming_hub_failures()
def push_folder(
    folder: str | os.PathLike[str],
    repo_id: str,
    *,
    repo_type: str | None = None,
    outdated: Sequence[str] = (),
    commit_message: str | None = None,
    commit_description: str | None = None,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    tags: str | Sequence[str] | None = None,
) -> CommitInfo:
    """Upload a folder in one commit, without `Trainer`'s own files, and delete the `outdated` files that it lacks.

    The other options are those of any `push_to_hub`.
    """
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, repo_type=repo_type, private=private, exist_ok=True).repo_id
    if revision is not None and not create_pr and not revision.startswith("refs/pr/"):
        api.create_branch(repo_id, branch=revision, repo_type=repo_type, exist_ok=True)
    ignored = [".*/*", "checkpoint-*/*", *(name.lstrip("/") for name in PRIVATE_FILES)]

    card_path = Path(folder, CARD_FILE)
    if card_path.exists() and (card := read_generated(card_path)):
        card = for_repository(card, repo_id, [tags] if isinstance(tags, str) else tags or ())
        # In an empty cache, since the client answers a failed look-up with the card that it saw last.
        with tempfile.TemporaryDirectory() as cache:
            if not write_card(card, card_path, _current_card(api, repo_id, repo_type, revision, cache)):
                message = f"{repo_id} keeps the model card that it has; delete it there for a new one"
                warnings.warn(message, stacklevel=2)
                ignored.append(CARD_FILE)

    replaced = [name for file, names in OUTDATED_BY.items() if Path(folder, file).exists() for name in names]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "It seems that you are about to commit a data file")  # a model's own graph
        return api.upload_folder(
            repo_id=repo_id,
            repo_type=repo_type,
            folder_path=Path(folder),
            commit_message=commit_message or "Upload model",
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
            ignore_patterns=ignored,
            delete_patterns=[*outdated, *replaced] or None,
        )


def _current_card(api: HfApi, repo_id: str, repo_type: str | None, revision: str | None, cache: str) -> Path | None:
    """None only where the Hub itself says that there is no card."""
    try:
        return Path(api.hf_hub_download(repo_id, CARD_FILE, repo_type=repo_type, revision=revision, cache_dir=cache))
    except RemoteEntryNotFoundError:
        return None
    except LocalEntryNotFoundError as error:
        raise ConnectionError(
            f"{repo_id}: the Hub did not say whether it has an edited card, so nothing was pushed; try again later"
        ) from error
