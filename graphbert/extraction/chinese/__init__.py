"""Chinese events, from spaCy's labels or from Universal Dependencies."""

from .clauses import read_clauses
from .links import read_links

__all__ = ["read_clauses", "read_links"]
