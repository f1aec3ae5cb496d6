"""What rows look like, and how files become rows. Needs neither torch nor the rest of graphbert."""

from .files import DataError
from .loading import as_dataset, kind_of, load
from .output import write_rows

__all__ = ["DataError", "as_dataset", "kind_of", "load", "write_rows"]
