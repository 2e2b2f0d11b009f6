"""The clock, the screen and the eyes of one recording in a Tobii export."""

from dataclasses import replace

import numpy as np

from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.formats.rows import increasing_time_s
from pursuitlab.records.formats.units import Ruler
from pursuitlab.records.reading import Zero
from pursuitlab.records.recording import Recording
from pursuitlab.records.stamps import spread_shared
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.text import TextTable

EYES = ("left", "right")
#: Gaze must spread over this many pixels (SD) before it shows their size to within 0.5%.
LEAST_SPREAD_PX = 10
MAX_CLOCK_WANDER_S = 0.01


def time_unit_s(table: TextTable, name: str, stamps: Floats) -> float:
    """Return the stamps' unit, from their heading or else from their spacing.

    Tobii's trackers run at 25 to 1200 Hz: at most 40 ms apart, and at least 833 µs.
    """
    if name.endswith("s"):
        return 1e-3 if name.endswith("ms") else 1e-6
    step = np.median(np.diff(stamps[:10_000])) if len(stamps) > 1 else np.nan
    if not (0 <= step <= 100 or 400 <= step <= 100_000):
        cause = "nothing shows the unit of its time. Add [ms] or [us] to that column's heading."
        raise table.document.refusal(cause)
    return 1e-3 if step <= 100 else 1e-6


def fine_time_s(document: Document, part: dict[str, Floats], unit_s: float, lines: Ints) -> Floats:
    """Return the recording's time, with the spacing that whole milliseconds have rounded away."""
    time_s, device = part.pop("time") * unit_s, part.pop("device_time", None)
    if unit_s == 1e-3 and len(time_s) > 2:
        fitted_s = None if device is None else _fitted_s(time_s, device)
        time_s = spread_shared(time_s) if fitted_s is None else fitted_s
        # A pair of samples can share a millisecond at any rate, when one of them was late.
        time_s = time_s + 0.0005 * (np.diff(time_s, prepend=-1.0) == 0)
    return increasing_time_s(document, time_s, lines)


def _fitted_s(time_s: Floats, clock: Floats) -> Floats | None:
    """Return another clock on the recording's scale, if the two agree."""
    if not (np.isfinite(clock).all() and (np.diff(clock) > 0).all()):
        return None
    centred = clock - clock.mean()
    fitted_s = time_s.mean() + centred * (centred @ time_s / (centred @ centred))
    return fitted_s if np.abs(fitted_s - time_s).max() < MAX_CLOCK_WANDER_S else None


def gaze_of(
    document: Document, time_s: Floats, part: dict[str, Floats], zero: Zero, ruler: Ruler
) -> Recording:
    """Convert the columns, and empty ``part``. Its millimetres run from ``zero``."""
    size_cm = _size_cm(part, ruler.known)
    ruler = replace(ruler, said={**ruler.said, **size_cm, **_distance_cm(part)})
    document.geometry = ruler.known
    eyes_deg = {}
    for eye in (e for e in (*EYES, "gaze") if {f"{e}_x_px", f"{e}_y_px"} <= part.keys()):
        x_px, y_px = part.pop(f"{eye}_x_px"), part.pop(f"{eye}_y_px")
        if size_cm and {f"{eye}_x_mm", f"{eye}_y_mm"} <= part.keys():
            # Pixels are rounded to about 0.3 mm, and the millimetres to 0.1 or finer.
            x = part.pop(f"{eye}_x_mm") / (10 * size_cm["width_cm"])
            y = part.pop(f"{eye}_y_mm") / (10 * size_cm["height_cm"])
            eyes_deg[eye] = ruler.point_deg(x, y, "fraction", zero)
        else:
            eyes_deg[eye] = ruler.point_deg(
                x_px.astype(float), y_px.astype(float), "px", "top_left"
            )
    placed = [eye for eye in EYES if all(f"{eye}_place_{axis}" in part for axis in "xyz")]
    return Recording(
        source=str(document.path),
        time_s=time_s,
        eyes_deg=eyes_deg,
        pupils_mm={eye: part.pop(f"{eye}_pupil") for eye in EYES if f"{eye}_pupil" in part},
        eye_positions_mm={e: _place_mm(part, e, zero, ruler.known | size_cm) for e in placed},
    )


def _size_cm(part: dict[str, Floats], known: dict[str, float]) -> dict[str, float]:
    """Find the screen's size from gaze that is given both in pixels and in millimetres."""
    size_cm = {}
    for axis, side in (("x", "width"), ("y", "height")):
        eyes = [e for e in EYES if {f"{e}_{axis}_px", f"{e}_{axis}_mm"} <= part.keys()]
        if not eyes or f"{side}_px" not in known:
            return {}
        px, mm = (
            np.concatenate([thinned(part[f"{e}_{axis}_{u}"]) for e in eyes]) for u in ("px", "mm")
        )
        is_seen = np.isfinite(px) & np.isfinite(mm)
        if is_seen.sum() < 10 or px[is_seen].std() < LEAST_SPREAD_PX:
            return {}
        spreads = np.cov(px[is_seen], mm[is_seen])
        if not spreads[0, 1] ** 2 > 0.99 * spreads[0, 0] * spreads[1, 1]:
            return {}
        size_cm[f"{side}_cm"] = round(
            float(abs(spreads[0, 1]) / spreads[0, 0]) * known[f"{side}_px"] / 10, 2
        )
    return size_cm if all(size_cm.values()) else {}


def _distance_cm(part: dict[str, Floats]) -> dict[str, float]:
    """Use the eyes' depth. Studio's ``DistanceLeft`` is to the tracker, so it would not do."""
    depths_mm = [thinned(part[key]) for eye in EYES if (key := f"{eye}_place_z") in part]
    return median_distance_cm(np.concatenate(depths_mm)) if depths_mm else {}


def median_distance_cm(depths_mm: Floats) -> dict[str, float]:
    """Return the eyes' usual distance from the screen as geometry, if they were ever seen."""
    seen_mm = depths_mm[depths_mm > 0]
    return {"distance_cm": round(float(np.median(seen_mm)) / 10, 1)} if len(seen_mm) else {}


def thinned(values: Floats) -> Floats:
    """Return enough evenly spaced rows to find the screen from."""
    return values[:: 1 + len(values) // 100_000]


def _place_mm(part: dict[str, Floats], eye: str, zero: Zero, size: dict[str, float]) -> Floats:
    place_mm = np.empty((len(part[f"{eye}_place_x"]), 3))
    for index, axis in enumerate("xyz"):
        place_mm[:, index] = part.pop(f"{eye}_place_{axis}")
    place_mm -= [5 * size["width_cm"], 5 * size["height_cm"], 0]
    if zero == "top_left":
        place_mm[:, 1] *= -1
    return place_mm
