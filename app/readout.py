"""A result in plain words and units, the same in the window and on the command line."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from pursuitlab.analysis.settings import MODEL_LABELS

Summary: TypeAlias = Mapping[str, Any]

AXIS_NAMES = {"x": "Horizontal", "y": "Vertical"}
WITHHELD = "–"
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


def number(value: float | None, decimals: int, scale: float = 1) -> str:
    """Return a value as text, or the dash that marks it as withheld."""
    return WITHHELD if value is None else f"{round(value * scale, decimals) + 0.0:.{decimals}f}"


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


def measure_rows(summary: Summary) -> list[list[str]]:
    """Return each measure's label and its value on each axis."""
    axes = summary["axes"].values()
    return [
        [measure.label, *(number(a.get(key), measure.decimals, measure.scale) for a in axes)]
        for key, measure in MEASURES.items()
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
    for axis in summary["axes"].values():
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
    for axis, found in summary["axes"].items():
        reasons = {
            MEASURES[key].label.split(" (")[0]: reason
            for key, reason in found["withheld"].items()
            if key in MEASURES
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
    timed = any(found.get("pursuit_latency_s") is not None for found in summary["axes"].values())
    if timed and summary["delays_include_latency"]:
        lines.append("Latency and delay include the tracker's and the screen's own.")
    return lines


def _scope(summary: Summary, labels_by_axis: Mapping[str, list[str]]) -> str:
    labels = list(dict.fromkeys(label for found in labels_by_axis.values() for label in found))
    everything = len(MEASURES) + len(summary["settings"]["models"])
    scope = "Every measure" if len(labels) == everything else ", ".join(labels)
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
