"""One trial against a norm."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from textwrap import shorten
from typing import Any

import numpy as np

from pursuitlab.analysis.norms.intervals import Interval
from pursuitlab.analysis.norms.norm import Norm, Reference
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.profile import Deviation, Profile, TooFewError
from pursuitlab.analysis.series import runs
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import AXES
from pursuitlab.records.version import VERSION

#: A fraction of fewer instants than this share is too unsteady to rank among whole trials.
LEAST_JUDGED = 1 / 3
#: The pairs of parameters that are tested together, on each axis that has them.
PAIRS = (
    ("position_gain", "delay_s"),
    ("pursuit_gain", "pursuit_latency_s"),
    ("arx_a1", "arx_b"),
    ("linear_a1", "linear_b"),
    ("wiener_a1", "wiener_a2"),
    ("volterra_kernel1_norm", "volterra_kernel2_norm"),
)
_SAME_RATE, _SAME_DISTANCE = 0.05, 0.15


class RefusedError(PursuitLabError):
    """A trial cannot be tested against a norm. The message is the reason."""


@dataclass(frozen=True)
class MeasureResult:
    """A measure beside its reference interval, or why it has none."""

    value: float
    interval: Interval | None
    withheld: str | None = None

    @property
    def position(self) -> str | None:
        """``below``, ``within`` or ``above``."""
        if self.interval is None:
            return None
        if self.value < self.interval.low:
            return "below"
        return "above" if self.value > self.interval.high else "within"


@dataclass(frozen=True, eq=False)
class OnPath:
    """A trial's gaze at the instants of a profile, and where it deviates."""

    profile: Profile
    axes: Sequence[int]
    trace_deg: Floats
    deviation: Deviation

    @property
    def outlying_s(self) -> Floats:
        """The ``(k, 2)`` stretches that deviate, from the start of the norm's path."""
        return np.asarray(np.maximum(runs(self.deviation.outlying) - 0.5, 0) / GRID_HZ)


@dataclass(frozen=True, eq=False)
class Comparison:
    """How a trial differs from the controls. It says nothing of why."""

    observation: Observation
    reference: Reference
    #: ``None`` for a task whose events came in another order than the controls'.
    gaze: OnPath | None
    p_value: float | None
    #: Why there is no p-value.
    withheld: str | None
    #: How the trial's conditions differ from the controls'.
    notes: Sequence[str]

    @property
    def outlier_fraction(self) -> float | None:
        """The share of the judged instants that lie in the outlier region."""
        is_judged = self.gaze and self.gaze.deviation.judged.any()
        return self.gaze.deviation.fraction if self.gaze and is_judged else None

    @property
    def flagged(self) -> bool | None:
        """Whether the p-value reaches the norm's level."""
        level = self.reference.settings.level
        return None if self.p_value is None else self.p_value <= level + 1e-12

    def measures(self) -> dict[str, MeasureResult]:
        """Return each of the trial's measures beside its interval at the person's age."""
        results = {}
        for name, value in ({} if self.observation.fault else self.observation.measures).items():
            try:
                interval = self.reference.interval(name, self.observation.age)
                results[name] = MeasureResult(value, interval)
            except TooFewError as error:
                results[name] = MeasureResult(value, None, str(error))
        return results

    def parameters(self) -> list[dict[str, Any]]:
        """Return whether each of ``PAIRS`` lies in the controls' outlier region."""
        own = {} if self.observation.fault else self.observation.measures
        pairs = [(f"{axis}_{a}", f"{axis}_{b}") for axis in AXES for a, b in PAIRS]
        return [self._pair(*pair) for pair in pairs if set(pair) <= own.keys()]

    def _pair(self, first: str, second: str) -> dict[str, Any]:
        point = np.array([self.observation.measures[name] for name in (first, second)])
        found: dict[str, Any] = {"measures": [first, second]}
        found |= dict.fromkeys(("outlier", "p_value", "withheld"))
        try:
            cloud = self.reference.cloud(first, second)
            found["outlier"] = cloud.is_outlier(point)
            found["p_value"] = cloud.p_value(point)
        except TooFewError as error:
            found["withheld"] = str(error)
        return found

    def summary(self) -> dict[str, Any]:
        """Return everything as strict JSON."""
        trial = self.observation
        return {
            **{key: getattr(trial, key) for key in ("source", "trial", "subject", "origin")},
            "stimulus": self.reference.conditions.stimulus,
            "outlier_fraction": self.outlier_fraction,
            "p_value": self.p_value,
            "flagged": self.flagged,
            "withheld": self.withheld,
            "controls": self.reference.people_count,
            "control_trials": len(self.reference.people),
            "judged_instants": int(self.gaze.deviation.judged.sum()) if self.gaze else 0,
            "outlying_s": self.gaze.outlying_s.round(3).tolist() if self.gaze else [],
            "measures": {
                n: asdict(m) | {"position": m.position} for n, m in self.measures().items()
            },
            "parameters": self.parameters(),
            "notes": list(self.notes),
        }


def compare(norm: Norm, trial: Observation, own: Iterable[Observation] = ()) -> Comparison:
    """Test a trial, or raise ``RefusedError``. ``own`` are the same person's other trials."""
    if trial.origin != norm.origin:
        raise RefusedError(
            f"Simulated and real data cannot be mixed: this trial is {trial.origin}, "
            f"and the norm is {norm.origin}."
        )
    reference, gaze = _matching(norm, trial)
    if reference.is_personal and reference.holds(trial):
        raise RefusedError("This very trial is in the norm, so it cannot be tested against it.")
    if not reference.is_personal and any(map(reference.holds, [trial, *own])):
        raise RefusedError(
            "This person is one of the norm's controls, and would be compared with themselves."
        )
    notes = [*_trial_notes(trial, reference), *_equipment_notes(trial, reference, norm)]
    return Comparison(trial, reference, gaze, *_p_value(trial, gaze), notes)


def _p_value(trial: Observation, gaze: OnPath | None) -> tuple[float | None, str | None]:
    if trial.fault or gaze is None:
        shuffled = "This task's events come in a new order each time, so only measures compare."
        return None, trial.fault or shuffled
    if (judged := gaze.deviation.judged.mean()) < LEAST_JUDGED:
        return None, f"Only {judged:.0%} of the instants could be judged."
    try:
        return gaze.profile.p_value(gaze.deviation.fraction), None
    except TooFewError as error:
        return None, str(error)


def _matching(norm: Norm, trial: Observation) -> tuple[Reference, OnPath | None]:
    if trial.track is None:
        raise RefusedError("The trial has no gaze while a target was shown.")
    for reference in norm.references:
        profile, conditions = reference.profile, reference.conditions
        if profile and (trace_deg := reference.trace(trial)) is not None:
            if not np.isfinite(trace_deg).any(axis=0).all():
                raise RefusedError("The trial lacks an axis of gaze that the norm has.")
            return reference, OnPath(profile, conditions.axes, trace_deg, profile.test(trace_deg))
        if trial.shuffled and trial.shuffled == conditions.shuffled:
            return reference, None
    if trial.fault:  # Many late frames, for one, make the norm's own path unrecognisable.
        raise RefusedError(trial.fault)
    known = shorten("; ".join(each.conditions.stimulus for each in norm.references), 160)
    raise RefusedError(f"The norm has no controls for this stimulus, only for: {known}.")


def _trial_notes(trial: Observation, reference: Reference) -> Iterator[str]:
    if trial.excluded:
        yield f"The trial is excluded: {trial.excluded}"
    if trial.doubt:
        yield trial.doubt
    ages, most = reference.age_range, reference.conditions.most_exposures
    if ages and not reference.is_personal:
        if trial.age is None:
            yield "The person's age is unknown, so nothing is adjusted for it."
        elif not ages[0] <= trial.age <= ages[1]:
            yield f"The age of {trial.age} is outside the controls' {ages[0]} to {ages[1]}."
    if most and trial.exposure and trial.exposure > most:
        yield (
            f"This is viewing {trial.exposure} of the stimulus, and the controls had at most "
            f"{most}. People learn a repeated path."
        )


def _equipment_notes(trial: Observation, reference: Reference, norm: Norm) -> Iterator[str]:
    known = reference.conditions
    if trial.tracker and known.trackers and trial.tracker not in known.trackers:
        yield f"Another tracker: {trial.tracker}, against {', '.join(known.trackers)}."
    if trial.rate_hz and _is_unlike(trial.rate_hz, known.rates_hz, _SAME_RATE):
        rates = ", ".join(map(str, known.rates_hz))
        yield f"Another tracker or rate: {trial.rate_hz:.0f} Hz, against {rates} Hz."
    distances_cm = [screen.distance_cm for screen in known.screens]
    if trial.screen and _is_unlike(trial.screen.distance_cm, distances_cm, _SAME_DISTANCE):
        yield f"No control sat at about this distance, {trial.screen.distance_cm:g} cm."
    if known.delays_include_latency != (trial.delays_include_latency,):
        yield "The equipment's latency is taken out of only some of these trials."
    if norm.version != VERSION:
        yield f"The controls were measured by PursuitLab {norm.version}."


def _is_unlike(value: float, others: Sequence[float], share: float) -> bool:
    return bool(others) and all(abs(value - other) > share * other for other in others)
