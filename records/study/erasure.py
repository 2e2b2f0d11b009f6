"""Erasing a subject without trace, and the log of copies that erasure cannot reach."""

import re
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from pursuitlab.records.study.database import StorageError
from pursuitlab.records.study.imports import printable
from pursuitlab.records.study.index import TRIALS, timestamp
from pursuitlab.records.study.visits import StudyVisits
from pursuitlab.records.words import counted

_SUBJECT = "(SELECT id FROM subjects WHERE code = ?)"
_ERASED = "[erased]"


@dataclass(frozen=True)
class Copy:
    """Something outside the study's file that may hold a subject's data."""

    kind: str
    path: str
    made_at: str


@dataclass(frozen=True)
class Erasure:
    """What erasing a subject removes, and what it leaves to the user."""

    code: str
    visits: int
    trials: int
    rescued: list[Path]
    copies: list[Copy]
    #: Other subjects' visits in whose notes, reasons or file names somebody wrote the code.
    mentions: list[int]

    @property
    def extent(self) -> str:
        """What is removed, in words."""
        counts = {"visit": self.visits, "trial": self.trials}
        counts |= {"rescued file": len(self.rescued)} if self.rescued else {}
        return ", ".join(counted(n, noun) for noun, n in counts.items())

    @property
    def leftovers(self) -> str:
        """What the user must see to, in words."""
        lines = [f"These may still hold data of {self.code}. Delete or remake them:"]
        lines += [f"  {copy.kind} of {copy.made_at[:10]}: {copy.path}" for copy in self.copies]
        if not self.copies:
            lines = [f"The study knows of no backup, export, report or norm with {self.code}."]
        if self.mentions:
            lines.append(
                "The code also stands in the notes, reasons or file names of other subjects' "
                f"visits: {', '.join(map(str, self.mentions))}."
            )
        lines.append("Copies made by other means, or from a read-only disk, are not in its log.")
        return "\n".join(lines)


def rescue_folder() -> Path:
    """Return where a trial goes that its study's disk refuses, in a folder named by its visit."""
    return user_data_path("pursuitlab", appauthor=False) / "rescued"


class StudyErasure(StudyVisits):
    """The part of a ``Study`` that knows where a subject's data went, and removes them."""

    def __init__(self, folder: Path | str, *, writable: bool = False) -> None:
        super().__init__(folder, writable=writable)
        with suppress(StorageError):  # A full disk must not keep the study shut.
            if writable and self.has_unfinished_erasure():
                self._scrub()

    def log_copy(self, kind: str, path: Path | str, codes: Iterable[str] | None = None) -> None:
        """Remember that data of some subjects, or of all, went into an export, norm or the like.

        A study that is open for reading takes this too, unless its disk is read-only.
        """
        held = [s.code for s in self.subjects()] if codes is None else codes
        place = printable(str(Path(path).absolute()))
        with suppress(StorageError), self._database.writing(as_reader=True) as connection:
            copy = connection.execute(
                "INSERT INTO copies VALUES (NULL, ?, ?, ?)", [kind, place, timestamp()]
            ).lastrowid
            connection.executemany(
                "INSERT OR IGNORE INTO copied_subjects SELECT id, ? FROM subjects WHERE code = ?",
                [(copy, code) for code in held],
            )

    def visit_token(self, trial: int) -> str:
        """Return the random name that ties files outside the study to a trial's visit."""
        return str(self._select(f"SELECT token FROM {TRIALS} WHERE trials.id = ?", [trial])[0][0])

    def foresee_erasure(self, code: str) -> Erasure:
        """Say what erasing a subject would do, and change nothing."""
        code = self.subject(code).code
        visits = self.visits(code)
        tokens = self._select(f"SELECT token FROM visits WHERE subject = {_SUBJECT}", [code])
        rescued = [path for (token,) in tokens for path in rescue_folder().glob(f"{token}-*")]
        trials = sum(visit.trials for visit in visits)
        return Erasure(code, len(visits), trials, rescued, self._copies(code), self._mentions(code))

    def erase_subject(self, code: str) -> Erasure:
        """Remove a subject and every byte of their data, for good. No session may be recording."""
        erasure = self.foresee_erasure(code)
        with self._database.writing() as connection:
            _delete(connection, erasure.code)
            # Once the rows are gone nothing names these, so a failure must undo the deletion.
            for folder in erasure.rescued:
                shutil.rmtree(folder)
        try:
            self._scrub()
        except StorageError as error:
            raise StorageError(
                f"{error}. {erasure.code} is deleted, but traces stay in the study's file until "
                f"that is put right and the study is opened again.\n{erasure.leftovers}"
            ) from error
        return erasure

    def has_unfinished_erasure(self) -> bool:
        """Tell whether deleted rows may still lie in the file."""
        return bool(self._select("SELECT 1 FROM unfinished_erasures"))

    def _scrub(self) -> None:
        self._database.rewrite()
        self._change("DELETE FROM unfinished_erasures", [])

    def _copies(self, code: str) -> list[Copy]:
        rows = self._select(
            f"""SELECT kind, path, max(made_at) FROM copies JOIN copied_subjects ON copy = id
                WHERE subject = {_SUBJECT} GROUP BY kind, path
                UNION ALL SELECT 'import', imported_from, max(started_at)
                FROM runs JOIN visits ON visits.id = visit
                WHERE subject = {_SUBJECT} AND imported_from IS NOT NULL GROUP BY imported_from
                ORDER BY 3""",
            [code, code],
        )
        return [Copy(*row) for row in rows]

    def _mentions(self, code: str) -> list[int]:
        rows = self._select(
            """SELECT visits.id, json_extract(notes, '$.text'), imported_from, excluded
               FROM visits JOIN subjects ON subjects.id = subject
               LEFT JOIN runs ON visit = visits.id LEFT JOIN trials ON run = runs.id
               WHERE code != ?""",
            [code],
        )
        word = _as_word(code)
        return sorted({visit for visit, *texts in rows if any(word.search(t or "") for t in texts)})


def _delete(connection: sqlite3.Connection, code: str) -> None:
    connection.execute("DELETE FROM subjects WHERE code = ?", [code])
    connection.execute("DELETE FROM copies WHERE id NOT IN (SELECT copy FROM copied_subjects)")
    paths, word = connection.execute("SELECT path, id FROM copies").fetchall(), _as_word(code)
    connection.executemany(
        "UPDATE copies SET path = ? WHERE id = ?",
        [(word.sub(_ERASED, path), copy) for path, copy in paths],
    )
    if any(word.search(path) for (path,) in connection.execute("SELECT path FROM chosen_norm")):
        connection.execute("DELETE FROM chosen_norm")
    connection.execute("INSERT INTO unfinished_erasures DEFAULT VALUES")


def _as_word(code: str) -> re.Pattern[str]:
    """Match S1 in ``s1_on.pdf``, but not in ``S10``."""
    return re.compile(rf"(?<![^\W_]){re.escape(code)}(?![^\W_])", re.IGNORECASE)
