"""What our exports hold besides time, gaze and target, so that they read back whole."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.packing import checked_facts, facts_of
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.samples import EYES
from pursuitlab.records.version import VERSION

#: Our remarks stand under this key of a JSON sidecar.
KEY = "PursuitLab"
#: An hour of frames at 240 Hz takes 55 MB.
MAX_SIDECAR_BYTES = 100_000_000
PUPILS = {eye: f"{eye}_pupil_mm" for eye in EYES}
POSITIONS = {eye: [f"{eye}_eye_{axis}_mm" for axis in "xyz"] for eye in EYES}
EXTRAS = [*PUPILS.values(), *(name for names in POSITIONS.values() for name in names)]


def extra_columns(recording: Recording) -> dict[str, Floats]:
    """Return the pupils and the eyes' positions, by the names in ``EXTRAS``."""
    columns = {PUPILS[eye]: mm for eye, mm in recording.pupils_mm.items()}
    for eye, position_mm in recording.eye_positions_mm.items():
        columns |= dict(zip(POSITIONS[eye], position_mm.T, strict=True))
    return columns


def with_extras(recording: Recording, columns: Mapping[str, Floats]) -> Recording:
    """Return a recording with whatever ``extra_columns`` are among some columns."""
    pupils_mm = {eye: columns[name] for eye, name in PUPILS.items() if name in columns}
    positions_mm = {
        eye: np.column_stack([columns[name] for name in names])
        for eye, names in POSITIONS.items()
        if set(names) <= set(columns)
    }
    return replace(
        recording, pupils_mm={**recording.pupils_mm, **pupils_mm}, eye_positions_mm=positions_mm
    )


def target_per_sample(target: Target, time_s: Floats) -> Floats:
    """Return the target at each sample, and NaN beyond its log."""
    if np.array_equal(target.time_s, time_s):
        return target.position_deg
    logged = (time_s >= target.time_s[0]) & (time_s <= target.time_s[-1])
    return np.where(logged[:, None], target.at(time_s), np.nan)


def remarks_of(recording: Recording, *, with_frames: bool) -> dict[str, Any]:
    """Return a recording's facts and, if the target is written per sample, its own frames."""
    remarks = {"version": VERSION, "subject": recording.subject, "samples": len(recording.time_s)}
    target = recording.target
    if with_frames and target and not np.array_equal(target.time_s, recording.time_s):
        rows = np.column_stack([target.time_s, target.position_deg])
        remarks["frames"] = np.where(np.isfinite(rows), rows, np.array(None)).tolist()
    return remarks | facts_of(recording)


def with_remarks(recording: Recording, remarks: Any, sidecar: Path) -> Recording:
    """Return a recording as it was before the export, as far as its samples are unedited."""
    try:
        subject = remarks["subject"] and str(remarks["subject"])
        recording = replace(recording, subject=subject, **_facts(recording, remarks))
        if "frames" not in remarks or recording.target is None:
            return recording
        rows = np.array(remarks["frames"], dtype=float).reshape(-1, 3)
        if not (np.diff(rows[:, 0]) > 0).all():
            raise ValueError
        frames, written = Target(rows[:, 0], rows[:, 1:]), recording.target
        is_unedited = remarks["samples"] == len(recording.time_s) and np.allclose(
            target_per_sample(frames, written.time_s), written.position_deg, 0, 1e-6, equal_nan=True
        )
    except (ValueError, TypeError, LookupError):
        raise PursuitLabError(f"{sidecar}: what it says under {KEY} is damaged") from None
    return replace(recording, target=frames) if is_unedited else recording


def read_json(path: Path) -> dict[str, Any]:
    """Read a sidecar."""
    try:
        if path.stat().st_size > MAX_SIDECAR_BYTES:
            raise PursuitLabError(f"{path}: more than {MAX_SIDECAR_BYTES // 10**6} MB of JSON")
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise PursuitLabError(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise PursuitLabError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise PursuitLabError(f"{path}: a sidecar holds keys and their values")
    return content


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write strict JSON, a key of the top level to a line."""
    lines = [f"  {json.dumps(key)}: {json.dumps(v, allow_nan=False)}" for key, v in content.items()]
    path.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _facts(recording: Recording, remarks: Mapping[str, Any]) -> dict[str, Any]:
    facts = checked_facts(remarks)
    # A sidecar can add a warning, but not take one away.
    for name, harmless in (("origin", "measured"), ("status", "complete")):
        if getattr(recording, name) != harmless:
            facts.pop(name, None)
    if remarks["samples"] != len(recording.time_s):
        facts.pop("late_frames", None)
    return facts
