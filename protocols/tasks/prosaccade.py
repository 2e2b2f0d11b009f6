"""Saccades to a target that steps from the centre, with neither gap nor overlap."""

from random import Random
from typing import Literal

from pydantic import Field

from pursuitlab.protocols.tasks.chance import TAIL_S, Cued
from pursuitlab.protocols.tasks.on_axis import Segments, WithAmplitude


class Jumps(Cued, WithAmplitude):
    """The target jumps to one side, stays, and jumps back."""

    practice: int = Field(default=0, ge=0, le=60, title="Practice (jumps)")
    count: int = Field(default=20, ge=1, le=200, title="Jumps")
    sizes: int = Field(default=1, ge=1, le=6, title="Sizes, evenly up to the amplitude")
    hold_s: float = Field(default=1.0, ge=0.7, le=5, title="Time at the side (s)")

    @property
    def label(self) -> str:
        """The axis and the sizes."""
        smallest = f"{self.amplitude_deg / self.sizes:.3g} to " if self.sizes > 1 else ""
        return f"{self.title}, {self.axis}, {smallest}{self.amplitude_deg:g}°"

    @property
    def length_s(self) -> float:
        """The time of all waits and jumps."""
        return self.count * (self.mean_wait_s + self.hold_s) + TAIL_S

    def course(self, random: Random) -> Segments:
        """Return the waits and the stays."""
        sizes_deg = [self.amplitude_deg * size / self.sizes for size in range(self.sizes, 0, -1)]
        pieces = []
        for wait_s, to_deg in zip(
            self.waits_s(random), self.signed(sizes_deg, random), strict=True
        ):
            pieces += [(wait_s, 0.0, 0.0), (self.hold_s, to_deg, 0.0)]
        return Segments.of([*pieces, (TAIL_S, 0, 0)])


class Prosaccade(Jumps):
    """The eyes go to the target."""

    title = "Pro-saccades"
    usual_instruction = "Look at the white circle.\nWhen it jumps, look at it as fast as you can."

    task: Literal["prosaccade"] = "prosaccade"
