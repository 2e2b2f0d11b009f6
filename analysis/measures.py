"""Everything that is measured on one trial without a model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from pursuitlab.analysis.cleaning import Gaze, Losses, clean
from pursuitlab.analysis.corrections import corrected_gaze, corrected_saccades
from pursuitlab.analysis.following import LEAST_RATE_HZ, Unfit, why_unfit
from pursuitlab.analysis.pursuit import PursuitFit, fit_pursuit
from pursuitlab.analysis.quality import Quality, judge
from pursuitlab.analysis.resampling import Resampled, resample
from pursuitlab.analysis.saccades import Saccades, find_saccades
from pursuitlab.analysis.support import (
    AxisMeasures,
    SaccadeMeasures,
    supported_pursuit,
    supported_saccades,
    withheld_axis,
)
from pursuitlab.analysis.target_path import TargetLog, read_log
from pursuitlab.analysis.tasks.table import PURSUIT_TASKS
from pursuitlab.analysis.track import Track
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import AXES, Recording
from pursuitlab.records.task import Task

#: While saccades this large can hide, the search for them and the fit improve each other in turn.
CLEAN_DEG, PASSES = 0.5, 3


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
    #: The cleaned gaze and its saccades, with the known latency taken off their times.
    gaze: Gaze | None
    found: Saccades | None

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
    if gaze := gaze and corrected_gaze(gaze, recording.corrections):
        gaze = replace(gaze, time_s=gaze.time_s - latency_s)
    grid = None if gaze is None or log is None else resample(gaze, log)
    unfit = {axis: _why_unfit(axis, gaze, log, grid) for axis in range(len(AXES))}
    if recording.task not in PURSUIT_TASKS:
        unfit = dict.fromkeys(unfit, Unfit.OTHER_TASK)
    followed = [axis for axis, why in unfit.items() if why is None]
    found = None if gaze is None else _saccades(gaze, grid, followed, recording.task)
    if gaze and found:
        found = corrected_saccades(found, gaze, recording.corrections, latency_s)
    axes = {axis: withheld_axis(why.value) for axis, why in unfit.items() if why is not None}
    track = None
    if grid is not None and found is not None:
        track = grid.track(found)
        axes |= {axis: supported_pursuit(_fit(grid, found, axis), found) for axis in followed}
    saccades = supported_saccades(gaze, found)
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
        gaze=gaze,
        found=found,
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


def _saccades(
    gaze: Gaze, grid: Resampled | None, followed: list[int], task: Task | None
) -> Saccades:
    """Find saccades at the tracker's rate, against the pursuit that a first pass finds.

    Against the target's own velocity, a slow or late eye would seem to make one long saccade.
    """
    if task not in PURSUIT_TASKS:  # None is expected, so a slow saccade cannot pass for pursuit.
        return find_saccades(gaze, np.zeros_like(gaze.position_deg))
    # Against a ramp's sudden start, the eye's gradual one would seem a saccade too.
    if grid is None or not followed or task == "step_ramp":
        return find_saccades(gaze)
    found = find_saccades(grid.gaze)
    for _ in range(PASSES):
        pursuit_deg = np.zeros_like(gaze.position_deg)
        for axis in followed:
            if fit := _fit(grid, found, axis):
                seen_deg = grid.path.smooth_at(axis, gaze.time_s - fit.latency_s)
                pursuit_deg[gaze.axes.index(axis)] = fit.gain * seen_deg
        found = find_saccades(gaze, pursuit_deg)
        if found.threshold_deg < CLEAN_DEG:
            break
    return found


def _fit(grid: Resampled, saccades: Saccades, axis: int) -> PursuitFit | None:
    return fit_pursuit(grid.gaze_on(axis), grid.path.smooth_deg[axis], grid.smooth(saccades))
