"""Recording tables: the plain exchange format, described in docs/recording-tables.md."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import MappingNeededError
from pursuitlab.records.formats.layout import Layout, Position, read_layout
from pursuitlab.records.reading import Reading, TimeUnit, Unit
from pursuitlab.records.recording import AXES, Recording
from pursuitlab.records.samples import EYES
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.header import find_table
from pursuitlab.records.tables.output import write_columns
from pursuitlab.records.tables.text import TextTable

_POINTS = ("target", *EYES)
# Where a quantity comes in several units, the first of these is read.
_TIME_UNITS: tuple[TimeUnit, ...] = ("s", "ms")
_UNITS: tuple[Unit, ...] = ("deg", "cm", "px")
_UNREAD_UNIT = re.compile(r"_(sec|seconds?|msec|us|ns|min|degrees?|rad|mm|m|in|pix|pixels?|norm)$")
_UnitT = TypeVar("_UnitT", bound=str)


def read_named_columns(document: Document, reading: Reading) -> list[Recording] | None:
    """Read a table whose headings say what its columns hold, and in which unit."""
    table = find_named_table(document)
    return None if table is None else read_layout(table, named_layout(table), reading.geometry)


def find_named_table(document: Document, marker: bytes = b"time") -> TextTable | None:
    """Find the header of a recording table, among the lines that hold ``marker``."""
    return find_table(document, _is_header, marker)


def named_layout(table: TextTable) -> Layout:
    """Return what a recording table's headings say."""
    time_unit = _unit(table, "time", _TIME_UNITS)
    positions = [
        Position(point, i, f"{point}_{axis}_{unit}", unit, "top_left" if unit == "px" else "centre")
        for point in _POINTS
        for i, axis in enumerate(AXES)
        if (unit := _unit(table, f"{point}_{axis}", _UNITS))
    ]
    if time_unit is None or not positions:
        raise _unnamed(table, "a table needs time_s or time_ms, and a position in _deg, _cm or _px")
    return Layout(
        f"time_{time_unit}",
        time_unit,
        positions,
        trial="trial" if "trial" in table.names else None,
        message="message" if "message" in table.names else None,
        pupils_mm={eye: name for eye in EYES if (name := f"{eye}_pupil_mm") in table.names},
    )


def write_table(
    path: Path,
    time_s: Floats,
    *,
    target_deg: Floats | None = None,
    eyes_deg: Mapping[str, Floats] | None = None,
) -> None:
    """Write a table that reads back to the very same numbers, gzipped if ``path`` ends in .gz."""
    write_columns(path, named_columns(time_s, target_deg, eyes_deg or {}))


def named_columns(
    time_s: Floats, target_deg: Floats | None, eyes_deg: Mapping[str, Floats]
) -> dict[str, Floats]:
    """Return the time, the target and the eyes under a recording table's headings."""
    points_deg = {} if target_deg is None else {"target": target_deg}
    columns = {"time_s": time_s}
    for point, point_deg in (points_deg | dict(eyes_deg)).items():
        columns |= {f"{point}_{axis}_deg": point_deg[:, i] for i, axis in enumerate(AXES)}
    return columns


def _is_header(names: list[str]) -> bool:
    # Units are checked later, so that a wrong one gets a message of its own.
    has_time = any(re.fullmatch(r"time(_[a-zµ]+)?", name) for name in names)
    return has_time and any(re.match(rf"({'|'.join(_POINTS)})_[xy](_|$)", name) for name in names)


def _unit(table: TextTable, quantity: str, units: Sequence[_UnitT]) -> _UnitT | None:
    """Return the unit in which the table holds a quantity, if it holds it."""
    if present := [unit for unit in units if f"{quantity}_{unit}" in table.names]:
        return present[0]
    eye, _, axis = quantity.partition("_")
    if eye in ("left", "right") and any(f"gaze_{axis}_{unit}" in table.names for unit in units):
        return None  # The gaze is there, so such a column is one of the others.
    if unread := [name for name in table.names if _UNREAD_UNIT.sub("", name) == quantity]:
        known = " or ".join(f"{quantity}_{unit}" for unit in units)
        raise _unnamed(table, f"the column {unread[0]} needs a known unit: {known}")
    return None


def _unnamed(table: TextTable, cause: str) -> MappingNeededError:
    advice = "Rename it, or give a column mapping with --mapping FILE."
    error = table.document.error(table.header_line, f"{cause}. {advice}")
    return MappingNeededError(str(error), table.headings)
