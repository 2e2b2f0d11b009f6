"""Any table becomes recordings, once it is known which column holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.formats.rows import increasing_time_s, refuse_first, split_trials
from pursuitlab.records.formats.units import PER_SECOND, Ruler
from pursuitlab.records.reading import Geometry, TimeUnit, Unit, Zero
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.tables.text import Columns, TextTable

MAX_TIME_S = 1e11


@dataclass(frozen=True)
class Position:
    """The column that holds one axis of the target or an eye."""

    point: str
    axis: int
    name: str
    unit: Unit
    zero: Zero


@dataclass(frozen=True)
class Layout:
    """A table's columns by their names. The mappings are by eye."""

    time: str
    time_unit: TimeUnit
    positions: list[Position]
    trial: str | None = None
    message: str | None = None
    lost: tuple[float, ...] = ()
    validity: Mapping[str, str] = field(default_factory=dict)
    valid: tuple[str, ...] = ()
    pupils_mm: Mapping[str, str] = field(default_factory=dict)


def read_layout(table: TextTable, layout: Layout, geometry: Geometry) -> list[Recording]:
    """Return one recording for each trial."""
    return read_with_others(table, layout, geometry)[0]


def read_with_others(
    table: TextTable,
    layout: Layout,
    geometry: Geometry,
    numbers: Sequence[str] = (),
    texts: Sequence[str] = (),
) -> tuple[list[Recording], Columns]:
    """Return the recordings and, from the same pass, the time and other columns of every row."""
    ruler = Ruler(table.document.path, geometry)
    for position in layout.positions:
        ruler.require(position.unit, position.zero)
    columns = table.read(
        [layout.time, *(p.name for p in layout.positions), *layout.pupils_mm.values(), *numbers],
        [*filter(None, [layout.trial, layout.message]), *layout.validity.values(), *texts],
    )
    return _recordings(table, columns, layout, ruler), columns


def _recordings(
    table: TextTable, columns: Columns, layout: Layout, ruler: Ruler
) -> list[Recording]:
    document, is_sample = table.document, _sample_rows(table, columns, layout)
    time_s = columns.numbers[layout.time]
    _refuse_beyond(table, columns, layout.time, MAX_TIME_S * PER_SECOND[layout.time_unit])
    time_s /= PER_SECOND[layout.time_unit]
    _blank_lost_eyes(columns, layout)
    points_deg = _points_deg(table, columns, layout, ruler)
    labels = columns.labels[layout.trial] if layout.trial else None
    trials = split_trials(document, labels, is_sample, columns.lines)
    last_line = max(columns.lines[rows][-1] for rows in trials.values())
    recordings = []
    for trial, rows in trials.items():
        own_s = increasing_time_s(document, time_s[rows], columns.lines[rows])
        eyes_deg, target_deg = _eyes_and_target({p: deg[rows] for p, deg in points_deg.items()})
        is_cut = columns.cut_short and columns.lines[rows][-1] == last_line
        recordings.append(
            Recording(
                source=str(document.path),
                time_s=own_s,
                eyes_deg=eyes_deg,
                target=None if target_deg is None else Target(own_s, target_deg),
                pupils_mm={e: columns.numbers[name][rows] for e, name in layout.pupils_mm.items()},
                messages=_messages(columns, layout, rows),
                trial=trial,
                lines=columns.lines[rows],
                status="interrupted" if is_cut else "complete",
            )
        )
    return recordings


def _sample_rows(table: TextTable, columns: Columns, layout: Layout) -> Bools:
    """Tell the rows that are not blank."""
    untimed = np.isnan(columns.numbers[layout.time])
    if untimed.any():
        for values in columns.numbers.values():
            wrong = untimed & ~np.isnan(values)
            refuse_first(table.document, columns.lines, wrong, "the time is missing")
    return ~untimed


def _blank_lost_eyes(columns: Columns, layout: Layout) -> None:
    for name in layout.pupils_mm.values():
        columns.numbers[name][columns.numbers[name] <= 0] = np.nan
    for eye in {position.point for position in layout.positions} - {"target"}:
        axes = [columns.numbers[p.name] for p in layout.positions if p.point == eye]
        # 0 and -1 are also positions, so they mark a loss only on every axis at once.
        marks = [
            (np.all if abs(mark) <= 1 else np.any)([values == mark for values in axes], axis=0)
            for mark in layout.lost
        ]
        if eye in layout.validity:
            marks.append(~columns.labels[layout.validity[eye]].among(*layout.valid))
        for lost in marks:
            for values in axes:
                values[lost] = np.nan


def _points_deg(
    table: TextTable, columns: Columns, layout: Layout, ruler: Ruler
) -> dict[str, Floats]:
    points_deg: dict[str, Floats] = {}
    for p in layout.positions:
        _refuse_beyond(table, columns, p.name, {"deg": 90, "rad": np.pi / 2}.get(p.unit, 1e6))
        if p.point not in points_deg:
            points_deg[p.point] = np.empty((len(columns.lines), 2))
            if sum(other.point == p.point for other in layout.positions) < 2:
                points_deg[p.point].fill(np.nan)
        values = columns.numbers.pop(p.name)
        points_deg[p.point][:, p.axis] = ruler.to_deg(values, p.axis, p.unit, p.zero)
    return points_deg


def _refuse_beyond(table: TextTable, columns: Columns, name: str, limit: float) -> None:
    values = columns.numbers[name]
    if np.fmax.reduce(values, initial=0) > limit or np.fmin.reduce(values, initial=0) < -limit:
        row = (np.abs(values) > limit).argmax()
        raise table.document.error(
            columns.lines[row],
            f"{name} is {values[row]:g}, outside ±{limit:g}. "
            "Check the unit, and leave a lost sample's cell empty.",
        )


def _eyes_and_target(points_deg: dict[str, Floats]) -> tuple[dict[str, Floats], Floats | None]:
    seen = {point for point, point_deg in points_deg.items() if _has_number(point_deg)}
    single_eyes = [eye for eye in ("left", "right") if eye in points_deg]
    eyes = ["gaze"] if "gaze" in seen or not single_eyes else single_eyes
    eyes_deg = {eye: points_deg[eye] for eye in eyes if eye in points_deg}
    return eyes_deg, points_deg["target"] if "target" in seen else None


def _has_number(values: Floats) -> bool:
    return not (np.isnan(values[:100]).all() and np.isnan(values).all())


def _messages(columns: Columns, layout: Layout, rows: Ints | slice) -> list[tuple[float, str]]:
    """Return the texts where they change: some programs repeat the last on every row."""
    if layout.message is None:
        return []
    labels, time_s = columns.labels[layout.message], columns.numbers[layout.time][rows]
    index = labels.index[rows]
    changes = np.flatnonzero(np.r_[True, index[1:] != index[:-1]])
    return [(float(time_s[i]), text) for i in changes if (text := labels.values[index[i]])]
