"""The target on the grid, with its jumps told from its smooth motion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pursuitlab.analysis.cleaning import Gaze
from pursuitlab.analysis.series import (
    bridged,
    covered,
    during,
    middle,
    on_grid,
    running_median,
    runs,
    unrounded,
)
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import Target

#: A grid step that differs by this much from those around it is a jump.
JUMP_DEG = 0.25
#: A position this brief at either end of the log is left over from another trial.
LEFT_OVER_S = 0.025
#: The grid reaches this far beyond the gaze, since a model needs the target's past.
LEAD_S = 10.0
#: A straight line is a poor guess at the path across a longer hole in the log.
HOLE_S = 0.1
#: A table may give the target only on the rows of its frames, which are at most this far apart.
LONGEST_FRAME_S = 0.045
#: Pursuit has answered to a motion of the target after this time.
ANSWER_S = 0.25


@dataclass(frozen=True, eq=False)
class TargetLog:
    """The frames between the first and the last known position, on the axes that have any."""

    time_s: Floats
    #: ``(len(axes), frames)``, finite throughout but meaningful only where known.
    position_deg: Floats
    known: Bools
    axes: list[int]

    @cached_property
    def rate_hz(self) -> float:
        """The usual number of frames a second."""
        return float(1 / middle(np.diff(self.time_s)))


@dataclass(frozen=True, eq=False)
class TargetPath:
    """The target at ``GRID_HZ``. Positions are ``(2, n)``, and zero on an absent axis."""

    time_s: Floats
    position_deg: Floats
    #: The path that the target would have taken without its jumps.
    smooth_deg: Floats
    #: Where the target jumps, or the eye may answer to motion that the log does not hold.
    unsteady: Bools
    known: Bools
    axes: list[int]

    def smooth_at(self, axis: int, time_s: Floats) -> Floats:
        """Return the smooth path at other times. It runs on for a second beyond either end."""
        path_deg = self.smooth_deg[axis]
        before_deg, after_deg = (
            path_deg[[0, -1]] + (path_deg[[0, -1]] - path_deg[[1, -2]]) * GRID_HZ
        )
        knots_s = np.concatenate((self.time_s[:1] - 1, self.time_s, self.time_s[-1:] + 1))
        return np.asarray(np.interp(time_s, knots_s, np.hstack((before_deg, path_deg, after_deg))))


def read_log(target: Target | None) -> TargetLog | None:
    """Return the usable part of a target, or None if there is none."""
    if target is None:
        return None
    target = Target(unrounded(target.time_s), target.position_deg)
    position_deg = np.ascontiguousarray(target.position_deg.T)
    possible = np.abs(position_deg) <= 180
    axes = np.flatnonzero(possible.sum(axis=1) >= 2).tolist()
    known = possible[axes].all(axis=0) & bool(axes)
    frames = np.flatnonzero(known)
    if len(frames) < 2:
        return None
    position_deg = bridged(target.time_s, position_deg[axes], known)
    first, last = (
        end[_left_over(target.time_s[end], position_deg[:, end])]
        for end in (frames[:64], frames[:-65:-1])
    )
    if last <= first:
        return None
    kept = slice(first, last + 1) if known.all() else _frame_rows(target.time_s, known, first, last)
    return TargetLog(target.time_s[kept], position_deg[:, kept], known[kept], axes)


def _frame_rows(time_s: Floats, known: Bools, first: int, last: int) -> Ints:
    """Return the rows from one frame to another, without the empty ones between close frames."""
    empty = runs(~known[first : last + 1]) + first
    is_brief = time_s[empty[:, 1]] - time_s[empty[:, 0] - 1] <= LONGEST_FRAME_S
    return first + np.flatnonzero(~covered(empty[is_brief], len(known))[first : last + 1])


def _left_over(time_s: Floats, position_deg: Floats) -> int:
    """Return how many of the first frames come before a jump that nobody could have seen."""
    steps_deg = np.abs(np.diff(position_deg)).max(axis=0)
    brief = np.abs(time_s[:-1] - time_s[0]) < LEFT_OVER_S
    jumps = np.flatnonzero(brief & (steps_deg > 2 + 5 * np.median(steps_deg)))
    return int(jumps[-1]) + 1 if len(jumps) else 0


def grid_for(gaze: Gaze, span_s: Floats) -> Floats:
    """Return times within a span, in step with the gaze so that 60 Hz samples stay as they are.

    If the stamps jump, only the stretch with most samples is kept: the grid's size is bounded by
    the number of samples, whatever their times.
    """
    usable_s = gaze.time_s[gaze.usable]
    longest_s = 60 + 4 * len(gaze.time_s) / gaze.rate_hz
    if usable_s[-1] - usable_s[0] > longest_s:
        stops = np.searchsorted(usable_s, usable_s + longest_s, side="right")
        start = np.argmax(stops - np.arange(len(stops)))
        usable_s = usable_s[start : stops[start]]
    limits_s = np.clip(span_s - usable_s[0], -LEAD_S, usable_s[-1] - usable_s[0] + LEAD_S)
    steps = np.arange(np.ceil(limits_s[0] * GRID_HZ - 0.05), limits_s[1] * GRID_HZ + 0.05)
    return np.asarray(usable_s[0] + steps / GRID_HZ)


def path_on(grid_s: Floats, log: TargetLog) -> TargetPath:
    """Return the target on a grid of two or more times."""
    position_deg = np.zeros((2, len(grid_s)))
    position_deg[log.axes] = on_grid(grid_s, log.time_s, log.position_deg, log.rate_hz)
    steps_deg = np.diff(position_deg)
    odd = (np.abs(steps_deg - running_median(steps_deg, 3)) > JUMP_DEG).any(axis=0)
    # Resampling spreads a jump over the steps beside it.
    jumps = runs(odd) + np.array([-1, 1])
    steps_deg = bridged(grid_s[1:], steps_deg, ~covered(jumps, len(odd)))
    smooth_deg = np.cumsum(np.hstack((position_deg[:, :1], steps_deg)), axis=1)
    jumping = covered(jumps + np.array([0, 1]), len(grid_s))
    known = np.interp(grid_s, log.time_s, log.known) > 0.99
    return TargetPath(
        grid_s, position_deg, smooth_deg, jumping | _answers_unlogged(grid_s, log), known, log.axes
    )


def _answers_unlogged(grid_s: Floats, log: TargetLog) -> Bools:
    """Return the times in and soon after a hole in the log."""
    known_s = log.time_s[log.known]
    holes = np.flatnonzero(np.diff(known_s) > max(HOLE_S, 3 / log.rate_hz))
    return during(np.column_stack((known_s[holes], known_s[holes + 1] + ANSWER_S)), grid_s)
