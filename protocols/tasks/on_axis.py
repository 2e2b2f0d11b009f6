"""Tasks whose target keeps to one axis, and shrinks if the screen is too small for it."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal

import numpy as np
from pydantic import Field

from pursuitlab.protocols.stimulus import Stimulus, fingerprint
from pursuitlab.protocols.tasks.block import Block, Stage
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError

#: Below this, a jump cannot be told from a tracker's error.
SMALLEST_REACH_DEG = 2.0
_IDENTITY_RATE_HZ = 50
_NOT_THE_PATH = set(Block.model_fields) - {"task"}


class OnAxis(Block):
    """A block along a horizontal or a vertical line through the screen's centre."""

    axis: Literal["horizontal", "vertical"] = Field(default="horizontal", title="Direction")

    @property
    @abstractmethod
    def reach_deg(self) -> float:
        """The farthest that the target is meant to go from the centre."""

    @abstractmethod
    def scaled(self, reach_deg: float) -> "OnAxis":
        """Return the block with another reach."""

    @abstractmethod
    def course(self, random: Random) -> Callable[[Floats], Floats]:
        """Return the position along the axis as a function of time. It must pickle."""

    def design(self, stage: Stage, seed: int) -> Stimulus:
        """Return the stimulus, as large as was asked for or as the screen allows."""
        column = int(self.axis == "vertical")
        shown = self._fitted(stage.edge_deg[column] - stage.circle_deg)
        path = _Line(shown.course(Random(seed)), column)
        reach = {"reach_deg": shown.reach_deg, "requested_reach_deg": self.reach_deg}
        description = shown.model_dump(mode="json", exclude=_NOT_THE_PATH) | reach
        description |= {"seed": seed, "duration_s": self.length_s}
        # An irrational offset keeps these instants off the jumps.
        time_s = np.arange(1 / np.pi, self.length_s * _IDENTITY_RATE_HZ) / _IDENTITY_RATE_HZ
        reduction = f"{self.label} does not fit the screen, and is shown as {shown.label}."
        return Stimulus(
            self.length_s,
            shown.label,
            description,
            fingerprint(self.length_s, path(time_s)),
            path,
            task=self.task,
            reach_deg=(0.0, shown.reach_deg) if column else (shown.reach_deg, 0.0),
            reduction=None if shown is self else reduction,
        )

    def _fitted(self, room_deg: float) -> "OnAxis":
        if self.reach_deg <= room_deg:
            return self
        if room_deg < SMALLEST_REACH_DEG:
            raise PursuitLabError(f"{self.label}: the screen is too small, or too far away.")
        return self.scaled(math.floor(10 * room_deg) / 10)


class WithAmplitude(OnAxis):
    """A block whose size is one setting."""

    amplitude_deg: float = Field(default=10.0, ge=1, le=45, title="Amplitude (°)")

    @property
    def reach_deg(self) -> float:
        """The amplitude."""
        return self.amplitude_deg

    def scaled(self, reach_deg: float) -> "WithAmplitude":
        """Return the block with another amplitude."""
        return self.model_copy(update={"amplitude_deg": reach_deg})


@dataclass(frozen=True, eq=False)
class Segments:
    """A course of straight pieces, with a jump wherever one does not start at the last's end."""

    start_s: Floats
    start_deg: Floats
    velocity_deg_s: Floats

    @classmethod
    def of(cls, pieces: list[tuple[float, float, float]]) -> "Segments":
        """Join pieces, each a duration, a starting position and a velocity."""
        duration_s, start_deg, velocity_deg_s = np.array(pieces, dtype=float).T
        return cls(np.append(0, np.cumsum(duration_s[:-1])), start_deg, velocity_deg_s)

    def __call__(self, time_s: Floats) -> Floats:
        """Return the positions at times from 0 on."""
        piece = np.searchsorted(self.start_s, time_s, side="right") - 1
        since_s = time_s - self.start_s[piece]
        return np.asarray(self.start_deg[piece] + self.velocity_deg_s[piece] * since_s)


@dataclass(frozen=True, eq=False)
class _Line:
    course: Callable[[Floats], Floats]
    column: int

    def __call__(self, time_s: Floats) -> Floats:
        position_deg = np.zeros((len(time_s), 2))
        position_deg[:, self.column] = self.course(time_s)
        return position_deg
