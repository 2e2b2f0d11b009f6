"""Everything that is measured on one trial without a model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from pursuitlab.analysis.cleaning import Gaze, Losses, clean
from pursuitlab.analysis.following import LEAST_GAZE_S, LEAST_RATE_HZ, Unfit, why_unfit
from pursuitlab.analysis.pursuit import PursuitFit, fit_pursuit
from pursuitlab.analysis.quality import DOUBTFUL_RATE_HZ, Quality, judge
from pursuitlab.analysis.resampling import Resampled, resample
from pursuitlab.analysis.saccades import Saccades, find_saccades
from pursuitlab.analysis.target_path import TargetLog, read_log
from pursuitlab.analysis.track import Track
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import AXES, Recording

#: A measure with a larger standard error is withheld.
GAIN_ERROR_LIMIT = 0.06
LATENCY_ERROR_LIMIT_S = 0.025
#: If saccades this large can hide in the noise, they can be neither counted nor removed.
HIDDEN_SACCADE_LIMIT_DEG = 1.5
#: Below this gain there is too little pursuit to have a latency.
LEAST_TIMED_GAIN = 0.1
TOO_NOISY = "The gaze is too noisy to tell small saccades from pursuit."


@dataclass(frozen=True)
class AxisMeasures:
    """Pursuit on one axis. ``withheld`` gives the reason for each measure that is None."""

    pursuit_gain: float | None
    pursuit_latency_s: float | None
    withheld: dict[str, str]


@dataclass(frozen=True)
class SaccadeMeasures:
    """Saccades in any direction. Their rate is per second of usable gaze."""

    count: int | None = None
    rate_hz: float | None = None
    median_amplitude_deg: float | None = None
    withheld: str | None = None


@dataclass(frozen=True, eq=False)
class Measures:
    """A trial's quality, events and pursuit, and the track that its models are fitted on."""

    samples: int
    rate_hz: float | None
    duration_s: float
    delays_include_latency: bool
    quality: Quality
    saccades: SaccadeMeasures
    axes: Mapping[str, AxisMeasures]
    track: Track | None
    saccades_s: Floats
    losses: Losses
    unfit: Mapping[int, Unfit | None]

    def summary(self) -> dict[str, Any]:
        """Return the measures as strict JSON, with None for whatever is withheld."""
        return {
            "samples": self.samples,
            "rate_hz": self.rate_hz,
            "duration_s": self.duration_s,
            "delays_include_latency": self.delays_include_latency,
            "quality": asdict(self.quality),
            "saccades": asdict(self.saccades),
            "axes": {name: asdict(axis) for name, axis in self.axes.items()},
        }

    def curves(self) -> dict[str, Floats]:
        """Return each kind of event as ``(k, 2)`` starts and ends on the recording's time axis."""
        return {
            "saccades_s": self.saccades_s,
            "blinks_s": self.losses.blinks_s,
            "gaps_s": self.losses.gaps_s,
        }

    def unfit_reason(self, axis_index: int) -> str | None:
        """Return why no model or gain may be reported on an axis, or None if they may."""
        why = self.unfit[axis_index]
        return None if why is None else why.value


def measure(recording: Recording) -> Measures:
    """Measure one trial. Whatever its data cannot support is withheld, with the reason."""
    log = read_log(recording.target)
    gaze, losses = clean(recording, None if log is None else log.time_s[[0, -1]])
    latency_s = recording.latency_s or 0.0
    if gaze is not None:
        gaze = replace(gaze, time_s=gaze.time_s - latency_s)
    grid = None if gaze is None or log is None else resample(gaze, log)
    unfit = {axis: _why_unfit(axis, gaze, log, grid) for axis in range(len(AXES))}
    followed = [axis for axis, why in unfit.items() if why is None]
    found = None if gaze is None else _saccades(gaze, grid, followed)
    axes = {axis: _withheld(why.value) for axis, why in unfit.items() if why is not None}
    track = None
    if grid is not None and found is not None:
        track = grid.track(found)
        axes |= {axis: _supported(_fit(grid, found, axis), found) for axis in followed}
    saccades = _counted(gaze, found)
    counted_s = np.empty((0, 2)) if found is None or saccades.withheld else found.spans_s
    samples = len(recording.time_s)
    return Measures(
        samples=samples,
        rate_hz=recording.rate_hz if samples > 1 else None,
        duration_s=float(np.ptp(recording.time_s)) + 1 / recording.rate_hz if samples > 1 else 0.0,
        delays_include_latency=recording.latency_s is None,
        quality=judge(recording, gaze, losses, unfit),
        saccades=saccades,
        axes={AXES[axis]: axes[axis] for axis in unfit if _is_recorded(recording, axis)},
        track=track,
        saccades_s=counted_s + latency_s,
        losses=losses,
        unfit=unfit,
    )


def _is_recorded(recording: Recording, axis: int) -> bool:
    target = [] if recording.target is None else [recording.target.position_deg]
    return any(np.isfinite(each[:, axis]).any() for each in (*recording.eyes_deg.values(), *target))


def _why_unfit(
    axis: int, gaze: Gaze | None, log: TargetLog | None, grid: Resampled | None
) -> Unfit | None:
    if log is None or axis not in log.axes:
        return Unfit.NO_TARGET
    if np.ptp(log.position_deg[log.axes.index(axis)]) == 0:
        return Unfit.STILL_TARGET
    if gaze is None or axis not in gaze.axes:
        return Unfit.NO_GAZE
    if gaze.rate_hz < LEAST_RATE_HZ:
        return Unfit.SLOW_TRACKER
    if grid is None:
        return Unfit.LITTLE_GAZE
    return why_unfit(grid.gaze_on(axis), grid.path.position_deg[axis], grid.gaze.usable)


def _saccades(gaze: Gaze, grid: Resampled | None, followed: list[int]) -> Saccades:
    """Find saccades at the tracker's rate, against the pursuit that a first pass finds.

    Against the target's own velocity, a slow or late eye would seem to make one long saccade.
    """
    if grid is None or not followed:
        return find_saccades(gaze)
    rough = find_saccades(grid.gaze)
    pursuit_deg = np.zeros_like(gaze.position_deg)
    for axis in followed:
        if fit := _fit(grid, rough, axis):
            pursuit_deg[gaze.axes.index(axis)] = fit.gain * np.interp(
                gaze.time_s - fit.latency_s, grid.path.time_s, grid.path.smooth_deg[axis]
            )
    return find_saccades(gaze, pursuit_deg)


def _fit(grid: Resampled, saccades: Saccades, axis: int) -> PursuitFit | None:
    return fit_pursuit(grid.gaze_on(axis), grid.path.smooth_deg[axis], grid.smooth(saccades))


def _withheld(reason: str) -> AxisMeasures:
    return AxisMeasures(None, None, {"pursuit_gain": reason, "pursuit_latency_s": reason})


def _supported(fit: PursuitFit | None, saccades: Saccades) -> AxisMeasures:
    """Keep what the data support of a fit."""
    if fit is None:
        return _withheld(
            "Too little was recorded between saccades while the target moved smoothly."
        )
    if saccades.threshold_deg > HIDDEN_SACCADE_LIMIT_DEG:
        return _withheld(TOO_NOISY)
    if fit.gain_error > GAIN_ERROR_LIMIT:
        return _withheld("The pursuit is too brief or too uneven to have one gain.")
    if fit.gain < LEAST_TIMED_GAIN:
        reason = "The eye made too little smooth movement to time it."
    elif fit.latency_error_s > LATENCY_ERROR_LIMIT_S:
        reason = "The target's velocity changed too little to time this pursuit."
    else:
        return AxisMeasures(fit.gain, fit.latency_s, {})
    return AxisMeasures(fit.gain, None, {"pursuit_latency_s": reason})


def _counted(gaze: Gaze | None, found: Saccades | None) -> SaccadeMeasures:
    if gaze is None or found is None or gaze.usable.sum() < LEAST_GAZE_S * gaze.rate_hz:
        return SaccadeMeasures(withheld="There is too little usable gaze to count saccades.")
    if gaze.rate_hz < DOUBTFUL_RATE_HZ:
        return SaccadeMeasures(withheld="The tracker is too slow to count saccades.")
    if found.threshold_deg > HIDDEN_SACCADE_LIMIT_DEG:
        return SaccadeMeasures(withheld=TOO_NOISY)
    count = len(found.spans_s)
    median_deg = float(np.median(found.amplitudes_deg)) if count else None
    return SaccadeMeasures(count, count * gaze.rate_hz / int(gaze.usable.sum()), median_deg)
