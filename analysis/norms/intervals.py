"""Reference intervals for a measure, adjusted for age."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.norms.profile import TooFewError, unit_weights
from pursuitlab.records.arrays import Floats, Ints

LEAST_PEOPLE = 10
#: Controls whose ages span fewer years say nothing about the effect of age.
LEAST_AGE_SPAN = 5


@dataclass(frozen=True)
class Interval:
    """Where one trial of a further control is expected."""

    low: float
    typical: float
    high: float
    #: How many people are behind it; in one person's norm, how many trials.
    count: int
    age_adjusted: bool


def reference_interval(
    values: Floats, units: Ints, ages: Floats, age: float | None, level: float
) -> Interval:
    """Return the prediction interval of a regression on age, in which each person counts once.

    The arrays have an entry for each trial. The spread is that of single trials, since a single
    trial is compared with it, and the degrees of freedom are those of people. A positive measure
    is taken as log-normal if that is clearly likelier (Box and Cox, 1964).
    """
    from scipy.special import stdtrit

    known = np.isfinite(values)
    dated = known & np.isfinite(ages)
    adjusted = bool(
        age is not None
        and len(np.unique(units[dated])) >= LEAST_PEOPLE
        and np.ptp(ages[dated]) >= LEAST_AGE_SPAN
    )
    used = dated if adjusted else known
    values, count = values[used], len(np.unique(units[used]))
    if count < LEAST_PEOPLE:
        raise TooFewError(f"Too few controls: there are {count}, and {LEAST_PEOPLE} are needed.")
    if np.ptp(values) == 0:
        raise TooFewError("Too few controls differ in this measure: all have the same value.")
    weights, design = unit_weights(units[used]), np.ones((len(values), 1))
    if adjusted and age is not None:
        design = np.column_stack([design, ages[used] - age])
    typical, spread = _predict(design, values, weights)
    is_logged = False
    if values.min() > 0:
        log_typical, log_spread = _predict(design, np.log(values), weights)
        # Twice the log of the likelihood ratio, with the logarithm's Jacobian.
        evidence = 2 * (count * np.log(spread / log_spread) - weights @ np.log(values))
        if is_logged := bool(evidence > 2):
            typical, spread = log_typical, log_spread
    half = stdtrit(count - design.shape[1], 1 - level / 2) * spread
    limits = typical + np.array([-half, 0, half])
    limits = _bounded(np.exp(limits) if is_logged else limits, values, weights, level)
    low, typical, high = limits.tolist()
    return Interval(low, typical, high, count, adjusted)


def _bounded(limits: Floats, values: Floats, weights: Floats, level: float) -> Floats:
    """Mend the interval of a rate or a share whose controls pile up at 0 or at 1.

    No bell describes those, so it also holds the controls' own quantiles, and ends at the bound.
    """
    if values.min() < 0 or (values.min() > 0 and values.max() != 1):
        return limits
    ends = np.quantile(values, [level / 2, 1 - level / 2], weights=weights, method="inverted_cdf")
    widened = [min(limits[0], ends[0]), limits[1], max(limits[2], ends[1])]
    return np.asarray(np.clip(widened, 0, 1 if values.max() == 1 else None))


def _predict(design: Floats, values: Floats, weights: Floats) -> tuple[float, float]:
    """Return the intercept, and the standard deviation of a new value around it."""
    inverse = np.linalg.inv(design.T * weights @ design)
    coefficients = inverse @ (design.T * weights @ values)
    variance = weights @ (values - design @ coefficients) ** 2 / (weights.sum() - len(inverse))
    return float(coefficients[0]), float(np.sqrt(variance * (1 + inverse[0, 0]))) + 1e-300
