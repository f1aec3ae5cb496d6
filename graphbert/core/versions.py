"""The version stamp of checkpoints, lexicons and graphs."""

from datasets_scripts.values import DataError

FORMAT_VERSION = 3  # Raise it for anything that an older release would pass over, and so misread.


def check_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise DataError(f"{what} has format {version}, which needs a newer graphbert; upgrade graphbert")
