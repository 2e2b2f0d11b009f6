"""Chooses predictors by stepwise discriminant analysis or by chi-squared."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from pursuitlab.analysis.cohort.people import cell_means
from pursuitlab.analysis.cohort.settings import Method
from pursuitlab.records.arrays import Floats, Ints

_BINS = 4
_NOTHING = 1e-10


@dataclass(frozen=True)
class Step:
    """A chosen column. ``statistic`` is Wilks' lambda once it has entered, or its chi-squared."""

    column: int
    statistic: float
    p_value: float


def select(values: Floats, groups: Ints, people: Ints, method: Method) -> list[int]:
    """Choose among z-scores by people's means, so that repeats do not count as evidence."""
    if method.selector == "none":
        return list(range(values.shape[1]))
    cells = cell_means(values, people, groups)
    selector = stepwise if method.selector == "stepwise" else chi_squared
    steps = selector(cells.means, np.unique(cells.groups, return_inverse=True)[1], method)
    return [step.column for step in steps] or [0]


def stepwise(values: Floats, groups: Ints, method: Method) -> list[Step]:
    """Add the column that lowers Wilks' lambda most, while its F to enter is significant.

    Lambda is det(W) / det(T), and a new column multiplies it by the ratio of its residual sums of
    squares within groups and in total (Jennrich, 1977). Each step takes the chosen column out of
    the others, so no determinant is needed.
    """
    members = np.eye(groups.max() + 1)[groups]
    total = values - values.mean(axis=0)
    within = total - members @ (members.T @ total / members.sum(axis=0)[:, None])
    least = method.tolerance * _squares(within)
    steps, wilks, between = list[Step](), 1.0, members.shape[1] - 1
    while len(steps) < method.max_predictors:
        freedom = len(values) - between - 1 - len(steps)
        inside, overall = _squares(within), _squares(total)
        is_free = (inside >= least) & (overall > _NOTHING)
        if freedom < 1 or not is_free.any():
            break
        ratios = np.where(is_free, inside / np.maximum(overall, _NOTHING), np.inf)
        best = int(ratios.argmin())
        ratio = min(max(ratios[best], _NOTHING), 1.0)
        p_value = special.fdtrc(between, freedom, (1 / ratio - 1) * freedom / between)
        if p_value > method.entry_p and len(steps) >= method.min_predictors:
            break
        wilks *= ratio
        steps.append(Step(best, wilks, float(p_value)))
        if ratio == _NOTHING:
            break
        for residuals, squares in ((within, inside), (total, overall)):
            residuals -= np.outer(
                residuals[:, best], residuals[:, best] @ residuals / squares[best]
            )
    return steps


def chi_squared(values: Floats, groups: Ints, method: Method) -> list[Step]:
    """Rank columns by Pearson's test of independence between their quartiles and the groups.

    All columns are tested at once: SciPy takes one table a call, and scikit-learn only counts.
    """
    edges = np.quantile(values, np.arange(1, _BINS) / _BINS, axis=0)
    # A value on an edge goes below it, unless nothing lies above.
    bins = (values[:, None] > edges).sum(axis=1) + (
        (values == edges[-1]) & (edges[-1] == values.max(axis=0))
    )
    shape = (values.shape[1], _BINS, groups.max() + 1)
    places = (np.arange(shape[0]) * _BINS + bins) * shape[2] + groups[:, None]
    seen = np.bincount(places.ravel(), minlength=np.prod(shape)).reshape(shape)
    expected = seen.sum(axis=2, keepdims=True) * seen.sum(axis=1, keepdims=True) / len(values)
    statistics = ((seen - expected) ** 2 / np.maximum(expected, _NOTHING)).sum(axis=(1, 2))
    freedom = np.maximum((seen.any(axis=2).sum(axis=1) - 1) * (shape[2] - 1), 1)
    p_values = stats.chi2.sf(statistics, freedom)
    count = np.clip(
        np.sum(p_values <= method.entry_p), method.min_predictors, method.max_predictors
    )
    order = np.lexsort((-statistics, p_values))[:count]
    return [Step(int(i), float(statistics[i]), float(p_values[i])) for i in order]


def _squares(columns: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", columns, columns))
