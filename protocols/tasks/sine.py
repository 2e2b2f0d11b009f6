"""Sinusoidal pursuit at one frequency."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Literal

import numpy as np
from pydantic import Field

from pursuitlab.protocols.tasks.on_axis import WithAmplitude
from pursuitlab.records.arrays import Floats


class Sine(WithAmplitude):
    """Whole cycles from the centre, first to the right or up."""

    title = "Sinusoid"
    demonstration_length = 1

    task: Literal["sine"] = "sine"
    practice: int = Field(default=0, ge=0, le=60, title="Practice (cycles)")
    frequency_hz: float = Field(default=0.4, ge=0.05, le=2, title="Frequency (Hz)")
    cycles: int = Field(default=6, ge=1, le=100, title="Cycles")

    @property
    def label(self) -> str:
        """The axis, the frequency and the amplitude."""
        return f"{self.title}, {self.axis}, {self.frequency_hz:g} Hz, ±{self.amplitude_deg:g}°"

    @property
    def length_s(self) -> float:
        """The time of all cycles."""
        return self.cycles / self.frequency_hz

    def shortened(self, length: int) -> "Sine":
        """Return the block with that many cycles."""
        return self.model_copy(update={"cycles": length})

    def course(self, random: Random) -> Callable[[Floats], Floats]:
        """Return the sinusoid."""
        return partial(_sinusoid_deg, self.amplitude_deg, self.frequency_hz)


def _sinusoid_deg(amplitude_deg: float, frequency_hz: float, time_s: Floats) -> Floats:
    return np.asarray(amplitude_deg * np.sin(2 * np.pi * frequency_hz * time_s))
