"""The builder of each kind of row."""

from .builder import RowBuilder
from .event_chains import EventChains
from .event_detection import EventDetection
from .event_graph import EventGraphEdges
from .event_similarity import HardSimilarity, TransitiveSimilarity
from .hownet import HowNet
from .mcnc import MCNC


class DocumentRows(RowBuilder):
    """Documents, `{id, text or sentences, meta}`, with coreference `clusters` and parsed `tokens` where known."""

    kind = "documents"


BUILDERS: dict[str, type[RowBuilder]] = {
    builder.kind: builder
    for builder in (
        DocumentRows,
        EventChains,
        EventDetection,
        EventGraphEdges,
        HardSimilarity,
        HowNet,
        MCNC,
        TransitiveSimilarity,
    )
}
