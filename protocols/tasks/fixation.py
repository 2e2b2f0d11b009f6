"""Steady fixation of the screen's centre."""

from typing import Literal

from pydantic import Field

from pursuitlab.protocols.stimulus import Stimulus, fingerprint
from pursuitlab.protocols.tasks.block import Block, Stage
from pursuitlab.records.arrays import Floats


class Fixation(Block):
    """The target stands still."""

    title = "Fixation"
    usual_instruction = "Keep your eyes on the white circle.\nIt will not move."

    task: Literal["fixation"] = "fixation"
    duration_s: float = Field(default=30.0, ge=2, le=600, title="Duration (s)")

    @property
    def label(self) -> str:
        """The task and the place."""
        return f"{self.title} at the centre"

    @property
    def length_s(self) -> float:
        """The duration."""
        return self.duration_s

    def shortened(self, length: int) -> "Fixation":
        """Return the block with that many seconds."""
        return self.model_copy(update={"duration_s": float(length)})

    def design(self, stage: Stage, seed: int) -> Stimulus:
        """Return the still target."""
        description = {"task": self.task, "duration_s": self.duration_s}
        identity = fingerprint(self.duration_s)
        return Stimulus(self.duration_s, self.label, description, identity, _centre, task=self.task)


def _centre(time_s: Floats) -> Floats:
    return time_s[:, None] * [0.0, 0.0]
