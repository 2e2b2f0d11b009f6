"""Pursuit of a designed path that cannot be predicted. See docs/stimuli.md."""

from functools import lru_cache
from typing import Literal

from pydantic import Field, field_validator

from pursuitlab.protocols.design import MIN_HARMONICS, PRESETS, StimulusSettings, design
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.protocols.tasks.block import Block, Stage

_designed = lru_cache(maxsize=32)(design)


class Pursuit(Block):
    """The path keeps to the protocol's field, and is the same for everyone so that norms apply."""

    title = "Designed path"
    demonstration_length = 4

    task: Literal["pursuit"] = "pursuit"
    stimulus: StimulusSettings = Field(default=PRESETS["thesis-slow"], title="Path")

    @property
    def label(self) -> str:
        """The kind of path."""
        return self.stimulus.label

    @property
    def length_s(self) -> float:
        """The path's duration."""
        return self.stimulus.duration_s

    def shortened(self, length: int) -> "Pursuit":
        """Return another path of the same kind, so that the measured one is still new."""
        path = self.stimulus
        shortest_s = (MIN_HARMONICS + 1) / path.cutoff_hz if path.method == "spectrum" else 0.0
        other = {"duration_s": max(float(length), shortest_s), "seed": path.seed + 1000}
        return self.model_copy(update={"stimulus": path.model_copy(update=other)})

    def design(self, stage: Stage, seed: int) -> Stimulus:
        """Return the path, which has its own seed."""
        return _designed(self.stimulus, stage.field_deg, stage.circle_deg)

    @field_validator("stimulus", mode="before")
    @classmethod
    def _expand_preset(cls, value: object) -> object:
        if isinstance(value, dict | StimulusSettings):
            return value
        if (name := str(value).strip().lower()) in PRESETS:
            return PRESETS[name]
        raise ValueError(
            f"give a preset ({', '.join(PRESETS)}) or settings such as {{ cutoff_hz = 1.0 }}"
        )
