"""Every clinical measure: how it is shown, and what the data must offer for it.

The gates are working limits, and none is a standard. Importing this loads no numerical code.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any, TypeAlias, TypedDict

from pursuitlab.records.task import Task

#: One step, ramp, half-cycle or stretch of fixation, as strict JSON.
Row: TypeAlias = dict[str, Any]


class Signal(TypedDict):
    """What the gates need to know of a block's gaze."""

    rate_hz: float
    noise_deg: float
    smallest_saccade_deg: float


class TaskSummary(TypedDict):
    """A summary's ``task``, of one block or of several pooled. docs/results.md describes it."""

    name: Task | None
    #: Blocks are comparable, and are pooled, only if they agree in ``name`` and in this.
    condition: str
    recognised: bool
    measures: dict[str, float | None]
    withheld: dict[str, str]
    #: Why every measure is withheld, if the rows cannot be this task's.
    objection: str | None
    blocks: int
    trials: int
    valid_trials: int
    signal: Signal | None
    rows: list[Row]


@dataclass(frozen=True)
class Gate:
    """The least that a measure needs."""

    count: int
    #: What is counted, in the plural.
    counted: str
    rate_hz: float = 50.0
    noise_deg: float = 0.5
    #: Saccades of this size must stand out of the noise.
    saccade_deg: float = 2.5
    #: False for what the hand did, which no tracker can spoil.
    needs_gaze: bool = True


@dataclass(frozen=True)
class TaskMeasure:
    """One number. Its key carries the stored unit, which times ``scale`` gives ``unit``."""

    label: str
    unit: str
    decimals: int
    gate: Gate
    #: Whether it belongs on a report's first page.
    key: bool = False

    @property
    def scale(self) -> float:
        """What a stored value is multiplied by to be shown."""
        return {"ms": 1000, "%": 100}.get(self.unit, 1)

    @property
    def heading(self) -> str:
        """The label with its unit."""
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True)
class TaskEntry:
    """A task's name in plain words, what one of its rows is, and its measures by key."""

    label: str
    rows: str
    measures: Mapping[str, TaskMeasure]


#: Slower trackers make a healthy saccade look as slow as one in progressive supranuclear palsy.
PEAK_VELOCITY_HZ = 200.0
#: A tracker's clock may run this much slower than its label says.
RATE_TOLERANCE = 0.975

_CYCLES = Gate(2, "usable half-cycles", rate_hz=25, saccade_deg=1.25)
_EACH_WAY = replace(_CYCLES, counted="usable half-cycles in each direction")
_SMALL_SACCADES = Gate(2, "usable half-cycles", saccade_deg=1.0)
_SIZES = replace(_SMALL_SACCADES, count=3, counted="such saccades")
_RAMPS = Gate(5, "usable ramps", noise_deg=0.3, saccade_deg=1.25)
_ONSETS = replace(_RAMPS, counted="ramps whose onset no saccade hides", noise_deg=0.2)
_STEPS = Gate(3, "valid saccades")
_PEAKS = replace(_STEPS, rate_hz=PEAK_VELOCITY_HZ, noise_deg=0.25)
_SEQUENCE = replace(_PEAKS, count=8)
_RESPONSES = Gate(8, "valid responses")
_CORRECT = Gate(3, "correct responses")
_ERRORS = Gate(3, "errors")
_STILL = Gate(5, "seconds of fixation", rate_hz=25, noise_deg=0.2)
_JERKS = Gate(8, "seconds of fixation", saccade_deg=0.5)
_DRIFT = Gate(3, "seconds of held gaze", rate_hz=25, noise_deg=0.3, saccade_deg=1.0)
_PARTS = Gate(1, "whole part", needs_gaze=False)
_DESIGNS = replace(_PARTS, counted="finished design")
#: The paper's filter misses a quarter of the saccades at 60 Hz, and takes more noise for some.
_LOOKS = Gate(1, "whole part", rate_hz=100, noise_deg=0.15)
_FIXATIONS = replace(_LOOKS, count=2, counted="fixations")
_SACCADES = replace(_FIXATIONS, counted="saccades")
_LIDS = replace(_LOOKS, rate_hz=50)
_BLINKS = replace(_LIDS, counted="blink")
_PUPILS = Gate(2, "samples of the pupil", rate_hz=25, noise_deg=inf, saccade_deg=inf)


def _saccades_of_class(key: str, label: str) -> dict[str, TaskMeasure]:
    return {
        f"{key}_rate_hz": TaskMeasure(
            f"{label} saccades", "/s", 2, _SMALL_SACCADES, key=key == "catch_up"
        ),
        f"{key}_amplitude_deg": TaskMeasure(f"{label} size", "°", 1, _SIZES),
    }


def _prosaccades(axis: str) -> dict[str, TaskMeasure]:
    measures = {
        "latency_s": TaskMeasure("latency", "ms", 0, _STEPS, key=True),
        "gain": TaskMeasure("gain", "", 2, _STEPS, key=True),
        "peak_velocity_deg_s": TaskMeasure("peak velocity", "°/s", 0, _PEAKS),
        "velocity_at_10_deg_s": TaskMeasure("velocity at 10°", "°/s", 0, _SEQUENCE, key=True),
        "velocity_limit_deg_s": TaskMeasure("velocity limit", "°/s", 0, _SEQUENCE),
    }
    return {
        f"{axis}_{key}": replace(measure, label=f"{axis.title()} {measure.label}")
        for key, measure in measures.items()
    }


def _spread(key: str, label: str, unit: str, decimals: int, gate: Gate) -> dict[str, TaskMeasure]:
    suffix = {"ms": "s", "°": "deg"}.get(unit, unit)
    gates = {
        "mean": gate,
        "SD": gate if gate.count > 1 else replace(gate, count=2, counted=f"{gate.counted}s"),
        "max": gate,
    }
    return {
        f"{key}_{kind.lower()}_{suffix}": TaskMeasure(f"{label}, {kind}", unit, decimals, needed)
        for kind, needed in gates.items()
    }


def _strategy(kind: str) -> dict[str, TaskMeasure]:
    gate = replace(_PARTS, counted="such run")
    return {
        f"{kind}_runs": TaskMeasure(f"{kind.title()} runs", "", 0, _PARTS),
        f"{kind}_run_length": TaskMeasure(f"Designs per {kind} run", "", 1, gate),
    }


_FLUENCY = {
    "parts": TaskMeasure("Parts scored", "", 0, _PARTS, key=True),
    "designs": TaskMeasure("All designs", "", 0, _PARTS),
    "unique_designs": TaskMeasure("Unique designs", "", 0, _PARTS, key=True),
    "perseverations": TaskMeasure("Perseverations", "", 0, _PARTS, key=True),
    "errors_per_unique_design": TaskMeasure("Error ratio, to unique", "", 2, _DESIGNS, key=True),
    "error_fraction": TaskMeasure("Error ratio, to all", "%", 1, _DESIGNS),
    **_strategy("rotation"),
    **_strategy("enumeration"),
    "design_s": TaskMeasure("Time per design", "s", 2, _DESIGNS),
    "drawing_s": TaskMeasure("Drawing per design", "s", 2, _DESIGNS),
    "pausing_s": TaskMeasure("Pausing per design", "s", 2, _DESIGNS),
    "tracking_ratio": TaskMeasure("Tracking ratio", "%", 1, _PARTS),
    "fixations": TaskMeasure("Fixations per part", "", 0, _LOOKS),
    **_spread("fixation_duration", "Fixation time", "ms", 0, _FIXATIONS),
    "saccades": TaskMeasure("Saccades per part", "", 0, _LOOKS),
    "small_saccades": TaskMeasure("Saccades to 10° per part", "", 0, _LOOKS),
    "large_saccades": TaskMeasure("Larger saccades per part", "", 0, _LOOKS),
    **_spread("saccade_duration", "Saccade time", "ms", 0, _SACCADES),
    **_spread("saccade_amplitude", "Saccade path", "°", 1, _SACCADES),
    "blinks": TaskMeasure("Blinks per part", "", 0, _LIDS),
    **_spread("blink_duration", "Blink time", "ms", 0, _BLINKS),
    **_spread("left_pupil_change", "Left pupil change", "mm", 2, _PUPILS),
    **_spread("right_pupil_change", "Right pupil change", "mm", 2, _PUPILS),
}

_STEADINESS = {
    "bcea_deg2": TaskMeasure("Fixation area, 68% BCEA", "deg²", 2, _STILL, key=True),
    "noise_bcea_deg2": TaskMeasure("Area from noise alone", "deg²", 2, _STILL),
    "horizontal_sd_deg": TaskMeasure("Horizontal SD", "°", 2, _STILL),
    "vertical_sd_deg": TaskMeasure("Vertical SD", "°", 2, _STILL),
    "square_wave_jerks_per_min": TaskMeasure("Square-wave jerks", "/min", 1, _JERKS, key=True),
    "square_wave_jerk_amplitude_deg": TaskMeasure(
        "Square-wave jerk size", "°", 1, replace(_JERKS, count=2, counted="square-wave jerks")
    ),
}

TASKS: dict[Task | None, TaskEntry] = {
    "sine": TaskEntry(
        "Sinusoidal pursuit",
        "half-cycles",
        {
            "gain": TaskMeasure("Gain without saccades", "", 2, _CYCLES, key=True),
            "phase_deg": TaskMeasure("Phase lead", "°", 1, _CYCLES),
            "asymmetry": TaskMeasure("Asymmetry to right or up", "%", 0, _EACH_WAY),
            "position_error_deg": TaskMeasure("RMS position error", "°", 2, _CYCLES),
            "saccade_rate_hz": TaskMeasure("All saccades", "/s", 2, _SMALL_SACCADES),
            **_saccades_of_class("catch_up", "Catch-up"),
            **_saccades_of_class("back_up", "Back-up"),
            **_saccades_of_class("anticipatory", "Anticipatory"),
            **_saccades_of_class("intrusive", "Intrusive"),
        },
    ),
    "step_ramp": TaskEntry(
        "Step-ramp pursuit",
        "ramps",
        {
            "latency_s": TaskMeasure("Onset latency", "ms", 0, _ONSETS, key=True),
            "acceleration_deg_s2": TaskMeasure("Initial acceleration", "°/s²", 0, _ONSETS, True),
            "gain": TaskMeasure("Steady-state gain", "", 2, _RAMPS, key=True),
        },
    ),
    "prosaccade": TaskEntry(
        "Pro-saccades", "steps", _prosaccades("horizontal") | _prosaccades("vertical")
    ),
    "antisaccade": TaskEntry(
        "Anti-saccades",
        "steps",
        {
            "error_fraction": TaskMeasure("Direction errors", "%", 0, _RESPONSES, key=True),
            "corrected_fraction": TaskMeasure("Errors corrected", "%", 0, _ERRORS, key=True),
            "latency_s": TaskMeasure("Latency when correct", "ms", 0, _CORRECT, key=True),
            "error_latency_s": TaskMeasure("Latency of errors", "ms", 0, _ERRORS),
            "correction_time_s": TaskMeasure(
                "Time to correct", "ms", 0, Gate(3, "corrected errors")
            ),
            "gain": TaskMeasure("Gain when correct", "", 2, _CORRECT),
            "peak_velocity_deg_s": TaskMeasure(
                "Peak velocity when correct", "°/s", 0, replace(_PEAKS, counted=_CORRECT.counted)
            ),
        },
    ),
    "fixation": TaskEntry(
        "Fixation",
        "holds",
        {
            **_STEADINESS,
            "horizontal_drift_deg_s": TaskMeasure("Drift to the right", "°/s", 1, _DRIFT),
            "vertical_drift_deg_s": TaskMeasure("Drift upwards", "°/s", 1, _DRIFT),
        },
    ),
    "gaze_holding": TaskEntry(
        "Gaze holding",
        "holds",
        {
            **{
                f"{side}_drift_deg_s": TaskMeasure(
                    f"Inward drift, gaze {side}", "°/s", 1, _DRIFT, key=True
                )
                for side in ("left", "right", "up", "down")
            },
            "rebound_drift_deg_s": TaskMeasure("Rebound drift", "°/s", 1, replace(_DRIFT, count=2)),
            **{key: replace(measure, key=False) for key, measure in _STEADINESS.items()},
        },
    ),
    "fluency": TaskEntry("Five-point design fluency", "parts", _FLUENCY),
}

#: In these the target glides, so the pursuit measures and the models apply.
PURSUIT_TASKS: tuple[Task | None, ...] = (None, "pursuit", "sine", "step_ramp")


def title(task: TaskSummary) -> str:
    """Return a clinical task's name in plain words, with its condition."""
    label = TASKS[task["name"]].label if task["name"] in TASKS else "Pursuit"
    return f"{label}, {task['condition']}" if task["condition"] else label


def shows_peaks(rate_hz: float) -> bool:
    """Return whether a tracker is fast enough for a saccade's peak velocity."""
    return rate_hz >= PEAK_VELOCITY_HZ * RATE_TOLERANCE
