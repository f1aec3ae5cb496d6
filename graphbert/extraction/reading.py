"""One short text's events. Unlike the extractor, this reaches no pipeline, so the graph can use it."""

from functools import cache

from datasets_scripts.files import Row

from .chains import build_chains
from .chinese import chinese_clauses
from .coreference import resolve
from .english import english_clauses
from .parse import language_of
from .spacy_parser import DEFAULT_MODELS, SpacyParser

load_parser = cache(SpacyParser)


def read_events(text: str) -> list[Row]:
    """The events of one short text, in the order of time, exactly as its chain would hold them.

    Raises:
        MissingParserError: spaCy, or its model for the text's language, is not installed.
    """
    [parse] = load_parser(DEFAULT_MODELS[language_of(text)])([[text]])
    clauses = chinese_clauses(parse) if parse.language == "zh" else english_clauses(parse)
    chains = build_chains("0", parse, clauses, resolve(parse, clauses), "document", 1)
    return [event for chain in chains for event in chain["events"]]
