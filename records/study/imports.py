"""How recordings from elsewhere enter a study: all of a source or nothing, and each only once."""

import json
import sqlite3
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.fingerprints import Fingerprint
from pursuitlab.records.packing import arrays_of, facts_of
from pursuitlab.records.recording import Recording
from pursuitlab.records.study.index import TRIALS, timestamp
from pursuitlab.records.study.results import insert_correction
from pursuitlab.records.study.sessions import add_visit
from pursuitlab.records.study.streams import append_array
from pursuitlab.records.version import VERSION
from pursuitlab.records.visit import VisitNotes

#: These have columns or tables of their own, where they can change.
_NOT_FACTS = ("origin", "status", "excluded", "corrections")


@dataclass(frozen=True, eq=False)
class Arrival:
    """A trial on its way into a study. ``entry`` is its line in the list of its source."""

    recording: Recording
    entry: TrialEntry
    fingerprint: Fingerprint
    subject: Subject
    #: A subject's arrivals with the same ``sitting`` make one visit.
    sitting: Hashable
    #: Judged without the visit's other trials, as it was in its source.
    alone: bool
    conditions: Mapping[str, Any] = field(default_factory=dict)
    notes: VisitNotes | None = None
    #: Is told the fraction of the trial that is stored.
    progress: Callable[[float], None] = lambda _: None


@dataclass(frozen=True)
class Imported:
    """What became of one source: the trials that it added, and those that the study had."""

    source: Path
    added: tuple[int, ...] = ()
    known: tuple[int, ...] = ()
    error: str | None = None


class Intake:
    """One source's transaction. ``visits`` are those that its arrivals may join."""

    def __init__(
        self, connection: sqlite3.Connection, source: Path, visits: Mapping[Hashable, int]
    ) -> None:
        self._connection, self._source = connection, source
        self.visits = dict(visits)
        self._runs: dict[int, int] = {}
        self._last_before: int = connection.execute(
            "SELECT coalesce(max(id), 0) FROM trials"
        ).fetchone()[0]

    def take(self, arrivals: Iterable[Arrival]) -> Imported:
        """Add the arrivals that are new."""
        added, known = [], []
        for arrival in arrivals:
            if twin := self._twin(arrival):
                known.append(twin)
            else:
                added.append(self._add(arrival))
        return Imported(self._source, tuple(added), tuple(known))

    def remember(self, trial: int, marks: Fingerprint) -> None:
        """Store a trial's fingerprint."""
        self._connection.execute(
            "INSERT INTO fingerprints VALUES (?, ?, ?, ?)", [trial, *astuple(marks)]
        )

    def _twin(self, arrival: Arrival) -> int | None:
        """Return the trial that already holds an arrival, and refuse one that contradicts it."""
        marks, code = arrival.fingerprint, arrival.subject.code
        twins = self._connection.execute(
            f"""SELECT trials.id, code, excluded, gaze IS ? AND target = ?
                FROM {TRIALS} JOIN fingerprints ON fingerprints.trial = trials.id
                WHERE (gaze = ? OR file = ?) AND trials.id <= ? ORDER BY trials.id""",
            [marks.gaze, marks.target, marks.gaze, marks.file, self._last_before],
        ).fetchall()
        for trial, owner, _, is_same in twins:
            if owner == code and is_same:
                return int(trial)
        for trial, owner, excluded, _ in twins:
            if excluded is None:
                how = "read with another geometry, mapping or target"
                raise PursuitLabError(
                    f"{arrival.recording.name}: the study already has this recording as trial "
                    f"{trial}, {how if owner == code else f'under the subject {owner}'}. "
                    "If that was a mistake, exclude what was imported then and import it again."
                )
        return None

    def _add(self, arrival: Arrival) -> int:
        recording, entry = arrival.recording, arrival.entry
        is_whole = recording.status == "complete"
        values = {
            "run": self._run(arrival),
            "step": entry.id - 1,
            "started_at": entry.started_at or timestamp(),
            "status": recording.status,
            "interruption": None if is_whole else entry.interruption or "it was cut short",
            "excluded": recording.excluded,
            "origin": recording.origin,
            "label": entry.label,
            "stimulus_identity": entry.stimulus_identity or arrival.fingerprint.target[:16],
            "exposure": entry.exposure,
            "latency_s": recording.latency_s,
            "conditions": json.dumps(arrival.conditions),
            "version": VERSION,
            "alone": arrival.alone,
            "facts": json.dumps(facts_of(recording, _NOT_FACTS)),
        }
        statement = f"INSERT INTO trials ({', '.join(values)}) VALUES (:{', :'.join(values)})"
        trial = self._connection.execute(statement, values).lastrowid or 0
        self.remember(trial, arrival.fingerprint)
        for correction in recording.corrections:
            insert_correction(self._connection, trial, correction)
        self._add_arrays(trial, arrival)
        return trial

    def _add_arrays(self, trial: int, arrival: Arrival) -> None:
        arrays = arrays_of(arrival.recording)
        stored, total = 0, max(sum(values.size for values in arrays.values()), 1)
        for name, values in arrays.items():
            for size in append_array(self._connection, trial, name, values):
                stored += size
                arrival.progress(stored / total)

    def _run(self, arrival: Arrival) -> int:
        subject = arrival.subject
        if (key := (subject.code, arrival.sitting)) not in self.visits:
            started_at = arrival.entry.started_at or timestamp()
            self.visits[key] = add_visit(self._connection, subject.code, started_at, arrival.notes)
            self._connection.execute(
                """UPDATE subjects SET birth_year = coalesce(birth_year, :birth_year),
                   sex = coalesce(sex, :sex), group_name = coalesce(group_name, :group)
                   WHERE code = :code""",
                subject.model_dump(),
            )
        if (visit := self.visits[key]) not in self._runs:
            added = self._connection.execute(
                "INSERT INTO runs VALUES (NULL, ?, '{}', '{}', '[]', ?)",
                [visit, printable(str(self._source.absolute()))],
            )
            self._runs[visit] = added.lastrowid or 0
        return self._runs[visit]


def printable(name: str) -> str:
    """Return a file's name as text that can be stored, whatever bytes it is made of."""
    return name.encode(errors="replace").decode()
