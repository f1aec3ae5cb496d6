"""The builders of the event similarity sets."""

from .builder import RowBuilder


class HardSimilarity(RowBuilder):
    """Contrasts, `{id, similar, dissimilar}`: two pairs of events, of which the first should be the closer."""

    kind = "similarity contrasts"


class TransitiveSimilarity(RowBuilder):
    """Rated pairs, `{id, pair, rating}`: two events, and how alike people found them."""

    kind = "rated pairs"
