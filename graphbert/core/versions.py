"""The version stamp of checkpoints, lexicons and graphs."""

FORMAT_VERSION = 3  # Raise it for anything that an older release would pass over, and so misread.


def check_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{what} has format {version}, and this graphbert reads up to {FORMAT_VERSION}; upgrade graphbert"
        )
