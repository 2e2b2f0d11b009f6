"""The text logs of Smart Eye Pro, with gaze as its intersection with a screen."""

import numpy as np

from pursuitlab.records.arrays import Bools, Floats
from pursuitlab.records.errors import MappingNeededError
from pursuitlab.records.formats.rows import increasing_time_s, split_trials
from pursuitlab.records.formats.units import Ruler
from pursuitlab.records.reading import Reading
from pursuitlab.records.recording import Recording
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.header import find_table
from pursuitlab.records.tables.text import Columns, TextTable

TICKS_PER_S = 1e7
RATES_HZ = (20, 600)
#: Points on a screen are pixels. Those on other objects are metres, and stay below this.
LEAST_PX = 20
LEAST_QUALITY = 0.3

_CLOCKS = ("timestamp", "realtimeclock")
_HIT = "closestworldintersection"
# Filtered gaze lags, so it is read only where nothing else was logged.
_CHOICES = [
    {eye: kind + ("" if eye == "gaze" else eye) for eye in eyes}
    for kind in ("", "filtered")
    for eyes in (("left", "right"), ("gaze",), ("left",), ("right",))
]


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Return the one recording of a log."""
    table = find_table(document, _is_header, b"worldintersection")
    if table is None:
        return None
    prefixes, clock = _prefixes(table.names), next(c for c in _CLOCKS if c in table.names)
    pupils = {e: ("" if e == "gaze" else e) + "pupildiameter" for e in prefixes}
    pupils = {eye: name for eye, name in pupils.items() if name in table.names}
    wanted = [name for p in prefixes.values() for name in (*_point(p), f"{p}gazedirectionq")]
    objects = [f"{prefix}{_HIT}_objectname" for prefix in prefixes.values()]
    columns = table.read(
        [name for name in (clock, *wanted, *pupils.values()) if name in table.names],
        [name for name in objects if name in table.names],
    )
    rows = split_trials(document, None, np.isfinite(columns.numbers[clock]), columns.lines)[None]
    ticks = columns.numbers[clock][rows]
    time_s = (ticks - ticks[0]) / TICKS_PER_S
    time_s = increasing_time_s(document, time_s, columns.lines[rows])
    points_px = {eye: _point_px(columns, prefix)[:, rows] for eye, prefix in prefixes.items()}
    _check_units(table, time_s, list(points_px.values()))
    ruler = Ruler(document.path, reading.geometry)
    diameters_m = {eye: columns.numbers[name][rows] for eye, name in pupils.items()}
    recording = Recording(
        source=str(document.path),
        time_s=time_s,
        eyes_deg={e: ruler.point_deg(p[0], p[1], "px", "top_left") for e, p in points_px.items()},
        pupils_mm={e: np.where(m > 0, 1000 * m, np.nan) for e, m in diameters_m.items()},
        status="interrupted" if columns.cut_short else "complete",
    )
    return [recording]


def _point(prefix: str) -> list[str]:
    return [f"{prefix}{_HIT}_objectpoint_{axis}" for axis in "xy"]


def _prefixes(names: list[str]) -> dict[str, str]:
    logged = (c for c in _CHOICES if all(set(_point(p)) <= set(names) for p in c.values()))
    return next(logged, {})


def _is_header(names: list[str]) -> bool:
    return any(clock in names for clock in _CLOCKS) and bool(_prefixes(names))


def _point_px(columns: Columns, prefix: str) -> Floats:
    """Return ``(2, n)`` points, NaN where the gaze is poor or is not on the screen."""
    point_px = np.array([columns.numbers[name] for name in _point(prefix)])
    is_hit: Bools = (point_px != 0).any(axis=0) & (
        columns.numbers.get(f"{prefix}gazedirectionq", 1) >= LEAST_QUALITY
    )
    if objects := columns.labels.get(f"{prefix}{_HIT}_objectname"):
        is_hit &= ~objects.among("", "0")
        # The screen is the object that is looked at most among those with points in pixels.
        in_pixels = objects.index[is_hit & (np.abs(point_px) > LEAST_PX).any(axis=0)]
        if len(in_pixels):
            is_hit &= objects.index == np.bincount(in_pixels).argmax()
    return np.where(is_hit, point_px, np.nan)


def _check_units(table: TextTable, time_s: Floats, points_px: list[Floats]) -> None:
    """Smart Eye's logs name no units, so the usual ones are held against the numbers."""
    rate_hz = 1 / np.median(np.diff(time_s)) if len(time_s) > 1 else RATES_HZ[0]
    largest = np.fmax.reduce(np.abs(points_px), axis=None)
    if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        cause = f"in Smart Eye's ticks of 100 ns, its stamps would mean {rate_hz:.3g} Hz"
    elif largest < LEAST_PX:
        cause = "its intersections are not in pixels"
    else:
        return
    advice = "Give the units in a column mapping, with --mapping FILE."
    raise MappingNeededError(f"{table.document.path}: {cause}. {advice}", table.headings)
