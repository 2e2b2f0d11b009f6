"""The charts of pro- and anti-saccades."""

from collections.abc import Sequence

import numpy as np

from pursuitlab.analysis.tasks.prosaccade import fit_main_sequence, peaks
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.app.charts.chart import Chart, Line, Sheet, dots
from pursuitlab.app.charts.task_view import ALIGNED_MS, TaskView, from_zero

_BIN_MS = 20
_LATENCY = "Latency (ms)"
_NONE = "No step was answered"
#: The label and the colour of each kind of answer.
_AXES = {"horizontal": ("Horizontal", "gaze"), "vertical": ("Vertical", "vertical")}
_CORRECT, _WRONG = ("Correct", "gaze"), ("Wrong way", "warning")

Kinds = dict[tuple[str, str], list[bool]]


def prosaccades(view: TaskView) -> Sheet:
    """Return the trace, the aligned answers, their latencies and the main sequence."""
    kinds = {
        kind: _where(view, towards=True, orientation=axis)
        for axis, kind in (_AXES | {"oblique": ("Oblique", "greybox")}).items()
    } | {_WRONG: _where(view, towards=False)}
    return [
        [view.course(), _aligned(view, kinds)],
        [_latencies(view, kinds), _main_sequence(view)],
    ]


def antisaccades(view: TaskView) -> Sheet:
    """Return the trace, the aligned answers, their latencies and where they landed."""
    kinds = {_CORRECT: _where(view, towards=False), _WRONG: _where(view, towards=True)}
    lines = [
        line
        for (_, meaning), taken in kinds.items()
        for line in dots(
            "", meaning, [(1000 * row["latency_s"], row["gain"]) for row in _rows(view, taken)]
        )
    ]
    ranges = from_zero(lines, "x", 500), from_zero(lines, "y", 1.2)
    sizes = Chart(
        "First saccades", _LATENCY, "Gain", lines, x_range=ranges[0], y_range=ranges[1], empty=_NONE
    )
    return [[view.course(), _aligned(view, kinds)], [_latencies(view, kinds), sizes]]


def _where(view: TaskView, **wanted: object) -> list[bool]:
    wanted |= {"fault": None}
    return [all(row.get(k) == v for k, v in wanted.items()) for row in view.task["rows"]]


def _rows(view: TaskView, taken: Sequence[bool]) -> list[Row]:
    return [row for row, is_taken in zip(view.task["rows"], taken, strict=True) if is_taken]


def _aligned(view: TaskView, kinds: Kinds) -> Chart:
    rows, traces_deg = view.task["rows"], view.stacked("traces_deg", len(ALIGNED_MS))
    lines = view.aligned("Not measured", "lost", [row["fault"] is not None for row in rows])
    for kind, taken in kinds.items():
        lines += view.aligned(*kind, taken)
    onsets = [
        (1000 * row["latency_s"], np.interp(1000 * row["latency_s"], ALIGNED_MS, trace_deg))
        for row, trace_deg in zip(rows, traces_deg, strict=True)
        if row["fault"] is None
    ]
    reach_deg = 1.6 * max((row["step_deg"] for row in rows), default=1)
    went_away = any(not row["towards"] or row["reversed"] for row in view.rows)
    return Chart(
        "Aligned on the step",
        "Time from the step (ms)",
        "Towards the target (°)",
        lines + dots("Onset", "gain_delay", onsets),
        x_range=(-100, 1000),
        y_range=(
            -reach_deg if went_away else -0.15 * reach_deg,
            reach_deg * (1 if went_away else 0.8),
        ),
        empty=_NONE,
    )


def _latencies(view: TaskView, kinds: Kinds) -> Chart:
    lines, edges_ms = [], np.arange(0, 1100, _BIN_MS).astype(float)
    for (_, meaning), taken in kinds.items():
        if latencies_ms := [1000 * row["latency_s"] for row in _rows(view, taken)]:
            counts = np.histogram(latencies_ms, edges_ms)[0].astype(float)
            lines.append(Line("", meaning, edges_ms.repeat(2)[1:-1], counts.repeat(2)))
    longest_ms = max((1000 * row["latency_s"] for row in view.rows), default=0)
    return Chart(
        "Latencies",
        _LATENCY,
        "Saccades",
        lines,
        x_range=(0, max(500, longest_ms + 2 * _BIN_MS)),
        y_range=from_zero(lines, "y", 4),
        empty=_NONE,
    )


def _main_sequence(view: TaskView) -> Chart:
    lines, reasons = [], [_NONE]
    for axis, (_, meaning) in _AXES.items():
        key = f"{axis}_peak_velocity_deg_s"
        if view.task["measures"].get(key) is None:
            reasons += filter(None, [view.why(key)])
            continue
        amplitude_deg, peak_deg_s = peaks(_rows(view, _where(view, towards=True, orientation=axis)))
        lines += dots("", meaning, np.column_stack((amplitude_deg, peak_deg_s)))
        if np.ptp(amplitude_deg) > np.median(amplitude_deg) / 2 and len(amplitude_deg) >= 8:
            sizes_deg = np.linspace(0, amplitude_deg.max(), 50)
            fitted_deg_s = fit_main_sequence(amplitude_deg, peak_deg_s).peak_deg_s(sizes_deg)
            lines.append(Line("", meaning, sizes_deg, fitted_deg_s, "dashed"))
    return Chart(
        "Main sequence",
        "Amplitude (°)",
        "Peak velocity (°/s)",
        lines,
        x_range=from_zero(lines, "x", 10),
        y_range=from_zero(lines, "y", 500),
        empty=reasons[-1],
    )
