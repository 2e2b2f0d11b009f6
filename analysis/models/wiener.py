"""The Wiener model of Paper II (3): the linear block, then a piecewise-linear curve."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pursuitlab.analysis.models import all_pole, linear
from pursuitlab.analysis.models.arx import PUBLISHED_DELAY_SAMPLES, PUBLISHED_ORDER
from pursuitlab.analysis.models.interface import Estimate, Model, Problem, UnfitError
from pursuitlab.analysis.models.solver import NOT_CONVERGED, evaluate
from pursuitlab.analysis.models.uncertainty import intervals
from pursuitlab.analysis.models.wiener_recursive import identify
from pursuitlab.records.arrays import Floats

_LEAST_SAMPLES_PER_PIECE = 5


@dataclass(frozen=True, eq=False)
class Wiener(Model):
    """``theta`` is the curve's value at each of the evenly spaced ``knots``, then the moments."""

    knots: Floats
    delay_samples: int

    @property
    def values(self) -> Floats:
        """The curve at the knots."""
        return self.theta[: len(self.knots)]

    @property
    def moments(self) -> Floats:
        """The linear block."""
        return self.theta[len(self.knots) :]

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the output and its derivatives. The outer pieces extend for ever."""
        block = all_pole.respond(self.moments, self.delay_samples, target)
        spacing = self.knots[1] - self.knots[0]
        place = (block[0] - self.knots[0]) / spacing
        piece = np.clip(place, 0, len(self.knots) - 2).astype(int)
        part, rise, now = place - piece, np.diff(self.values)[piece], np.arange(len(target))
        slopes = np.zeros((len(self.theta), len(target)))
        slopes[piece, now], slopes[piece + 1, now] = 1 - part, part
        slopes[len(self.knots) :] = block[1:] * (rise / spacing)
        return self.values[piece] + part * rise, slopes

    def parameters(self) -> dict[str, float]:
        """Return the block, the curve's value at its central knot, and its rise to each other."""
        centre = len(self.knots) // 2
        rises = np.delete(self.values - self.values[centre], centre).tolist()
        return {
            **all_pole.describe(self.moments, self.delay_samples),
            **{f"f{number}_deg": rise for number, rise in enumerate(rises, 1)},
            "offset_deg": float(self.values[centre]),
        }

    def constrain(self, theta: Floats) -> Floats:
        """Keep the linear block stable."""
        size = len(self.knots)
        return np.concatenate([theta[:size], all_pole.stabilised(theta[size:])])

    def details(self) -> dict[str, Any]:
        """Return the structure."""
        order, knots = len(self.moments), self.knots.tolist()
        return {"order": order, "delay_samples": self.delay_samples, "knots_deg": knots}

    def curves(self) -> dict[str, Floats]:
        """Return the curve as rows of input and output."""
        return {"curve_deg": np.column_stack([self.knots, self.values])}


def fit(problem: Problem) -> Estimate:
    """Refine the linear model's fits in a batch, or pass once through the data recursively."""
    method, knots = problem.settings.wiener_method, _knots(problem)
    details = {"method": method}
    if method == "published":
        return _recursive(problem, knots, PUBLISHED_ORDER, PUBLISHED_DELAY_SAMPLES)
    starts = [_straight(fit.model, knots) for fit in problem.solved(linear.search)[0]]
    _require_coverage(starts[0], problem)
    if method == "recursive":
        return _recursive(problem, knots, len(starts[0].moments), starts[0].delay_samples)
    solutions = linear.fit_each(starts, problem)
    return Estimate(solutions[0].model, lambda: linear.intervals_over_delays(solutions), details)


def _knots(problem: Problem) -> Floats:
    target, reach = problem.gather(lambda target: target), problem.settings.wiener_range_deg
    low, high = (target.min(), target.max()) if reach is None else (-reach, reach)
    return np.linspace(low, high, problem.settings.wiener_size + 1)


def _straight(model: linear.Linear, knots: Floats) -> Wiener:
    gain, offset, *moments = model.theta
    return Wiener(np.concatenate([gain * knots + offset, moments]), knots, model.delay_samples)


def _require_coverage(model: Wiener, problem: Problem) -> None:
    inner = problem.gather(lambda u: all_pole.respond(model.moments, model.delay_samples, u)[0])
    counts = np.bincount(np.searchsorted(model.knots[1:-1], inner), minlength=len(model.knots) - 1)
    if counts.min() < _LEAST_SAMPLES_PER_PIECE:
        raise UnfitError(
            "The target hardly visits part of the curve: try fewer parameters or a narrower grid."
        )


def _recursive(problem: Problem, knots: Floats, order: int, delay_samples: int) -> Estimate:
    method = problem.settings.wiener_method
    polynomial, values = identify(
        problem.trials, knots, order, delay_samples, method != "published"
    )
    model = Wiener(np.concatenate([values, all_pole.moments_of(polynomial)]), knots, delay_samples)
    if method == "published":
        # With b = 1 the inner signal is 1 / A(1) times as large as in our block of unit gain.
        model = replace(model, knots=knots * polynomial.sum())
    solution = evaluate(model, problem)
    if not solution.cost < problem.observed.var() * len(problem.observed):
        raise UnfitError(NOT_CONVERGED)
    return Estimate(model, lambda: intervals(solution), {"method": method})
