"""The scale of an EOG signal, from saccades between known points and never from pursuit."""

from dataclasses import dataclass, field

import numpy as np

from pursuitlab.analysis.cleaning import clean
from pursuitlab.analysis.eog.highpass import with_found_highpass
from pursuitlab.analysis.eog.steps import Fixations, Pieces, StepFit, fit_steps, fixations_of
from pursuitlab.analysis.eog.verdict import (
    AxisFigures,
    amplifier_faults,
    axis_faults,
    resolution_faults,
)
from pursuitlab.analysis.quality import DIRECTIONS, Fault, Verdict
from pursuitlab.analysis.saccades import find_saccades
from pursuitlab.records.arrays import Bools, Floats, Records
from pursuitlab.records.eog.conversion import Amplifier, EogScale, Pair, blinks
from pursuitlab.records.eog.signal import before_highpass
from pursuitlab.records.recording import AXES, Recording, Target

LEAST_STEPS, LEAST_RECHECK_STEPS = 4, 2
#: A channel or a recheck whose scale is less sure than this share of it gives none.
USELESS_ERROR, USELESS_RECHECK_ERROR = 0.2, 0.08
#: Two channels whose directions are closer than this sine (20°) measure one thing.
LEAST_INDEPENDENCE = 0.35
MAINS_HZ = (50.0, 60.0)
TOO_FEW_STEPS = f"Fewer than {LEAST_STEPS} steps of the target were recorded."


@dataclass(frozen=True)
class EogFit:
    """A scale, or the ``problem`` that left none. ``axes`` has ``x`` and ``y`` if measured."""

    scale: EogScale | None
    problem: str | None
    verdict: Verdict
    remarks: list[str] = field(default_factory=list)
    axes: dict[str, AxisFigures] = field(default_factory=dict)
    #: About the smallest saccade that the analysis of a trial could find in this signal.
    smallest_saccade_deg: float | None = None


@dataclass(frozen=True, eq=False)
class _Channel:
    """A channel that follows the eye. ``uv_per_deg`` is its response to x and to y."""

    index: int
    pieces: Pieces
    fit: StepFit
    uv_per_deg: Floats
    scale_error: float
    rest_uv: float
    noise_uv: float
    drift_uv_s: float


def fit_eog_scale(samples: Records, target: Target, amplifier: Amplifier) -> EogFit:
    """Calibrate from rows of ``GAZE`` recorded while the target stepped between points."""
    declared = Amplifier(**amplifier.model_dump(include=set(Amplifier.model_fields)))
    time_s, fixations = np.array(samples["time_s"]), fixations_of(target)
    present = np.isfinite(samples["eog_uv"])
    if present.sum(axis=0).max() < 3:
        return EogFit(None, "No samples came from the amplifier.", "repeat")
    found = _with_found_mains(declared, samples)
    clean_uv = found.clean_uv(samples)
    open_eyes: Bools = np.ones(len(time_s), dtype=bool)
    # Blinks can be found only once there is a scale, which is then fitted again without them.
    for _ in range(2):
        used = _with_highpass(found, fixations, time_s, clean_uv, open_eyes)
        outcomes = {
            index: _fit_channel(index, used, fixations, time_s, clean_uv[index], open_eyes)
            or _why_useless(index, samples, clean_uv[index], fixations)
            for index in np.flatnonzero(present.any(axis=0)).tolist()
        }
        problems = list(dict.fromkeys(each for each in outcomes.values() if isinstance(each, str)))
        by_axis = _by_axis([each for each in outcomes.values() if isinstance(each, _Channel)])
        if not by_axis:
            return EogFit(None, " ".join(problems), "repeat")
        scale = _scale(used, by_axis)
        open_eyes = ~blinks(time_s, scale.drifting_deg(time_s, clean_uv)[1], target)
    faults: list[Fault] = [("doubtful", problem) for problem in problems]
    if len(by_axis) < len(outcomes):
        only = f"Only {DIRECTIONS[min(by_axis)]} gaze will be measured."
        faults.append(("doubtful", only if problems else f"Both channels move alike. {only}"))
    axes = {axis: _figures(axis, by_axis[axis], samples, clean_uv) for axis in sorted(by_axis)}
    faults += amplifier_faults(declared, used)
    return _judged(scale, axes, faults, _smallest_saccade_deg(scale, samples, target))


def recheck_eog_scale(scale: EogScale, samples: Records, target: Target) -> float | None:
    """Return the present sensitivity over the calibrated one, or None if the steps do not tell."""
    changes = []
    for axis, pieces, axis_deg in _resting_axes(scale, samples, target):
        steps_deg = pieces.steps_deg[:, [axis]]
        if np.count_nonzero(steps_deg) >= LEAST_RECHECK_STEPS:
            fit = fit_steps(pieces, pieces.changes(axis_deg), steps_deg, pieces.drift_terms(1))
            changes.append((fit.per_deg[0], fit.per_deg_error[0] ** -2.0))
    if not changes:
        return None
    ratios, weights = np.array(changes).T
    ratio = float(np.average(ratios, weights=weights))
    return ratio if weights.sum() ** -0.5 < USELESS_RECHECK_ERROR * ratio else None


def validation_gaze_deg(scale: EogScale, samples: Records, target: Target) -> Floats:
    """Return ``(n, 2)`` gaze in which no point's own position has been used to correct it.

    EOG has no zero of its own, so each point is measured from the fixation before it, and holds
    the errors of both. The first point thus has no gaze: open with one that is not scored.
    """
    time_s, fixations = samples["time_s"], fixations_of(target)
    gaze_deg = np.full((len(samples), 2), np.nan)
    for axis, pieces, axis_deg in _resting_axes(scale, samples, target):
        speeds_deg_s = (pieces.changes(axis_deg) / pieces.lapses_s)[~pieces.stepped]
        steady_deg = axis_deg - time_s * (np.median(speeds_deg_s) if len(speeds_deg_s) else 0.0)
        zeros_deg = pieces.levels(steady_deg) - fixations.points_deg[pieces.owners, axis]
        for owner, span_s in enumerate(fixations.spans_s):
            if earlier := int(np.searchsorted(pieces.owners, owner)):
                rows = slice(*np.searchsorted(time_s, span_s))
                gaze_deg[rows, axis] = steady_deg[rows] - zeros_deg[earlier - 1]
    return gaze_deg


def _resting_axes(
    scale: EogScale, samples: Records, target: Target
) -> list[tuple[int, Pieces, Floats]]:
    """Return each axis that was seen, with its fixations and its angle without blinks."""
    if len(samples) < 3:
        return []
    time_s, fixations = np.array(samples["time_s"]), fixations_of(target)
    axes_deg = scale.drifting_deg(time_s, scale.amplifier.clean_uv(samples))
    axes_deg[:, blinks(time_s, axes_deg[1], target)] = np.nan
    pieces = [Pieces(fixations, time_s, np.isfinite(axis_deg)) for axis_deg in axes_deg]
    return [(axis, each, axes_deg[axis]) for axis, each in enumerate(pieces) if each.rows]


def _with_found_mains(declared: Amplifier, samples: Records) -> Amplifier:
    """Take the other mains frequency if filtering there leaves a far smoother signal."""
    other_hz = max(MAINS_HZ, key=lambda each_hz: abs(each_hz - declared.mains_hz))
    other = declared.model_copy(update={"mains_hz": other_hz})
    left_uv = [np.nansum(np.abs(np.diff(each.clean_uv(samples)))) for each in (declared, other)]
    return other if left_uv[1] < 0.9 * left_uv[0] else declared


def _with_highpass(
    declared: Amplifier, fixations: Fixations, time_s: Floats, clean_uv: Floats, open_eyes: Bools
) -> Amplifier:
    live_uv = clean_uv[np.isfinite(clean_uv).mean(axis=1) > 0.5]
    pieces = Pieces(fixations, time_s, np.isfinite(live_uv).all(axis=0) & open_eyes)
    if len(live_uv) == 0 or pieces.stepped.sum() < LEAST_STEPS:
        return declared
    centred_uv = live_uv - np.nanmean(live_uv, axis=1, keepdims=True)
    steps_deg = pieces.steps_deg[:, pieces.steps_deg.any(axis=0)]
    return with_found_highpass(declared, pieces, time_s, centred_uv, steps_deg)


def _fit_channel(
    index: int,
    amplifier: Amplifier,
    fixations: Fixations,
    time_s: Floats,
    clean_uv: Floats,
    open_eyes: Bools,
) -> _Channel | None:
    pieces = Pieces(fixations, time_s, np.isfinite(clean_uv) & open_eyes)
    moved = pieces.steps_deg.any(axis=0)
    if pieces.stepped.sum() < LEAST_STEPS:
        return None
    corner_hz, poles = amplifier.highpass_hz, amplifier.highpass_poles
    rest_uv = float(np.nanmean(clean_uv))
    input_uv = before_highpass(time_s, clean_uv - rest_uv, corner_hz, poles)
    drift = pieces.drift_terms(2)
    fit = fit_steps(pieces, pieces.changes(input_uv), pieces.steps_deg[:, moved], drift)
    main = np.argmax(np.abs(fit.per_deg))
    if not fit.per_deg_error[main] < USELESS_ERROR * abs(fit.per_deg[main]):
        return None
    drift_uv_s = fit.drift_per_s
    if corner_hz:
        # Integrated once for each stage, an error of the resting level passes for drift.
        since_s = pieces.middles_s - time_s[0]
        trend = np.polyfit(since_s, drift_uv_s, poles - 1)
        rest_uv += float(trend[0]) / (2 * np.pi * corner_hz) ** poles
        drift_uv_s = drift_uv_s - np.polyval(trend, since_s)
    uv_per_deg = np.zeros(2)
    uv_per_deg[moved] = fit.per_deg
    error = float(fit.per_deg_error[main] / abs(fit.per_deg[main]))
    noise_uv, rms_uv_s = pieces.noise(input_uv), float(np.sqrt(np.mean(drift_uv_s**2)))
    return _Channel(index, pieces, fit, uv_per_deg, error, rest_uv, noise_uv, rms_uv_s)


def _why_useless(index: int, samples: Records, clean_uv: Floats, fixations: Fixations) -> str:
    name, raw_uv = f"The {DIRECTIONS[index]} channel", samples["eog_uv"][:, index]
    if np.nanmin(raw_uv) == np.nanmax(raw_uv):
        return f"{name} is flat or stuck at a limit. Check its leads and the choice of column."
    if _saturated_share(raw_uv, clean_uv) > 0.2:
        return f"{name} is saturated. Check its electrodes, or lower the amplifier's gain."
    if Pieces(fixations, samples["time_s"], np.isfinite(raw_uv)).stepped.sum() < LEAST_STEPS:
        return TOO_FEW_STEPS
    return (
        f"{name} shows no saccades that match the target's steps: it is too noisy, its "
        "electrodes are loose, or the person did not follow."
    )


def _saturated_share(raw_uv: Floats, clean_uv: Floats) -> float:
    return float(np.isnan(clean_uv[np.isfinite(raw_uv)]).mean())


def _by_axis(channels: list[_Channel]) -> dict[int, _Channel]:
    """Give each axis the channel that follows it, so that swapped leads do no harm."""
    if len(channels) == 2:
        directions = np.array([c.uv_per_deg / np.linalg.norm(c.uv_per_deg) for c in channels])
        if abs(np.linalg.det(directions)) > LEAST_INDEPENDENCE:
            return dict(enumerate(channels[i] for i in np.argsort(-np.abs(directions[:, 0]))))
    best = sorted(channels, key=lambda channel: channel.scale_error)[:1]
    return {int(np.argmax(np.abs(channel.uv_per_deg))): channel for channel in best}


def _scale(amplifier: Amplifier, by_axis: dict[int, _Channel]) -> EogScale:
    axes, indices = list(by_axis), [channel.index for channel in by_axis.values()]
    weights, rest_uv = np.zeros((2, 2)), np.zeros(2)
    weights[np.ix_(axes, indices)] = np.linalg.inv([c.uv_per_deg[axes] for c in by_axis.values()])
    rest_uv[indices] = [channel.rest_uv for channel in by_axis.values()]
    x, y = (_pair(weights[axis]) if axis in by_axis else None for axis in range(2))
    return EogScale(amplifier=amplifier, deg_per_uv=(x, y), rest_uv=_pair(rest_uv))


def _pair(values: Floats) -> Pair:
    return float(values[0]), float(values[1])


def _figures(axis: int, channel: _Channel, samples: Records, clean_uv: Floats) -> AxisFigures:
    own_uv, other_uv = np.abs(channel.uv_per_deg[[axis, 1 - axis]]).tolist()
    raw_uv, cleaned_uv = samples["eog_uv"][:, channel.index], clean_uv[channel.index]
    stepped = channel.pieces.steps_deg[:, axis] != 0
    return AxisFigures(
        uv_per_deg=own_uv,
        scale_error=channel.scale_error,
        cross_talk=other_uv / own_uv,
        noise_deg=channel.noise_uv / own_uv,
        drift_deg_s=channel.drift_uv_s / own_uv,
        hum_uv=float(np.nanstd(raw_uv - cleaned_uv)),
        saturated=_saturated_share(raw_uv, cleaned_uv),
        steps=int(stepped.sum()),
        missed_steps=int(channel.fit.ignored[stepped].sum()),
    )


def _smallest_saccade_deg(scale: EogScale, samples: Records, target: Target) -> float | None:
    eyes_deg = {"gaze": scale.gaze_deg(samples, target)}
    gaze, _ = clean(Recording("calibration", np.array(samples["time_s"]), eyes_deg), None)
    return None if gaze is None else find_saccades(gaze).threshold_deg


def _judged(
    scale: EogScale, axes: dict[int, AxisFigures], faults: list[Fault], smallest_deg: float | None
) -> EogFit:
    for axis, figures in axes.items():
        faults += axis_faults(axis, figures, alone=len(axes) == 1)
    faults += resolution_faults(smallest_deg or 0.0)
    order: list[Verdict] = ["repeat", "doubtful", "good"]
    faults.sort(key=lambda fault: order.index(fault[0]))
    verdict = faults[0][0] if faults else "good"
    named = {AXES[axis]: figures for axis, figures in axes.items()}
    return EogFit(scale, None, verdict, [words for _, words in faults], named, smallest_deg)
