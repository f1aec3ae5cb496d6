"""The version stamp of checkpoints, lexicons and graphs."""

FORMAT_VERSION = 2  # It added settings that a reader of format 1 would pass over, and so predict wrongly.


def check_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{what} has format {version}, and this graphbert reads up to {FORMAT_VERSION}; upgrade graphbert"
        )
