"""What a session writes into a study while it records."""

import json
import shutil
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from pursuitlab.records.arrays import Records
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.entries import TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study.database import StorageError
from pursuitlab.records.study.index import TRIALS, StudyIndex, timestamp
from pursuitlab.records.study.streams import append_batch
from pursuitlab.records.version import VERSION
from pursuitlab.records.visit import VisitNotes

#: The longest trial, of ten minutes, takes 75 MB at 1200 Hz.
MIN_FREE_BYTES = 100_000_000


def add_visit(
    connection: sqlite3.Connection, code: str, started_at: str, notes: VisitNotes | None = None
) -> int:
    """Add a visit, and its subject if the code is new."""
    if connection.execute("INSERT OR IGNORE INTO subjects (code) VALUES (?)", [code]).rowcount:
        for (known,) in connection.execute("SELECT code FROM subjects").fetchall():
            if known != code and known.casefold() == code.casefold():
                raise PursuitLabError(f"This study has no subject {code}; did you mean {known}?")
    added = connection.execute(
        """INSERT INTO visits (subject, started_at, notes)
           SELECT id, ?, ? FROM subjects WHERE code = ?""",
        [started_at, (notes or VisitNotes()).model_dump_json(), code],
    )
    return added.lastrowid or 0


class StudySessions(StudyIndex):
    """The part of a ``Study`` that takes visits, runs, calibrations, trials and raw rows."""

    def require_space(self) -> None:
        """Raise unless the disk has room for a trial."""
        try:
            free_bytes = shutil.disk_usage(self.path).free
        except OSError as error:
            raise StorageError(f"{self.path}: the folder is gone: {error.strerror}") from error
        if free_bytes < MIN_FREE_BYTES:
            raise StorageError(
                f"{self.path}: the disk is full or nearly so ({free_bytes // 10**6} MB free; "
                f"recording needs {MIN_FREE_BYTES // 10**6} MB)"
            )

    def start_visit(self, code: str, notes: VisitNotes | None = None) -> int:
        """Begin a visit, adding its subject if the code is new."""
        with self._database.writing() as connection:
            return add_visit(connection, code, timestamp(), notes)

    def start_run(
        self, visit: int, protocol: Mapping[str, Any], setup: Mapping[str, Any], steps: int
    ) -> int:
        """Begin a protocol within a visit."""
        return self._change(
            "INSERT INTO runs (visit, protocol, setup, remaining_steps) VALUES (?, ?, ?, ?)",
            [visit, json.dumps(protocol), json.dumps(setup), json.dumps(list(range(steps)))],
        )

    def set_remaining_steps(self, run: int, steps: Sequence[int]) -> None:
        """Store where a run stands."""
        self._change("UPDATE runs SET remaining_steps = ? WHERE id = ?", [json.dumps(steps), run])

    def add_calibration(
        self, visit: int, model: Calibration, validation: Mapping[str, Any], override: str | None
    ) -> int:
        """Store a calibration, with the operator's reason if it is used without having passed."""
        return self._change(
            "INSERT INTO calibrations VALUES (NULL, ?, ?, ?, ?, ?)",
            [visit, timestamp(), model.model_dump_json(), json.dumps(validation), override],
        )

    def start_trial(self, start: TrialStart) -> int:
        """Add a trial, which counts as interrupted until it is ended."""
        return self._change(
            f"""INSERT INTO trials (run, step, started_at, origin, label, stimulus_identity,
                                    latency_s, calibration, conditions, version, exposure)
                SELECT :run, :step, :now, :origin, :label, :stimulus_identity,
                       :latency_s, :calibration, :conditions, :version, 1 + count(*)
                FROM {TRIALS} WHERE stimulus_identity = :stimulus_identity AND origin = :origin
                AND subject = (SELECT subject FROM visits JOIN runs ON visits.id = visit
                               WHERE runs.id = :run)""",
            vars(start)
            | {"now": timestamp(), "version": VERSION, "conditions": json.dumps(start.conditions)},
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
        self._database.checkpoint()
