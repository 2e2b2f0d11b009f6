"""The baseline: gaze is the target, scaled, late and offset."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.models.excitation import require_movement
from pursuitlab.analysis.models.interface import (
    Complexes,
    Estimate,
    Intervals,
    Model,
    Problem,
    Series,
    UnfitError,
)
from pursuitlab.analysis.models.solver import Solution, minimise, regress
from pursuitlab.analysis.models.uncertainty import intervals, lagged_products
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats

#: People run ahead of a target that they can predict, so the delay may be negative.
DELAY_RANGE_S = (-0.4, 0.8)

_LAGS = np.arange(round(DELAY_RANGE_S[0] * GRID_HZ), round(DELAY_RANGE_S[1] * GRID_HZ) + 1)
_USUAL_DELAY_S = 0.1
_LEAST_CORRELATION = 0.3
_NOT_FOLLOWING = "The eye's movement cannot be shown to follow the target's."

#: Catmull and Rom's weights of four neighbouring samples, by power of the fraction.
_CUBIC = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


def delayed(signal: Floats, delay_s: float) -> tuple[Floats, Floats]:
    """Return the signal ``delay_s`` later, held at both ends, and its derivative by the delay."""
    whole, part = divmod(delay_s * GRID_HZ, 1)
    padded = signal.take(np.arange(-2, len(signal) + 1) - int(whole), mode="clip")
    weights = np.array([[1, part, part**2, part**3], [0, 1, 2 * part, 3 * part**2]]) @ _CUBIC
    value, slope = (np.convolve(padded, row, "valid") for row in weights)
    return value, slope * GRID_HZ


@dataclass(frozen=True, eq=False)
class GainDelay(Model):
    """``gain * target(t - delay) + offset``, with ``theta`` in that order."""

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the output and its derivatives."""
        gain, delay_s, offset = self.theta
        late, slope = delayed(target, delay_s)
        return gain * late + offset, np.array([late, gain * slope, np.ones_like(late)])

    def parameters(self) -> dict[str, float]:
        """Return the gain, the delay and the offset."""
        return dict(zip(("gain", "delay_s", "offset_deg"), self.theta.tolist(), strict=False))

    def bounds(self) -> tuple[Floats, Floats]:
        """Keep the delay within the range searched."""
        lowest, highest = super().bounds()
        lowest[1], highest[1] = DELAY_RANGE_S
        return lowest, highest

    def transfer(self, frequency_hz: Floats) -> Complexes:
        """Return a constant gain with a phase that falls linearly."""
        return np.asarray(self.theta[0] * np.exp(-2j * np.pi * frequency_hz * self.theta[1]))


def fit(problem: Problem) -> Estimate:
    """Find the delay among whole samples by correlation, then refine everything together."""
    require_movement(problem)
    delay_s = _coarse_delay_s(problem)
    late = problem.gather(lambda target: delayed(target, delay_s)[0])
    gain, offset = regress(np.array([late, np.ones_like(late)]), problem.observed)
    solution = minimise(GainDelay(np.array([gain, delay_s, offset])), problem, tolerance=1e-4)
    return Estimate(solution.model, lambda: _checked_intervals(solution))


def _checked_intervals(solution: Solution[GainDelay]) -> Intervals:
    bounds = intervals(solution)
    earliest_s, latest_s = DELAY_RANGE_S
    if bounds["gain"][0] <= 0:
        raise UnfitError(_NOT_FOLLOWING)
    if not earliest_s < solution.model.theta[1] < latest_s:
        raise UnfitError(f"No delay from {earliest_s} to {latest_s} s fits the gaze.")
    if np.ptp(bounds["delay_s"]) > latest_s - earliest_s:
        raise UnfitError("These data leave the delay undetermined.")
    return bounds


def _coarse_delay_s(problem: Problem) -> float:
    correlation = _correlation_by_lag(problem)
    best = correlation.max()
    if best < _LEAST_CORRELATION:
        raise UnfitError(_NOT_FOLLOWING)
    # A periodic target fits as well one period later: take the more usual of such delays.
    around = np.pad(correlation, 1, constant_values=-1)
    is_peak = (correlation >= around[:-2]) & (correlation >= around[2:])
    peaks_s = _LAGS[is_peak & (correlation > 0.97 * best)] / GRID_HZ
    return float(peaks_s[np.abs(peaks_s - _USUAL_DELAY_S).argmin()])


def _correlation_by_lag(problem: Problem) -> Floats:
    """Return Pearson's correlation of the fitted gaze with the target at each of ``_LAGS``."""
    mean, count = problem.observed.mean(), len(problem.observed)
    cross, total, squares = np.sum([_lagged_sums(trial, mean) for trial in problem.trials], axis=0)
    spread = np.maximum(squares - total**2 / count, 1e-6 * count)
    return np.asarray(cross / np.sqrt(spread * problem.observed.var() * count))


def _lagged_sums(trial: Series, gaze_mean: float) -> Floats:
    target = np.pad(trial.target, (_LAGS[-1], -_LAGS[0]), mode="edge")
    weights = np.zeros((3, len(trial.target)))
    weights[0, trial.rows] = trial.observed - gaze_mean
    weights[1:, trial.rows] = 1
    return lagged_products(np.array([target, target, target**2]), weights, len(_LAGS))[:, ::-1]
