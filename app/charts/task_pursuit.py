"""The charts of sinusoidal and step-ramp pursuit."""

import numpy as np

from pursuitlab.analysis.events.with_target import SACCADE_CLASSES
from pursuitlab.analysis.tasks.step_ramp import (
    OPEN_LOOP_S,
    VELOCITY_S,
    fit_onset,
    mean_speed_deg_s,
    mean_velocity_deg_s,
)
from pursuitlab.app.charts.chart import Chart, Line, Sheet, dots
from pursuitlab.app.charts.task_view import TaskView, from_zero, gains
from pursuitlab.app.charts.traces import TIME_LABEL

_PHASE_BINS = 36
_FROM_START = "Time from the ramp's start (ms)"


def sine(view: TaskView) -> Sheet:
    """Return the trace, the mean cycle of velocity, the saccades and each half-cycle's gain."""
    return [
        [view.course(), _mean_cycle(view)],
        [_saccades(view), gains(view, "Gain of each half-cycle", "Half-cycle")],
    ]


def step_ramp(view: TaskView) -> Sheet:
    """Return the trace, the aligned ramps, their mean velocity with its fit, and their gains."""
    is_valid = [row["fault"] is None for row in view.task["rows"]]
    lines = view.aligned("Not measured", "lost", [not each for each in is_valid])
    lines += view.aligned("Gaze", "gaze", is_valid)
    reach_deg = 0.6 * max((row["speed_deg_s"] for row in view.task["rows"]), default=1)
    aligned = Chart(
        "Aligned on the ramp",
        _FROM_START,
        "Along the ramp (°)",
        lines,
        x_range=(-100, 700),
        y_range=(-0.2 * reach_deg, reach_deg),
        empty=view.why("gain"),
    )
    return [
        [view.course(), aligned],
        [_mean_velocity(view), gains(view, "Steady-state gain of each ramp", "Ramp")],
    ]


def _mean_cycle(view: TaskView) -> Chart:
    phase_deg, velocity = view.stacked("folded", 2).T
    bins = (phase_deg / 360 * _PHASE_BINS).astype(int) % _PHASE_BINS
    counts = np.bincount(bins, minlength=_PHASE_BINS)
    mean = np.bincount(bins, velocity, _PHASE_BINS) / np.where(counts, counts, np.nan)
    middles_deg = (np.arange(_PHASE_BINS) + 0.5) * 360 / _PHASE_BINS
    cycle_deg = np.linspace(0, 360, 73, dtype=float)
    lines = [
        Line("Target", "target", cycle_deg, np.sin(np.radians(cycle_deg))),
        Line("Gaze", "gaze", middles_deg, mean),
    ]
    return Chart(
        "Mean velocity without saccades",
        "Phase of the cycle (°)",
        "Share of peak",
        [] if view.why("gain") else lines,
        empty=view.why("gain"),
    )


def _saccades(view: TaskView) -> Chart:
    saccades = [saccade for row in view.own_rows for saccade in row["saccades"]]
    lines = [
        line
        for name in (*SACCADE_CLASSES, "")
        for line in dots(
            name.capitalize() or "Unclassed",
            {"": "guide", "intrusive": "warning"}.get(name, name),
            [(s["time_s"], s["amplitude_deg"]) for s in saccades if s["class"] == name],
        )
    ]
    why, time_s = view.why("saccade_rate_hz"), view.trial.recording.time_s
    return Chart(
        "Saccades" + ", this trial" * (len(view.results) > 1),
        TIME_LABEL,
        "Amplitude (°)",
        [] if why else lines,
        x_range=(time_s[0], time_s[-1]) if lines else None,
        y_range=from_zero(lines, "y", 2),
        empty=why or "None was found",
    )


def _mean_velocity(view: TaskView) -> Chart:
    lines, rows = [], view.rows
    if rows:
        speed_deg_s = mean_speed_deg_s(rows)
        target_deg_s = np.array([0, 0, speed_deg_s, speed_deg_s])
        lines = [
            Line("Target", "target", np.array([-100.0, 0, 0, 700]), target_deg_s),
            Line("Gaze", "gaze", 1000 * VELOCITY_S, mean_velocity_deg_s(rows)),
        ]
    if not view.why("latency_s") and (onset := fit_onset(rows)):
        corners_s = np.append(
            VELOCITY_S[0], onset.latency_s + np.array([0, onset.rise_s, OPEN_LOOP_S])
        )
        fitted_deg_s = onset.velocity_deg_s(corners_s)
        lines.append(Line("Two-line fit", "warning", 1000 * corners_s, fitted_deg_s))
        lines += dots("Onset", "warning", [(1000 * onset.latency_s, onset.baseline_deg_s)])
    title = "Mean velocity without saccades"
    return Chart(title, _FROM_START, "Velocity (°/s)", lines, empty=view.why("gain"))
