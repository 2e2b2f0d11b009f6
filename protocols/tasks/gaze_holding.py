"""Holding the gaze far from the centre, where a leaky integrator lets it drift back."""

from random import Random
from typing import Literal

from pydantic import Field

from pursuitlab.protocols.tasks.on_axis import Segments, WithAmplitude

LEAD_S = 1.0


class GazeHolding(WithAmplitude):
    """Right or up, back to the centre for any rebound, and then the same on the other side."""

    title = "Gaze holding"
    usual_instruction = (
        "Look at the white circle and keep your eyes on it,\nalso when it is far to one side.\n"
        "Do not turn your head."
    )
    demonstration_length = 1

    task: Literal["gaze_holding"] = "gaze_holding"
    practice: int = Field(default=0, ge=0, le=60, title="Practice (s on each side)")
    amplitude_deg: float = Field(default=20.0, ge=1, le=45, title="Amplitude (°)")
    hold_s: float = Field(default=10.0, ge=2, le=120, title="Time on each side (s)")
    centre_s: float = Field(default=3.0, ge=1, le=60, title="Time back at the centre (s)")

    @property
    def label(self) -> str:
        """The axis and the amplitude."""
        return f"{self.title}, {self.axis}, ±{self.amplitude_deg:g}°"

    @property
    def length_s(self) -> float:
        """The time of both holds and both returns."""
        return LEAD_S + 2 * (self.hold_s + self.centre_s)

    def shortened(self, length: int) -> "GazeHolding":
        """Return the block with that many seconds on each side."""
        return self.model_copy(update={"hold_s": float(length), "centre_s": 1.0})

    def course(self, random: Random) -> Segments:
        """Return the holds and the returns."""
        first, second = ((self.hold_s, side * self.amplitude_deg, 0.0) for side in (1, -1))
        centre = (self.centre_s, 0.0, 0.0)
        return Segments.of([(LEAD_S, 0, 0), first, centre, second, centre])
