"""Stories as sentences: `{id, sentences}` rows, the ROCStories CSV and the Story Cloze CSV."""

from collections.abc import Mapping
from typing import Any

from ..files import Placed, Row, Source
from .layout import Layout

CLOZE_CONTEXT = [f"inputsentence{number}" for number in range(1, 5)]
CLOZE_ENDINGS = ["randomfifthsentencequiz1", "randomfifthsentencequiz2"]
STORY_COLUMNS = [f"sentence{number}" for number in range(1, 6)]
_STORY_FIELDS = ("id", "storyid", "sentences", "meta", *STORY_COLUMNS)
_CLOZE_FIELDS = ("inputstoryid", "answerrightending", *CLOZE_CONTEXT, *CLOZE_ENDINGS)


def _read_story_cloze(source: Source) -> Placed:
    for place, record in source.records():
        # The published test file of 2018 has no answers; a cell left empty in a file with answers is a mistake.
        answer = str(record["answerrightending"]).strip() if "answerrightending" in record else None
        if answer not in (None, "1", "2", "1.0", "2.0"):
            raise source.error(place, f"AnswerRightEnding is {answer!r:.30}; use 1 or 2")
        yield (
            place,
            {
                "id": record.get("inputstoryid"),
                "context": [record.get(name) for name in CLOZE_CONTEXT],
                "candidates": [record.get(name) for name in CLOZE_ENDINGS],
                "label": None if answer is None else int(answer[0]) - 1,
            },
        )


def _holds_stories(source: Source) -> bool:
    return (source.has_fields("sentences") and not source.has_fields("events")) or source.has_fields(*STORY_COLUMNS)


def story_fields(record: Mapping[str, Any]) -> Row:
    """The ROCStories CSV has a column for each sentence."""
    sentences = [record.get(name) for name in STORY_COLUMNS] if "sentence1" in record else record.get("sentences")
    return {"id": record.get("id", record.get("storyid")), "sentences": sentences}


def _read_stories(source: Source) -> Placed:
    for place, record in source.records():
        if (story := story_fields(record))["sentences"] is None:
            raise source.error(place, "the story has no 'sentences'; add them as a list")
        yield place, {"id": story["id"], "events": story["sentences"], "meta": record.get("meta")}


LAYOUTS = [
    Layout(
        "story-cloze",
        "questions",
        lambda source: source.has_fields(*CLOZE_CONTEXT, *CLOZE_ENDINGS),
        _read_story_cloze,
        _CLOZE_FIELDS,
    ),
    Layout("stories", "chains", _holds_stories, _read_stories, _STORY_FIELDS),
]
