"""Any table, read by a column mapping that the user has made."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import MappingNeededError, PursuitLabError
from pursuitlab.records.formats.layout import Layout, Position, read_layout
from pursuitlab.records.reading import ColumnMapping, Reading
from pursuitlab.records.recording import AXES, Recording
from pursuitlab.records.samples import EYES
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.header import column_name, find_table, guess_table

_NOT_COLUMNS = {"time_unit", "unit", "origin", "lost", "target_unit", "target_origin", "valid"}


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Read a table that has all of the mapping's columns."""
    if reading.mapping is None:
        return None
    wanted = set(_names(reading.mapping).values())
    table = find_table(document, wanted.issubset) or guess_table(document)
    if table is None or not wanted.issubset(table.names):
        return None
    return read_layout(table, _layout(reading.mapping), reading.geometry)


def unknown(document: Document, reading: Reading) -> PursuitLabError:
    """Return the error to raise about a file that no reader knows."""
    table = guess_table(document)
    if table is None:
        return document.refusal(
            "not a recording table, nor an export that PursuitLab knows. A table has a header "
            "such as time_s,target_x_deg,target_y_deg,gaze_x_deg,gaze_y_deg"
        )
    cause = "its columns do not say what they hold. Name them as time_s, gaze_x_deg and so on, or "
    cause += "give a column mapping with --mapping FILE"
    if reading.mapping:
        absent = [name for name in _names(reading.mapping).values() if name not in table.names]
        cause = f"it lacks the mapping's column {', '.join(absent)}"
    listed = ", ".join(table.headings)
    shown = listed if len(listed) < 300 else f"{listed[:300]}…"
    return MappingNeededError(f"{document.path}: {cause}. It has: {shown}", table.headings)


def preview(path: Path, rows: int) -> dict[str, Floats]:
    """Return the first rows of each column that holds numbers."""
    document = Document(path)
    if (table := guess_table(document)) is None:
        raise unknown(document, Reading())
    start, numbers = table.first_rows(rows), {}
    for heading, name in zip(table.headings, table.names, strict=True):
        with suppress(PursuitLabError):
            numbers[heading] = start.read([name]).numbers[name]
    return {heading: values for heading, values in numbers.items() if np.isfinite(values).any()}


def _names(mapping: ColumnMapping) -> dict[str, str]:
    return {key: column_name(name) for key, name in mapping if name and key not in _NOT_COLUMNS}


def _layout(mapping: ColumnMapping) -> Layout:
    names = _names(mapping)
    target_scale = mapping.target_unit or mapping.unit, mapping.target_origin or mapping.origin
    scales = {"target": target_scale} | dict.fromkeys(EYES, (mapping.unit, mapping.origin))
    return Layout(
        time=names["time"],
        time_unit=mapping.time_unit,
        positions=[
            Position(point, index, name, *scale)
            for point, scale in scales.items()
            for index, axis in enumerate(AXES)
            if (name := names.get(f"{point}_{axis}"))
        ],
        trial=names.get("trial"),
        message=names.get("message"),
        lost=mapping.lost,
        validity={eye: name for eye in EYES if (name := names.get(f"{eye}_validity"))},
        valid=mapping.valid,
        pupils_mm={eye: name for eye in EYES if (name := names.get(f"{eye}_pupil_mm"))},
    )
