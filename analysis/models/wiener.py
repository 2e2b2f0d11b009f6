"""The Wiener model of Paper II (3): the linear block, then a piecewise-linear curve."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pursuitlab.analysis.models import all_pole, linear
from pursuitlab.analysis.models.arx import PUBLISHED_DELAY_SAMPLES, PUBLISHED_ORDER
from pursuitlab.analysis.models.compiled import compiled
from pursuitlab.analysis.models.interface import Estimate, Model, Problem, UnfitError
from pursuitlab.analysis.models.sections import Sectioned
from pursuitlab.analysis.models.solver import NOT_CONVERGED, evaluate
from pursuitlab.analysis.models.uncertainty import intervals
from pursuitlab.analysis.models.wiener_recursive import identify
from pursuitlab.records.arrays import Floats

#: Not the extremes, which the smoother inner signal may never reach.
_GRID_PERCENTILES = (1, 99)
_LEAST_SAMPLES_PER_PIECE = 5


@dataclass(frozen=True, eq=False)
class Wiener(Model):
    """``theta`` is the curve's value at each of the evenly spaced ``knots``, then the moments."""

    knots: Floats
    delay_samples: int
    #: The paper extends the outer pieces for ever. Their slopes rest on the few samples at the
    #: ends of the target's range, so otherwise the curve goes on with its mean slope.
    extends_outer_pieces: bool = True

    @property
    def values(self) -> Floats:
        """The curve at the knots."""
        return self.theta[: len(self.knots)]

    @property
    def moments(self) -> Floats:
        """The linear block."""
        return self.theta[len(self.knots) :]

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the output and its derivatives."""
        block = all_pole.respond(self.moments, self.delay_samples, target)
        slopes = np.zeros((len(self.theta), len(target)))
        return _bend(block, self.knots, self.values, self.extends_outer_pieces, slopes), slopes

    def parameters(self) -> dict[str, float]:
        """Return the block, the curve's value at its central knot, and its rise to each other."""
        centre = len(self.knots) // 2
        rises = np.delete(self.values - self.values[centre], centre).tolist()
        return {
            **all_pole.describe(self.moments, self.delay_samples),
            **{f"f{number}_deg": rise for number, rise in enumerate(rises, 1)},
            "offset_deg": float(self.values[centre]),
        }

    def details(self) -> dict[str, Any]:
        """Return the structure."""
        order, knots = len(self.moments), self.knots.tolist()
        return {"order": order, "delay_samples": self.delay_samples, "knots_deg": knots}

    def curves(self) -> dict[str, Floats]:
        """Return the curve as rows of input and output."""
        return {"curve_deg": np.column_stack([self.knots, self.values])}


@compiled
def _bend(block: Floats, knots: Floats, values: Floats, extends: bool, slopes: Floats) -> Floats:
    """Pass the block's output through the curve, and fill in the derivatives."""
    last, output = len(knots) - 1, np.empty(block.shape[1])
    for now in range(len(output)):
        place = (block[0, now] - knots[0]) / (knots[1] - knots[0])
        left = int(min(max(place, 0.0), last - 1.0))
        right = left + 1
        if not (extends or 0 <= place <= last):
            left, right = 0, last
        part = (place - left) / (right - left)
        output[now] = values[left] + part * (values[right] - values[left])
        slopes[left, now], slopes[right, now] = 1 - part, part
        gain = (values[right] - values[left]) / (knots[right] - knots[left])
        for moment in range(1, len(block)):
            slopes[last + moment, now] = gain * block[moment, now]
    return output


def fit(problem: Problem) -> Estimate:
    """Refine the linear model's fits in a batch, or pass once through the data recursively."""
    method, knots = problem.settings.wiener_method, _knots(problem)
    if method == "published":
        return _recursive(problem, knots, PUBLISHED_ORDER, PUBLISHED_DELAY_SAMPLES)
    extends = problem.settings.wiener_range_deg is not None
    starts = [_straight(model, knots, extends) for model in problem.solved(linear.search)[0].excess]
    first = starts[0].model
    _require_coverage(first, problem)
    if method == "recursive":
        return _recursive(problem, knots, len(first.moments), first.delay_samples)
    return linear.best_of(linear.fit_each(starts, problem), problem, {"method": method})


def _knots(problem: Problem) -> Floats:
    target, reach = problem.gather(lambda target: target), problem.settings.wiener_range_deg
    low, high = np.percentile(target, _GRID_PERCENTILES) if reach is None else (-reach, reach)
    return np.linspace(low, high, problem.settings.wiener_size + 1)


def _straight(fit: Sectioned[linear.Linear], knots: Floats, extends: bool) -> Sectioned[Wiener]:
    gain, offset, *sections = fit.theta
    theta = np.concatenate([gain * knots + offset, sections])
    return Sectioned(theta, Wiener(theta, knots, fit.inner.delay_samples, extends), fit.order)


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
