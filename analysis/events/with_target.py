"""What a known target adds: evidence of pursuit, and the purpose of each saccade."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pursuitlab.analysis.events.slow_features import Intervals
from pursuitlab.analysis.events.trace import BIN, Points, Trace, heading
from pursuitlab.analysis.series import interpolated, middle
from pursuitlab.analysis.target_path import TargetLog, read_log
from pursuitlab.records.arrays import Bools, Floats
from pursuitlab.records.recording import Recording

SACCADE_CLASSES = ("catch-up", "back-up", "anticipatory", "intrusive")

#: Slower than this, a target counts as still.
MOVING_DEG_S = 1.0
#: The eye answers to what the target did this long ago.
LAG_S = 0.12
#: An eye that glides with this share of the target's velocity is pursuing it.
LEAST_GAIN = 0.25
#: The log-odds that the target adds. The eye's own movement, at up to 4, can outweigh them.
EVIDENCE = 3.0
#: A saccade that ends this far ahead of the target is more than an overshooting catch-up.
AHEAD_DEG = 1.0
#: Saccades towards a target, corrections included, are over this long after it has moved.
ANSWERED_S = 0.8


@dataclass(frozen=True, eq=False)
class SeenTarget:
    """The target on the gaze's clock, and on those axes only that the gaze has too."""

    log: TargetLog
    latency_s: float
    #: What each of the log's axes contributes to a point ``x + iy``.
    units: Points

    def position_deg(self, time_s: Floats) -> Points:
        """Return the position, held before and after the log."""
        rows_deg = interpolated(time_s - self.latency_s, self.log.time_s, self.log.position_deg)
        return np.asarray(self.units @ rows_deg)

    def velocity_deg_s(self, time_s: Floats) -> Points:
        """Return the median velocity over seven short steps, which a jump does not move."""
        step_s = max(0.02, 1 / self.log.rate_hz)
        times_s = (time_s + (np.arange(8)[:, None] - 3.5) * step_s).ravel()
        steps_deg = np.diff(self.position_deg(times_s).reshape(8, -1).T)
        return np.asarray((middle(steps_deg.real) + 1j * middle(steps_deg.imag)) / step_s)

    def known(self, time_s: Floats) -> Bools:
        """Return where the log holds the target."""
        known = np.interp(time_s - self.latency_s, self.log.time_s, self.log.known, 0, 0)
        return np.asarray(known > 0.99)


def seen_target(recording: Recording) -> SeenTarget | None:
    """Return the recording's target, if it shares an axis with the gaze."""
    log = read_log(recording.target)
    if log is None:
        return None
    units = (np.array([1, 1j]) * np.isfinite(recording.gaze_deg).any(axis=0))[log.axes]
    return SeenTarget(log, recording.latency_s or 0.0, units) if units.any() else None


def pursuit_evidence(target: SeenTarget, trace: Trace, intervals: Intervals) -> Floats:
    """Return log-odds for each smooth bin: for pursuit, against it, or zero where in doubt.

    A moving target alone is no evidence, since the eye may not follow it.
    """
    time_s = np.interp((intervals.bins + 0.5) * BIN, trace.steps, trace.samples.time_s)
    seen_deg_s = target.velocity_deg_s(time_s - LAG_S)
    speed_deg_s = np.abs(seen_deg_s)
    along_deg_s = (intervals.around(6, 6)[0] * heading(seen_deg_s)).real
    follows = (speed_deg_s > MOVING_DEG_S) & (along_deg_s > np.maximum(LEAST_GAIN * speed_deg_s, 1))
    still = speed_deg_s < MOVING_DEG_S / 2
    for shift_s in (-0.3, 0.05):
        still &= np.abs(target.velocity_deg_s(time_s + shift_s)) < MOVING_DEG_S / 2
    return np.asarray(EVIDENCE * (follows * 1.0 - still) * target.known(time_s))


def saccade_classes(target: SeenTarget, times_s: Floats, places_deg: Points) -> NDArray[np.str_]:
    """Class saccades from their ``(k, 2)`` first and last times and places, or "" if unknown.

    Catch-up and back-up saccades reduce the error, with and against the target's motion.
    Anticipatory ones add to it by leaping ahead. The rest are intrusive.
    """
    onset_s = times_s[:, 0]
    errors_deg = target.position_deg(times_s.ravel()).reshape(-1, 2) - places_deg
    jump_deg = places_deg[:, 1] - places_deg[:, 0]
    velocity_deg_s = target.velocity_deg_s(onset_s - LAG_S / 2)
    moving, turn = np.abs(velocity_deg_s) > MOVING_DEG_S, heading(velocity_deg_s)
    forward = (jump_deg * turn).real > 0
    # The error that would have been left without the saccade, had the eye kept pace or stood.
    before_deg, after_deg = np.abs(errors_deg).T
    reduces = after_deg < np.maximum(before_deg, np.abs(errors_deg[:, 1] + jump_deg))
    ahead = -(errors_deg[:, 1] * turn).real > AHEAD_DEG
    aligned = (jump_deg * turn).real > 0.7 * np.abs(jump_deg)
    moved = np.abs(target.position_deg(onset_s) - target.position_deg(onset_s - ANSWERED_S)) > 0.25
    rules = [
        (~target.known(onset_s) | np.isnan(jump_deg), ""),
        (moving & aligned & ahead & (after_deg > before_deg), "anticipatory"),
        (moving & reduces & ~forward, "back-up"),
        (reduces & (moving | moved), "catch-up"),
        (moving & aligned, "catch-up"),
    ]
    return np.select([rule for rule, _ in rules], [name for _, name in rules], "intrusive")
