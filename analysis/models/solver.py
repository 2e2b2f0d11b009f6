"""Least squares on a model's free-run error."""

from dataclasses import dataclass
from typing import Generic

import numpy as np

from pursuitlab.analysis.models.interface import ModelT, Problem, UnfitError
from pursuitlab.records.arrays import Floats

MAX_ITERATIONS = 100
NOT_CONVERGED = "The fit did not converge."

#: A squared error per sample far below any tracker's, so that exact data converge too.
_NEGLIGIBLE_COST = 1e-10


@dataclass(frozen=True, eq=False)
class Solution(Generic[ModelT]):
    """A model with its residuals, its derivatives and its sum of squared residuals."""

    model: ModelT
    residuals: Floats
    slopes: Floats
    cost: float


def evaluate(model: ModelT, problem: Problem) -> Solution[ModelT]:
    """Return how ``model`` does on ``problem``. One that diverges has an infinite cost."""
    with np.errstate(over="ignore", invalid="ignore"):
        residuals, slopes = problem.linearise(model)
        cost = float(residuals @ residuals)
        is_finite = np.isfinite(cost + slopes.sum())
    return Solution(model, residuals, slopes, cost if is_finite else np.inf)


def minimise(start: ModelT, problem: Problem, tolerance: float = 0.03) -> Solution[ModelT]:
    """Minimise the output error by Levenberg and Marquardt's scaled trust-region method.

    It stops when a step promises less than ``tolerance`` times one sample's squared error, which
    is a small part of a standard error. SciPy's solver spends longer on each step than these
    models take to simulate, and a trial needs over a hundred fits.
    """
    bounds = start.bounds()
    best = evaluate(start.at(start.theta.clip(*bounds)), problem)
    damping, radius = 1e-6, np.inf
    for _ in range(MAX_ITERATIONS if np.isfinite(best.cost) else 0):
        gram, gradient = best.slopes @ best.slopes.T, best.slopes @ best.residuals
        while True:
            theta = _damped_point(best.model.theta, gram, gradient, damping, *bounds)
            step = theta - best.model.theta
            length = np.sqrt(step**2 @ gram.diagonal())
            if not length > radius:
                break
            damping = max(damping * 8, 1e-5)
        promised = step @ (2 * gradient - gram @ step)
        enough = tolerance * (best.cost / len(best.residuals) + _NEGLIGIBLE_COST)
        if promised < enough:
            return best
        trial = evaluate(best.model.at(theta), problem)
        gained = best.cost - trial.cost
        best = trial if gained > 0 else best
        if 0 < gained < enough:
            return best
        damping, radius = (damping / 10, np.inf) if gained > promised / 4 else (damping, length / 2)
    raise UnfitError(NOT_CONVERGED)


def _damped_point(
    start: Floats, gram: Floats, gradient: Floats, damping: float, lowest: Floats, highest: Floats
) -> Floats:
    """Step to the damped minimum. A number that meets its bound stays there; the rest go on."""
    damped = gram + np.diag((damping + 1e-13) * gram.diagonal() + 1e-30)
    theta: Floats = start.copy()
    free = np.where(gradient > 0, start < highest, start > lowest)
    while free.any():
        step, rest = np.zeros(len(theta)), gradient - damped @ (theta - start)
        step[free] = np.linalg.solve(damped[free][:, free], rest[free])
        reachable = (theta + step).clip(lowest, highest)
        blocked = np.flatnonzero(reachable != theta + step)
        if not len(blocked):
            return np.asarray(reachable)
        shares = (reachable - theta)[blocked] / step[blocked]
        first = blocked[shares.argmin()]
        theta += shares.min() * step
        theta[first], free[first] = reachable[first], False
    return theta.clip(lowest, highest)


def regress(columns: Floats, observed: Floats) -> Floats:
    """Return the least-squares weights of the rows of ``columns``, whatever their scales."""
    norms = row_norms(columns)
    return np.asarray(np.linalg.lstsq(columns.T / norms, observed, rcond=None)[0] / norms)


def row_norms(columns: Floats) -> Floats:
    """Return the length of each row, with 1 for a row of zeros so that it can divide."""
    norms: Floats = np.sqrt(np.einsum("ij,ij->i", columns, columns))
    return np.where(norms > 0, norms, 1.0)
