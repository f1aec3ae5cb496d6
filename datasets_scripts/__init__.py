"""What rows look like, and how files become rows. Needs neither torch nor the rest of graphbert.

Importing it is cheap: `datasets` is imported only by the builders, `load`, `as_dataset` and a download.
"""

from .loading import as_dataset, load
from .output import write_annotations, write_rows
from .reading import as_table, kind_of, read_table
from .values import DataError

__all__ = ["DataError", "as_dataset", "as_table", "kind_of", "load", "read_table", "write_annotations", "write_rows"]
