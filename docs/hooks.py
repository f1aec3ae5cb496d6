"""Pages link to the repository's other files, which the built manual does not hold. There a link becomes its path."""

import logging
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def on_page_markdown(markdown, page, **_):
    def as_path(link):
        text, path = link.groups()
        if not (ROOT / path).exists():
            logging.getLogger("mkdocs").warning("%s links to %s, which does not exist", page.file.src_uri, path)
        return f"`{path}`" if text.strip("`") in path else f"{text} (`{path}`)"

    return re.sub(r"\[([^\]]+)\]\(\.\./([^)#]+)[^)]*\)", as_path, markdown)
