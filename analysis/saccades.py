"""Saccades, found as steps in what the expected pursuit leaves of the gaze."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.cleaning import Gaze
from pursuitlab.analysis.series import (
    SD_PER_MAD,
    holds_any,
    interpolated,
    merged,
    middle,
    running_median,
    runs,
)
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats, Ints

#: The differentiator is lengthened, within these limits, until noise leaves this much velocity.
WINDOW_S = (0.008, 0.07)
VELOCITY_NOISE_DEG_S = 2.0
#: A saccade peaks above the first number of standard deviations and lasts while above the second.
PEAK_SD, EDGE_SD = 5.0, 2.5
#: The threshold's floor: however clean the signal, a smaller step is not told from pursuit.
SMALLEST_STEP_DEG = 0.15
#: The eye rings for this long after a saccade, and no second one starts so soon.
RINGING_S = 0.03
#: Pursuit that the target does not explain is the median velocity within this many grid steps.
DRIFT_REACH = 8


@dataclass(frozen=True, eq=False)
class Saccades:
    """The saccades that were seen whole, and every span that is not smooth."""

    spans_s: Floats
    #: Each saccade's size, less the pursuit that went on during it.
    amplitudes_deg: Floats
    #: Includes ringing, artefacts and saccades that a loss cut short.
    disturbed_s: Floats
    #: About the smallest saccade that could be found.
    threshold_deg: float


def find_saccades(gaze: Gaze, pursuit_deg: Floats | None = None) -> Saccades:
    """Find saccades in gaze, relative to the pursuit that is expected at each sample.

    The threshold is an ellipse scaled by the median velocity on each axis, as in Engbert and
    Kliegl (2003, Vision Research 43:1035), here applied to velocity relative to pursuit.
    """
    rest_deg = gaze.position_deg if pursuit_deg is None else gaze.position_deg - pursuit_deg
    width = _window_samples(gaze)
    between_s = (gaze.time_s[1:] + gaze.time_s[:-1]) / 2
    usable = gaze.usable[1:] & gaze.usable[:-1]
    steps_deg = np.diff(rest_deg) * usable
    velocity_deg_s = _smoothed(steps_deg, width) * gaze.rate_hz
    stride = max(1, round(gaze.rate_hz / GRID_HZ))
    drift_deg_s = running_median(velocity_deg_s[:, ::stride], DRIFT_REACH)
    drift_deg_s = interpolated(between_s, between_s[::stride], drift_deg_s) * usable
    steps_deg -= drift_deg_s / gaze.rate_hz
    velocity_deg_s -= drift_deg_s
    blur_s = max(width / gaze.rate_hz, 0.02)
    spread_deg_s = _spread_deg_s(velocity_deg_s, usable, stride, SMALLEST_STEP_DEG / blur_s)
    score = ((velocity_deg_s / spread_deg_s) ** 2).sum(axis=0) * usable
    fast = runs(score > EDGE_SD**2)
    fast = fast[holds_any(fast, score > PEAK_SD**2)]
    fast = merged(fast.astype(float), RINGING_S * gaze.rate_hz).astype(int)
    threshold_deg = PEAK_SD * float(spread_deg_s.mean(axis=1).max()) * blur_s
    return _described(gaze, fast, steps_deg, width, threshold_deg)


def _window_samples(gaze: Gaze) -> int:
    """Return the k at which the velocity noise, ``sqrt(2 / k) σ rate / k``, is low enough."""
    needed = (np.sqrt(2) * gaze.noise_deg * gaze.rate_hz / VELOCITY_NOISE_DEG_S) ** (2 / 3)
    shortest, longest = np.array(WINDOW_S) * gaze.rate_hz
    return int(np.clip(round(np.clip(needed, shortest, longest)), 1, len(gaze.time_s)))


def _smoothed(steps_deg: Floats, width: int) -> Floats:
    """Average steps under a triangle: the mean position after, less that before, per sample."""
    sums_deg = np.pad(steps_deg, ((0, 0), (width + 1, width - 1)))
    for _ in range(2):
        sums_deg = np.cumsum(sums_deg, axis=1)
        sums_deg = sums_deg[:, width:] - sums_deg[:, :-width]
    return np.asarray(sums_deg / width**2)


def _spread_deg_s(velocity_deg_s: Floats, usable: Bools, stride: int, floor_deg_s: float) -> Floats:
    """Return the robust standard deviation at each sample, raised in noisy stretches."""
    picked = np.flatnonzero(usable)[::stride]
    if len(picked) == 0:
        return np.ones_like(velocity_deg_s)
    speeds_deg_s = np.abs(velocity_deg_s.take(picked, axis=1))
    overall_deg_s = np.maximum(SD_PER_MAD * middle(speeds_deg_s), floor_deg_s / PEAK_SD)
    size = min(2 * int(GRID_HZ), len(picked))
    blocks = len(picked) // size
    local_deg_s = middle(speeds_deg_s[:, : blocks * size].reshape(-1, blocks, size))
    # The median alone, two thirds of a deviation, stays below the overall figure in even noise.
    local_deg_s = np.maximum(1.2 * local_deg_s, overall_deg_s[:, None])
    edges = np.concatenate(([0], picked[size : blocks * size : size], [len(usable)]))
    return np.repeat(local_deg_s, np.diff(edges), axis=1)


def _described(
    gaze: Gaze, fast: Ints, steps_deg: Floats, width: int, threshold_deg: float
) -> Saccades:
    """Measure runs of fast steps. Run ``(a, b)`` leads from sample ``a`` to sample ``b``."""
    travelled_deg = np.cumsum(np.pad(steps_deg, ((0, 0), (1, 0))), axis=1)
    # As many samples as the differentiator takes are averaged on either side.
    beside = np.arange(width)
    before_deg = travelled_deg.take(fast[:, :1] - beside, axis=1, mode="clip").mean(axis=2)
    after_deg = travelled_deg.take(fast[:, 1:] + beside, axis=1, mode="clip").mean(axis=2)
    amplitudes_deg = np.linalg.norm(after_deg - before_deg, axis=0)
    whole = ~holds_any(fast + np.array([-1, 2]), ~gaze.usable) & (
        amplitudes_deg > threshold_deg / 2
    )
    # The differentiator spreads each edge by most of its width.
    blur = np.minimum(width * 2 // 3, (np.diff(fast) - 1) // 3)
    spans_s = gaze.time_s[fast + blur * [1, -1]]
    disturbed_s = spans_s + np.array([-0.01, RINGING_S])
    return Saccades(spans_s[whole], amplitudes_deg[whole], disturbed_s, threshold_deg)
