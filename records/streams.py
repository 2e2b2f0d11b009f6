"""Raw rows in the study: batches that carry their own layout, and their way into a recording."""

import json
import sqlite3

import numpy as np

from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import FRAME, GAZE, blank

STREAMS = {"gaze": GAZE, "frames": FRAME}


def append_batch(connection: sqlite3.Connection, trial: int, stream: str, rows: Records) -> None:
    """Add rows to one of a trial's streams."""
    layout = json.dumps(rows.dtype.descr)
    connection.execute("INSERT OR IGNORE INTO layouts (dtype) VALUES (?)", [layout])
    connection.execute(
        """INSERT INTO batches (trial, stream, layout, content)
           SELECT ?, ?, id, ? FROM layouts WHERE dtype = ?""",
        [trial, stream, rows.tobytes(), layout],
    )


def read_stream(connection: sqlite3.Connection, trial: int, stream: str) -> Records:
    """Return all rows of a stream. A field that the stored layout lacks is missing."""
    batches = connection.execute(
        """SELECT dtype, content FROM batches JOIN layouts ON layouts.id = layout
           WHERE trial = ? AND stream = ? ORDER BY batches.id""",
        [trial, stream],
    ).fetchall()
    if not batches:
        return blank(STREAMS[stream], 0)
    layout = np.dtype([tuple(field) for field in json.loads(batches[0][0])])
    stored = np.frombuffer(b"".join(content for _, content in batches), layout)
    rows = blank(STREAMS[stream], len(stored))
    for name in set(layout.names or ()) & set(rows.dtype.names or ()):
        rows[name] = stored[name]
    return rows


def onset_s(frames: Records) -> float:
    """Return the clock's reading when the stimulus began to move."""
    return float(np.median(frames["time_s"] - frames["stimulus_time_s"]))


def target_of(frames: Records, origin_s: float) -> Target:
    """Return what was drawn, with times counted from ``origin_s``."""
    position_deg: Floats = np.asarray(frames["target_deg"], dtype=float)
    return Target(np.asarray(frames["time_s"] - origin_s), position_deg)
