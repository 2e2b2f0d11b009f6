"""A stimulus: the target's position as a function of time."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pursuitlab.records.arrays import Floats
from pursuitlab.records.fluency.board import Board
from pursuitlab.records.recording import Target
from pursuitlab.records.task import Task


@dataclass(frozen=True, eq=False)
class Stimulus:
    """A path that can be evaluated at any instant and sent to another process."""

    duration_s: float
    #: Plain words for the operator.
    label: str
    #: How the path was made, as JSON. It is stored with each trial.
    description: dict[str, Any]
    #: The same for two stimuli exactly when their paths are, to 0.0001 degrees.
    identity: str
    #: Maps ``(n,)`` times from 0 to ``duration_s`` to ``(n, 2)`` degrees.
    path: Callable[[Floats], Floats]
    #: The frequency above which the path is meant to have no power, if there is one.
    cutoff_hz: float | None = None
    #: ``None`` for a replayed file that does not say.
    task: Task | None = "pursuit"
    #: How far to the side and up a path goes that is not kept to the protocol's field.
    reach_deg: tuple[float, float] = (0.0, 0.0)
    #: What was given up to fit the screen, in words for the operator.
    reduction: str | None = None
    #: What is shown from time 0 in place of a target, in design fluency.
    board: Board | None = None

    def position_deg(self, time_s: Floats) -> Floats:
        """Return ``(n, 2)`` positions, held at the start before time 0 and at the end after it."""
        return self.path(np.minimum(np.maximum(time_s, 0.0), self.duration_s))

    def frames(self, refresh_hz: float = 60.0) -> Target:
        """Return what a screen would draw that is never late."""
        time_s = np.arange(np.ceil(self.duration_s * refresh_hz) + 1) / refresh_hz
        return Target(time_s, self.position_deg(time_s))


def recorded_stimulus(target: Target, start_s: float, duration_s: float, label: str) -> Stimulus:
    """Return a recording's own target as a stimulus whose time 0 is ``start_s``."""
    time_s = target.time_s - start_s
    inside = (time_s > 0) & (time_s < duration_s)
    first_deg, last_deg = target.at(np.array([start_s, start_s + duration_s]))
    shown = Target(
        np.concatenate([[0], time_s[inside], [duration_s]]),
        # Column by column in memory, or each frame's interpolation would copy the whole path.
        np.asfortranarray(np.vstack([first_deg, target.position_deg[inside], last_deg])),
    )
    identity = fingerprint(shown.time_s, shown.position_deg)
    description = {"method": "recorded", "duration_s": float(duration_s)}
    return Stimulus(float(duration_s), label, description, identity, shown.at, task=None)


def fingerprint(*numbers: ArrayLike) -> str:
    """Return a short hash of the numbers that define a path, blind to rounding errors."""
    digest = hashlib.sha256()
    for values in numbers:
        known = np.nan_to_num(np.asarray(values, dtype=float), nan=1e9)
        # The offset keeps values written with a few decimals away from the rounding boundary.
        digest.update(np.floor(known * 1e4 + 1 / np.pi).astype("<i8").tobytes())
    return digest.hexdigest()[:12]
