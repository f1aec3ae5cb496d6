"""The builder of multiple-choice narrative cloze questions."""

from .builder import RowBuilder
from .events import QUESTION_FEATURES, normalize_question
from .files import Row


class MCNC(RowBuilder):
    """Questions, `{id, context, candidates, label}`."""

    kind = "questions"
    row_features = QUESTION_FEATURES

    def normalize(self, row: Row) -> Row:
        return normalize_question(row)
