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
#: Gaze is taken as rounded only after this many changes, so that a few like saccades are not.
LEAST_CHANGES = 40


def rounding_deg(position_deg: Floats) -> float:
    """Return the step that gaze was rounded to on its coarser axis, or zero if it shows none.

    Rounded gaze often stays put, and its smallest changes are all of one size. Whole pixels differ
    a little in degrees across the screen.
    """
    stride, found_deg = position_deg.shape[1] // 50_000 + 1, 0.0
    for sizes_deg in np.abs(position_deg[:, 1::stride] - position_deg[:, :-1:stride]):
        stays = np.count_nonzero(sizes_deg == 0)
        if stays > 0.02 * len(sizes_deg) and len(moves := sizes_deg[sizes_deg > 0]) > LEAST_CHANGES:
            least_deg, small_deg = np.percentile(moves, [4, 12])
            if small_deg < min(1.25 * least_deg, 1.01 * SPIKE_DEG):
                found_deg = max(found_deg, float(small_deg))
    return found_deg


def white_noise_deg(position_deg: Floats, valid: Bools) -> float:
    """Estimate white noise from third differences, in which pursuit all but cancels.

    Most of those are zero in coarsely rounded gaze, whose error is at least the rounding's.
    """
    starts = np.flatnonzero(valid[3:] & valid[2:-1] & valid[1:-2] & valid[:-3])
    if len(starts) == 0:
        return 0.0
    starts = starts[:: len(starts) // 4000 + 1]
    first, second, third, fourth = (position_deg.take(starts + k, axis=1) for k in range(4))
    axes_deg = SD_PER_MAD * middle(np.abs(fourth - first + 3 * (second - third))) / np.sqrt(20)
    return float(max(np.sqrt(np.mean(axes_deg**2)), rounding_deg(position_deg) / np.sqrt(12)))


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
    """Find the copies in a signal that is a staircase, each of whose steps would seem a saccade.

    A value that lasts until the next one that rounding allows is no copy: the eye was there.
    """
    spans = runs(_repeated(position_deg))
    next_deg = position_deg.take(spans[:, 1], axis=1, mode="clip") - position_deg[:, spans[:, 0]]
    skips = ~(np.abs(next_deg) < 1.5 * rounding_deg(position_deg)).all(axis=0)
    brief = spans[:, 1] - spans[:, 0] < HELD_S * rate_hz
    copies = covered(spans[brief & skips], position_deg.shape[1])
    return copies if copies.mean() > 0.2 else np.zeros_like(copies)


def _repeated(position_deg: Floats) -> Bools:
    steps_deg = np.abs(np.diff(position_deg))
    return np.append(False, (steps_deg == 0).any(axis=0) & ~(steps_deg > 0).any(axis=0))
