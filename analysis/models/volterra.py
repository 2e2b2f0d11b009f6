"""The second-order Volterra-Laguerre model of Paper V (11)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pursuitlab.analysis.models import laguerre
from pursuitlab.analysis.models.interface import Estimate, Intervals, Model, Problem, UnfitError
from pursuitlab.analysis.models.solver import Solution, evaluate, regress
from pursuitlab.analysis.models.spice import Spice
from pursuitlab.analysis.models.uncertainty import intervals
from pursuitlab.analysis.settings import volterra_terms
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats, Ints

KERNEL_LAG_S = np.arange(61) / GRID_HZ

_ALPHA_STEPS = 200
_COARSE_STRIDE = 8
_VALLEYS = 4


@dataclass(frozen=True, eq=False)
class Volterra(Model):
    """``theta`` holds the coefficients at ``support``, indices into ``volterra_terms(order)``."""

    support: Ints
    alpha: float
    order: int

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the output and the regressors."""
        columns = laguerre.regressors(target, self.alpha, self.order)[self.support]
        return self.theta @ columns, columns

    def parameters(self) -> dict[str, float]:
        """Return the coefficients that are not zero."""
        terms = volterra_terms(self.order)
        return {terms[k]: value for k, value in zip(self.support, self.theta.tolist(), strict=True)}

    def expansions(self) -> tuple[Floats, Floats]:
        """Return the Laguerre coefficients of the first and the symmetric second kernel (4)."""
        size = self.order + 1
        weights = np.zeros(len(volterra_terms(self.order)))
        weights[self.support] = self.theta
        upper = np.zeros((size, size))
        upper[np.triu_indices(size)] = weights[size + 1 :]
        return weights[1 : size + 1], (upper + upper.T) / 2

    def details(self) -> dict[str, Any]:
        """Return the kernels' norms (14), and the alpha and order that they depend on."""
        first, second = self.expansions()
        return {
            "alpha": self.alpha,
            "laguerre_order": self.order,
            "support": list(self.parameters()),
            "kernel1_norm": float(np.linalg.norm(first)),
            "kernel2_norm": float(np.linalg.norm(second)),
        }

    def curves(self) -> dict[str, Floats]:
        """Return both kernels at ``KERNEL_LAG_S``."""
        first, second = self.expansions()
        basis = laguerre.functions(self.alpha, self.order, len(KERNEL_LAG_S))
        return {"kernel1": first @ basis, "kernel2": basis.T @ second @ basis}


def fit(problem: Problem) -> Estimate:
    """Estimate the coefficients at the given alpha, or at the one with the least squared error."""
    settings = problem.settings
    method = "fixed_support" if settings.volterra_support else settings.volterra_method
    solve = _solver(problem, method)
    alpha = settings.laguerre_alpha
    if alpha is None:
        alpha, weights = _search_alpha(solve, alpha_grid(settings.largest_alpha))
    else:
        weights = solve(alpha)[1]
    support = np.flatnonzero(weights)
    if not support.any():
        raise UnfitError("No term that depends on the target was kept.")
    model = Volterra(weights[support], support, alpha, settings.laguerre_order)
    if method == "spice_refit":
        model = model.at(regress(problem.linearise(model)[1], problem.observed))
    bounds = _absolute_error_intervals if method == "spice" else intervals
    return Estimate(model, lambda: bounds(evaluate(model, problem)), {"method": method})


def _solver(problem: Problem, method: str) -> Callable[[float], tuple[float, Floats]]:
    """Return a function from alpha to the squared error and all the coefficients."""
    order = problem.settings.laguerre_order
    terms = volterra_terms(order)
    kept = np.isin(terms, problem.settings.volterra_support or terms)
    spice = Spice(problem.observed, len(terms))
    bases: dict[float, Ints] = {}

    def solve(alpha: float) -> tuple[float, Floats]:
        columns = problem.gather(lambda target: laguerre.regressors(target, alpha, order))
        if method.startswith("spice"):
            if bases:
                spice.basis = bases[min(bases, key=lambda other: abs(other - alpha))]
            weights = spice.solve(columns)
            bases[alpha] = spice.basis
        else:
            weights = np.zeros(len(terms))
            weights[kept] = regress(columns[kept], problem.observed)
        residuals = problem.observed - weights @ columns
        return float(residuals @ residuals), weights

    return solve


def alpha_grid(largest: float) -> Floats:
    """Return the paper's 200 steps."""
    return np.linspace(largest / _ALPHA_STEPS, largest, _ALPHA_STEPS, dtype=float)


def _search_alpha(
    solve: Callable[[float], tuple[float, Floats]], alphas: Floats
) -> tuple[float, Floats]:
    """Search from coarse to fine, halving the stride around the best few so far."""
    stride = _COARSE_STRIDE
    tried = {k: solve(alphas[k]) for k in range(stride // 2 - 1, len(alphas), stride)}
    while stride > 1:
        stride //= 2
        for centre in sorted(tried, key=lambda k: tried[k][0])[:_VALLEYS]:
            for k in (centre - stride, centre + stride):
                if 0 <= k < len(alphas) and k not in tried:
                    tried[k] = solve(alphas[k])
    best = min(tried, key=lambda k: tried[k][0])
    return float(alphas[best]), tried[best][1]


def _absolute_error_intervals(solution: Solution[Volterra]) -> Intervals:
    """Return intervals for a fit that minimised absolute errors, as SPICE does.

    A residual moves such a fit by its sign over twice the residuals' density at zero (Bassett
    and Koenker, 1978). The central third of the residuals gives that density.
    """
    low, high = np.quantile(solution.residuals, [1 / 3, 2 / 3])
    influence = np.sign(solution.residuals) * 1.5 * (high - low)
    return intervals(Solution(solution.model, influence, solution.slopes, solution.cost))
