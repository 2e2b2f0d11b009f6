"""The linear model of Paper II (1), fitted by output error with its delay estimated."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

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
from pursuitlab.analysis.models.solver import NOT_CONVERGED, Solution, evaluate, minimise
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


#: Fits of one structure at each delay that the data allow, best first.
Candidates: TypeAlias = list[Solution[Sectioned[Any]]]


def fit(problem: Problem) -> Estimate:
    """Return the best of the fits at each delay."""
    candidates, lengths = problem.solved(search)
    return best_of(candidates, problem, {"description_length_by_order": lengths} if lengths else {})


def search(problem: Problem) -> tuple[Candidates, dict[str, float]]:
    """Return the fits at each delay and, if the order is to be chosen, its criterion."""
    if not problem.settings.linear_mdl:
        return _fit_delays(problem, problem.settings.linear_order), {}
    by_order = {order: _fit_delays(problem, order) for order in range(1, MAX_LINEAR_ORDER + 1)}
    count = effective_count(by_order[MAX_LINEAR_ORDER][0].residuals)
    # Rissanen (1978), with the number of independent samples in place of the number of samples.
    lengths = {
        str(order): float(count * np.log(_mean_square(fits[0])) + (order + 3) * np.log(count))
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
    solutions: Candidates = []
    for start in starts:
        with suppress(UnfitError):
            solutions.append(minimise(start, problem))
    if not solutions:
        raise UnfitError(NOT_CONVERGED)
    solutions.sort(key=_mean_square)
    return [fit for fit, excess in zip(solutions, _excesses(solutions), strict=True) if excess < 1]


def best_of(candidates: Candidates, problem: Problem, details: dict[str, Any]) -> Estimate:
    """Return the first candidate, with intervals that take in the others."""
    return Estimate(candidates[0].model.model, lambda: _profile(candidates, problem), details)


def _profile(candidates: Candidates, problem: Problem) -> Intervals:
    """Return profile intervals: a slow target lets the poles stand in for part of the delay."""
    bounds, *others = (intervals(evaluate(each.model.model, problem)) for each in candidates)
    for other, excess in zip(others, _excesses(candidates)[1:], strict=True):
        for name, (low, high) in other.items():
            trim = (high - low) / 2 * (1 - (1 - excess) ** 0.5)
            bounds[name] = (min(bounds[name][0], low + trim), max(bounds[name][1], high - trim))
    return bounds


def _excesses(solutions: Candidates) -> list[float]:
    """Return how much worse than the first each fit is, where 1 is just significantly worse."""
    scale = effective_count(solutions[0].residuals) / _PLAUSIBLE_EXCESS
    return [scale * (_mean_square(fit) / _mean_square(solutions[0]) - 1) for fit in solutions]


def _mean_square(solution: Solution[Any]) -> float:
    return solution.cost / len(solution.residuals) + 1e-12
