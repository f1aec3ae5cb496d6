"""Printing a graph's edges with their source sentences."""

from datasets_scripts.files import Row


def print_sentences(sentences: list[Row], indent: int) -> None:
    for pair in sentences:
        quoted = " → ".join(dict.fromkeys(" ".join(pair[name].split()) for name in ("first", "second")))
        print(f"{'':{indent}}{quoted}  [{pair['chain']}]")
