"""The linear model of Paper II (1), fitted by output error with its delay estimated."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from pursuitlab.analysis.models import all_pole, gain_delay
from pursuitlab.analysis.models.interface import (
    Complexes,
    Estimate,
    Intervals,
    Model,
    Problem,
    UnfitError,
)
from pursuitlab.analysis.models.sections import Sectioned, first_sections
from pursuitlab.analysis.models.solver import NOT_CONVERGED, evaluate, minimise
from pursuitlab.analysis.models.uncertainty import effective_count, intervals
from pursuitlab.analysis.settings import MAX_LINEAR_ORDER
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats

#: The 95th percentile of chi-squared with one degree of freedom.
_PLAUSIBLE_EXCESS = 3.84
#: A resonance lets the pure delay exceed the lag that the baseline sees.
_DELAY_MARGIN_SAMPLES = 1


@dataclass(frozen=True, eq=False)
class Linear(Model):
    """``A(q) (gaze - offset) = b q^-delay target``. ``theta`` is static gain, offset, moments."""

    delay_samples: int

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the output and its derivatives."""
        block = all_pole.respond(self.theta[2:], self.delay_samples, target)
        slopes = np.empty((len(self.theta), len(target)))
        slopes[0], slopes[1], slopes[2:] = block[0], 1, self.theta[0] * block[1:]
        return self.theta[0] * block[0] + self.theta[1], slopes

    def parameters(self) -> dict[str, float]:
        """Return the steady quantities first, then the thesis's coefficients."""
        gain, offset = self.theta[:2].tolist()
        block = all_pole.describe(self.theta[2:], self.delay_samples)
        numerator = gain / float(1 + self.theta[2:].sum())
        return {"static_gain": gain, **block, "b": numerator, "offset_deg": offset}

    def transfer(self, frequency_hz: Floats) -> Complexes:
        """Return the dynamic pursuit gain."""
        block = all_pole.transfer(self.theta[2:], self.delay_samples, frequency_hz)
        return np.asarray(self.theta[0] * block)

    def details(self) -> dict[str, Any]:
        """Return the structure."""
        return {"order": len(self.theta) - 2, "delay_samples": self.delay_samples}


@dataclass(frozen=True)
class Candidates:
    """One structure's fits at the delays that the data allow."""

    #: How much worse each fit is than the first, where 1 is significantly worse.
    excess: dict[Sectioned[Any], float]
    mean_square: float
    effective_count: float


def fit(problem: Problem) -> Estimate:
    """Return the best of the fits at each delay."""
    candidates, lengths = problem.solved(search)
    return best_of(candidates, problem, {"description_length_by_order": lengths} if lengths else {})


def search(problem: Problem) -> tuple[Candidates, dict[str, float]]:
    """Return the fits at each delay and, if the order is to be chosen, its criterion."""
    if not problem.settings.linear_mdl:
        return _fit_delays(problem, problem.settings.linear_order), {}
    by_order = {order: _fit_delays(problem, order) for order in range(1, MAX_LINEAR_ORDER + 1)}
    count = by_order[MAX_LINEAR_ORDER].effective_count
    # Rissanen (1978), with the number of independent samples in place of the number of samples.
    lengths = {
        str(order): float(count * np.log(fits.mean_square) + (order + 3) * np.log(count))
        for order, fits in by_order.items()
    }
    return by_order[int(min(lengths, key=lengths.__getitem__))], lengths


def _fit_delays(problem: Problem, order: int) -> Candidates:
    gain, lag_s, offset = problem.solved(gain_delay.fit).model.theta
    lag = max(lag_s * GRID_HZ, 0)
    fixed = problem.settings.linear_delay_samples
    starts = []
    for delay in range(round(lag) + _DELAY_MARGIN_SAMPLES + 1) if fixed is None else [fixed]:
        theta = np.array([gain, offset, *first_sections(order, max(lag - delay, 1))])
        starts.append(Sectioned(theta, Linear(theta, delay), order))
    return fit_each(starts, problem)


def fit_each(starts: Iterable[Sectioned[Any]], problem: Problem) -> Candidates:
    """Return the fits that converge, best first, without those that the data rule out."""
    squares = {}
    for start in starts:
        with suppress(UnfitError):
            solution = minimise(start, problem)
            squares[solution.model] = solution.cost / len(solution.residuals) + 1e-12
    if not squares:
        raise UnfitError(NOT_CONVERGED)
    ranked = sorted(squares, key=squares.__getitem__)
    least, count = squares[ranked[0]], effective_count(evaluate(ranked[0], problem).residuals)
    excess = {fit: (squares[fit] / least - 1) * count / _PLAUSIBLE_EXCESS for fit in ranked}
    return Candidates({fit: value for fit, value in excess.items() if value < 1}, least, count)


def best_of(candidates: Candidates, problem: Problem, details: dict[str, Any]) -> Estimate:
    """Return the first candidate, with intervals that take in the others."""
    best = next(iter(candidates.excess))
    return Estimate(best.model, lambda: _profile(candidates, problem), details)


def _profile(candidates: Candidates, problem: Problem) -> Intervals:
    """Return profile intervals: a slow target lets the poles stand in for part of the delay."""
    bounds: Intervals = {}
    for fit, excess in candidates.excess.items():
        for name, (low, high) in intervals(evaluate(fit.model, problem)).items():
            trim = (high - low) / 2 * (1 - (1 - excess) ** 0.5)
            lowest, highest = bounds.get(name, (low, high))
            bounds[name] = (min(lowest, low + trim), max(highest, high - trim))
    return bounds
