"""The step-ramp of Rashbass (1961), J Physiol 159:326."""

from random import Random
from typing import Literal

from pydantic import Field, model_validator

from pursuitlab.protocols.tasks.chance import TAIL_S, Cued
from pursuitlab.protocols.tasks.on_axis import Segments

#: The target stands at a ramp's end this long, so that the eye stops before it jumps back.
STOP_S = 0.4


class StepRamp(Cued):
    """The target steps to one side and glides back through the centre, sparing a saccade."""

    title = "Step-ramp"
    usual_instruction = "Look at the white circle.\nWhen it glides away, follow it closely."

    task: Literal["step_ramp"] = "step_ramp"
    practice: int = Field(default=0, ge=0, le=60, title="Practice (ramps)")
    count: int = Field(default=16, ge=1, le=200, title="Ramps")
    slow_deg_s: float = Field(default=15.0, ge=5, le=60, title="Slower speed (°/s)")
    fast_deg_s: float = Field(default=20.0, ge=5, le=60, title="Faster speed (°/s)")
    crossing_s: float = Field(default=0.2, ge=0.1, le=0.3, title="Back at the centre after (s)")
    ramp_s: float = Field(default=0.9, ge=0.7, le=3, title="Each ramp lasts (s)")

    @property
    def label(self) -> str:
        """The axis and the speeds."""
        speeds = " and ".join(f"{speed:.3g}" for speed in self._speeds_deg_s)
        return f"{self.title}, {self.axis}, {speeds}°/s"

    @property
    def length_s(self) -> float:
        """The time of all waits and ramps."""
        return self.count * (self.mean_wait_s + self.ramp_s + STOP_S) + TAIL_S

    @property
    def reach_deg(self) -> float:
        """Where a fast ramp ends."""
        return round(self.fast_deg_s * (self.ramp_s - self.crossing_s), 6)

    def scaled(self, reach_deg: float) -> "StepRamp":
        """Return the block with slower ramps: shorter ones would end before pursuit is steady."""
        share = reach_deg / self.reach_deg
        speeds = {"slow_deg_s": share * self.slow_deg_s, "fast_deg_s": share * self.fast_deg_s}
        return self.model_copy(update=speeds)

    def course(self, random: Random) -> Segments:
        """Return the waits, ramps and stops."""
        pieces = []
        velocities_deg_s = self.signed(self._speeds_deg_s, random)
        for wait_s, velocity_deg_s in zip(self.waits_s(random), velocities_deg_s, strict=True):
            step_deg = -velocity_deg_s * self.crossing_s
            ramp = (self.ramp_s, step_deg, velocity_deg_s)
            pieces += [(wait_s, 0, 0), ramp, (STOP_S, step_deg + velocity_deg_s * self.ramp_s, 0)]
        return Segments.of([*pieces, (TAIL_S, 0, 0)])

    @property
    def _speeds_deg_s(self) -> list[float]:
        return sorted({self.slow_deg_s, self.fast_deg_s})

    @model_validator(mode="after")
    def _check_speeds(self) -> "StepRamp":
        if self.slow_deg_s > self.fast_deg_s:
            raise ValueError("slow_deg_s must not be above fast_deg_s")
        return self
