"""Pursuit gain and latency: smooth eye velocity as a scaled and delayed target velocity."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.series import SD_PER_MAD, middle, runs
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats

#: The latencies tried, in grid steps. An eye that predicts the target can lead it.
LAGS = np.arange(-18, 37)
#: Of the equally good latencies that a periodic target allows, the nearest to this is taken.
USUAL_LATENCY_S = 0.1
#: Velocity is the displacement over this many grid steps, for eye and target alike.
BASELINE = 2
#: Residuals count linearly beyond this many deviations, or beyond the target's usual speed if
#: that is more: an eye that stops for a while is no outlier, and must lower the gain.
HUBER_SD = 2.0
#: Residuals farther apart than this many grid steps are taken as independent.
BLOCK = 15
LEAST_SMOOTH_S = 0.5


@dataclass(frozen=True)
class PursuitFit:
    """The estimates, with their standard errors."""

    gain: float
    latency_s: float
    gain_error: float
    latency_error_s: float
    #: Whether the best latency lies inside those tried.
    inside: bool
    #: The target's root mean square speed while the eye was smooth.
    target_speed_deg_s: float
    #: The time that the fit rests on.
    smooth_s: float


def lagged_products(weights: Floats, values: Floats) -> Floats:
    """Return the sum of ``weights[i] * values[i - lag]`` for each of ``LAGS``, ends held."""
    padded = np.concatenate((np.full(LAGS[-1], values[0]), values, np.full(-LAGS[0], values[-1])))
    return np.asarray(np.correlate(padded, weights)[::-1], dtype=float)


def fit_pursuit(gaze_deg: Floats, target_deg: Floats, smooth: Bools) -> PursuitFit | None:
    """Fit one axis on the grid, or return None if too little of it is smooth and moving.

    The noise is in the eye's velocity alone, which is the dependent variable, so it does not
    dilute the gain. The loss is that of Huber (1964, Annals of Mathematical Statistics 35:73).
    """
    rough_before = np.concatenate(([0], np.cumsum(~smooth)))
    used = rough_before[BASELINE + 1 :] == rough_before[: -BASELINE - 1]
    if used.sum() < LEAST_SMOOTH_S * GRID_HZ:
        return None
    eye_deg_s, target_deg_s = (
        (axis_deg[BASELINE:] - axis_deg[:-BASELINE]) * GRID_HZ / BASELINE
        for axis_deg in (gaze_deg, target_deg)
    )
    steps = np.arange(len(used), dtype=float)
    weights = used.astype(float)
    for _ in range(3):
        lag = _best_lag(eye_deg_s, target_deg_s, weights)
        delayed_deg_s = np.interp(steps - lag, steps, target_deg_s)
        power = float(np.sum(weights * delayed_deg_s**2))
        if power < 1:
            return None
        gain = float(np.sum(weights * delayed_deg_s * eye_deg_s)) / power
        residual_deg_s = eye_deg_s - gain * delayed_deg_s
        spread_deg_s = SD_PER_MAD * float(middle(np.abs(residual_deg_s[used])))
        limit_deg_s = max(HUBER_SD * spread_deg_s, np.sqrt(power / weights.sum()))
        weights = used * limit_deg_s / np.maximum(np.abs(residual_deg_s), limit_deg_s)
    gain_error = _standard_error(delayed_deg_s, residual_deg_s, weights)
    slope = gain * np.gradient(delayed_deg_s) * GRID_HZ
    inside = LAGS[0] < lag < LAGS[-1]
    latency_error_s = _standard_error(slope, residual_deg_s, weights)
    speed_deg_s = float(np.sqrt(np.mean(delayed_deg_s[used] ** 2)))
    smooth_s = int(used.sum()) / GRID_HZ
    return PursuitFit(
        gain, lag / GRID_HZ, gain_error, latency_error_s, inside, speed_deg_s, smooth_s
    )


def _best_lag(eye_deg_s: Floats, target_deg_s: Floats, weights: Floats) -> float:
    """Return the lag, in fractional grid steps, at which the weighted error is least."""
    power = lagged_products(weights, target_deg_s**2)
    match = lagged_products(weights * eye_deg_s, target_deg_s) / np.sqrt(power + 1e-9)
    # One peak for each period. Uneven frames ripple the match, and a ripple is no rival latency.
    lobes = runs(match >= match.max() - 0.5 * abs(match.max()))
    peaks = np.array([start + np.argmax(match[start:stop]) for start, stop in lobes])
    peaks = peaks[match[peaks] >= match.max() - 0.03 * abs(match.max())]
    best = peaks[np.argmin(np.abs(LAGS[peaks] - USUAL_LATENCY_S * GRID_HZ))]
    if best in (0, len(LAGS) - 1):
        return float(LAGS[best])
    before, peak, after = match[best - 1 : best + 2]
    return float(LAGS[best] + (after - before) / max(2 * (2 * peak - before - after), 1e-12))


def _standard_error(regressor: Floats, residual: Floats, weights: Floats) -> float:
    """Return a coefficient's error by the jackknife over blocks, which allows for correlation."""
    starts = np.arange(0, len(weights), BLOCK)
    scores = np.add.reduceat(weights * regressor * residual, starts)
    powers = np.add.reduceat(weights * regressor**2, starts)
    others = powers.sum() - powers
    return float(np.linalg.norm(scores / others)) if others.min() > 1e-9 else np.inf
