"""A gaze profile: the density at each instant, its outlier regions, and a trial's p-value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pursuitlab.analysis.norms.densities import Density, estimate
from pursuitlab.analysis.norms.regions import published_log_levels
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.errors import PursuitLabError

#: Past this many people, 2% of them are left out at a time, which bounds the number of estimates.
MAX_FOLDS = 50


class TooFewError(PursuitLabError):
    """There are too few people or trials. The message says how many are needed."""


@dataclass(frozen=True, eq=False)
class Deviation:
    """How a trace lies in a profile. A missing instant is neither an outlier nor an inlier."""

    log_density: Floats
    outlying: Bools

    @property
    def judged(self) -> Bools:
        """The instants at which both the trace and the profile are known."""
        return np.asarray(np.isfinite(self.log_density))

    @property
    def fraction(self) -> float:
        """The share of the judged instants that are outliers."""
        return float(self.outlying.sum() / self.judged.sum()) if self.judged.any() else np.nan


@dataclass(frozen=True, eq=False)
class Profile:
    """Reference traces with their thresholds. ``units`` numbers what is left out together."""

    #: ``(trials, instants, dimensions)``.
    traces: Floats
    units: Ints
    settings: NormSettings
    #: The log density below which gaze is an outlier, at each instant.
    log_levels: Floats
    #: Each trial's outlier fraction in the profile of the other units.
    left_out_fractions: Floats

    @cached_property
    def density(self) -> Density:
        """The estimate from all the traces."""
        return estimate(self.traces, unit_weights(self.units), self.settings)

    def test(self, trace: Floats) -> Deviation:
        """Return where an ``(instants, dimensions)`` trace deviates."""
        log_density = self.density.log_at(trace)
        return Deviation(log_density, log_density < self.log_levels)

    def p_value(self, fraction: float) -> float:
        """Return how often a left-out control deviates as much, or raise ``TooFewError``."""
        return rank_p_value(fraction, self.left_out_fractions, self.units, self.settings)


def unit_weights(units: Ints) -> Floats:
    """Return a weight for each trial, such that every unit counts once."""
    return np.asarray(1 / np.bincount(units)[units])


def rank_p_value(value: float, left_out: Floats, units: Ints, settings: NormSettings) -> float:
    """Return the conformal p-value of a statistic that is large when it is unusual."""
    known = np.isfinite(left_out)
    left_out, units = left_out[known], units[known]
    count = len(np.unique(units))
    if count < settings.needed:
        raise TooFewError(
            f"Too few controls for a p-value at the {settings.level * 100:g}% level: "
            f"there are {count}, and {settings.needed} are needed."
        )
    return min(1.0, float((1 + unit_weights(units)[left_out >= value].sum()) / (count + 1)))


def require_controls(units: Ints, settings: NormSettings) -> None:
    """Raise unless two trials remain whichever unit is left out."""
    if len(units) == 0 or len(units) - np.bincount(units).max() < 2:
        raise TooFewError(
            f"Too few controls: at least 3 are needed, and {settings.needed} for a p-value."
        )


def build_profile(traces: Floats, units: Ints, settings: NormSettings) -> Profile:
    """Estimate a profile, and calibrate it by leaving out one unit at a time.

    A unit is a person in a group's profile, and a trial in one person's.
    """
    require_controls(units, settings)
    density, alpha = estimate(traces, unit_weights(units), settings), settings.instant_level
    scores = left_out_scores(traces, units, settings)
    judged = np.isfinite(scores)
    if not judged.any():
        raise TooFewError("Too few controls were seen at the same instants.")
    if settings.thresholds == "published":
        threshold, log_levels = 0.0, published_log_levels(density, alpha)
    else:
        threshold = _calibrated(scores, units, alpha)
        log_levels = threshold - density.log_scale
    counts = judged.sum(axis=1)
    fractions = (scores < threshold).sum(axis=1) / np.where(counts, counts, np.nan)
    return Profile(traces, units, settings, log_levels, fractions)


def left_out_scores(traces: Floats, units: Ints, settings: NormSettings) -> Floats:
    """Return each trial's log density among the other units, on one scale for all instants.

    With the published thresholds, that scale is zero at each instant's own threshold.
    """
    weights, scores = unit_weights(units), np.empty(traces.shape[:2])
    for held in _folds(units):
        density = estimate(traces[~held], weights[~held], settings)
        zero = -density.log_scale
        if settings.thresholds == "published":
            zero = published_log_levels(density, settings.instant_level)
        scores[held] = [density.log_at(trace) - zero for trace in traces[held]]
    return scores


def _folds(units: Ints) -> Iterator[Bools]:
    folds = np.unique(units, return_inverse=True)[1] % MAX_FOLDS
    return (folds == fold for fold in range(folds.max() + 1))


def _calibrated(scores: Floats, units: Ints, alpha: float) -> float:
    """Return the score below which ``alpha`` of the left-out gaze lies, each unit counting once."""
    judged = np.isfinite(scores)
    weights = (unit_weights(units) / np.maximum(judged.sum(axis=1), 1))[:, None] * judged
    return float(np.quantile(scores[judged], alpha, weights=weights[judged], method="inverted_cdf"))
