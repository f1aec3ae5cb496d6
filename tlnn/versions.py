"""The version stamp of checkpoints and lexicons."""

FORMAT_VERSION = 1


def check_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(f"{what} has format {version}, and this tlnn reads up to {FORMAT_VERSION}; upgrade graphbert")
