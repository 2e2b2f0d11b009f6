"""Anything that holds trials: a study or a recording file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from pursuitlab.records.database import FILE_NAME
from pursuitlab.records.entries import TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording
from pursuitlab.records.screen import Screen
from pursuitlab.records.study import Study


class Source(Protocol):
    """Numbered trials at a path."""

    path: Path

    def trials(self) -> list[TrialEntry]:
        """List the trials in order."""

    def recording(self, trial: int) -> Recording:
        """Return one trial's gaze and target."""

    def companions(self, trial: int) -> list[int]:
        """List the other trials of the same visit."""


class RecordingFile:
    """The trials of one file, numbered from 1."""

    def __init__(self, path: Path, screen: Screen | None = None) -> None:
        self.path = path
        self.screen = screen
        if not path.exists():
            raise PursuitLabError(f"{path}: there is no such file or study")
        status = path.stat()
        self._recordings = _read_once(path, screen, (status.st_mtime_ns, status.st_size))

    def trials(self) -> list[TrialEntry]:
        """List the trials in order."""
        return [
            TrialEntry(number, f"Trial {r.trial}" if r.trial else self.path.name, r.origin)
            for number, r in enumerate(self._recordings, 1)
        ]

    def recording(self, trial: int) -> Recording:
        """Return one trial's gaze and target."""
        return self._recordings[trial - 1]

    def companions(self, trial: int) -> list[int]:
        """List nothing: a file does not say that its trials are one person's."""
        return []


@lru_cache(maxsize=2)
def _read_once(path: Path, screen: Screen | None, _stamp: tuple[int, int]) -> list[Recording]:
    # Each of a file's trials is analysed as a job of its own. The reader is slow to import.
    from pursuitlab.records.table import read_table

    return read_table(path, screen)


def study_folder(path: Path) -> Path | None:
    """Return the study that a path stands for, or ``None`` if it stands for a recording file."""
    if path.name == FILE_NAME:
        return path.parent
    return path if path.is_dir() else None


@contextmanager
def open_source(path: Path | str, screen: Screen | None = None) -> Iterator[Source]:
    """Open a study or a file for reading. ``screen`` converts a file's pixels or centimetres."""
    if folder := study_folder(Path(path)):
        with Study(folder) as study:
            yield study
    else:
        yield RecordingFile(Path(path), screen)


def read_recordings(path: Path | str, screen: Screen | None = None) -> list[Recording]:
    """Return every trial of a study or a recording file."""
    with open_source(path, screen) as source:
        return [source.recording(entry.id) for entry in source.trials()]
