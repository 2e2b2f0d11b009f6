"""The recording tables that an export writes, each with a sidecar of the same name."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import get_args

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.formats import remarks
from pursuitlab.records.formats.bids_names import (
    DESCRIPTION,
    EXPORTED_TABLES,
    MAX_SAMPLES,
    entities,
    in_natural_order,
    sidecar_of,
)
from pursuitlab.records.formats.layout import read_with_others
from pursuitlab.records.reading import Reading
from pursuitlab.records.recording import Origin, Recording
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.output import text_blocks, write_blocks
from pursuitlab.records.tables.recording_table import (
    find_named_table,
    named_columns,
    named_layout,
    read_named_columns,
)

#: These are columns, so that a table that is parted from its sidecar keeps its warnings.
_MARKS = ("origin", "status")


def sample_columns(recording: Recording) -> dict[str, Floats]:
    """Return every column of numbers that a recording's table has."""
    time_s, target = recording.time_s, recording.target
    target_deg = None if target is None else remarks.target_per_sample(target, time_s)
    eyes_deg = recording.eyes_deg or {"gaze": recording.gaze_deg}
    return named_columns(time_s, target_deg, eyes_deg) | remarks.extra_columns(recording)


def write_exported(path: Path, recording: Recording) -> None:
    """Write a trial's samples as a table, and all else that is known of it as JSON beside that."""
    columns = sample_columns(recording)
    header = ",".join([*columns, *_MARKS]) + "\n"
    ending = f",{recording.origin},{recording.status}\n".encode()
    rows = (block.replace(b"\n", ending) for block in text_blocks(list(columns.values())))
    write_blocks(path, chain([header.encode()], rows))
    sidecar = {remarks.KEY: remarks.remarks_of(recording, with_frames=True)}
    remarks.write_json(sidecar_of(path), sidecar)


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Read a recording table that has our marks, and its sidecar if that is still beside it."""
    table = find_named_table(document, b"origin")
    if table is None or "origin" not in table.names:
        return None
    names = [n for n in remarks.EXTRAS if n in table.names and n not in remarks.PUPILS.values()]
    marks = [name for name in _MARKS if name in table.names]
    layout = named_layout(table)
    recordings, columns = read_with_others(table, layout, reading.geometry, names, marks)
    # Of tables that were joined into one, every trial bears the marks of any.
    words = {text.strip().lower() for name in marks for text in columns.labels[name].values}
    origins = [o for o in get_args(Origin) if o != "measured" and o in words]
    origin: Origin = origins[0] if origins else "measured"
    is_cut = "interrupted" in words
    recordings = [
        replace(r, origin=origin, status="interrupted" if is_cut else r.status) for r in recordings
    ]
    if len(recordings) > 1:
        return recordings
    timed = np.isfinite(columns.numbers[layout.time])
    recording = remarks.with_extras(recordings[0], {n: columns.numbers[n][timed] for n in names})
    sidecar = sidecar_of(document.path)
    if sidecar.is_file() and (ours := remarks.read_json(sidecar).get(remarks.KEY)):
        recording = remarks.with_remarks(recording, ours, sidecar)
    return [recording]


def read_folder(document: Document, reading: Reading) -> list[Recording] | None:
    """Read every table of an export, each as a trial that bears its file's name."""
    folder = document.path
    if not folder.is_dir() or (folder / DESCRIPTION).is_file():
        return None
    paths, samples = sorted(folder.glob(EXPORTED_TABLES), key=in_natural_order), 0
    recordings = []
    for done, path in enumerate(paths):
        document.progress(done / len(paths))
        table = Document(path)
        found = read(table, reading) or read_named_columns(table, reading) or []
        if len(found) != 1:
            raise table.refusal("it is not the table of one trial. Move it out of the folder.")
        subject = found[0].subject or entities(path.name).get("sub")
        recordings.append(replace(found[0], source=str(folder), trial=path.stem, subject=subject))
        if (samples := samples + len(found[0].time_s)) > MAX_SAMPLES:
            raise document.refusal(f"more than {MAX_SAMPLES:,} samples. Name its files instead.")
    return recordings
