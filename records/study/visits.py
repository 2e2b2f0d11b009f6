"""A study's visits: their notes, and whose they are."""

import json
import sqlite3
from datetime import datetime

from pursuitlab.records.calibration import Calibration
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study.index import TRIALS, StudyIndex
from pursuitlab.records.visit import StoredCalibration, Visit, VisitNotes

_VISITS = """
    SELECT visits.id, code, visits.started_at, notes, count(trials.id),
           max(CASE WHEN imported_from IS NULL THEN trials.started_at END)
    FROM visits JOIN subjects ON subjects.id = subject
    LEFT JOIN runs ON visit = visits.id LEFT JOIN trials ON run = runs.id
    WHERE {} GROUP BY visits.id ORDER BY julianday(visits.started_at), visits.id"""
_OF_VISIT = "SELECT trials.id FROM trials JOIN runs ON runs.id = run WHERE visit = :visit"
_MAX_ID = 2**63 - 1


class StudyVisits(StudyIndex):
    """The part of a ``Study`` that lists, annotates and moves visits."""

    def subject(self, code: str) -> Subject:
        """Return the subject with a code, or raise and name one that differs only in case."""
        code = parse_settings(Subject, {"code": code}, "subject").code
        alike = [s for s in self.subjects() if s.code.casefold() == code.casefold()]
        for subject in alike:
            if subject.code == code:
                return subject
        hint = f"; did you mean {alike[0].code}?" if alike else ""
        raise PursuitLabError(f"{self.path}: there is no subject {code}{hint}")

    def visits(self, code: str | None = None) -> list[Visit]:
        """List a subject's visits, or everyone's, oldest first."""
        return self._visits("TRUE") if code is None else self._visits("code = ?", code)

    def visit(self, visit: int) -> Visit:
        """Return one visit."""
        for found in self._visits("visits.id = ?", visit) if abs(visit) < _MAX_ID else []:
            return found
        raise PursuitLabError(f"{self.path}: there is no visit {visit}")

    def calibration(self, trial: int) -> StoredCalibration | None:
        """Return the calibration that a trial was recorded with, if it had one."""
        for model, validation, override in self._select(
            """SELECT model, validation, override FROM calibrations
               JOIN trials ON calibration = calibrations.id WHERE trials.id = ?""",
            [trial],
        ):
            parts = Calibration.model_validate_json(model), json.loads(validation)
            return StoredCalibration(*parts, override)
        return None

    def save_notes(self, visit: int, notes: VisitNotes) -> None:
        """Replace a visit's notes."""
        self.visit(visit)
        self._change("UPDATE visits SET notes = ? WHERE id = ?", [notes.model_dump_json(), visit])

    def move_visit(self, visit: int, code: str) -> None:
        """File a visit under another subject, with its results. No session may be recording."""
        old, new = self.visit(visit).subject, self.subject(code).code
        if old == new:
            raise PursuitLabError(f"visit {visit} is already filed under {new}")
        names = {"visit": visit, "old": old, "new": new}
        with self._database.writing() as connection:
            # What was copied since the visit holds the new subject's data, under the old code.
            connection.execute(
                """INSERT OR IGNORE INTO copied_subjects
                   SELECT (SELECT id FROM subjects WHERE code = :new), copy
                   FROM copied_subjects JOIN copies ON copies.id = copy JOIN visits USING (subject)
                   WHERE visits.id = :visit AND julianday(made_at) >= julianday(started_at)""",
                names,
            )
            connection.execute(
                """UPDATE visits SET subject = (SELECT id FROM subjects WHERE code = :new)
                   WHERE id = :visit""",
                names,
            )
            connection.execute(
                f"""UPDATE results SET summary = json_set(summary, '$.subject', :new)
                    WHERE trial IN ({_OF_VISIT})""",
                names,
            )
            _count_exposures(connection, names)

    def _visits(self, condition: str, *values: object) -> list[Visit]:
        return [
            Visit(
                visit,
                code,
                datetime.fromisoformat(started_at),
                VisitNotes.model_validate_json(notes),
                trials,
                datetime.fromisoformat(last) if last else None,
            )
            for visit, code, started_at, notes, trials, last in self._select(
                _VISITS.format(condition), values
            )
        ]


def _count_exposures(connection: sqlite3.Connection, names: dict[str, object]) -> None:
    """Count both subjects' viewings of the moved visit's stimuli anew."""
    numbered = connection.execute(
        f"""SELECT row_number() OVER (PARTITION BY subject, stimulus_identity, origin
                                      ORDER BY julianday(trials.started_at), trials.id), trials.id
            FROM {TRIALS} WHERE code IN (:old, :new) AND exposure IS NOT NULL
            AND stimulus_identity IN (SELECT stimulus_identity FROM trials
                                      WHERE id IN ({_OF_VISIT}))""",
        names,
    ).fetchall()
    connection.executemany("UPDATE trials SET exposure = ? WHERE id = ?", numbered)
