"""One recording as the tasks see it. Times are the target's, with the known latency taken off."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pursuitlab.analysis.cleaning import Gaze
from pursuitlab.analysis.events.trace import Points
from pursuitlab.analysis.events.with_target import saccade_classes, seen_target
from pursuitlab.analysis.measures import Measures
from pursuitlab.analysis.saccades import SEEN_ACROSS_S, Saccades
from pursuitlab.analysis.series import during, runs
from pursuitlab.analysis.tasks.script import Script, points
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.records.arrays import Bools, Floats
from pursuitlab.records.recording import Recording

#: The times, from a step or a ramp's start, at which the gaze is kept for plots.
ALIGNED_S = np.arange(-40, 201) / 200
UNSEEN = "the eye was not seen"


@dataclass(frozen=True, eq=False)
class Findings:
    """What one block gave, before any gate."""

    rows: list[Row]
    condition: str = ""
    curves: Mapping[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Block:
    """A recording that has both usable gaze and a target."""

    recording: Recording
    measures: Measures
    script: Script
    gaze: Gaze
    saccades: Saccades

    @cached_property
    def place_deg(self) -> Points:
        """The gaze at each of its samples."""
        return points(self.gaze.position_deg, self.gaze.axes)

    @cached_property
    def smooth(self) -> Bools:
        """The usable samples outside saccades."""
        return self.gaze.usable & ~during(self.saccades.disturbed_s, self.gaze.time_s)

    @cached_property
    def ends_deg(self) -> Points:
        """Where each saccade starts and ends, as ``(k, 2)``."""
        return np.asarray(np.interp(self.saccades.spans_s, self.gaze.time_s, self.place_deg))

    @cached_property
    def classes(self) -> NDArray[np.str_]:
        """Each saccade's class, or "" where it has none."""
        if (target := seen_target(self.recording)) is None:
            return np.full(len(self.ends_deg), "")
        return saccade_classes(target, self.saccades.spans_s + target.latency_s, self.ends_deg)

    def samples(self, start_s: float, end_s: float) -> slice:
        """Return the samples in a span."""
        return slice(*np.searchsorted(self.gaze.time_s, (start_s, end_s)))

    def saccades_in(self, start_s: float, end_s: float) -> range:
        """Return the saccades that start in a span."""
        return range(*np.searchsorted(self.saccades.spans_s[:, 0], (start_s, end_s)))

    def records(self, direction: complex) -> bool:
        """Return whether the gaze has the axes to show a movement in this direction."""
        parts = np.abs([direction.real, direction.imag])
        return bool(np.linalg.norm(parts[self.gaze.axes]) > 0.98 * abs(direction))

    def seen(self, start_s: float, end_s: float) -> bool:
        """Return whether a span is free of losses in which a saccade could hide."""
        following = np.searchsorted(self._lost_s[:, 1], start_s)
        return bool(self._lost_s[following, 0] > end_s)

    def aligned_deg(self, zero_s: float, direction: complex) -> Floats:
        """Return the gaze along a direction at ``ALIGNED_S``, from where it was at time zero."""
        near = self.samples(zero_s + ALIGNED_S[0] - 0.1, zero_s + ALIGNED_S[-1] + 0.1)
        usable = self.gaze.usable[near]
        if not usable.any():
            return np.full(len(ALIGNED_S), np.nan)
        along_deg = np.where(usable, along(self.place_deg[near], direction), np.nan)
        trace_deg = np.interp(zero_s + ALIGNED_S, self.gaze.time_s[near], along_deg, np.nan, np.nan)
        start_deg = trace_deg[(np.abs(ALIGNED_S) <= 0.05) & np.isfinite(trace_deg)]
        return np.asarray(trace_deg - (np.median(start_deg) if len(start_deg) else np.nan))

    @cached_property
    def _lost_s(self) -> Floats:
        """The long losses, and the times before and after the recording."""
        time_s = np.concatenate(([-np.inf], self.gaze.time_s, [np.inf]))
        lost = runs(~np.pad(self.gaze.usable, 1))
        lost_s = time_s.take(lost - np.array([1, 0]), mode="clip")
        return np.asarray(lost_s[np.diff(lost_s)[:, 0] > SEEN_ACROSS_S + 1 / self.gaze.rate_hz])


def along(place_deg: Points, direction: complex) -> Floats:
    """Return the part of each point that lies along a direction."""
    return np.asarray((place_deg * direction.conjugate()).real / abs(direction))


def orientation(direction: complex) -> str:
    """Return ``horizontal`` or ``vertical`` within 20° of either, and ``oblique`` otherwise."""
    steepness_deg = np.degrees(np.arctan2(abs(direction.imag), abs(direction.real)))
    return "horizontal" if steepness_deg < 20 else "vertical" if steepness_deg > 70 else "oblique"


def aligned_curves(traces_deg: list[Floats]) -> dict[str, Floats]:
    """Return the curves of a task that has one aligned trace for each row."""
    return {"time_s": ALIGNED_S, "traces_deg": np.reshape(traces_deg, (-1, len(ALIGNED_S)))}
