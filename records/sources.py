"""Anything that holds trials: a study or a recording file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from pursuitlab.records.entries import TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnProgress, Reading, as_reading, read_file
from pursuitlab.records.recording import Recording
from pursuitlab.records.screen import Screen
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME

BIDS_MARK = "dataset_description.json"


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

    def __init__(
        self,
        path: Path,
        reading: Reading | Screen | None = None,
        progress: OnProgress | None = None,
    ) -> None:
        self.path = path
        self.reading = as_reading(reading)
        if not path.exists():
            raise PursuitLabError(f"{path}: there is no such file or study")
        self._recordings = _read_once(path, self.reading, progress)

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


def _read_once(path: Path, reading: Reading, progress: OnProgress | None) -> list[Recording]:
    """Remember the last files read, since each of a file's trials is a job of its own."""
    paths = [path, reading.target.file] if reading.target and reading.target.file else [path]
    stamps = tuple((p.stat().st_mtime_ns, p.stat().st_size) for p in paths if p.exists())
    recordings = _shelf_for(path, reading, stamps)
    if not recordings:
        recordings[:] = read_file(path, reading, progress)
    return recordings


@lru_cache(maxsize=2)
def _shelf_for(*_key: object) -> list[Recording]:
    return []


def study_folder(path: Path) -> Path | None:
    """Return the study that a path stands for, or ``None`` if it stands for a recording file."""
    if path.name == FILE_NAME:
        return path.parent
    is_bids = (path / BIDS_MARK).is_file() and not (path / FILE_NAME).exists()
    return path if path.is_dir() and not is_bids else None


@contextmanager
def open_source(path: Path | str, reading: Reading | Screen | None = None) -> Iterator[Source]:
    """Open a study or a file for reading. ``reading`` adds what a file does not say."""
    if folder := study_folder(Path(path)):
        with Study(folder) as study:
            yield study
    else:
        yield RecordingFile(Path(path), reading)


def read_recordings(path: Path | str, reading: Reading | Screen | None = None) -> list[Recording]:
    """Return every trial of a study or a recording file."""
    with open_source(path, reading) as source:
        return [source.recording(entry.id) for entry in source.trials()]
