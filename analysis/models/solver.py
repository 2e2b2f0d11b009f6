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
    models take to simulate, and knows no constraint but a box.
    """
    best = evaluate(start.at(start.constrain(start.theta)), problem)
    damping = 1e-6
    for _ in range(MAX_ITERATIONS if np.isfinite(best.cost) else 0):
        theta, promised = _propose(best, damping)
        enough = tolerance * (best.cost / len(best.residuals) + _NEGLIGIBLE_COST)
        if 0 <= promised < enough:
            return best
        trial = evaluate(best.model.at(theta), problem) if promised > 0 else best
        gained = best.cost - trial.cost
        if gained > 0:
            best = trial
            if gained < enough:
                return best
        damping = damping / 10 if gained > abs(promised) / 4 else max(damping * 10, 1e-4)
    raise UnfitError(NOT_CONVERGED)


def _propose(solution: Solution[ModelT], damping: float) -> tuple[Floats, float]:
    """Return the next point, and the fall in cost that the linearised model promises there."""
    model = solution.model
    gram = solution.slopes @ solution.slopes.T
    gradient = solution.slopes @ solution.residuals
    damped = gram + np.diag((damping + 1e-13) * gram.diagonal() + 1e-30)
    wanted = model.theta + np.linalg.solve(damped, gradient)
    theta = model.constrain(wanted)
    free = theta == wanted
    if free.any() and not free.all():
        # The numbers that met no limit make up for those that did.
        rest = (gradient - damped @ (theta - model.theta))[free]
        theta[free] += np.linalg.solve(damped[free][:, free], rest)
        theta = model.constrain(theta)
    step = theta - model.theta
    return theta, float(step @ (2 * gradient - gram @ step))


def regress(columns: Floats, observed: Floats) -> Floats:
    """Return the least-squares weights of the rows of ``columns``, whatever their scales."""
    norms = row_norms(columns)
    return np.asarray(np.linalg.lstsq(columns.T / norms, observed, rcond=None)[0] / norms)


def row_norms(columns: Floats) -> Floats:
    """Return the length of each row, with 1 for a row of zeros so that it can divide."""
    norms: Floats = np.sqrt(np.einsum("ij,ij->i", columns, columns))
    return np.where(norms > 0, norms, 1.0)
