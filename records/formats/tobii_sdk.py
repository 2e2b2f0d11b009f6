"""Tables of the gaze dictionaries of Tobii's ``tobii_research``, with points whole or split."""

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.formats.rows import increasing_time_s, split_trials
from pursuitlab.records.formats.tobii_gaze import EYES, median_distance_cm, thinned
from pursuitlab.records.formats.units import Ruler
from pursuitlab.records.reading import Reading
from pursuitlab.records.recording import Recording
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.header import find_table
from pursuitlab.records.tables.text import Columns, TextTable

_CLOCKS = ("device_time_stamp", "system_time_stamp")
_ON_SCREEN = "gaze_point_on_display_area"
_IN_SPACE = "gaze_point_in_user_coordinate_system"
_ORIGIN = "gaze_origin_in_user_coordinate_system"
_PUPIL = "pupil_diameter"
# Each value's axes, and the column that says whether it is valid.
_VALUES = {
    _ON_SCREEN: ("xy", "gaze_point_validity"),
    _IN_SPACE: ("xyz", "gaze_point_validity"),
    _ORIGIN: ("xyz", "gaze_origin_validity"),
    _PUPIL: ("", "pupil_validity"),
}


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Return the one recording of a dump."""
    table = find_table(document, _is_header, b"display_area")
    if table is None:
        return None
    clock = next(name for name in _CLOCKS if name in table.names)
    columns, values = _values(table, clock)
    rows = split_trials(document, None, np.isfinite(columns.numbers[clock]), columns.lines)[None]
    time_s = columns.numbers[clock][rows] / 1e6
    time_s = increasing_time_s(document, time_s, columns.lines[rows])
    values = {key: value[rows] for key, value in values.items()}
    said, places_mm = _screen(values)
    ruler = Ruler(document.path, reading.geometry, said)
    document.geometry = said
    on_screen = {eye: value for (eye, kind), value in values.items() if kind == _ON_SCREEN}
    recording = Recording(
        source=str(document.path),
        time_s=time_s,
        eyes_deg={
            e: ruler.point_deg(p[:, 0], p[:, 1], "fraction", "top_left")
            for e, p in on_screen.items()
        },
        pupils_mm={eye: value[:, 0] for (eye, kind), value in values.items() if kind == _PUPIL},
        eye_positions_mm=places_mm,
        status="interrupted" if columns.cut_short else "complete",
    )
    return [recording]


def _is_header(names: list[str]) -> bool:
    points = [{f"{e}_{_ON_SCREEN}{a}" for a in axes} for e in EYES for axes in ([""], ["_x", "_y"])]
    return any(c in names for c in _CLOCKS) and any(point <= set(names) for point in points)


def _values(table: TextTable, clock: str) -> tuple[Columns, dict[tuple[str, str], Floats]]:
    """Return the table's columns, and from them each eye's values, NaN where they are invalid."""
    parts, numbers, points = {}, [clock], {}
    for eye in EYES:
        for kind, (axes, _) in _VALUES.items():
            name = f"{eye}_{kind}"
            split = [f"{name}_{axis}" for axis in axes] or [name]
            if set(split) <= set(table.names):
                numbers += split
            elif name in table.names:
                points[name] = split
            else:
                continue
            parts[eye, kind] = split
    validities = {f"{eye}_{_VALUES[kind][1]}" for eye, kind in parts} & set(table.names)
    columns = table.read(numbers, sorted(validities), points=points)
    values = {}
    for (eye, kind), split in parts.items():
        values[eye, kind] = np.column_stack([columns.numbers.pop(name) for name in split])
        if validity := columns.labels.get(f"{eye}_{_VALUES[kind][1]}"):
            values[eye, kind][~validity.among("1", "true")] = np.nan
    return columns, values


def _screen(values: dict[tuple[str, str], Floats]) -> tuple[dict[str, float], dict[str, Floats]]:
    """Find the screen from gaze given both on it and in space, and place the eyes before it."""
    eyes = [e for e in EYES if {(e, _ON_SCREEN), (e, _IN_SPACE)} <= values.keys()]
    pairs = [
        np.hstack([thinned(values[e, _ON_SCREEN]), thinned(values[e, _IN_SPACE])]) for e in eyes
    ]
    seen = np.vstack([np.empty((0, 5)), *pairs])
    seen = seen[(np.abs(seen) < 1e6).all(axis=1)]
    terms = np.column_stack([seen[:, :2] - 0.5, np.ones(len(seen))])
    if len(seen) < 10 or np.linalg.matrix_rank(terms, 1e-3 * len(seen) ** 0.5) < 3:
        return {}, {}
    right_mm, down_mm, centre_mm = fit = np.linalg.lstsq(terms, seen[:, 2:])[0]
    axes = np.array([right_mm, -down_mm, np.cross(down_mm, right_mm)])
    lengths = np.linalg.norm(axes, axis=1)
    if np.median(np.abs(terms @ fit - seen[:, 2:])) > 0.5 or lengths.min() < 1:
        return {}, {}
    places_mm = {
        eye: (values[eye, _ORIGIN] - centre_mm) @ (axes.T / lengths)
        for eye in EYES
        if (eye, _ORIGIN) in values
    }
    depths_mm = np.concatenate([[], *(thinned(place_mm[:, 2]) for place_mm in places_mm.values())])
    size = {
        "width_cm": round(float(lengths[0]) / 10, 2),
        "height_cm": round(float(lengths[1]) / 10, 2),
    }
    return size | median_distance_cm(depths_mm), places_mm
