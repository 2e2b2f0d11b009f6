"""Recording tables: the plain exchange format, described in docs/recording-tables.md."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.errors import GeometryNeededError, PursuitLabError
from pursuitlab.records.recording import AXES, Recording, Target
from pursuitlab.records.samples import EYES
from pursuitlab.records.screen import Screen, cm_to_deg
from pursuitlab.records.table_output import write_columns
from pursuitlab.records.table_text import Columns, TextTable, open_text_table

MAX_TIME_S = 1e11

_POINTS = ("target", *EYES)
# Where a quantity comes in several units, the first of these is read.
_UNITS = {"time": ("s", "ms")} | {
    f"{point}_{axis}": ("deg", "cm", "px") for point in _POINTS for axis in AXES
}
_UNREAD_UNIT = re.compile(r"_(sec|seconds?|msec|us|ns|min|degrees?|rad|mm|m|in|pix|pixels?|norm)$")


def read_table(path: Path, screen: Screen | None = None) -> list[Recording]:
    """Read a recording table, plain or gzipped: one recording for each trial in it."""
    table = open_text_table(path, _is_header)
    if table is None:
        raise PursuitLabError(
            f"{path}: not a recording table. It needs UTF-8 text with a header such as "
            "time_s,target_x_deg,target_y_deg,gaze_x_deg,gaze_y_deg"
        )
    names = _choose_columns(table)
    _require_geometry(path, names, screen)
    columns = table.read(list(names.values()), ["trial"] if "trial" in table.names else [])
    _refuse_impossible_values(table, columns)
    time_s = columns.numbers[names["time"]] / (1000 if names["time"] == "time_ms" else 1)
    points_deg = _points_deg(columns, names, screen)
    trials = _split_trials(table, columns, _sample_rows(table, columns, names["time"]))
    last_row = max(rows[-1] for rows in trials.values())
    recordings = []
    for trial, rows in trials.items():
        part = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
        _refuse_unordered_time(table, time_s[part], columns.lines[part])
        cut_short = columns.cut_short and rows[-1] == last_row
        trial_deg = {point: point_deg[part] for point, point_deg in points_deg.items()}
        recordings.append(_recording(path, trial, time_s[part], trial_deg, cut_short))
    return recordings


def write_table(
    path: Path,
    time_s: Floats,
    *,
    target_deg: Floats | None = None,
    eyes_deg: Mapping[str, Floats] | None = None,
) -> None:
    """Write a table that reads back to the very same numbers, gzipped if ``path`` ends in .gz."""
    points_deg = {} if target_deg is None else {"target": target_deg}
    columns = {"time_s": time_s}
    for point, point_deg in (points_deg | dict(eyes_deg or {})).items():
        columns |= {f"{point}_{axis}_deg": point_deg[:, i] for i, axis in enumerate(AXES)}
    write_columns(path, columns)


def _is_header(names: list[str]) -> bool:
    # Units are checked later, so that a wrong one gets a message of its own.
    has_time = any(re.fullmatch(r"time(_[a-zµ]+)?", name) for name in names)
    return has_time and any(re.match(rf"({'|'.join(_POINTS)})_[xy](_|$)", name) for name in names)


def _choose_columns(table: TextTable) -> dict[str, str]:
    """Return the column that holds each quantity, such as ``gaze_x_px`` for ``gaze_x``."""
    chosen = {}
    for quantity, units in _UNITS.items():
        known = [f"{quantity}_{unit}" for unit in units]
        present = [name for name in known if name in table.names]
        unread = [name for name in table.names if _UNREAD_UNIT.sub("", name) == quantity]
        if present:
            chosen[quantity] = present[0]
        elif unread:
            cause = f"the column {unread[0]} needs a known unit: {' or '.join(known)}"
            raise table.error(table.header_line, cause)
    if "time" not in chosen or len(chosen) == 1:
        cause = "a table needs time_s or time_ms, and a position in _deg, _cm or _px"
        raise table.error(table.header_line, cause)
    return chosen


def _require_geometry(path: Path, names: dict[str, str], screen: Screen | None) -> None:
    on_screen = [name for name in names.values() if name.endswith(("_cm", "_px"))]
    if on_screen and screen is None:
        raise GeometryNeededError(
            f"{path}: {on_screen[0]} needs the screen's geometry to become degrees. Give it as "
            "--screen 53x30 --resolution 1920x1080 --distance 60 (cm, pixels, cm), "
            "with your own figures."
        )


def _refuse_impossible_values(table: TextTable, columns: Columns) -> None:
    for name, values in columns.numbers.items():
        limit = {"deg": 90, "s": MAX_TIME_S, "ms": 1000 * MAX_TIME_S}.get(name.split("_")[-1], 1e6)
        impossible = np.abs(values) > limit
        if impossible.any():
            row = impossible.argmax()
            raise table.error(
                columns.lines[row],
                f"{name} is {values[row]:g}, outside ±{limit:g}. "
                "Check the unit, and leave a lost sample's cell empty.",
            )


def _points_deg(
    columns: Columns, names: dict[str, str], screen: Screen | None
) -> dict[str, Floats]:
    points_deg: dict[str, Floats] = {}
    for point in _POINTS:
        for index, axis in enumerate(AXES):
            if name := names.get(f"{point}_{axis}"):
                if point not in points_deg:
                    points_deg[point] = np.full((len(columns.lines), 2), np.nan)
                points_deg[point][:, index] = _to_deg(columns.numbers[name], name, index, screen)
    return points_deg


def _to_deg(values: Floats, name: str, axis: int, screen: Screen | None) -> Floats:
    if screen is None or name.endswith("_deg"):
        return values
    if name.endswith("_cm"):
        return cm_to_deg(values, screen.distance_cm)
    return screen.px_to_deg(values[:, None])[:, axis]


def _sample_rows(table: TextTable, columns: Columns, time_name: str) -> Ints:
    """Return the rows that are not blank."""
    untimed = np.isnan(columns.numbers[time_name])
    if untimed.any():
        for values in columns.numbers.values():
            _refuse_first(table, columns.lines, untimed & ~np.isnan(values), "the time is missing")
    if untimed.all():
        raise PursuitLabError(f"{table.path}: there are no samples below the header")
    return np.flatnonzero(~untimed)


def _split_trials(table: TextTable, columns: Columns, rows: Ints) -> dict[str | None, Ints]:
    trials = columns.labels.get("trial")
    if trials is None or not any(trials.values):
        return {None: rows}
    index = trials.index[rows]
    if "" in trials.values:
        unnamed = index == trials.values.index("")
        _refuse_first(table, columns.lines[rows], unnamed, "the trial is missing")
    order = np.argsort(index, kind="stable")
    groups = np.split(rows[order], np.flatnonzero(np.diff(index[order])) + 1)
    return {trials.values[trials.index[group[0]]]: group for group in groups}


def _refuse_first(table: TextTable, lines: Ints, wrong: Bools, cause: str) -> None:
    if wrong.any():
        raise table.error(lines[wrong.argmax()], cause)


def _refuse_unordered_time(table: TextTable, time_s: Floats, lines: Ints) -> None:
    unordered = time_s[1:] <= time_s[:-1]
    if unordered.any():
        row = unordered.argmax()
        cause = (
            f"the time repeats that of line {lines[row]}. Each sample needs its own: "
            "remove the copy, or save the times with more digits."
            if time_s[row + 1] == time_s[row]
            else f"the time is earlier than on line {lines[row]}. Sort the rows or, "
            "if a new trial starts here, add a trial column."
        )
        raise table.error(lines[row + 1], cause)


def _recording(
    path: Path, trial: str | None, time_s: Floats, points_deg: dict[str, Floats], cut_short: bool
) -> Recording:
    seen = {point for point, point_deg in points_deg.items() if not np.isnan(point_deg).all()}
    single_eyes = [eye for eye in ("left", "right") if eye in points_deg]
    eyes = ["gaze"] if "gaze" in seen or not single_eyes else single_eyes
    return Recording(
        source=str(path),
        time_s=time_s,
        eyes_deg={eye: points_deg[eye] for eye in eyes if eye in points_deg},
        target=Target(time_s, points_deg["target"]) if "target" in seen else None,
        trial=trial,
        status="interrupted" if cut_short else "complete",
    )
