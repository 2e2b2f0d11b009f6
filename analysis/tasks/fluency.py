"""Five-point design fluency. A row is one part; scores add up over parts."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from pursuitlab.analysis.events.detection import RATES_HZ
from pursuitlab.analysis.fluency.eye_features import LARGE_SACCADE_DEG, eye_events, open_pupils_mm
from pursuitlab.analysis.fluency.scoring import enumeration_runs, finished_designs, rotation_runs
from pursuitlab.analysis.fluency.tracking import tracking_ratio
from pursuitlab.analysis.measures import Measures
from pursuitlab.analysis.tasks.block import Findings
from pursuitlab.analysis.tasks.estimates import Estimate, average, average_of, ratio, valid
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.records.arrays import Floats
from pursuitlab.records.fluency.drawing import Drawing
from pursuitlab.records.recording import Recording

_NO_LOG = "The recording holds no log of what was drawn."
_NO_PUPIL = "That pupil was not measured in the first 100 ms, which are its baseline."
_SPREADS = {
    "fixation_duration": "s",
    "saccade_duration": "s",
    "saccade_amplitude": "deg",
    "blink_duration": "s",
    "left_pupil_change": "mm",
    "right_pupil_change": "mm",
}
_COUNTS = ("fixations", "saccades", "small_saccades", "large_saccades", "blinks")


def find_part(recording: Recording, measures: Measures) -> Findings:
    """Return a part's row. The scores need no gaze, and the eye features no log."""
    row: Row = {
        "fault": "it was interrupted" if recording.status == "interrupted" else None,
        "tracking_ratio": tracking_ratio(recording),
    }
    curves: dict[str, Floats] = {}
    if measures.gaze is not None and RATES_HZ[0] <= recording.rate_hz <= RATES_HZ[1]:
        features, curves = _eyes(recording, measures)
        row |= features
    if (drawing := recording.drawing) is None:
        return Findings([row], f"{measures.duration_s:.0f} s a part", curves)
    return Findings([row | _scores(drawing)], f"{drawing.board.duration_s:g} s a part", curves)


def estimates(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the scores of all whole parts together, and their eye features."""
    parts = valid(rows)
    found = _score_estimates([part for part in parts if "designs" in part])
    if parts and not any("designs" in part for part in parts):
        found = dict.fromkeys(found, Estimate(None, math.inf, _NO_LOG))
    found |= {key: average(parts, key, np.mean) for key in ("tracking_ratio", *_COUNTS)}
    for name, unit in _SPREADS.items():
        spread = _spread([part[name] for part in parts if part.get(name)])
        if parts and "pupil" in name and not spread["mean"].count:
            spread = dict.fromkeys(spread, Estimate(None, math.inf, _NO_PUPIL))
        found |= {f"{name}_{key}_{unit}": estimate for key, estimate in spread.items()}
    return found


def _scores(drawing: Drawing) -> Row:
    designs, layout = finished_designs(drawing), drawing.board.layout
    return {
        "layout": layout.name,
        "dots": [list(dot) for dot in layout.dots],
        "designs": [asdict(design) for design in designs],
        "rotation": rotation_runs(designs, layout),
        "enumeration": enumeration_runs(designs, layout),
    }


def _eyes(recording: Recording, measures: Measures) -> tuple[Row, dict[str, Floats]]:
    events, pupils_mm = eye_events(recording), open_pupils_mm(recording, measures.losses)
    large = int((events.saccades_deg > LARGE_SACCADE_DEG).sum())
    features = {
        "fixations": len(events.fixations_s),
        "saccades": len(events.saccades_s),
        "small_saccades": len(events.saccades_s) - large,
        "large_saccades": large,
        "blinks": len(events.blinks_s),
        "fixation_duration": _moments(events.fixations_s),
        "saccade_duration": _moments(events.saccades_s),
        "saccade_amplitude": _moments(events.saccades_deg),
        "blink_duration": _moments(events.blinks_s),
    } | {f"{eye}_pupil_change": _moments(mm) for eye, mm in pupils_mm.items()}
    curves = {f"{eye}_pupil_change_mm": mm for eye, mm in pupils_mm.items()}
    curves |= {"fixations_deg": events.fixations_deg, "fixations_s": events.fixations_s}
    return features, curves


def _moments(values: Floats) -> dict[str, float] | None:
    """Return what it takes to pool a mean, an SD and a maximum exactly."""
    if not len(known := values[np.isfinite(values)]):
        return None
    mean, variance, most = float(known.mean()), float(known.var()), float(known.max())
    return {"count": len(known), "mean": mean, "variance": variance, "max": most}


def _spread(parts: Sequence[dict[str, float]]) -> dict[str, Estimate]:
    if not (count := sum(part["count"] for part in parts)):
        return dict.fromkeys(("mean", "sd", "max"), Estimate(None, 0))
    mean = sum(part["count"] * part["mean"] for part in parts) / count
    squares = sum(p["count"] * (p["variance"] + (p["mean"] - mean) ** 2) for p in parts)
    return {
        "mean": Estimate(mean, count),
        "sd": Estimate(math.sqrt(squares / (count - 1)) if count > 1 else None, count),
        "max": Estimate(max(part["max"] for part in parts), count),
    }


def _score_estimates(parts: Sequence[Row]) -> dict[str, Estimate]:
    designs = [design for part in parts for design in part["designs"]]
    repeats = sum(design["is_repeat"] for design in designs)
    unique, count = len(designs) - repeats, len(parts)
    found = {
        "parts": Estimate(count, count),
        "designs": Estimate(len(designs), count),
        "unique_designs": Estimate(unique, count),
        "perseverations": Estimate(repeats, count),
        "errors_per_unique_design": ratio(repeats, unique, len(designs)),
        "error_fraction": ratio(repeats, len(designs), len(designs)),
        "drawing_s": average(designs, "drawing_s", np.mean),
        "pausing_s": average(designs, "pausing_s", np.mean),
        "design_s": average_of([d["drawing_s"] + d["pausing_s"] for d in designs], np.mean),
    }
    for kind in ("rotation", "enumeration"):
        lengths = [length for part in parts for length in part[kind]]
        found[f"{kind}_runs"] = Estimate(len(lengths), count)
        found[f"{kind}_run_length"] = average_of(lengths, np.mean)
    return found
