"""An axis's fits in the plain form of a ``Result``, which docs/results.md describes."""

from collections.abc import Mapping
from typing import Any

from pursuitlab.analysis.judging.axis import LAG_S, AxisAnalysis, JudgedFit
from pursuitlab.analysis.judging.responses import FREQUENCY_HZ, STEP_TIME_S
from pursuitlab.analysis.models.interface import Fit
from pursuitlab.analysis.models.volterra import KERNEL_LAG_S
from pursuitlab.analysis.settings import BASELINE, MODEL_LABELS, Signal
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import AXES

UNITS: dict[Signal, str] = {"position": "deg", "smooth_velocity": "deg_s"}

#: The baseline's parameter, the widest interval at which it stands alone, and its unit.
_HEADLINE = {"delay_s": ("delay_s", 0.25, " s"), "position_gain": ("gain", 0.5, "")}
_ERRORS = ("rmse", "held_out_rmse", "validation_rmse")


def axis_summary(axis: AxisAnalysis, signal: Signal) -> dict[str, Any]:
    """Return the headline figures of an axis, the reasons for those it lacks, and its models."""
    headline, withheld = _headline(axis.position)
    if BASELINE in axis.withheld:
        withheld["best_model"] = axis.withheld[BASELINE]
    return {
        **headline,
        "best_model": axis.best_model,
        "held_out": axis.held_out,
        "withheld": withheld,
        "models": {
            name: {"label": label, "withheld": axis.withheld.get(name)}
            | _numbers(axis.fits.get(name), signal)
            for name, label in MODEL_LABELS.items()
            if name in axis.fits or name in axis.withheld
        },
    }


def _headline(position: Fit | str | None) -> tuple[dict[str, float | None], dict[str, str]]:
    """Return the two figures that are read without their intervals, and why any is missing."""
    figures: dict[str, float | None] = dict.fromkeys(_HEADLINE)
    if not isinstance(position, Fit):
        return figures, dict.fromkeys(_HEADLINE, position) if position else {}
    withheld = {}
    for key, (parameter, widest, unit) in _HEADLINE.items():
        low, high = position.intervals[parameter]
        if high - low > widest:
            withheld[key] = f"These data allow anything from {low:.2f} to {high:.2f}{unit}."
        else:
            figures[key] = position.parameters[parameter]
    return figures, withheld


def _numbers(fit: JudgedFit | None, signal: Signal) -> dict[str, Any]:
    errors = {f"{error}_deg": None for error in _ERRORS} | {
        f"{error}_{UNITS[signal]}": None if fit is None else getattr(fit, error)
        for error in _ERRORS
    }
    if fit is None:
        return {"parameters": {}, "intervals": {}, "details": {}, **errors}
    return {
        "parameters": _in_unit(fit.parameters, signal),
        "intervals": _in_unit({name: list(ends) for name, ends in fit.intervals.items()}, signal),
        "details": _in_unit(fit.details, signal),
        **errors,
    }


def _in_unit(values: Mapping[str, Any], signal: Signal) -> dict[str, Any]:
    """Models name their amplitudes as degrees, which for a velocity are degrees per second."""
    return {
        name.removesuffix("deg") + UNITS[signal] if name.endswith("_deg") else name: value
        for name, value in values.items()
    }


def coupling_summary(coupling: Mapping[str, Fit] | str | None) -> dict[str, Any]:
    """Return the cross gains, with the whole fit of each axis, or the reason for their absence."""
    fits = coupling if isinstance(coupling, Mapping) else {}
    names = {own: f"{own}_from_{other}" for own, other in zip(AXES, AXES[::-1], strict=True)}
    return {
        **dict.fromkeys(names.values()),
        **{names[axis]: fit.parameters["cross_gain"] for axis, fit in fits.items()},
        "intervals": {names[axis]: list(fit.intervals["cross_gain"]) for axis, fit in fits.items()},
        "axes": {
            axis: {name: fit.parameters[name] for name in ("gain", "delay_s")}
            for axis, fit in fits.items()
        },
        "withheld": coupling if isinstance(coupling, str) else None,
    }


def model_curves(axis_name: str, axis: AxisAnalysis, signal: Signal) -> dict[str, Floats]:
    """Return each fitted model's curves, with the grids that they lie on."""
    curves: dict[str, Floats] = {}
    for name, fit in axis.fits.items():
        curves |= {"lag_s": LAG_S, "frequency_hz": FREQUENCY_HZ, "step_time_s": STEP_TIME_S}
        own = {f"output_{UNITS[signal]}": fit.output, **fit.curves}
        curves |= {f"{axis_name}/{name}/{key}": values for key, values in own.items()}
        if "kernel1" in own:
            curves["kernel_lag_s"] = KERNEL_LAG_S
    return curves
