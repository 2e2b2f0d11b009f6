"""A study's results, and the corrections by hand that they depend on."""

import io
import json
import math
import sqlite3
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, get_args

import numpy as np

from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Correction, CorrectionLabel
from pursuitlab.records.result import Result
from pursuitlab.records.study.index import StudyIndex, timestamp
from pursuitlab.records.version import VERSION


def insert_correction(connection: sqlite3.Connection, trial: int, correction: Correction) -> None:
    """Check a correction and add it after a trial's others."""
    start_s, end_s, label = astuple(correction)
    if label not in (labels := get_args(CorrectionLabel)):
        raise PursuitLabError(f"a correction's label is one of {', '.join(labels)}, not {label!r}")
    if not -math.inf < start_s < end_s < math.inf:
        raise PursuitLabError("a correction must end after it starts")
    connection.execute(
        "INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?)",
        [trial, timestamp(), float(start_s), float(end_s), label],
    )


class StudyResults(StudyIndex):
    """The part of a ``Study`` that can change after a trial is recorded."""

    def add_correction(
        self, trial: int, start_s: float, end_s: float, label: CorrectionLabel
    ) -> None:
        """Relabel or exclude a stretch of a trial, on its recording's time axis."""
        self.entry(trial)
        with self._database.writing() as connection:
            insert_correction(connection, trial, Correction(start_s, end_s, label))

    def undo_correction(self, trial: int) -> Correction | None:
        """Take back a trial's latest correction and return it, if there is one."""
        made = self.corrections(trial)
        self._change(
            "DELETE FROM corrections WHERE id = (SELECT max(id) FROM corrections WHERE trial = ?)",
            [trial],
        )
        return made[-1] if made else None

    def corrections(self, trial: int) -> tuple[Correction, ...]:
        """List a trial's corrections, oldest first."""
        rows = self._select(
            "SELECT start_s, end_s, label FROM corrections WHERE trial = ? ORDER BY id", [trial]
        )
        return tuple(Correction(*row) for row in rows)

    def save_result(
        self,
        trial: int,
        result: Result,
        companions: Sequence[int],
        corrections: Sequence[Correction] | None = None,
    ) -> None:
        """Store a trial's result in place of its earlier one.

        ``corrections`` are those that the analysis saw, by default the trial's present ones.
        """
        archive = io.BytesIO()
        curves: dict[str, Any] = dict(result.curves)
        np.savez(archive, **curves)
        self._change(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)",
            [
                trial,
                result.summary["quality"]["verdict"],
                self._basis(trial, companions, corrections),
                json.dumps(result.summary),
                archive.getvalue(),
            ],
        )
        self._database.checkpoint()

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
        """Tell whether the result is by this version and saw today's companions and corrections."""
        return bool(
            self._select(
                """SELECT 1 FROM results WHERE trial = ? AND basis = ?
                   AND json_extract(summary, '$.version') = ?""",
                [trial, self._basis(trial, self.companions(trial)), VERSION],
            )
        )

    def _basis(
        self, trial: int, companions: Sequence[int], own: Sequence[Correction] | None = None
    ) -> str:
        seen = {companion: self.corrections(companion) for companion in companions}
        seen[trial] = self.corrections(trial) if own is None else tuple(own)
        return json.dumps({number: list(map(astuple, made)) for number, made in seen.items()})
