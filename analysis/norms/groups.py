"""How well a number separates two groups of people, and how it goes with a clinical score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.norms.observation import Observation, by_person, require_one_origin
from pursuitlab.analysis.norms.profile import TooFewError
from pursuitlab.records.arrays import Bools, Floats

LEAST_PER_GROUP = 3
LEAST_SCORED = 8
_Z_95 = 1.959964


@dataclass(frozen=True, eq=False)
class Roc:
    """A point for each threshold on people's scores. A high score stands for the cases."""

    false_positive_rate: Floats
    true_positive_rate: Floats
    area: float
    controls: int
    cases: int


@dataclass(frozen=True, eq=False)
class Association:
    """Spearman's correlation over people, with a 95% interval, and each person's two means."""

    rho: float
    interval: tuple[float, float]
    p_value: float
    values: Floats
    scores: Floats


def require_two_groups(is_case: Bools) -> None:
    """Raise unless both groups have enough people."""
    cases, controls = int(is_case.sum()), int((~is_case).sum())
    if min(cases, controls) < LEAST_PER_GROUP:
        raise TooFewError(
            f"Too few people: there are {controls} controls and {cases} others, "
            f"and {LEAST_PER_GROUP} of each are needed."
        )


def roc(scores: Floats, is_case: Bools) -> Roc:
    """Return the curve of one score for each person."""
    from sklearn.metrics import auc, roc_curve

    require_two_groups(is_case)
    false_rate, true_rate, _ = roc_curve(is_case, scores)
    area = float(auc(false_rate, true_rate))
    return Roc(false_rate, true_rate, area, int((~is_case).sum()), int(is_case.sum()))


def measure_roc(trials: Sequence[Observation], measure: str, control_group: str) -> Roc:
    """Return the curve of people's means. An area below 0.5 says that the cases' are lower."""
    require_one_origin(trials)
    people = by_person(t for t in trials if measure in t.measures and t.group and not t.unusable)
    means = np.array([np.mean([t.measures[measure] for t in own]) for own in people.values()])
    return roc(means, np.array([own[0].group != control_group for own in people.values()], bool))


def association(trials: Sequence[Observation], measure: str) -> Association:
    """Correlate a measure with the visits' scores. Each person counts once, with their means.

    The interval is Fisher's, with the variance of Bonett and Wright (2000).
    """
    from scipy.stats import spearmanr

    require_one_origin(trials)
    scored = (t for t in trials if measure in t.measures and t.score is not None and not t.unusable)
    people = by_person(scored).values()
    if len(people) < LEAST_SCORED:
        raise TooFewError(
            f"Too few people have a score and this measure: there are {len(people)}, "
            f"and {LEAST_SCORED} are needed."
        )
    pairs = [np.array([(t.measures[measure], t.score) for t in own], float) for own in people]
    values, scores = np.array([own.mean(axis=0) for own in pairs]).T
    if np.ptp(values) == 0 or np.ptp(scores) == 0:
        raise TooFewError("Too few people differ: all have the same score or the same value.")
    rho, p_value = map(float, spearmanr(values, scores))
    half = _Z_95 * np.sqrt((1 + rho**2 / 2) / (len(people) - 3))
    low, high = np.tanh(np.arctanh(rho * (1 - 1e-12)) + np.array([-half, half])).tolist()
    return Association(rho, (low, high), p_value, values, scores)
