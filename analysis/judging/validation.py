"""The error that a model makes on the tracker's own samples of trials that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.corrections import LEFT_OUT, corrected_spans_s
from pursuitlab.analysis.eyes import mean_gaze
from pursuitlab.analysis.judging.held_out import rmse
from pursuitlab.analysis.measures import Measures
from pursuitlab.analysis.models.interface import SETTLING_SAMPLES, Model, Series
from pursuitlab.analysis.series import during
from pursuitlab.analysis.target_path import read_log
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording


@dataclass(frozen=True, eq=False)
class Scored:
    """One axis of a trial: its target on the grid, and samples at fractional steps of that grid."""

    target: Floats
    steps: Floats
    observed: Floats


def on_track(series: Series) -> Scored:
    """Score a signal that exists only on the grid, as the smooth velocity does."""
    return Scored(series.target, series.rows.astype(float), series.observed)


def on_samples(series: Series, recording: Recording, measures: Measures, axis: int) -> Scored:
    """Score every sample after the first second that is not lost, left out or without a target."""
    log, track, losses = read_log(recording.target), measures.track, measures.losses
    if log is None or track is None:
        raise ValueError("a series has a track and a target")
    axes, gaze_deg, _ = mean_gaze(recording)
    time_s = recording.time_s - (recording.latency_s or 0.0)
    steps = (time_s - track.time_s[0]) * GRID_HZ
    left_out_s = corrected_spans_s(recording.corrections, LEFT_OUT)
    valid = (
        np.isfinite(gaze_deg).all(axis=0)
        & ~during(np.vstack((losses.blinks_s, losses.gaps_s, left_out_s)), recording.time_s)
        & (np.interp(time_s, log.time_s, log.known) > 0.99)
        & (steps > SETTLING_SAMPLES - 1e-3)
        & (steps < len(series.target) - 1 + 1e-3)
    )
    return Scored(series.target, steps[valid], gaze_deg[axes.index(axis), valid])


def validation_rmse(model: Model, trials: Sequence[Scored]) -> float | None:
    """Return the mean of the trials' free-run errors, with straight lines between grid steps."""
    return rmse(
        [
            trial.observed
            - np.interp(trial.steps, np.arange(len(trial.target)), model.simulate(trial.target))
            for trial in trials
            if len(trial.steps)
        ]
    )
