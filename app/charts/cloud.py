"""Two quantities against each other, with a point for each trial."""

from collections.abc import Mapping, Sequence

import numpy as np

from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.analysis.tasks.table import TASKS, title
from pursuitlab.app.charts.chart import Chart, Sheet, dots
from pursuitlab.app.readout import (
    AXIS_NAMES,
    MEASURES,
    Summary,
    is_clinical,
    measured_axes,
    pursuit_axes,
)
from pursuitlab.records.arrays import Floats

#: A model's coefficients can be compared only between fits that agree in these.
_MUST_AGREE = {
    "linear": ("linear_order",),
    "wiener": ("linear_order", "wiener_size", "wiener_method"),
    "volterra": ("laguerre_order",),
    "greybox": ("greybox_variant", "greybox_constants"),
}


def quantities(summary: Summary, axis: str) -> dict[str, float]:
    """Return a trial's measures and model parameters on one axis, by label."""
    found = summary["axes"].get(axis, {})
    values = _task_quantities(summary) | {
        measure.label: found[key] * measure.scale
        for key, measure in MEASURES.items()
        if found.get(key) is not None and axis in measured_axes(summary)
    }
    for name, model in found.get("models", {}).items():
        values |= {f"{MODEL_LABELS[name]}: {key}": v for key, v in model["parameters"].items()}
    return values


def cloud(current: Summary, others: Sequence[Summary], labels: tuple[str, str]) -> Sheet:
    """Return each axis's cloud of the trials that can be compared with the current one."""
    row = []
    of_task = set(labels) <= _task_quantities(current).keys() or not pursuit_axes(current)
    for axis in list(current["axes"])[: 1 if of_task else None]:
        kind = _kind(current, axis, labels)
        alike = [other for other in others if _kind(other, axis, labels) == kind]
        lines = [
            *dots("Other trials", "guide", _points(alike, axis, labels)),
            *dots("This trial", "gaze", _points([current], axis, labels), "spots"),
        ]
        left_out = len(others) - len(alike)
        name = title(current["task"]) if of_task else AXIS_NAMES[axis]
        name += f" ({left_out} not comparable)" * bool(left_out)
        x_range, y_range = _span([line.x for line in lines]), _span([line.y for line in lines])
        empty = "No trial has both"
        row.append(Chart(name, *labels, lines, x_range=x_range, y_range=y_range, empty=empty))
    return [row]


def _task_quantities(summary: Summary) -> dict[str, float]:
    if not is_clinical(summary):
        return {}
    measures, values = TASKS[summary["task"]["name"]].measures, summary["task"]["measures"]
    return {measures[k].heading: v * measures[k].scale for k, v in values.items() if v is not None}


def _span(groups: Sequence[Floats]) -> tuple[float, float] | None:
    """Return a range that does not blow up the last decimals of trials that agree."""
    if not groups:
        return None
    values = np.concatenate(groups)
    margin = max(0.1 * np.ptp(values), 0.05 * np.abs(values).max()) or 1.0
    return float(values.min() - margin), float(values.max() + margin)


def _points(summaries: Sequence[Summary], axis: str, labels: tuple[str, str]) -> Floats:
    trials = [quantities(summary, axis) for summary in summaries]
    return np.array([[t[label] for label in labels] for t in trials if set(labels) <= t.keys()])


def _kind(summary: Summary, axis: str, labels: tuple[str, str]) -> list[object]:
    settings: Mapping[str, object] = summary["settings"]
    kind = [
        summary["origin"],
        settings["signal"],
        summary["task"]["name"],
        summary["task"]["condition"],
    ]
    for name, keys in _MUST_AGREE.items():
        if any(label.startswith(f"{MODEL_LABELS[name]}: ") for label in labels):
            kind += [settings[key] for key in keys]
    volterra = MODEL_LABELS["volterra"]
    if any(label.startswith(f"{volterra}: g") for label in labels):
        kind.append(quantities(summary, axis).get(f"{volterra}: alpha"))
    return kind
