"""A result in plain words and units, the same in the window and on the command line."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.analysis.tasks.table import PURSUIT_TASKS, TASKS, TaskSummary

Summary: TypeAlias = Mapping[str, Any]

AXIS_NAMES = {"x": "Horizontal", "y": "Vertical"}
WITHHELD = "–"
_OWN_LATENCY = "Latencies and delays include the tracker's and the screen's own."
ORIGIN_MARKS = {"simulated": "SIMULATED", "replayed": "REPLAYED", "pointer": "MOUSE POINTER"}


@dataclass(frozen=True)
class Measure:
    """How one number of an axis is shown."""

    label: str
    scale: float
    decimals: int


MEASURES = {
    "pursuit_gain": Measure("Pursuit gain", 1, 2),
    "pursuit_latency_s": Measure("Pursuit latency (ms)", 1000, 0),
    "position_gain": Measure("Position gain", 1, 2),
    "delay_s": Measure("Position delay (ms)", 1000, 0),
}


class TaskRow(NamedTuple):
    """A clinical measure with its value, or the measures that one reason withholds."""

    label: str
    value: str = ""
    reason: str = ""


def number(value: float | None, decimals: int, scale: float = 1) -> str:
    """Return a value as text, or the dash that marks it as withheld."""
    return WITHHELD if value is None else f"{round(value * scale, decimals) + 0.0:.{decimals}f}"


def lowered(text: str) -> str:
    """Return a label as it stands inside a sentence."""
    return text[:1].lower() + text[1:]


def marks(origin: str, status: str, excluded: str | None) -> list[str]:
    """Return the words that must stand beside a trial wherever it is shown."""
    words = [
        ORIGIN_MARKS.get(origin),
        status != "complete" and "INTERRUPTED",
        excluded and "EXCLUDED",
    ]
    return [word for word in words if word]


def heading(summary: Summary) -> str:
    """Return a line that says which trial this is."""
    parts = [
        summary["source"],
        summary["subject"] and f"subject {summary['subject']}",
        summary["trial"] and f"trial {summary['trial']}",
        *marks(summary["origin"], summary["status"], summary["excluded"]),
    ]
    return " · ".join(part for part in parts if part)


def error_unit(summary: Summary) -> tuple[str, str]:
    """Return the suffix and the symbol of the signal that the models were fitted to."""
    return ("deg", "°") if summary["settings"]["signal"] == "position" else ("deg_s", "°/s")


def is_clinical(summary: Summary) -> bool:
    """Tell whether a trial is a block of a task with measures of its own."""
    return summary["task"]["name"] in TASKS


def pursuit_axes(summary: Summary) -> Mapping[str, Summary]:
    """Return a trial's axes, or none if its task has neither pursuit measures nor models."""
    axes: Mapping[str, Summary] = summary["axes"]
    return axes if summary["task"]["name"] in PURSUIT_TASKS else {}


def measured_axes(summary: Summary) -> Mapping[str, Summary]:
    """Return the axes whose gain and latency over the whole trial are shown.

    On step-ramps they would mix the start of each ramp with its steady state and the rests, and
    contradict the task's own.
    """
    return {} if summary["task"]["name"] == "step_ramp" else pursuit_axes(summary)


def task_rows(task: TaskSummary) -> list[TaskRow]:
    """Return a task's measures, and then a row for each reason that stands in place of some."""
    measures, rows = TASKS[task["name"]].measures, []
    labels: dict[str, list[str]] = {}
    for key, value in task["measures"].items():
        measure = measures[key]
        if value is None:
            labels.setdefault(task["withheld"][key], []).append(measure.label)
        else:
            rows.append(TaskRow(measure.heading, number(value, measure.decimals, measure.scale)))
    for reason, (first, *rest) in labels.items():
        listed = ", ".join([first, *map(lowered, rest)])
        rows.append(TaskRow(listed if rows or len(labels) > 1 else "Every measure", reason=reason))
    return rows


def task_basis(task: TaskSummary) -> str:
    """Return how much a task's measures rest on."""
    blocks = f" in {task['blocks']} trials" * (task["blocks"] > 1)
    rows = TASKS[task["name"]].rows.capitalize()
    return f"{rows} measured{blocks}: {task['valid_trials']} of {task['trials']}."


def task_notes(task: TaskSummary, *, delays_include_latency: bool) -> list[str]:
    """Return what a reader of a task's measures must know."""
    lines = []
    if task["recognised"] and task["name"] == "prosaccade" and not task["objection"]:
        lines.append(
            "Taken for pro-saccades from the target's path. If the person was asked to look "
            "away, set the analysis's task to antisaccade."
        )
    given = [key for key, value in task["measures"].items() if value is not None]
    if delays_include_latency and any("latency" in key or "phase" in key for key in given):
        lines.append(_OWN_LATENCY)
    return lines


def measure_rows(summary: Summary) -> list[list[str]]:
    """Return each measure's label and its value on each axis."""
    axes = measured_axes(summary).values()
    return [
        [measure.label, *(number(a.get(key), measure.decimals, measure.scale) for a in axes)]
        for key, measure in MEASURES.items()
        if axes
    ]


def trial_rows(summary: Summary) -> list[list[str]]:
    """Return the labels and values that belong to both axes."""
    quality, saccades = summary["quality"], summary["saccades"]
    return [
        ["Saccades per second", number(saccades["rate_hz"], 1)],
        ["Data loss (%)", number(quality["data_loss"], 1, 100)],
        ["Blinks", number(quality["blinks"], 0)],
        ["Noise (°)", number(quality["noise_deg"], 2)],
    ]


def ranked_models(summary: Summary) -> list[str]:
    """Return the models by their held-out error over the axes, best first."""
    key = f"held_out_rmse_{error_unit(summary)[0]}"
    errors: dict[str, list[float | None]] = {}
    for axis in pursuit_axes(summary).values():
        for name, model in axis.get("models", {}).items():
            errors.setdefault(name, []).append(model.get(key))
    return sorted(errors, key=lambda n: (errors[n].count(None), sum(filter(None, errors[n]))))


def model_error(summary: Summary, axis: str, name: str, kind: str) -> str:
    """Return a model's ``rmse``, ``held_out_rmse`` or ``validation_rmse`` as text."""
    model = summary["axes"][axis].get("models", {}).get(name, {})
    return number(model.get(f"{kind}_{error_unit(summary)[0]}"), 2)


def notes(summary: Summary) -> list[str]:
    """Return why each dash is a dash, one line for each reason, and what delays include."""
    subjects: dict[str, dict[str, list[str]]] = {}
    for axis, found in pursuit_axes(summary).items():
        reasons = {
            MEASURES[key].label.split(" (")[0]: reason
            for key, reason in found["withheld"].items()
            if key in MEASURES and axis in measured_axes(summary)
        }
        reasons |= {m["label"]: m["withheld"] for m in found.get("models", {}).values()}
        for label, reason in reasons.items():
            if reason:
                subjects.setdefault(reason, {}).setdefault(axis, []).append(label)
    lines = [f"{_scope(summary, by_axis)}: {reason}" for reason, by_axis in subjects.items()]
    if summary["saccades"]["withheld"]:
        lines.append(f"Saccades: {summary['saccades']['withheld']}")
    if summary["excluded"]:
        lines.append(f"Excluded: {summary['excluded']}")
    timed = any(
        found.get("pursuit_latency_s") is not None for found in measured_axes(summary).values()
    )
    unknown = summary["delays_include_latency"]
    lines += task_notes(summary["task"], delays_include_latency=unknown)
    return list(dict.fromkeys(lines + [_OWN_LATENCY] * (timed and unknown)))


def _scope(summary: Summary, labels_by_axis: Mapping[str, list[str]]) -> str:
    labels = list(dict.fromkeys(label for found in labels_by_axis.values() for label in found))
    measures = len(MEASURES) * bool(measured_axes(summary))
    everything = measures + len(summary["settings"]["models"])
    whole = "Pursuit and models" if is_clinical(summary) else "Every measure"
    whole = whole if measures else "Models"
    scope = whole if len(labels) == everything else ", ".join(labels)
    if len(labels_by_axis) < len(summary["axes"]):
        scope += f" ({AXIS_NAMES[next(iter(labels_by_axis))].lower()})"
    return scope


def parameter_tables(summary: Summary) -> dict[str, list[list[str]]]:
    """Return, for each fitted model, rows of a parameter's name and its value on each axis."""
    tables = {}
    for name, title in MODEL_LABELS.items():
        fits = [found.get("models", {}).get(name, {}) for found in summary["axes"].values()]
        values = [_values_of(fit) for fit in fits]
        keys = dict.fromkeys(key for of_axis in values for key in of_axis)
        tables[title] = [[key, *(of_axis.get(key, WITHHELD) for of_axis in values)] for key in keys]
    coupling = summary.get("coupling") or {}
    tables["Both axes together"] = (
        [
            [
                "gain from the other axis",
                *(
                    _estimate(coupling[key], coupling["intervals"].get(key))
                    for key in ("x_from_y", "y_from_x")
                ),
            ]
        ]
        if coupling.get("x_from_y") is not None
        else []
    )
    return {title: rows for title, rows in tables.items() if rows}


def _values_of(fit: Summary) -> dict[str, str]:
    numbers = {**fit.get("parameters", {}), **fit.get("details", {})}
    return {
        key: value if isinstance(value, str) else _estimate(value, fit["intervals"].get(key))
        for key, value in numbers.items()
        if isinstance(value, str | int | float) and not isinstance(value, bool)
    }


def _estimate(value: float, interval: list[float] | None) -> str:
    return f"{value:.4g}" + (f"  ({interval[0]:.3g} to {interval[1]:.3g})" if interval else "")
