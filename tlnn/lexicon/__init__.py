"""Words and their senses, finding them in text, and vectors for them."""

from .senses import Lexicon

__all__ = ["Lexicon"]
