"""What the fitted models say of the eye: responses, the Wiener curve and the kernels."""

import numpy as np

from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.app.charts.chart import Band, Chart, HeatMap, Line, Sheet
from pursuitlab.app.charts.traces import View
from pursuitlab.app.readout import AXIS_NAMES

_FREQUENCY = "Frequency (Hz)"
_STEP_DEG_S = 10.0


def frequency_response(view: View) -> Sheet:
    """Return the Bode plot of the models beside the measured response and its coherence."""
    rows = {"gain": "Gain", "phase_deg": "Phase (°)", "coherence": "Coherence"}
    return [[_bode(view, axis, name, rows[name]) for axis in view.axes] for name in rows]


def step_response(view: View) -> Sheet:
    """Return each model's answer to a target that starts moving at a constant speed."""
    sheet = []
    for axis in view.axes:
        lines = view.model_lines(axis, "step_time_s", "step_velocity_deg_s")
        if lines:
            time_s = np.array([min(lines[0].x[0], 0), 0, 0, lines[0].x[-1]])
            lines.insert(0, Line("Target", "target", time_s, np.repeat([0, _STEP_DEG_S], 2)))
        title = f"{AXIS_NAMES[axis]} response to a {_STEP_DEG_S:g}°/s step"
        x_label = "Time from the step (s)"
        sheet.append([Chart(title, x_label, "Velocity (°/s)", lines, empty=view.why_no_model)])
    return sheet


def nonlinearities(view: View) -> Sheet:
    """Return the Wiener curve and both Volterra kernels."""
    return [[_wiener_curve(view, axis), *_kernels(view, axis)] for axis in view.axes]


def _bode(view: View, axis: str, name: str, y_label: str) -> Chart:
    lines = []
    for line in view.model_lines(axis, "frequency_hz", name):
        if len(line.y) == 1:
            lines.append(Line(line.label, line.meaning, line.x, line.y[0]))
        else:
            lines.append(Line(f"{line.label} at 1°", line.meaning, line.x, line.y[0]))
            lines.append(Line(f"{line.label} at 10°", line.meaning, line.x, line.y[1], "dashed"))
    grid_hz, excited_hz = view.curve("frequency_hz"), view.curve(f"{axis}/measured/frequency_hz")
    measured = view.curve(f"{axis}/measured/{name}")
    x_range = None if grid_hz is None else (float(grid_hz[0]), float(grid_hz[-1]))
    y_range, bands = (0.0, 1.05) if name == "coherence" else None, []
    if excited_hz is not None and measured is not None and len(measured):
        lines.append(Line("Measured", "gaze", excited_hz, measured, "dots"))
        if x_range and excited_hz[-1] < x_range[1]:
            spans_hz = np.array([[excited_hz[-1], x_range[1]]])
            bands = [Band("Beyond the measured band", "lost", spans_hz)]
        if name == "gain":  # Outside the stimulus's band a model may say anything.
            y_range = (0.0, 1.4 * max(1.0, float(np.nanmax(measured))))
    return Chart(
        f"{AXIS_NAMES[axis]} {y_label.split()[0].lower()}",
        _FREQUENCY,
        y_label,
        lines,
        bands,
        x_range=x_range,
        y_range=y_range,
        log_x=True,
        empty="No measured response" if name == "coherence" else view.why_no_model,
    )


def _wiener_curve(view: View, axis: str) -> Chart:
    lines, symbol = [], view.unit[1]
    if (curve := view.curve(f"{axis}/wiener/curve_deg")) is not None:
        lines = [
            Line("No distortion", "guide", curve[[0, -1], 0], curve[[0, -1], 0], "dashed"),
            Line(MODEL_LABELS["wiener"], "wiener", *curve.T),
            Line("", "wiener", curve[:, 0], curve[:, 1], "dots"),
        ]
    title = f"{AXIS_NAMES[axis]}: Wiener"
    x_label = f"Linear block ({symbol})"
    return Chart(title, x_label, f"Gaze ({symbol})", lines, empty=view.why_no_model)


def _kernels(view: View, axis: str) -> list[Chart]:
    lag_s = view.curve("kernel_lag_s")
    first, second = (view.curve(f"{axis}/volterra/kernel{order}") for order in (1, 2))
    lines, heat_map, empty = [], None, view.why_no_model
    title = "Second kernel"
    if lag_s is not None and first is not None and second is not None:
        lines = [Line(MODEL_LABELS["volterra"], "volterra", lag_s, first)]
        empty = "Zero: no term was kept"
        if second.any():
            heat_map = HeatMap(second, float(lag_s[-1]))
            title += f", ±{np.abs(second).max():.0e}"
    return [
        Chart("First kernel", "Lag (s)", "Weight", lines, empty=empty),
        Chart(title, "Lag (s)", "Lag (s)", heat_map=heat_map, empty=empty),
    ]
