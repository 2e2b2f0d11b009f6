"""Builds a norm from the controls' trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pursuitlab.analysis.norms.norm import Conditions, Norm, Reference
from pursuitlab.analysis.norms.observation import Observation, require_one_origin
from pursuitlab.analysis.norms.paths import copies_of, signature_of
from pursuitlab.analysis.norms.profile import TooFewError, build_profile, require_controls
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.analysis.norms.stimuli import Showings, by_stimulus
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.version import VERSION

#: Trials times instants, over all stimuli: 10,000 trials of 26 s.
MAX_POINTS = 16_000_000
_TOO_LITTLE_GAZE = "It has no gaze while a target was shown."


@dataclass(frozen=True, eq=False)
class Built:
    """A norm, the trials that are in it, and why each of the others is not."""

    norm: Norm
    used: Sequence[Observation]
    left_out: Mapping[Observation, str]


def build_norm(controls: Sequence[Observation], settings: NormSettings | None = None) -> Built:
    """Return a norm with a part for each stimulus that enough of the controls have followed."""
    settings = settings or NormSettings()
    require_one_origin(controls)
    if sum(len(each.track.time_s) for each in controls if each.track) > MAX_POINTS:
        hours = MAX_POINTS / 60 / 3600
        raise PursuitLabError(f"a norm holds at most {hours:.0f} hours of gaze, and this is more")
    left_out = {each: each.unusable or _TOO_LITTLE_GAZE for each in controls}
    references, used, stimuli = [], [], by_stimulus(controls)
    is_personal = len({each.person for each in controls}) == 1
    for showings in stimuli:
        kept, traces_deg, axes = _distinct(showings, left_out)
        try:
            if not is_personal:  # Else one control's repeats would pass for a group.
                require_controls(_people(kept), settings)
            references.append(_reference(showings, kept, traces_deg, axes, settings))
            used += kept
        except TooFewError as error:
            others = f"{len(kept)} of the {len(controls)} trials show this stimulus. "
            left_out |= dict.fromkeys(kept, others * (len(stimuli) > 1) + str(error))
    if not references:
        raise TooFewError(_nothing_built(left_out, stimuli))
    for each in used:
        del left_out[each]
    return Built(Norm(settings, controls[0].origin, references, VERSION), used, left_out)


def _nothing_built(left_out: Mapping[Observation, str], stimuli: Sequence[Showings]) -> str:
    if not left_out:
        return "no norm was built: there are no trials of controls"
    example = stimuli[0].observations[0] if stimuli else next(iter(left_out))
    return f"no norm was built. {example.name}: {left_out[example]}"


def _distinct(
    showings: Showings, left_out: dict[Observation, str]
) -> tuple[list[Observation], Floats | None, list[int]]:
    """Return the trials that have the usual axes and are no copy of another, in no given order.

    With them come their traces, if all took one path, and those axes.
    """
    trials, on_path = showings.observations, all(t is not None for t in showings.traces_deg)
    traces_deg = np.array(showings.traces_deg if on_path else list(map(signature_of, trials)))
    has_axis = np.isfinite(traces_deg).any(axis=1)
    axes = np.flatnonzero(has_axis.sum(axis=0) * 2 >= has_axis.sum(axis=0).max()).tolist()
    traces_deg, kept = traces_deg[..., axes], []
    for index, trial in enumerate(trials):
        if not has_axis[index, axes].all():
            left_out[trial] = "It lacks an axis of gaze that the other controls have."
        elif len(copies := copies_of(traces_deg[index], traces_deg[:index])):
            left_out[trial] = f"It is the same recording as {trials[copies[0]].name}."
        else:
            kept.append(index)
    # The order of the sources would tell whose trace is whose.
    kept.sort(key=lambda index: np.nansum(traces_deg[index]) * 1e3 % 1)
    return [trials[index] for index in kept], traces_deg[kept] if on_path else None, axes


def _people(trials: Sequence[Observation]) -> Ints:
    numbers = {person: n for n, person in enumerate(dict.fromkeys(t.person for t in trials))}
    return np.array([numbers[trial.person] for trial in trials], dtype=np.int64)


def _reference(
    showings: Showings,
    trials: Sequence[Observation],
    traces_deg: Floats | None,
    axes: list[int],
    settings: NormSettings,
) -> Reference:
    measures = list(dict.fromkeys(name for trial in trials for name in trial.measures))
    reference = Reference(
        conditions=_conditions(showings, trials, axes),
        settings=settings,
        path_deg=showings.path_deg,
        profile=None,
        signatures_deg=np.array([signature_of(trial) for trial in trials]),
        people=_people(trials),
        ages=np.array([trial.age for trial in trials], dtype=float),
        measures=measures,
        values=np.array([[t.measures.get(name, np.nan) for name in measures] for t in trials]),
    )
    require_controls(reference.units, settings)
    if traces_deg is None:
        return reference
    return replace(reference, profile=build_profile(traces_deg, reference.units, settings))


def _conditions(showings: Showings, trials: Sequence[Observation], axes: list[int]) -> Conditions:
    return Conditions(
        stimulus=showings.label[:300],
        task=showings.task,
        shuffled=showings.first.shuffled,
        axes=tuple(axes),
        trackers=tuple(sorted({trial.tracker for trial in trials if trial.tracker})),
        rates_hz=tuple(sorted({round(trial.rate_hz) for trial in trials if trial.rate_hz})),
        screens=tuple(dict.fromkeys(trial.screen for trial in trials if trial.screen)),
        most_exposures=max((trial.exposure for trial in trials if trial.exposure), default=None),
        delays_include_latency=tuple(sorted({trial.delays_include_latency for trial in trials})),
    )
