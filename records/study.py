"""A study: the folder that holds subjects, visits, trials, raw samples and results."""

import io
import json
import shutil
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from pursuitlab.records.arrays import Records
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.database import Database, StorageError
from pursuitlab.records.entries import Run, Subject, TrialEntry, TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording, eyes_of
from pursuitlab.records.result import Result
from pursuitlab.records.streams import append_batch, onset_s, read_stream, target_of
from pursuitlab.records.version import VERSION

#: Ten minutes at 1200 Hz take 35 MB.
MIN_FREE_BYTES = 50_000_000
#: More held-out trials than this change no verdict on a model, and only cost time.
MAX_COMPANIONS = 10

_TRIALS = """trials JOIN runs ON runs.id = run JOIN visits ON visits.id = visit
             JOIN subjects ON subjects.id = subject"""
_ENTRIES = f"""SELECT trials.id, label, origin, code, visit, trials.started_at, status,
                      interruption, excluded, exposure, verdict
               FROM {_TRIALS} LEFT JOIN results ON results.trial = trials.id"""


def _timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Study:
    """An open study. One instance at a time may write it, while any number read."""

    def __init__(self, folder: Path | str, *, writable: bool = False) -> None:
        self.path = Path(folder)
        self._database = Database(self.path, writable=writable)

    def __enter__(self) -> "Study":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the study."""
        self._database.close()

    def require_space(self) -> None:
        """Raise unless the disk has room for a trial."""
        free_bytes = shutil.disk_usage(self.path).free
        if free_bytes < MIN_FREE_BYTES:
            raise StorageError(
                f"{self.path}: the disk is full or nearly so ({free_bytes // 10**6} MB free; "
                f"recording needs {MIN_FREE_BYTES // 10**6} MB)"
            )

    def subjects(self) -> list[Subject]:
        """List the subjects by code."""
        rows = self._select("SELECT code, birth_year, sex, group_name FROM subjects ORDER BY code")
        return [Subject(code=c, birth_year=b, sex=s, group=g) for c, b, s, g in rows]

    def save_subject(self, subject: Subject) -> None:
        """Add a subject, or replace the details of the one with this code."""
        self._change(
            """INSERT INTO subjects (code, birth_year, sex, group_name)
               VALUES (:code, :birth_year, :sex, :group) ON CONFLICT (code)
               DO UPDATE SET birth_year = :birth_year, sex = :sex, group_name = :group""",
            subject.model_dump(),
        )

    def start_visit(self, code: str) -> int:
        """Begin a visit, adding its subject if the code is new."""
        with self._database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO subjects (code) VALUES (?)", [code])
            return _new_id(
                connection,
                """INSERT INTO visits (subject, started_at)
                   SELECT id, ? FROM subjects WHERE code = ?""",
                [_timestamp(), code],
            )

    def start_run(
        self, visit: int, protocol: Mapping[str, Any], setup: Mapping[str, Any], steps: int
    ) -> int:
        """Begin a protocol within a visit."""
        return self._change(
            "INSERT INTO runs (visit, protocol, setup, remaining_steps) VALUES (?, ?, ?, ?)",
            [visit, json.dumps(protocol), json.dumps(setup), json.dumps(list(range(steps)))],
        )

    def runs(self, code: str) -> list[Run]:
        """List a subject's runs, oldest first."""
        rows = self._select(
            """SELECT runs.id, visit, started_at, protocol, setup, remaining_steps
               FROM runs JOIN visits ON visits.id = visit JOIN subjects ON subjects.id = subject
               WHERE code = ? ORDER BY runs.id""",
            [code],
        )
        return [
            Run(run, visit, datetime.fromisoformat(started_at), *map(json.loads, documents))
            for run, visit, started_at, *documents in rows
        ]

    def set_remaining_steps(self, run: int, steps: Sequence[int]) -> None:
        """Store where a run stands."""
        self._change("UPDATE runs SET remaining_steps = ? WHERE id = ?", [json.dumps(steps), run])

    def add_calibration(
        self, visit: int, model: Calibration, validation: Mapping[str, Any], override: str | None
    ) -> int:
        """Store a calibration, with the operator's reason if it is used without having passed."""
        return self._change(
            "INSERT INTO calibrations VALUES (NULL, ?, ?, ?, ?, ?)",
            [visit, _timestamp(), model.model_dump_json(), json.dumps(validation), override],
        )

    def start_trial(self, start: TrialStart) -> int:
        """Add a trial, which counts as interrupted until it is ended."""
        return self._change(
            f"""INSERT INTO trials (run, step, started_at, origin, label, stimulus_identity,
                                    latency_s, calibration, conditions, version, exposure)
                SELECT :run, :step, :now, :origin, :label, :stimulus_identity,
                       :latency_s, :calibration, :conditions, :version, 1 + count(*)
                FROM {_TRIALS} WHERE stimulus_identity = :stimulus_identity AND origin = :origin
                AND subject = (SELECT subject FROM visits JOIN runs ON visits.id = visit
                               WHERE runs.id = :run)""",
            vars(start)
            | {"now": _timestamp(), "version": VERSION, "conditions": json.dumps(start.conditions)},
        )

    def append(self, trial: int, batches: Mapping[str, Records]) -> None:
        """Commit new rows of a trial's streams together."""
        with self._database.writing() as connection:
            for stream, rows in batches.items():
                if len(rows):
                    append_batch(connection, trial, stream, rows)

    def end_trial(
        self, trial: int, interruption: str | None, remaining_steps: Sequence[int]
    ) -> None:
        """Mark a trial complete, or say what interrupted it, and store where its run stands."""
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE trials SET status = ?, interruption = ? WHERE id = ?",
                ["interrupted" if interruption else "complete", interruption, trial],
            )
            connection.execute(
                """UPDATE runs SET remaining_steps = ?
                   WHERE id = (SELECT run FROM trials WHERE id = ?)""",
                [json.dumps(remaining_steps), trial],
            )

    def exclude(self, trial: int, reason: str | None) -> None:
        """Leave a trial out of comparisons for a reason, or take it back with ``None``."""
        self.entry(trial)
        with self._database.writing() as connection:
            connection.execute("UPDATE trials SET excluded = ? WHERE id = ?", [reason, trial])
            connection.execute(
                "UPDATE results SET summary = json_set(summary, '$.excluded', ?) WHERE trial = ?",
                [reason, trial],
            )

    def trials(self) -> list[TrialEntry]:
        """List every trial, oldest first."""
        return [TrialEntry(*row) for row in self._select(f"{_ENTRIES} ORDER BY trials.id")]

    def entry(self, trial: int) -> TrialEntry:
        """Return one line of the list of trials."""
        for row in self._select(f"{_ENTRIES} WHERE trials.id = ?", [trial]):
            return TrialEntry(*row)
        raise PursuitLabError(f"{self.path}: there is no trial {trial}")

    def companions(self, trial: int) -> list[int]:
        """List the nearest whole trials of the same visit, on which a trial's fits are judged."""
        entry = self.entry(trial)
        rows = self._select(
            """SELECT trials.id FROM trials JOIN runs ON runs.id = run
               WHERE visit = ? AND origin = ? AND trials.id != ? AND status = 'complete'
               AND excluded IS NULL ORDER BY abs(trials.id - ?), trials.id LIMIT ?""",
            [entry.visit, entry.origin, trial, trial, MAX_COMPANIONS],
        )
        return sorted(companion for (companion,) in rows)

    def conditions(self, trial: int) -> dict[str, Any]:
        """Return the stimulus, screen and tracker settings that a trial was recorded with."""
        self.entry(trial)
        return dict(
            json.loads(self._select("SELECT conditions FROM trials WHERE id = ?", [trial])[0][0])
        )

    def stream(self, trial: int, name: str) -> Records:
        """Return a trial's raw ``gaze`` or ``frames``, with the fixation before it."""
        with self._database.reading() as connection:
            return read_stream(connection, trial, name)

    def recording(self, trial: int) -> Recording:
        """Return a trial from the first to the last frame of its movement, timed from 0."""
        entry = self.entry(trial)
        [(latency_s, model)] = self._select(
            """SELECT latency_s, model FROM trials
               LEFT JOIN calibrations ON calibrations.id = calibration WHERE trials.id = ?""",
            [trial],
        )
        gaze, frames = self.stream(trial, "gaze"), self.stream(trial, "frames")
        start_s, end_s = (onset_s(frames), frames["time_s"][-1]) if len(frames) else (0.0, -np.inf)
        seen = eyes_of(gaze)
        if model is not None:
            seen = Calibration.model_validate_json(model).eyes_deg(gaze, target_of(frames, 0.0))
        # A replayed file sends its own samples and no others, so none of them is surplus.
        kept = (gaze["time_s"] >= start_s) & (gaze["time_s"] <= end_s) | (
            entry.origin == "replayed"
        )
        gaze, frames = gaze[kept], frames[frames["stimulus_time_s"] >= 0]
        pupils_mm = {eye: gaze[f"{eye}_pupil_mm"].astype(float) for eye in ("left", "right")}
        return Recording(
            source=str(self.path),
            time_s=np.asarray(gaze["time_s"] - start_s),
            eyes_deg={eye: eye_deg[kept] for eye, eye_deg in seen.items()},
            target=target_of(frames, start_s) if len(frames) else None,
            pupils_mm={eye: mm for eye, mm in pupils_mm.items() if np.isfinite(mm).any()},
            trial=str(trial),
            subject=entry.subject,
            origin=entry.origin,
            status=entry.status,
            latency_s=latency_s,
            late_frames=int(frames["late"].sum()),
            excluded=entry.excluded,
        )

    def save_result(self, trial: int, result: Result, companions: Sequence[int]) -> None:
        """Store a trial's result in place of its earlier one."""
        archive = io.BytesIO()
        curves: dict[str, Any] = dict(result.curves)
        np.savez(archive, **curves)
        self._change(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)",
            [
                trial,
                result.summary["quality"]["verdict"],
                json.dumps(companions),
                json.dumps(result.summary),
                archive.getvalue(),
            ],
        )

    def summary(self, trial: int) -> dict[str, Any] | None:
        """Return the numbers of a trial's stored result, if it has one."""
        rows = self._select("SELECT summary FROM results WHERE trial = ?", [trial])
        return json.loads(rows[0][0]) if rows else None

    def result(self, trial: int) -> Result | None:
        """Return a trial's stored result, if it has one."""
        rows = self._select("SELECT summary, curves FROM results WHERE trial = ?", [trial])
        for summary, curves in rows:
            with np.load(io.BytesIO(curves)) as archive:
                return Result(json.loads(summary), dict(archive))
        return None

    def has_current_result(self, trial: int) -> bool:
        """Tell whether the stored result is by this version and saw today's companions."""
        return bool(
            self._select(
                """SELECT 1 FROM results WHERE trial = ? AND companions = ?
                   AND json_extract(summary, '$.version') = ?""",
                [trial, json.dumps(self.companions(trial)), VERSION],
            )
        )

    def _select(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._database.reading() as connection:
            return connection.execute(query, values).fetchall()

    def _change(self, statement: str, values: Sequence[object] | Mapping[str, object]) -> int:
        with self._database.writing() as connection:
            return _new_id(connection, statement, values)


def _new_id(
    connection: sqlite3.Connection, statement: str, values: Sequence[object] | Mapping[str, object]
) -> int:
    return connection.execute(statement, values).lastrowid or 0
