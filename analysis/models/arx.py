"""The ARX model of Paper II (1), by least squares on the one-step error, as published."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.models import all_pole
from pursuitlab.analysis.models.interface import Estimate, Problem, Series, UnfitError
from pursuitlab.analysis.models.linear import Linear
from pursuitlab.analysis.models.solver import Solution, regress
from pursuitlab.analysis.models.uncertainty import intervals
from pursuitlab.records.arrays import Floats

PUBLISHED_ORDER = 3
PUBLISHED_DELAY_SAMPLES = 4

_LEAST_ROWS = 60


@dataclass(frozen=True, eq=False)
class Arx(Linear):
    """The linear model without an offset."""

    def parameters(self) -> dict[str, float]:
        """Return the linear model's parameters but the two that are not estimated."""
        fixed = ("offset_deg", "delay_s")
        return {name: value for name, value in super().parameters().items() if name not in fixed}


def fit(problem: Problem) -> Estimate:
    """Regress each sample on the three before it and on the target four samples earlier."""
    table = np.concatenate([_regression_table(trial) for trial in problem.trials], axis=1)
    gaze, regressors = table[0], table[1:]
    if len(gaze) < _LEAST_ROWS:
        raise UnfitError("Too few runs of four samples are free of gaps.")
    weights = regress(regressors, gaze)
    if all_pole.largest_pole(np.array([1, *weights[:-1]])) >= 1 - 1e-6:
        raise UnfitError("The least-squares estimate is unstable.")
    model = Arx(_theta(weights), PUBLISHED_DELAY_SAMPLES)
    residuals = gaze - weights @ regressors
    solution = Solution(_ByWeights(weights, 0), residuals, regressors, float(residuals @ residuals))
    return Estimate(model, lambda: intervals(solution))


@dataclass(frozen=True, eq=False)
class _ByWeights(Arx):
    """Reports the same parameters from ``a1, a2, a3, b``, in which the regression is linear."""

    def parameters(self) -> dict[str, float]:
        return Arx(_theta(self.theta), PUBLISHED_DELAY_SAMPLES).parameters()


def _theta(weights: Floats) -> Floats:
    polynomial = np.array([1, *weights[:-1]])
    return np.array([weights[-1] / polynomial.sum(), 0, *all_pole.moments_of(polynomial)])


def _regression_table(trial: Series) -> Floats:
    past = [-trial.gaze[trial.rows - lag] for lag in range(1, PUBLISHED_ORDER + 1)]
    table = np.array([trial.observed, *past, trial.target[trial.rows - PUBLISHED_DELAY_SAMPLES]])
    return table[:, np.isfinite(table).all(axis=0)]
