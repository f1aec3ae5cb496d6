"""Questions to the inputs of each member of an ensemble."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoProcessor, BatchFeature

from datasets_scripts.files import Row

from ..graph_inputs import checkpoint_folder
from ..processing import EncodedQuestion, EventProcessor


class EnsembleProcessor(EventProcessor):
    """Holds the members' processors, and saves each in a subfolder."""

    def __init__(self, members: Sequence[EventProcessor]) -> None:
        super().__init__()
        self.members = list(members)

    def encode_events(self, events: Sequence[Row]) -> list[tuple[Any, ...]]:
        return list(zip(*(member.encode_events(events) for member in self.members), strict=True))

    def why_unreadable(self, question: EncodedQuestion) -> str | None:
        reasons = [member.why_unreadable(_part(question, index)) for index, member in enumerate(self.members)]
        return reasons[0] if all(reasons) else None

    def pad(self, questions: Sequence[EncodedQuestion]) -> BatchFeature:
        inputs = [member.pad([_part(q, index) for q in questions]).data for index, member in enumerate(self.members)]
        sizes = torch.tensor([len(question.candidates) for question in questions])
        return BatchFeature(
            {"member_inputs": inputs, "candidate_mask": torch.arange(int(sizes.max())) < sizes[:, None]}
        )

    def to_dict(self) -> dict[str, Any]:
        return {"processor_class": type(self).__name__, "num_members": len(self.members)}

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> list[str]:
        for index, member in enumerate(self.members):
            member.save_pretrained(str(Path(save_directory, f"member-{index}")))
        return super().save_pretrained(str(save_directory), **kwargs)

    @classmethod
    def _load(cls, checkpoint: str | os.PathLike[str], **kwargs: Any) -> Self:
        count = cls.get_processor_dict(checkpoint, **kwargs)[0]["num_members"]
        folder = checkpoint_folder(checkpoint, "member-*", **kwargs)
        return cls(
            [AutoProcessor.from_pretrained(folder / f"member-{i}", trust_remote_code=False) for i in range(count)]
        )


def _part(question: EncodedQuestion, member: int) -> EncodedQuestion:
    return EncodedQuestion(
        [event[member] for event in question.context], [event[member] for event in question.candidates]
    )
