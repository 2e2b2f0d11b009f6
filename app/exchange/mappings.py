"""Column mappings: those that this workstation has saved, and how one looks on a table."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PureWindowsPath

import numpy as np
from platformdirs import user_config_path

from pursuitlab.app.charts.chart import Chart, Line, Sheet
from pursuitlab.app.readout import AXIS_NAMES
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats.units import PER_SECOND
from pursuitlab.records.reading import ColumnMapping
from pursuitlab.records.recording import Recording

#: The keys of a mapping that say how to read a column, and not which.
MANNERS = ("time_unit", "unit", "origin", "lost", "target_unit", "target_origin", "valid")
_POINTS = {
    "target": ("Target", "target"),
    "gaze": ("Gaze", "gaze"),
    "left": ("Left eye", "linear"),
    "right": ("Right eye", "volterra"),
}


@dataclass(frozen=True)
class Preview:
    """A plot of a table's first rows, and what its time column makes of the sampling rate."""

    sheet: Sheet
    rate: str
    is_doubtful: bool


def mappings_folder() -> Path:
    """Return where mappings are saved."""
    return user_config_path("pursuitlab", appauthor=False) / "mappings"


def saved_mappings(headings: Collection[str]) -> dict[str, ColumnMapping]:
    """Return by name the saved mappings that fit a table, the latest first."""
    fitting = {}
    for path in sorted(mappings_folder().glob("*.toml"), key=lambda p: -p.stat().st_mtime):
        with suppress(PursuitLabError):
            mapping = ColumnMapping.load(path)
            if all(name in headings for key, name in mapping if name and key not in MANNERS):
                fitting[path.stem] = mapping
    return fitting


def save_mapping(mapping: ColumnMapping, name: str) -> Path:
    """Save a mapping under a name, numbered if another mapping has it, and return its file."""
    mappings_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = "-".join(re.findall(r"[^\W_]+", name))[:60] or "mapping"
    for number in count(2 if PureWindowsPath(stem).is_reserved() else 1):
        path = mappings_folder() / f"{stem}{f'-{number}' * (number > 1)}.toml"
        with suppress(PursuitLabError):
            if not path.exists() or ColumnMapping.load(path) == mapping:
                break
    mapping.save(path)
    return path


def preview(chosen: Mapping[str, str], columns: Mapping[str, Floats]) -> Preview:
    """Return the first rows as a mapping that may be unfinished reads them."""
    x: Floats
    time_s, per_second = columns.get(chosen.get("time", "")), PER_SECOND.get(chosen["time_unit"])
    if time_s is None or per_second is None:
        x, x_label = np.arange(len(next(iter(columns.values()), ())), dtype=float), "Row"
        verdict = "Choose the time and its unit to see the sampling rate.", False
    else:
        x, x_label = (time_s - np.nanmin(time_s)) / per_second, "Time (s)"
        verdict = _rate(np.unique(x[np.isfinite(x)]))
    y_label = f"Position ({chosen['unit']})" if chosen["unit"] else "Position"
    sheet = [
        [Chart(title, x_label, y_label, _lines(chosen, columns, axis, x), empty="No column chosen")]
        for axis, title in AXIS_NAMES.items()
    ]
    return Preview(sheet, *verdict)


def _rate(time_s: Floats) -> tuple[str, bool]:
    rate_hz = Recording("", time_s, {}).rate_hz
    doubt = " That is no eye tracker's rate: check the column and its unit."
    found = f"The first rows cover {time_s[-1]:.4g} s at {rate_hz:.6g} Hz."
    is_doubtful = not 10 <= rate_hz <= 5000
    return found + doubt * is_doubtful, is_doubtful


def _lines(
    chosen: Mapping[str, str], columns: Mapping[str, Floats], axis: str, x: Floats
) -> list[Line]:
    lost = [float(mark) for mark in re.findall(r"-?\d+(?:\.\d+)?", chosen["lost"])]
    lines = []
    for point, (name, meaning) in _POINTS.items():
        both = {a: columns[c] for a in AXIS_NAMES if (c := chosen[f"{point}_{a}"]) in columns}
        if axis in both:
            is_lost = np.isin(list(both.values()), [] if point == "target" else lost).all(axis=0)
            lines.append(Line(name, meaning, x, np.where(is_lost, np.nan, both[axis])))
    return [line for line in lines if np.isfinite(line.y).any()]
