"""A subject's measure from visit to visit, against the noise of measuring it again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.norms.observation import Observation, by_person, require_one_origin
from pursuitlab.analysis.norms.profile import TooFewError

LEAST_REPEATED = 5
#: The values of each visit, for one person in one medication state.
_Visits = list[list[float]]


@dataclass(frozen=True)
class Reliability:
    """What a study's own repeats say about a measure of one trial."""

    #: ICC(1,1) of Shrout and Fleiss (1979): the share of the variance that lies between people.
    icc: float
    #: How many people were measured again.
    people: int
    freedom: int
    trial_variance: float
    #: ``None`` if the repeats lie within visits, which hide what changes from day to day.
    day_variance: float | None

    def detectable(self, trials_before: int = 1, trials_after: int = 1) -> float:
        """Return the difference of two means that noise exceeds one time in twenty.

        For single trials this is the smallest detectable change, t √2 SEM.
        """
        from scipy.special import stdtrit

        variance = self.trial_variance * (1 / trials_before + 1 / trials_after)
        return float(
            stdtrit(self.freedom, 0.975) * np.sqrt(variance + 2 * (self.day_variance or 0))
        )


@dataclass(frozen=True)
class VisitValue:
    """The mean of a visit's trials, and its change since the subject's first visit."""

    visit: int | None
    date: str | None
    medication: str | None
    values: tuple[float, ...]
    mean: float
    change: float | None
    detectable: float | None
    exceeds_noise: bool | None


@dataclass(frozen=True)
class Trend:
    """A subject's visits in order. ``withheld`` says why their changes are not judged."""

    measure: str
    visits: Sequence[VisitValue]
    reliability: Reliability | None
    withheld: str | None


def reliability(trials: Sequence[Observation], measure: str) -> Reliability:
    """Estimate the noise from repeated visits in one medication state, or else within visits."""
    require_one_origin(trials)
    people = [_usual_state(own) for own in by_person(_having(trials, measure)).values()]
    values = [[[t.measures[measure] for t in visit] for visit in _visits(own)] for own in people]
    trial_variance, trial_freedom = _pooled(visit for own in values for visit in own)
    returned = [own for own in values if len(own) > 1]
    if len(returned) >= LEAST_REPEATED:
        day_variance, freedom = _between_days(returned, trial_variance)
        icc = _icc(values, trial_variance, day_variance)
        return Reliability(icc, len(returned), freedom, trial_variance, day_variance)
    repeated = sum(max(map(len, own)) > 1 for own in values)
    if repeated < LEAST_REPEATED:
        raise TooFewError(
            f"Too few people were measured twice: there are {max(repeated, len(returned))}, "
            f"and {LEAST_REPEATED} are needed."
        )
    icc = _icc(values, trial_variance, 0.0)
    return Reliability(icc, repeated, trial_freedom, trial_variance, None)


def trend(trials: Sequence[Observation], person: str, measure: str) -> Trend:
    """Follow one person through the trials of one stimulus. The noise is the other people's."""
    require_one_origin(trials)
    noise, withheld = None, None
    try:
        noise = reliability([trial for trial in trials if trial.person != person], measure)
    except TooFewError as error:
        withheld = str(error)
    if noise and noise.day_variance is None:
        withheld = (
            f"Too few other people came back in the same medication state: {LEAST_REPEATED} are "
            "needed. Repeats within a visit do not show the noise from day to day."
        )
    visits = _visits(trial for trial in _having(trials, measure) if trial.person == person)
    judge = None if withheld else noise
    return Trend(measure, [_value(v, visits[0], measure, judge) for v in visits], noise, withheld)


def _value(
    visit: list[Observation], first: list[Observation], measure: str, noise: Reliability | None
) -> VisitValue:
    values = tuple(trial.measures[measure] for trial in visit)
    mean, change, limit, exceeds = float(np.mean(values)), None, None, None
    if visit is not first:
        change = mean - float(np.mean([trial.measures[measure] for trial in first]))
        if noise:
            limit = noise.detectable(len(first), len(visit))
            exceeds = abs(change) > limit
    date = visit[0].visited_at.date().isoformat() if visit[0].visited_at else None
    return VisitValue(
        visit[0].visit, date, visit[0].medication, values, mean, change, limit, exceeds
    )


def _having(trials: Iterable[Observation], measure: str) -> list[Observation]:
    return [trial for trial in trials if measure in trial.measures and not trial.unusable]


def _visits(trials: Iterable[Observation]) -> list[list[Observation]]:
    visits: dict[int | None, list[Observation]] = {}
    for trial in trials:
        visits.setdefault(trial.visit, []).append(trial)
    return sorted(
        visits.values(), key=lambda v: v[0].visited_at.timestamp() if v[0].visited_at else 0
    )


def _usual_state(own: list[Observation]) -> list[Observation]:
    """Return the trials in the medication state with most visits: another state is no retest."""
    states = dict.fromkeys(trial.medication for trial in own)
    alike = ([trial for trial in own if trial.medication == state] for state in states)
    return max(alike, key=lambda trials: len(_visits(trials)))


def _pooled(groups: Iterable[Sequence[float]]) -> tuple[float, int]:
    """Return the variance within groups, and its degrees of freedom."""
    squares, freedom = 0.0, 0
    for group in groups:
        squares += float(np.var(group)) * len(group)
        freedom += len(group) - 1
    return squares / max(freedom, 1), freedom


def _between_days(returned: Sequence[_Visits], trial_variance: float) -> tuple[float, int]:
    """Return what visits' means vary by beyond the noise of their trials."""
    variance, freedom = _pooled([float(np.mean(visit)) for visit in own] for own in returned)
    shares = sum((len(own) - 1) * np.mean([1 / len(visit) for visit in own]) for own in returned)
    return max(0.0, variance - trial_variance * float(shares) / freedom), freedom


def _icc(people: Sequence[_Visits], trial_variance: float, day_variance: float) -> float:
    means = [np.mean([np.mean(visit) for visit in own]) for own in people]
    noise = [
        np.mean([day_variance + trial_variance / len(visit) for visit in own]) / len(own)
        for own in people
    ]
    between = max(0.0, float(np.var(means, ddof=1) - np.mean(noise)))
    return between / (between + day_variance + trial_variance) if between else 0.0
