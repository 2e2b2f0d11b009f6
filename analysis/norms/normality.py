"""Whether gaze is normally distributed at each instant (Paper III, 6.1)."""

from functools import lru_cache

import numpy as np

from pursuitlab.analysis.norms.profile import Profile
from pursuitlab.records.arrays import Floats

_LEAST_VALUES = 4


def _independent(profile: Profile) -> Floats:
    """Return one trace of each unit: a person's repeats are not independent of each other."""
    return np.asarray(profile.traces[np.unique(profile.units, return_index=True)[1]])


@lru_cache(maxsize=1)
def lilliefors_p_values(profile: Profile) -> Floats:
    """Return ``(instants, dimensions)`` p-values (Lilliefors, 1967), NaN with too few values."""
    from statsmodels.stats.diagnostic import lilliefors

    def p_value(values: Floats) -> float:
        values = values[np.isfinite(values)]
        is_testable = len(values) >= _LEAST_VALUES and np.ptp(values) > 0
        return float(lilliefors(values)[1]) if is_testable else np.nan

    return np.apply_along_axis(p_value, 0, _independent(profile))


def non_normal_shares(profile: Profile) -> list[float | None]:
    """Return, for each dimension, the share of the instants at which normality is rejected."""
    tested = [column[np.isfinite(column)] for column in lilliefors_p_values(profile).T]
    return [float(np.mean(p < profile.settings.level)) if len(p) else None for p in tested]


def quantile_pairs(profile: Profile, instant: int, dimension: int) -> tuple[Floats, Floats]:
    """Return the points of a Q-Q plot: normal quantiles at Blom's positions, and the gaze."""
    from scipy.special import ndtri

    values = _independent(profile)[:, instant, dimension]
    values = np.sort(values[np.isfinite(values)])
    return ndtri((np.arange(len(values)) + 0.625) / (len(values) + 0.25)), values
