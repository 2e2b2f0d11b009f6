"""Backing a study up while it is open, and verifying one."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

from pursuitlab.records.drafts import draft_folder
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage, quietly
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME, StorageError
from pursuitlab.records.words import counted

#: What reading a damaged value can raise, from SQLite, JSON, NumPy or pydantic.
_DAMAGE = (PursuitLabError, sqlite3.Error, BadZipFile, EOFError, LookupError, TypeError, ValueError)
_SHOWN_PROBLEMS = 20


@dataclass(frozen=True)
class Verification:
    """What was found in a study's file. It is sound if there are no ``problems``."""

    path: Path
    trials: int
    problems: list[str]

    def describe(self) -> str:
        """Say whether the study is sound, and else what is wrong."""
        if not self.problems:
            return f"{self.path} is sound: {counted(self.trials, 'trial')} read back."
        more = len(self.problems) - _SHOWN_PROBLEMS
        lines = [*self.problems[:_SHOWN_PROBLEMS], *[f"and {more} more"] * (more > 0)]
        return "\n  ".join([f"{self.path} is NOT sound. Keep your earlier backups.", *lines])


def verify(study: Study, progress: OnStage = quietly) -> Verification:
    """Check the file's structure, its references, and that every trial reads back unchanged."""
    problems: list[str] = []

    def attempt(what: str, check: Callable[[], list[str]]) -> None:
        try:
            problems.extend(check())
        except _DAMAGE as error:
            cause = str(error).removeprefix(f"{study.path}: ").partition("\n")[0]
            problems.append(f"{what} cannot be read: {cause}")

    progress("Checking the file", 0.0)
    attempt("the file", study.faults)
    trials: list[int] = []
    attempt("the list of visits and trials", lambda: _list_trials(study, trials))
    for count, trial in enumerate(trials):
        progress("Reading every trial", count / len(trials))
        attempt(f"trial {trial}", partial(_read_trial, study, trial))
    return Verification(study.path, len(trials), problems)


def back_up(study: Study, out: Path | str, progress: OnStage = quietly) -> Verification:
    """Copy one moment of a study into a new or empty folder, and verify the copy.

    A damaged study is copied all the same, since what is left of it is worth keeping.
    """
    out = Path(out)
    if out.resolve().is_relative_to(study.path.resolve()):
        raise PursuitLabError(f"{out}: a backup belongs outside the study, best on another disk")
    with draft_folder(out) as draft:
        try:
            with closing(sqlite3.connect(draft / FILE_NAME)) as copy:
                study.copy_into(copy, partial(progress, "Copying"))
                copy.execute("PRAGMA journal_mode = DELETE")
            with Study(draft) as copied:
                # If it is ever restored, it knows of the backup that it came from.
                copied.log_copy("backup", out)
                found = verify(copied, progress)
        except (sqlite3.Error, StorageError) as error:
            cause = str(error).rpartition(": ")[2]
            raise PursuitLabError(f"{out}: no backup was made: {cause}") from None
    study.log_copy("backup", out)
    return replace(found, path=out)


def _list_trials(study: Study, trials: list[int]) -> list[str]:
    trials += [entry.id for entry in study.trials()]
    study.visits()
    for subject in study.subjects():
        study.runs(subject.code, imports=True)
    unfinished = "an erasure is unfinished: open the study in the window to finish it"
    return [unfinished] * study.has_unfinished_erasure()


def _read_trial(study: Study, trial: int) -> list[str]:
    study.recording(trial), study.conditions(trial), study.result(trial)
    return []
