"""From documents to event chains."""

from .extractor import Extractor, read_events
from .jobs import Report, extract_to_file
from .spacy_parser import MissingParserError

__all__ = ["Extractor", "MissingParserError", "Report", "extract_to_file", "read_events"]
