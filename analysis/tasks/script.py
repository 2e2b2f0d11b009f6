"""What the target did, read from its log: holds, steps and ramps. Points are ``x + iy``."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pursuitlab.analysis.events.trace import Points
from pursuitlab.analysis.target_path import TargetLog
from pursuitlab.records.arrays import Bools, Floats

#: A target that keeps one position for this long is held there.
HOLD_S = 0.12
#: Resampling and a screen's frames can spread a step over this long.
STEP_S = 0.02
LEAST_STEP_DEG = 1.0
#: Nearer to the middle of the screen than this, a target is central.
CENTRE_DEG = 1.5
#: A target that comes on after a longer blank is new, and the eye is taken to start at the centre.
LONGEST_GAP_S = 0.6
#: A ramp's speed is judged over its first stretch, and it lasts while it keeps to that line.
RAMP_START_S, RAMP_STRAY_DEG = 0.25, 0.25
LEAST_RAMP_S, LEAST_RAMP_DEG_S = 0.4, 2.0


@dataclass(frozen=True)
class Hold:
    """The target standing still, up to the flip that moved it."""

    start_s: float
    end_s: float
    place_deg: complex

    @property
    def central(self) -> bool:
        """Whether it is at the middle of the screen."""
        return abs(self.place_deg) < CENTRE_DEG


@dataclass(frozen=True)
class Step:
    """A jump to a place where the target is then held."""

    origin_deg: complex
    hold: Hold

    @property
    def jump_deg(self) -> complex:
        """The step's size and direction."""
        return self.hold.place_deg - self.origin_deg


@dataclass(frozen=True)
class Ramp:
    """Motion at a constant velocity that starts from a hold, perhaps with a step."""

    start_s: float
    end_s: float
    jump_deg: complex
    velocity_deg_s: complex


@dataclass(frozen=True, eq=False)
class Script:
    """The frames at which the target changed. Each is shown until the next."""

    time_s: Floats
    place_deg: Points
    known: Bools
    end_s: float
    #: When the recording began, which may be before the target came on.
    opening_s: float

    @cached_property
    def shown_s(self) -> Floats:
        """How long each frame was shown."""
        return np.diff(self.time_s, append=self.end_s)

    @cached_property
    def holds(self) -> list[Hold]:
        """Every hold, in order."""
        return [self._hold(frame) for frame in np.flatnonzero(self._held)]

    @cached_property
    def moving_s(self) -> float:
        """The time for which the target was shown but not held."""
        return float(self.shown_s[self.known & ~self._held].sum())

    @cached_property
    def steps(self) -> list[Step]:
        """The steps, less the foreseeable returns of a target that always leaves the centre."""
        moved_s = np.cumsum(self.shown_s * (self.known & ~self._held))
        gliding = np.diff(moved_s[self._held], prepend=0) > STEP_S
        before = [Hold(self.opening_s, self.opening_s, 0j), *self.holds]
        steps = [
            Step(last.place_deg if hold.start_s - last.end_s <= LONGEST_GAP_S else 0j, hold)
            for (last, hold), glided in zip(pairwise(before), gliding, strict=True)
            if not glided and hold.start_s - self.opening_s >= HOLD_S
        ]
        steps = [step for step in steps if abs(step.jump_deg) >= LEAST_STEP_DEG]
        outward = [step for step in steps if not step.hold.central]
        return outward if all(abs(s.origin_deg) < CENTRE_DEG for s in outward) else steps

    @cached_property
    def ramps(self) -> list[Ramp]:
        """Every ramp that starts from a hold."""
        gliding = self.known & ~self._held
        starts = np.flatnonzero(self._held[:-1] & gliding[1:]) + 1
        stops = np.append(np.flatnonzero(~gliding), len(gliding))
        found = (self._ramp(start, stops[np.searchsorted(stops, start)]) for start in starts)
        return [ramp for ramp in found if ramp]

    @cached_property
    def _held(self) -> Bools:
        return self.known & (self.shown_s >= HOLD_S)

    def _hold(self, frame: int) -> Hold:
        start_s = float(self.time_s[frame])
        return Hold(start_s, start_s + float(self.shown_s[frame]), complex(self.place_deg[frame]))

    def _ramp(self, start: int, stop: int) -> Ramp | None:
        start_s = float(self.time_s[start])
        since_s, place_deg = self.time_s[start:stop] - start_s, self.place_deg[start:stop]
        early = (since_s > STEP_S) & (since_s <= RAMP_START_S)
        if early.sum() < 3:
            return None
        strayed = np.abs(place_deg - np.polyval(_line(since_s, place_deg, early), since_s))
        strays = (strayed > RAMP_STRAY_DEG) & (since_s > STEP_S)
        length_s = float(since_s[strays][0] if strays.any() else since_s[-1])
        if length_s < LEAST_RAMP_S:
            return None
        velocity_deg_s, first_deg = _line(
            since_s, place_deg, (since_s > STEP_S) & (since_s < length_s)
        )
        if abs(velocity_deg_s) < LEAST_RAMP_DEG_S:
            return None
        jump_deg = complex(first_deg - self.place_deg[start - 1])
        return Ramp(start_s, start_s + length_s, jump_deg, complex(velocity_deg_s))


def points(rows_deg: Floats, axes: list[int]) -> Points:
    """Return ``(len(axes), n)`` positions as points. An absent axis is zero."""
    return np.asarray(np.array([1, 1j])[axes] @ rows_deg)


def read_script(log: TargetLog, opening_s: float) -> Script:
    """Keep the frames that differ from the one before, so that a jump falls on the later flip."""
    place_deg = points(log.position_deg, log.axes) * log.known
    changed = (np.abs(np.diff(place_deg)) > 1e-6) | np.diff(log.known)
    frames = np.flatnonzero(np.append(True, changed))
    first_s, end_s = log.time_s[[0, -1]]
    return Script(
        log.time_s[frames], place_deg[frames], log.known[frames], end_s, min(opening_s, first_s)
    )


def _line(since_s: Floats, place_deg: Points, taken: Bools) -> Points:
    return np.asarray(np.polyfit(since_s[taken], place_deg[taken], 1), dtype=complex)
