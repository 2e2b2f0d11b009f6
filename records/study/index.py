"""What a study lists: its subjects, their runs and their trials."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pursuitlab.records.entries import Run, Subject, TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study.database import Database

#: More held-out trials than this change no verdict on a model, and only cost time.
MAX_COMPANIONS = 10

TRIALS = """trials JOIN runs ON runs.id = run JOIN visits ON visits.id = visit
            JOIN subjects ON subjects.id = subject"""
_ENTRIES = f"""SELECT trials.id, label, origin, code, visit, trials.started_at, status,
                      interruption, excluded, exposure, verdict, stimulus_identity, imported_from
               FROM {TRIALS} LEFT JOIN results ON results.trial = trials.id"""
_IndexT = TypeVar("_IndexT", bound="StudyIndex")


def timestamp() -> str:
    """Return the present local time as the study stores it."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


class StudyIndex:
    """The part of a ``Study`` that every other part builds on."""

    def __init__(self, folder: Path | str, *, writable: bool = False) -> None:
        self.path, self.is_writable = Path(folder), writable
        self._database = Database(self.path, writable=writable)

    def __enter__(self: _IndexT) -> _IndexT:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the study."""
        self._database.close()

    def discard(self) -> None:
        """Close and delete a study that was made in vain."""
        self._database.discard()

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

    def runs(self, code: str, *, imports: bool = False) -> list[Run]:
        """List a subject's runs, oldest first. Imports can be neither joined nor resumed."""
        rows = self._select(
            """SELECT runs.id, visit, started_at, imported_from, protocol, setup, remaining_steps
               FROM runs JOIN visits ON visits.id = visit JOIN subjects ON subjects.id = subject
               WHERE code = ? AND (? OR imported_from IS NULL) ORDER BY runs.id""",
            [code, imports],
        )
        return [
            Run(
                run,
                visit,
                datetime.fromisoformat(started_at),
                json.loads(protocol),
                json.loads(setup),
                json.loads(steps),
                imported_from,
            )
            for run, visit, started_at, imported_from, protocol, setup, steps in rows
        ]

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
        """List the nearest whole trials of the same visit and task, on which fits are judged."""
        entry = self.entry(trial)
        rows = self._select(
            """SELECT trials.id FROM trials JOIN runs ON runs.id = run
               WHERE visit = ? AND origin = ? AND trials.id != ? AND status = 'complete'
               AND excluded IS NULL AND NOT alone AND NOT (SELECT alone FROM trials WHERE id = ?)
               AND json_extract(conditions, '$.task')
                   IS (SELECT json_extract(conditions, '$.task') FROM trials WHERE id = ?)
               ORDER BY abs(trials.id - ?), trials.id LIMIT ?""",
            [entry.visit, entry.origin, trial, trial, trial, trial, MAX_COMPANIONS],
        )
        return sorted(companion for (companion,) in rows)

    def is_alone(self, trial: int) -> bool:
        """Tell whether a trial came from a file, and so is judged without companions."""
        return bool(self._select("SELECT 1 FROM trials WHERE id = ? AND alone", [trial]))

    def conditions(self, trial: int) -> dict[str, Any]:
        """Return the stimulus, screen and tracker settings that a trial was recorded with."""
        self.entry(trial)
        return dict(
            json.loads(self._select("SELECT conditions FROM trials WHERE id = ?", [trial])[0][0])
        )

    def _select(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._database.reading() as connection:
            return connection.execute(query, values).fetchall()

    def _change(self, statement: str, values: Sequence[object] | Mapping[str, object]) -> int:
        with self._database.writing() as connection:
            return connection.execute(statement, values).lastrowid or 0
