"""Target, gaze and fitted models against time, and what the models leave unexplained."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.corrections import LEFT_OUT, corrected_spans_s
from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.app.charts.chart import Band, Chart, Line, Sheet
from pursuitlab.app.readout import AXIS_NAMES, error_unit
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import AXES, Recording
from pursuitlab.records.result import Result

TIME_LABEL = "Time (s)"


@dataclass(frozen=True, eq=False)
class View:
    """A trial as far as it is analysed, and the models to draw: ``None`` for each axis's best."""

    recording: Recording
    result: Result | None = None
    models: Collection[str] | None = None

    @property
    def axes(self) -> list[str]:
        """The axes that hold gaze or a target."""
        target = self.recording.target
        known = np.isfinite(self.recording.gaze_deg).any(axis=0)
        if target is not None:
            known |= np.isfinite(target.position_deg).any(axis=0)
        return [AXES[index] for index in np.flatnonzero(known)] or ["x"]

    @property
    def unit(self) -> tuple[str, str]:
        """The suffix and the symbol of the signal that was fitted."""
        return error_unit(self.result.summary) if self.result else ("deg", "°")

    def curve(self, name: str) -> Floats | None:
        """Return one of the result's curves, if it has that one."""
        return self.result.curves.get(name) if self.result else None

    def shown_models(self, axis: str) -> list[str]:
        """Return the models to draw on an axis."""
        found = self.result.summary["axes"].get(axis, {}) if self.result else {}
        wanted = [found.get("best_model")] if self.models is None else self.models
        return [name for name in found.get("models", {}) if name in wanted]

    def model_lines(self, axis: str, x_name: str, y_name: str) -> list[Line]:
        """Return a line for each shown model that has the curve ``y_name``."""
        x = self.curve(x_name)
        curves = {name: self.curve(f"{axis}/{name}/{y_name}") for name in self.shown_models(axis)}
        return [
            Line(MODEL_LABELS[name], name, x, y)
            for name, y in curves.items()
            if x is not None and y is not None
        ]

    @property
    def why_no_model(self) -> str:
        """What an empty chart of models says."""
        if self.result is None or not self.result.summary["finished"]:
            return "Fitting…"
        if self.models is not None and not self.models:
            return "Tick a model to draw it"
        return "No fitted model to draw"


def traces(view: View) -> Sheet:
    """Return a chart for each axis and one of the residuals, on one time axis."""
    residuals = [
        Line("", line.meaning, line.x, line.y, "solid" if axis == view.axes[0] else "dashed")
        for axis in view.axes
        for line in _residual_lines(view, axis)
    ]
    title = "Residuals: gaze minus model" + " (vertical dashed)" * any(
        line.style == "dashed" for line in residuals
    )
    last = Chart(title, TIME_LABEL, f"Error ({view.unit[1]})", residuals, empty=view.why_no_model)
    return [*([trace(view, axis)] for axis in view.axes), [last]]


def residuals(view: View) -> Sheet:
    """Return each axis's residuals beside their autocorrelation."""
    return [
        [
            Chart(
                f"{AXIS_NAMES[axis]} residuals",
                TIME_LABEL,
                f"Gaze minus model ({view.unit[1]})",
                _residual_lines(view, axis),
                empty=view.why_no_model,
            ),
            Chart(
                f"{AXIS_NAMES[axis]} autocorrelation",
                "Lag (s)",
                "Correlation",
                view.model_lines(axis, "lag_s", "autocorrelation"),
                empty=view.why_no_model,
            ),
        ]
        for axis in view.axes
    ]


def trace(view: View, axis: str) -> Chart:
    """Return one axis's target, gaze and models, with what is not pursuit shaded."""
    suffix, symbol = view.unit
    lines = _recorded_lines(view.recording, AXES.index(axis))
    grid_s, velocity = view.curve("time_s"), view.curve(f"{axis}/gaze_deg_s")
    target_velocity = view.curve(f"{axis}/target_deg_s")
    y_label = "Position (°)"
    if grid_s is not None and velocity is not None and target_velocity is not None:
        lines = [
            Line("Target", "target", grid_s, target_velocity),
            Line("Gaze without saccades", "gaze", grid_s, velocity),
        ]
        y_label = f"Velocity ({symbol})"
    spans = {name: view.curve(f"{name}_s") for name in ("saccades", "blinks", "gaps")}
    spans["left_out"] = corrected_spans_s(view.recording.corrections, LEFT_OUT)
    kinds = {"saccades": ("Saccade", "saccade"), "left_out": ("Left out", "warning")}
    bands = [
        Band(*kinds.get(name, ("Blink or gap", "lost")), span_s - (view.recording.latency_s or 0.0))
        for name, span_s in spans.items()
        if span_s is not None
    ]
    return Chart(
        AXIS_NAMES[axis],
        TIME_LABEL,
        y_label,
        [*lines, *view.model_lines(axis, "time_s", f"output_{suffix}")],
        bands,
        y_range=_robust_range(lines),
        empty="Nothing was recorded",
    )


def _recorded_lines(recording: Recording, axis: int) -> list[Line]:
    lines = []
    if (target := recording.target) is not None:
        lines.append(Line("Target", "target", target.time_s, target.position_deg[:, axis]))
    # Samples that never arrived must show as a gap, not as a straight line.
    holes = np.flatnonzero(np.diff(recording.time_s) > 3 / recording.rate_hz) + 1
    time_s = np.insert(recording.time_s, holes, recording.time_s[holes])
    time_s -= recording.latency_s or 0.0  # As the analysis does, so that the fits lie on it.
    lines.append(
        Line("Gaze", "gaze", time_s, np.insert(recording.gaze_deg[:, axis], holes, np.nan))
    )
    return [line for line in lines if np.isfinite(line.y).any()]


def _residual_lines(view: View, axis: str) -> list[Line]:
    gaze = view.curve(f"{axis}/gaze_{view.unit[0]}")
    outputs = view.model_lines(axis, "time_s", f"output_{view.unit[0]}")
    return [Line(o.label, o.meaning, o.x, gaze - o.y) for o in outputs if gaze is not None]


def _robust_range(lines: list[Line]) -> tuple[float, float] | None:
    """Return a range that a few wild samples, as at a blink's edge, cannot stretch."""
    if not lines:
        return None
    limits = np.array([np.nanpercentile(line.y, [0.5, 99.5]) for line in lines])
    low, high = limits.min(), limits.max()
    margin = max(0.12 * (high - low), 0.5)
    return float(low - margin), float(high + margin)
