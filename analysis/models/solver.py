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


def minimise(start: ModelT, problem: Problem, tolerance: float = 0.01) -> Solution[ModelT]:
    """Minimise the output error by Levenberg and Marquardt's scaled trust-region method.

    It stops when a step promises less than ``tolerance`` times one sample's squared error, which
    is a small part of a standard error. SciPy's solver spends longer on each step than these
    models take to simulate, and a trial needs some hundred fits.
    """
    lowest, highest = start.bounds()
    best = evaluate(start.at(start.theta.clip(lowest, highest)), problem)
    damping = 1e-6
    for _ in range(MAX_ITERATIONS if np.isfinite(best.cost) else 0):
        theta, promised = _propose(best, damping, lowest, highest)
        enough = tolerance * (best.cost / len(best.residuals) + _NEGLIGIBLE_COST)
        if promised < enough:
            return best
        trial = evaluate(best.model.at(theta), problem)
        gained = best.cost - trial.cost
        if gained > 0:
            best = trial
            if gained < enough:
                return best
        damping = damping / 10 if gained > promised / 4 else max(damping * 10, 1e-4)
    raise UnfitError(NOT_CONVERGED)


def _propose(
    solution: Solution[ModelT], damping: float, lowest: Floats, highest: Floats
) -> tuple[Floats, float]:
    """Return the next point, and the fall in cost that the linearised model promises there."""
    start = solution.model.theta
    gram = solution.slopes @ solution.slopes.T
    gradient = solution.slopes @ solution.residuals
    damped = gram + np.diag((damping + 1e-13) * gram.diagonal() + 1e-30)
    theta: Floats = start.copy()
    free = np.where(gradient > 0, start < highest, start > lowest)
    while free.any():
        # Go as far as the first bound, and carry on from there with that number held.
        step = np.zeros(len(theta))
        step[free] = np.linalg.solve(
            damped[free][:, free], (gradient - damped @ (theta - start))[free]
        )
        reachable = (theta + step).clip(lowest, highest)
        blocked = np.flatnonzero(reachable != theta + step)
        if not len(blocked):
            theta = reachable
            break
        shares = (reachable - theta)[blocked] / step[blocked]
        first = blocked[shares.argmin()]
        theta += shares.min() * step
        theta[first], free[first] = reachable[first], False
    step = theta - start
    return theta.clip(lowest, highest), float(step @ (2 * gradient - gram @ step))


def regress(columns: Floats, observed: Floats) -> Floats:
    """Return the least-squares weights of the rows of ``columns``, whatever their scales."""
    norms = row_norms(columns)
    return np.asarray(np.linalg.lstsq(columns.T / norms, observed, rcond=None)[0] / norms)


def row_norms(columns: Floats) -> Floats:
    """Return the length of each row, with 1 for a row of zeros so that it can divide."""
    norms: Floats = np.sqrt(np.einsum("ij,ij->i", columns, columns))
    return np.where(norms > 0, norms, 1.0)
