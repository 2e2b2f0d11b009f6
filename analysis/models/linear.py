"""The linear model of Paper II (1), fitted by output error with its delay estimated."""

from collections.abc import Iterable, Sequence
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
    ModelT,
    Problem,
    UnfitError,
)
from pursuitlab.analysis.models.solver import NOT_CONVERGED, Solution, minimise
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

    def constrain(self, theta: Floats) -> Floats:
        """Keep the model stable."""
        return np.concatenate([theta[:2], all_pole.stabilised(theta[2:])])

    def transfer(self, frequency_hz: Floats) -> Complexes:
        """Return the dynamic pursuit gain."""
        block = all_pole.transfer(self.theta[2:], self.delay_samples, frequency_hz)
        return np.asarray(self.theta[0] * block)

    def details(self) -> dict[str, Any]:
        """Return the structure."""
        return {"order": len(self.theta) - 2, "delay_samples": self.delay_samples}


def fit(problem: Problem) -> Estimate:
    """Return the best of the fits at each delay."""
    solutions, lengths = problem.solved(search)
    return Estimate(
        solutions[0].model,
        lambda: intervals_over_delays(solutions),
        {"description_length_by_order": lengths} if lengths else {},
    )


def search(problem: Problem) -> tuple[list[Solution[Linear]], dict[str, float]]:
    """Return the fits at each delay, best first, and each order's description length if asked."""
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


def _fit_delays(problem: Problem, order: int) -> list[Solution[Linear]]:
    gain, lag_s, offset = problem.solved(gain_delay.fit).model.theta
    lag = max(lag_s * GRID_HZ, 0)
    fixed = problem.settings.linear_delay_samples
    delays = range(round(lag) + _DELAY_MARGIN_SAMPLES + 1) if fixed is None else [fixed]
    starts = (
        Linear(np.array([gain, offset, *all_pole.equal_poles(order, max(lag - delay, 1))]), delay)
        for delay in delays
    )
    return fit_each(starts, problem)


def fit_each(starts: Iterable[ModelT], problem: Problem) -> list[Solution[ModelT]]:
    """Return the fits that converge, best first, without those that the data rule out."""
    solutions: list[Solution[ModelT]] = []
    for start in starts:
        with suppress(UnfitError):
            solutions.append(minimise(start, problem))
    if not solutions:
        raise UnfitError(NOT_CONVERGED)
    solutions.sort(key=_mean_square)
    return [fit for fit, excess in zip(solutions, _excesses(solutions), strict=True) if excess < 1]


def intervals_over_delays(solutions: Sequence[Solution[ModelT]]) -> Intervals:
    """Return profile intervals: a slow target lets the poles stand in for part of the delay."""
    bounds = intervals(solutions[0])
    for solution, excess in zip(solutions[1:], _excesses(solutions)[1:], strict=True):
        for name, (low, high) in intervals(solution).items():
            trim = (high - low) / 2 * (1 - (1 - excess) ** 0.5)
            bounds[name] = (min(bounds[name][0], low + trim), max(bounds[name][1], high - trim))
    return bounds


def _excesses(solutions: Sequence[Solution[ModelT]]) -> list[float]:
    """Return how much worse than the first each fit is, where 1 is just significantly worse."""
    scale = effective_count(solutions[0].residuals) / _PLAUSIBLE_EXCESS
    return [scale * (_mean_square(fit) / _mean_square(solutions[0]) - 1) for fit in solutions]


def _mean_square(solution: Solution[ModelT]) -> float:
    return solution.cost / len(solution.residuals) + 1e-12
