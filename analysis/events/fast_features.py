"""What tells saccades, their oscillations and blinks from smooth movement.

The velocity around a sample, less the pursuit, is seen from the direction of the fastest recent
movement. An oscillation then looks the same after a saccade in any direction.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pursuitlab.analysis.events.network import Features
from pursuitlab.analysis.events.trace import (
    BIN,
    TRACE_HZ,
    Points,
    Trace,
    heading,
    window_means,
)
from pursuitlab.analysis.series import running_median
from pursuitlab.records.arrays import Bools, Floats, Ints

REACH = 48
#: The centre and half-width, in steps, of each triangle under which velocity is averaged.
_TAPS = np.array(
    [(centre + 0.5, 1) for centre in range(-3, 3)]
    + [(centre, 2) for centre in (-12, -10, -8, -6, -4, 4, 6, 8)]
    + [(centre, 4) for centre in (-23, -19, -15, 0, 11, 15)]
    + [(centre, 8) for centre in (-38, -30, -8, 0, 8, 22, 32)]
)
_TRIANGLES = np.maximum(
    _TAPS[:, 1] - np.abs(np.arange(-REACH, REACH)[:, None] + 0.5 - _TAPS[:, 0]), 0
)
_KERNELS = (_TRIANGLES / _TRIANGLES.sum(axis=0)).astype(np.float32)
#: The fastest movement is sought from this many steps before a sample to this many after it.
_PEAK_BEFORE, _PEAK_AFTER = 28, 6
#: Speeds count in proportion below this, and by their logarithm above it.
_KNEE_DEG_S = 8.0
#: A loss farther away than this has no bearing on a sample.
_FAR_STEPS = 150


class FastFeatures:
    """Holds what is computed once for a trace, so that rows can be made a batch at a time."""

    def __init__(self, trace: Trace) -> None:
        velocity_deg_s = np.diff(trace.position_deg, prepend=trace.position_deg[0]) * TRACE_HZ
        drift_deg_s = _drift_deg_s(velocity_deg_s, trace.lost)
        rest_deg_s = velocity_deg_s - drift_deg_s
        self._windows = [
            sliding_window_view(np.pad(part.astype(np.float32), (REACH - 1, REACH)), 2 * REACH)
            for part in (rest_deg_s.real, rest_deg_s.imag)
        ]
        self._steady_deg_s = window_means(window_means(rest_deg_s, 2, 2), 1, 2)
        speed_deg_s = np.abs(self._steady_deg_s)
        padded = np.pad(speed_deg_s.astype(np.float32), (_PEAK_BEFORE, _PEAK_AFTER))
        self._speeds = sliding_window_view(padded, _PEAK_BEFORE + _PEAK_AFTER + 1)
        self._drift_deg_s = drift_deg_s
        self._binned = _surroundings(trace, np.abs(rest_deg_s), speed_deg_s)
        self._to_loss = [_steps_since(trace.lost), _steps_since(trace.lost[::-1])[::-1]]

    def at(self, steps: Ints) -> Features:
        """Return one row for each of these steps."""
        lag = self._speeds[steps].argmax(axis=1) - _PEAK_BEFORE
        peak_deg_s = self._steady_deg_s.take(steps + lag, mode="clip")
        turn = heading(peak_deg_s)
        cosine, sine = (part.astype(np.float32)[:, None] for part in (turn.real, turn.imag))
        x, y = (windows[steps] @ _KERNELS / np.float32(_KNEE_DEG_S) for windows in self._windows)
        drift = self._drift_deg_s[steps] * turn / _KNEE_DEG_S
        singles = [np.abs(peak_deg_s) / _KNEE_DEG_S, drift.real, np.abs(drift.imag), turn.imag]
        singles += [lag / 8, *(each[steps] / 10 for each in self._to_loss)]
        columns = [x * cosine - y * sine, np.sqrt(x * x + y * y), np.array(singles, np.float32).T]
        return compressed(np.hstack([*columns, self._binned[steps // BIN]]))


def compressed(values: Features) -> Features:
    """Return the signed logarithm, which leaves small values as they are."""
    return np.asarray(np.copysign(np.log(1 + np.abs(values)), values))


def _drift_deg_s(velocity_deg_s: Points, lost: Bools) -> Points:
    """Return the median velocity over a fifth of a second, which a saccade does not move."""
    binned_deg_s = window_means(velocity_deg_s, BIN, BIN)[BIN // 2 :: BIN]
    x, y = running_median(np.array([binned_deg_s.real, binned_deg_s.imag]), 5, ~lost[::BIN])
    steps = np.arange(len(lost))
    return np.asarray(np.interp(steps, steps[BIN // 2 :: BIN], window_means(x + 1j * y, 1, 1)))


def _surroundings(trace: Trace, raw_deg_s: Floats, steady_deg_s: Floats) -> Features:
    """Describe each bin's noise, losses, and the vertical dip that a lid makes."""
    raw, steady, lost, height_deg = (
        each.reshape(-1, BIN).mean(axis=1)
        for each in (raw_deg_s, steady_deg_s, trace.lost, trace.position_deg.imag)
    )
    speeds = np.array([raw, steady]) / 2
    columns = [*running_median(speeds, 5), *running_median(speeds, 30, lost < 0.5)]
    for before, after in ((5, 0), (0, 5), (12, 0), (0, 12)):
        columns += [
            window_means(steady, before, after) / _KNEE_DEG_S,
            window_means(lost, before, after) * 10,
            height_deg - height_deg.take(np.arange(len(lost)) + after - before, mode="clip"),
        ]
    columns.append(np.full(len(lost), max(TRACE_HZ / trace.samples.rate_hz, 1)))
    return np.array(columns, np.float32).T.copy()


def _steps_since(mask: Bools) -> Ints:
    steps = np.arange(len(mask))
    latest = np.maximum.accumulate(np.where(mask, steps, -_FAR_STEPS))
    return np.asarray(np.minimum(steps - latest, _FAR_STEPS))
