"""From documents to event chains."""

from .extractor import Extractor
from .jobs import Report, extract_to_file
from .reading import read_events
from .spacy_parser import MissingParserError
from .table import event_table

__all__ = ["Extractor", "MissingParserError", "Report", "event_table", "extract_to_file", "read_events"]
