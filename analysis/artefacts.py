"""Samples that a tracker calls valid but that no eye made. Positions are ``(axes, samples)``."""

import numpy as np

from pursuitlab.analysis.series import SD_PER_MAD, covered, middle, runs
from pursuitlab.records.arrays import Bools, Floats

#: Gaze that leaves by this much and is back within two samples is no eye movement.
SPIKE_DEG = 2.0
#: So is gaze that leaps this far, at a speed beyond any saccade's, and soon leaps back.
LEAP_DEG, LEAP_DEG_S, LEAP_BACK_S = 10.0, 1000.0, 0.5
#: A tracker with at least this noise that repeats one value for this long has lost the eye.
LIVE_NOISE_DEG, FROZEN_S = 0.005, 0.1
#: A value repeated for less than this was polled faster than the tracker delivers.
HELD_S = 0.045


def white_noise_deg(position_deg: Floats, valid: Bools) -> float:
    """Estimate white noise from third differences, in which pursuit all but cancels."""
    starts = np.flatnonzero(valid[3:] & valid[2:-1] & valid[1:-2] & valid[:-3])
    if len(starts) == 0:
        return 0.0
    starts = starts[:: len(starts) // 4000 + 1]
    first, second, third, fourth = (position_deg.take(starts + k, axis=1) for k in range(4))
    axes_deg = SD_PER_MAD * middle(np.abs(fourth - first + 3 * (second - third))) / np.sqrt(20)
    return float(np.sqrt(np.mean(axes_deg**2)))


def spikes(position_deg: Floats, noise_deg: float) -> Bools:
    """Find samples far from the median of five, which follows a saccade exactly."""
    count, limit_deg = position_deg.shape[1], SPIKE_DEG + 6 * noise_deg
    steps = np.flatnonzero((np.abs(np.diff(position_deg)) > limit_deg).any(axis=0))
    suspects = np.union1d(steps, steps + 1)
    around = np.clip(suspects - 2, 0, max(count - 5, 0))[:, None] + np.arange(min(count, 5))
    away_deg = np.abs(position_deg[:, suspects] - middle(position_deg[:, around]))
    found = np.zeros(count, dtype=bool)
    found[suspects] = (away_deg > limit_deg).any(axis=0)
    return found


def leaps(position_deg: Floats, rate_hz: float) -> Bools:
    """Find stretches in which the tracker reports another place, such as the screen's corner."""
    steps_deg = np.diff(position_deg)
    sizes_deg = np.abs(steps_deg).max(axis=0, initial=0.0)
    fast = np.flatnonzero(sizes_deg > max(LEAP_DEG, LEAP_DEG_S / rate_hz))
    out, back = fast[:-1], fast[1:]
    missed_deg = np.abs(steps_deg[:, out] + steps_deg[:, back]).max(axis=0, initial=0.0)
    returns = (missed_deg < sizes_deg[out] / 2) & (back - out < LEAP_BACK_S * rate_hz)
    # In a chain of leaps, every second stretch is the eye again.
    order = np.arange(len(returns))
    returns &= (order - np.maximum.accumulate(np.where(returns, -1, order))) % 2 == 1
    return covered(np.column_stack((out, back))[returns] + 1, position_deg.shape[1])


def frozen(position_deg: Floats, rate_hz: float) -> Bools:
    """Find where a tracker that is otherwise noisy, and not coarse, repeats one value."""
    repeated = _repeated(position_deg)
    spans = runs(repeated)
    long = spans[:, 1] - spans[:, 0] >= max(FROZEN_S * rate_hz, 5)
    found = covered(spans[long], len(repeated))
    if found.any():
        recorded_deg = position_deg[np.isfinite(position_deg).any(axis=1)]
        live = np.isfinite(recorded_deg).all(axis=0) & ~found
        steady = np.diff(runs(live)).max(initial=0) > rate_hz and repeated[live].mean() < 0.05
        found &= steady and white_noise_deg(recorded_deg, live) > LIVE_NOISE_DEG
    return found


def held(position_deg: Floats, rate_hz: float) -> Bools:
    """Find the copies in a signal that is a staircase, each of whose steps would seem a saccade."""
    spans = runs(_repeated(position_deg))
    copies = covered(spans[spans[:, 1] - spans[:, 0] < HELD_S * rate_hz], position_deg.shape[1])
    return copies if copies.mean() > 0.2 else np.zeros_like(copies)


def _repeated(position_deg: Floats) -> Bools:
    steps_deg = np.abs(np.diff(position_deg))
    return np.append(False, (steps_deg == 0).any(axis=0) & ~(steps_deg > 0).any(axis=0))
