"""From documents to event chains."""

from .extractor import Extractor
from .jobs import Report, extract_to_file

__all__ = ["Extractor", "Report", "extract_to_file"]
