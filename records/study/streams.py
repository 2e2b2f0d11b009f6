"""Raw rows in the study: batches that carry their own layout, and their way into a recording."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.fluency.board import Board
from pursuitlab.records.fluency.drawing import logged_drawing
from pursuitlab.records.recording import Origin, Recording, Target, eyes_of
from pursuitlab.records.samples import FRAME, GAZE, blank

STREAMS = {"gaze": GAZE, "frames": FRAME}
#: An imported array is stored and read in batches of this many rows, so it is never held twice.
_BATCH_ROWS = 100_000


class DamagedSamplesError(PursuitLabError):
    """A batch differs from its checksum. SQLite itself does not notice a changed byte."""


def append_batch(connection: sqlite3.Connection, trial: int, stream: str, rows: Records) -> None:
    """Add rows to one of a trial's streams."""
    layout, content = json.dumps(rows.dtype.descr), rows.tobytes()
    connection.execute("INSERT OR IGNORE INTO layouts (dtype) VALUES (?)", [layout])
    connection.execute(
        """INSERT INTO batches (trial, stream, layout, content, checksum)
           SELECT ?, ?, id, ?, ? FROM layouts WHERE dtype = ?""",
        [trial, stream, content, zlib.crc32(content), layout],
    )


def read_stream(connection: sqlite3.Connection, trial: int, stream: str) -> Records:
    """Return all rows of a stream. A field that the stored layout lacks is missing."""
    batches = [batch[1:] for batch in _batches(connection, trial, stream)]
    if not batches:
        return blank(STREAMS[stream], 0)
    layout = _dtype(batches[0][0])
    stored = np.frombuffer(b"".join(content for _, content in batches), layout)
    rows = blank(STREAMS[stream], len(stored))
    for name in set(layout.names or ()) & set(rows.dtype.names or ()):
        rows[name] = stored[name]
    return rows


def append_array(
    connection: sqlite3.Connection, trial: int, name: str, values: Floats
) -> Iterator[int]:
    """Store an array as a stream of its own, yielding the size of each batch."""
    layout = np.dtype([("values", "<f8", values.shape[1:])])
    for start in range(0, max(len(values), 1), _BATCH_ROWS):
        rows = np.empty(min(_BATCH_ROWS, len(values) - start), layout)
        rows["values"] = values[start : start + _BATCH_ROWS]
        append_batch(connection, trial, name, rows)
        yield rows["values"].size


def read_arrays(connection: sqlite3.Connection, trial: int) -> dict[str, Floats]:
    """Return the arrays of an imported trial, in the order in which they were stored."""
    contents: dict[tuple[str, str], bytearray] = {}
    for name, layout, content in _batches(connection, trial):
        contents.setdefault((name, layout), bytearray()).extend(content)
    return {
        name: np.frombuffer(content, _dtype(layout))["values"]
        for (name, layout), content in contents.items()
    }


def readable(
    read: Callable[[int], Recording], trials: Iterable[int]
) -> Iterator[tuple[int, Recording]]:
    """Yield the trials that are not damaged, for work that can do without the others."""
    for trial in trials:
        with suppress(DamagedSamplesError):
            yield trial, read(trial)


def _batches(
    connection: sqlite3.Connection, trial: int, stream: str | None = None
) -> Iterator[tuple[str, str, bytes]]:
    """Yield the stream, layout and checked content of a trial's batches, in order."""
    for name, layout, content, checksum in connection.execute(
        """SELECT stream, dtype, content, checksum FROM batches JOIN layouts ON layouts.id = layout
           WHERE batches.id IN
               (SELECT id FROM batches WHERE trial = ? AND stream = coalesce(?, stream))
           ORDER BY batches.id""",
        [trial, stream],
    ):
        if not isinstance(content, bytes) or zlib.crc32(content) != checksum:
            raise DamagedSamplesError(
                f"the samples of trial {trial} are damaged. Only a backup has them as recorded"
            )
        yield name, layout, content


def recorded_fields(
    gaze: Records,
    frames: Records,
    calibration: Calibration | None,
    origin: Origin,
    conditions: Mapping[str, Any],
) -> dict[str, Any]:
    """Return what the raw rows give of a recording: the movement alone, timed from its onset."""
    start_s, end_s = (onset_s(frames), frames["time_s"][-1]) if len(frames) else (0.0, -np.inf)
    seen = calibration.eyes_deg(gaze, target_of(frames, 0.0)) if calibration else eyes_of(gaze)
    board = conditions.get("stimulus", {}).get("board") if len(frames) else None
    drawing = logged_drawing(Board.model_validate(board), frames, start_s) if board else None
    # A replayed file sends its own samples and no others, so none of them is surplus.
    kept = (gaze["time_s"] >= start_s) & (gaze["time_s"] <= end_s) | (origin == "replayed")
    gaze, frames = gaze[kept], frames[frames["stimulus_time_s"] >= 0]
    return {
        "time_s": np.asarray(gaze["time_s"] - start_s),
        "eyes_deg": {eye: eye_deg[kept] for eye, eye_deg in seen.items()},
        "target": target_of(frames, start_s) if len(frames) and not board else None,
        "drawing": drawing,
        "task": conditions.get("task"),
        "pupils_mm": _measured(gaze, "pupil_mm"),
        "eye_positions_mm": _measured(gaze, "eye_mm"),
        "late_frames": int(frames["late"].sum()),
    }


def _measured(gaze: Records, quantity: str) -> dict[str, Floats]:
    by_eye = {eye: gaze[f"{eye}_{quantity}"].astype(float) for eye in ("left", "right")}
    return {eye: values for eye, values in by_eye.items() if np.isfinite(values).any()}


def _dtype(layout: str) -> np.dtype[np.void]:
    return np.dtype([tuple(field) for field in json.loads(layout)])


def onset_s(frames: Records) -> float:
    """Return the clock's reading when the stimulus began to move."""
    return float(np.median(frames["time_s"] - frames["stimulus_time_s"]))


def target_of(frames: Records, origin_s: float) -> Target:
    """Return what was drawn, with times counted from ``origin_s``."""
    position_deg: Floats = np.asarray(frames["target_deg"], dtype=float)
    return Target(np.asarray(frames["time_s"] - origin_s), position_deg)
