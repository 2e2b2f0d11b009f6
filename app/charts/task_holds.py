"""The charts of fixation and gaze holding."""

from dataclasses import replace

import numpy as np

from pursuitlab.analysis.tasks.fixation import BCEA_RADIUS, covariance_deg2
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.app.charts.chart import Band, Chart, Line, Sheet, dots
from pursuitlab.app.charts.task_view import TaskView, from_zero
from pursuitlab.app.charts.traces import TIME_LABEL
from pursuitlab.app.readout import AXIS_NAMES
from pursuitlab.records.recording import AXES

#: Narrower ranges would make a tracker's noise look like an unsteady eye.
_LEAST_DEG, _LEAST_DEG_S = 1.0, 2.0
_POSITIVE = {"x": "right", "y": "up"}


def fixation(view: TaskView) -> Sheet:
    """Return both axes' traces, the scatter with its ellipse, and how far the gaze strays."""
    distance_deg = np.sort(np.hypot(*view.stacked("scatter_deg", 2).T))
    share = np.linspace(0, 100, len(distance_deg), dtype=float)
    lines = [] if view.why("bcea_deg2") else [Line("", "gaze", distance_deg, share)]
    within = Chart(
        "Gaze within a distance",
        "Distance from the mean (°)",
        "Share of the time (%)",
        lines,
        x_range=from_zero(lines, "x", _LEAST_DEG),
        empty=view.why("bcea_deg2"),
    )
    return [[_with_jerks(view, "x"), _scatter(view, view.rows)], [_with_jerks(view, "y"), within]]


def gaze_holding(view: TaskView) -> Sheet:
    """Return the trace, the scatter, the gaze less the target, and the drift at each place."""
    held = [row for row in view.rows if row["side"] != "centre"]
    return [[view.course(), _scatter(view, held)], [_from_target(view), _drifts(view)]]


def _jerks(view: TaskView) -> Band:
    rows = [] if view.why("square_wave_jerks_per_min") else view.own_rows
    spans_s = [(jerk["time_s"], jerk["end_s"]) for row in rows for jerk in row["jerks"]]
    return Band("Square-wave jerk", "anticipatory", np.reshape(spans_s, (-1, 2)))


def _with_jerks(view: TaskView, axis: str) -> Chart:
    chart = view.course(axis)
    low, high = chart.y_range or (0, 0)
    y_range = min(low, -2 * _LEAST_DEG), max(high, 2 * _LEAST_DEG)
    return replace(chart, bands=[*chart.bands, _jerks(view)], y_range=y_range)


def _scatter(view: TaskView, rows: list[Row]) -> Chart:
    lines = []
    if not view.why("bcea_deg2"):
        variances, directions = np.linalg.eigh(covariance_deg2(rows))
        angles = np.linspace(0, 2 * np.pi, 73)
        circle = BCEA_RADIUS * np.array([np.cos(angles), np.sin(angles)])
        x_deg, y_deg = directions * np.sqrt(np.abs(variances)) @ circle
        scatter_deg = view.stacked("scatter_deg", 2)
        lines = [
            Line("Held gaze", "scatter", scatter_deg[:, 0], scatter_deg[:, 1]),
            Line("68% ellipse", "warning", x_deg, y_deg),
        ]
    reach_deg = max(np.abs([from_zero(lines, each, _LEAST_DEG) for each in "xy"]).flat)
    return Chart(
        "Gaze about its mean",
        "Right (°)",
        "Up (°)",
        lines,
        x_range=(-reach_deg, reach_deg),
        y_range=(-reach_deg, reach_deg),
        square=True,
        empty=view.why("bcea_deg2"),
    )


def _from_target(view: TaskView) -> Chart:
    """Return the gaze less the target during the holds, where nystagmus shows as a sawtooth."""
    recording, axis, lines = view.trial.recording, AXES.index(view.axis), []
    time_s = recording.time_s - (recording.latency_s or 0.0)
    for row in view.own_rows:
        held = slice(*np.searchsorted(time_s, (row["time_s"], row["end_s"])))
        error_deg = recording.gaze_deg[held, axis] - row["place_deg"][axis]
        lines += [Line("Gaze", "gaze", time_s[held], error_deg)] * bool(
            np.isfinite(error_deg).any()
        )
    spreads_deg = [np.nanpercentile(np.abs(line.y), 98) for line in lines]
    reach_deg = max([2 * _LEAST_DEG, *(1.3 * each for each in spreads_deg)])
    return Chart(
        f"{AXIS_NAMES[view.axis]}, gaze minus target",
        TIME_LABEL,
        "Error (°)",
        lines,
        [_jerks(view)],
        x_range=(time_s[0], time_s[-1]) if lines else None,
        y_range=(-reach_deg, reach_deg),
        empty="No hold could be measured",
    )


def _drifts(view: TaskView) -> Chart:
    axis, way = AXES.index(view.axis), _POSITIVE[view.axis]
    sides = ("centre", *(("left", "right"), ("up", "down"))[axis])
    why = (
        ""
        if any(not view.why(f"{side}_drift_deg_s") for side in sides[1:])
        else view.why(f"{way}_drift_deg_s")
    )
    pairs = [
        (row["place_deg"][axis], row["drift"]["velocity_deg_s"][axis])
        for row in view.rows
        if row["side"] in sides and row["drift"]["smooth_s"] >= 1 and not why
    ]
    lines = dots("", "gaze", pairs)
    reach_deg_s = max(np.abs(from_zero(lines, "y", _LEAST_DEG_S)))
    zero = [Line("", "guide", 1.1 * np.sort(line.x), 0 * line.y, "dashed") for line in lines]
    return Chart(
        "Drift between saccades",
        f"Target, {way} (°)",
        f"Drift, {way} (°/s)",
        zero + lines,
        y_range=(-reach_deg_s, reach_deg_s),
        empty=why or "No hold could be measured",
    )
