"""Saccades, found as steps in what the expected pursuit leaves of the gaze."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.artefacts import white_noise_deg
from pursuitlab.analysis.cleaning import Gaze
from pursuitlab.analysis.series import (
    SD_PER_MAD,
    covered,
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
WINDOW_S = (0.008, 0.05)
VELOCITY_NOISE_DEG_S = 2.0
#: A saccade peaks above the first number of standard deviations and lasts while above the second.
PEAK_SD, EDGE_SD = 4.5, 2.5
#: The threshold's floors in a clean signal. A doubtful step is better kept out of the pursuit,
#: where it would raise the gain, and out of the count too.
COUNTED_STEP_DEG, REMOVED_STEP_DEG = 0.3, 0.1
#: Nor is a step of rounded gaze a saccade, even on both axes at once: the floors in such steps.
ROUNDING_STEPS = 1.6
#: The length of such a saccade. A longer differentiator blurs it.
BRIEFEST_S = 0.02
#: The eye rings for this long after a saccade, and no second one starts so soon.
RINGING_S = 0.03
#: A saccade has been under way for this long when it crosses the threshold.
ONSET_S = 0.01
SEEN_ACROSS_S = 0.04
#: Pursuit that the target does not explain is the median velocity within this many grid steps.
#: A long reach keeps slow and blurred saccades out of it; a short one follows all of the pursuit.
DRIFT_REACH, PURSUIT_REACH = 15, 6
#: The spread is judged in blocks of this many grid steps, in this many rounds.
NOISE_BLOCK = 90
ROUNDS = 2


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
    #: The time that was searched, and the rate of its samples.
    searched_s: float
    rate_hz: float


def find_saccades(gaze: Gaze, pursuit_deg: Floats | None = None) -> Saccades:
    """Find saccades in gaze, relative to the pursuit that is expected at each sample.

    The threshold is an ellipse scaled by the median velocity on each axis, as in Engbert and
    Kliegl (2003, Vision Research 43:1035), here applied to velocity relative to pursuit.
    """
    rest_deg = gaze.position_deg if pursuit_deg is None else gaze.position_deg - pursuit_deg
    searched = _searched(gaze)
    width = _window_samples(gaze)
    blurred_reach = round(5 * width * GRID_HZ / max(gaze.rate_hz, GRID_HZ))
    reach = max(PURSUIT_REACH if pursuit_deg is None else DRIFT_REACH, blurred_reach)
    steps_deg, velocity_deg_s, spread_deg_s = _unexplained(gaze, rest_deg, searched, width, reach)
    counting_deg_s = np.maximum(spread_deg_s, _floor_deg_s(gaze, width, COUNTED_STEP_DEG))
    threshold_deg = float(counting_deg_s.mean(axis=1).max()) * PEAK_SD * _blur_s(gaze, width)
    clear, faint = (
        merged(_fast_runs(velocity_deg_s / each), RINGING_S * gaze.rate_hz)
        for each in (counting_deg_s, spread_deg_s)
    )
    amplitudes_deg = _amplitudes_deg(clear, steps_deg, width)
    unseen = np.concatenate(([True], ~searched, [True]))
    whole = ~holds_any(clear + np.array([0, 3]), unseen) & (amplitudes_deg > threshold_deg / 2)
    return Saccades(
        spans_s=_spans_s(gaze, clear[whole], width),
        amplitudes_deg=amplitudes_deg[whole],
        disturbed_s=_spans_s(gaze, faint, width) + np.array([-ONSET_S, RINGING_S]),
        threshold_deg=threshold_deg,
        searched_s=int(searched.sum()) / gaze.rate_hz,
        rate_hz=gaze.rate_hz,
    )


def _searched(gaze: Gaze) -> Bools:
    """Return the usable samples, and losses so short that a saccade shows across them."""
    lost = runs(~gaze.usable)
    lost = lost[(lost[:, 0] > 0) & (lost[:, 1] < len(gaze.usable))]
    short = gaze.time_s[lost[:, 1]] - gaze.time_s[lost[:, 0]] < SEEN_ACROSS_S
    return gaze.usable | covered(lost[short], len(gaze.usable))


def _unexplained(
    gaze: Gaze, rest_deg: Floats, searched: Bools, width: int, reach: int
) -> tuple[Floats, Floats, Floats]:
    """Return the steps and the velocity without slow drift, and that velocity's spread."""
    between_s = (gaze.time_s[1:] + gaze.time_s[:-1]) / 2
    usable = searched[1:] & searched[:-1]
    steps_deg = np.diff(rest_deg) * usable
    velocity_deg_s = _smoothed(steps_deg, width) * gaze.rate_hz
    floor_deg_s = _floor_deg_s(gaze, width, REMOVED_STEP_DEG)
    white_deg_s = np.sqrt(2 / width**3) * gaze.noise_deg * gaze.rate_hz
    start_deg_s = max(white_deg_s, _floor_deg_s(gaze, width, COUNTED_STEP_DEG))
    stride = max(1, round(gaze.rate_hz / GRID_HZ))
    drift_deg_s, spread_deg_s = _background(
        velocity_deg_s[:, ::stride],
        usable[::stride],
        reach,
        start_deg_s if reach > PURSUIT_REACH else None,
        floor_deg_s,
    )
    drift_deg_s = interpolated(between_s, between_s[::stride], drift_deg_s) * usable
    return (
        steps_deg - drift_deg_s / gaze.rate_hz,
        (velocity_deg_s - drift_deg_s) * usable,
        np.repeat(spread_deg_s, stride, axis=1)[:, : len(usable)],
    )


def _floor_deg_s(gaze: Gaze, width: int, step_deg: float) -> float:
    """Return the spread at which a step of this size, or of the rounding, just crosses."""
    return max(step_deg, ROUNDING_STEPS * gaze.rounding_deg) / _blur_s(gaze, width) / PEAK_SD


def _blur_s(gaze: Gaze, width: int) -> float:
    """Return the time over which the differentiator shows a small saccade."""
    return max(width / gaze.rate_hz, BRIEFEST_S)


def _window_samples(gaze: Gaze) -> int:
    """Return the k at which the velocity noise, ``sqrt(2 / k) σ rate / k``, is low enough."""
    needed = (np.sqrt(2) * _slow_noise_deg(gaze) * gaze.rate_hz / VELOCITY_NOISE_DEG_S) ** (2 / 3)
    shortest, longest = np.array(WINDOW_S) * gaze.rate_hz
    return int(np.clip(round(np.clip(needed, shortest, longest)), 1, len(gaze.time_s)))


def _slow_noise_deg(gaze: Gaze) -> float:
    """Return the white noise that would leave as much on the grid as the gaze's own does.

    An amplifier's low-pass makes neighbouring samples agree, so they hide its noise.
    """
    size = max(round(gaze.rate_hz / GRID_HZ), 1)
    blocks = len(gaze.time_s) // size
    means_deg = (
        gaze.position_deg[:, : blocks * size].reshape(len(gaze.axes), blocks, size).mean(axis=2)
    )
    whole = np.asarray(gaze.usable[: blocks * size].reshape(blocks, size).all(axis=1))
    return max(gaze.noise_deg, float(np.sqrt(size)) * white_noise_deg(means_deg, whole))


def _smoothed(steps_deg: Floats, width: int) -> Floats:
    """Average steps under a triangle: the mean position after, less that before, per sample."""
    sums_deg = np.pad(steps_deg, ((0, 0), (width + 1, width - 1)))
    for _ in range(2):
        sums_deg = np.cumsum(sums_deg, axis=1)
        sums_deg = sums_deg[:, width:] - sums_deg[:, :-width]
    return np.asarray(sums_deg / width**2)


def _fast_runs(deviations: Floats) -> Ints:
    """Return the runs that leave the inner ellipse and reach the outer one."""
    score = (deviations**2).sum(axis=0)
    fast = runs(score > EDGE_SD**2)
    return np.asarray(fast[holds_any(fast, score > PEAK_SD**2)])


def _background(
    velocity_deg_s: Floats, usable: Bools, reach: int, start_deg_s: float | None, floor_deg_s: float
) -> tuple[Floats, Floats]:
    """Return the local median and the spread of the velocity between saccades.

    Slow saccades, or any under a long differentiator, fill half the trial and would hide behind a
    spread that they had raised themselves. So the search starts from ``start_deg_s``, the noise
    alone. Without it there is one round: a short median cannot spare the samples.
    """
    drift_deg_s = running_median(velocity_deg_s, reach, usable)
    if start_deg_s is None:
        return drift_deg_s, _spread_deg_s(velocity_deg_s - drift_deg_s, usable, floor_deg_s)
    spread_deg_s = np.full_like(velocity_deg_s, start_deg_s)
    for _ in range(ROUNDS):
        fast = _fast_runs((velocity_deg_s - drift_deg_s) / spread_deg_s * usable)
        calm = usable & ~covered(fast, len(usable))
        if calm.sum() <= usable.sum() / 4:
            calm = usable
        drift_deg_s = running_median(velocity_deg_s, reach, calm)
        spread_deg_s = _spread_deg_s(velocity_deg_s - drift_deg_s, calm, floor_deg_s)
    return drift_deg_s, spread_deg_s


def _spread_deg_s(velocity_deg_s: Floats, calm: Bools, floor_deg_s: float) -> Floats:
    """Return the robust standard deviation at each sample, raised in noisy stretches."""
    picked = np.flatnonzero(calm)
    if len(picked) == 0:
        return np.full_like(velocity_deg_s, floor_deg_s)
    speeds_deg_s = np.abs(velocity_deg_s.take(picked, axis=1))
    size = min(NOISE_BLOCK, len(picked))
    blocks = len(picked) // size
    local_deg_s = middle(speeds_deg_s[:, : blocks * size].reshape(-1, blocks, size))
    # Discounted, a block's figure seldom exceeds the overall one where the noise is even.
    medians_deg_s = np.maximum(0.8 * local_deg_s, middle(speeds_deg_s)[:, None])
    edges = np.concatenate(([0], picked[size : blocks * size : size], [len(calm)]))
    return np.repeat(np.maximum(SD_PER_MAD * medians_deg_s, floor_deg_s), np.diff(edges), axis=1)


def _amplitudes_deg(fast: Ints, steps_deg: Floats, width: int) -> Floats:
    """Measure runs of fast steps. Run ``(a, b)`` leads from sample ``a`` to sample ``b``."""
    travelled_deg = np.cumsum(np.pad(steps_deg, ((0, 0), (1, 0))), axis=1)
    # As many samples as the differentiator takes are averaged on either side.
    beside = np.arange(width)
    before_deg = travelled_deg.take(fast[:, :1] - beside, axis=1, mode="clip").mean(axis=2)
    after_deg = travelled_deg.take(fast[:, 1:] + beside, axis=1, mode="clip").mean(axis=2)
    return np.asarray(np.linalg.norm(after_deg - before_deg, axis=0))


def _spans_s(gaze: Gaze, fast: Ints, width: int) -> Floats:
    """Return the times of runs, less the differentiator's blur of each edge."""
    spare = (np.diff(fast) - round(BRIEFEST_S * gaze.rate_hz + 0.4)) // 2
    return np.asarray(gaze.time_s[fast + np.clip(spare, 0, width * 2 // 3) * [1, -1]])
