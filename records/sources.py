"""Anything that holds trials: a study or a recording file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG
from typing import Protocol

from pursuitlab.records.entries import TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats.bids_names import (
    DESCRIPTION,
    EXPORTED_TABLES,
    PHYSIO,
    session_of,
    sidecar_of,
)
from pursuitlab.records.reading import OnProgress, Reading, as_reading, read_file
from pursuitlab.records.recording import Recording
from pursuitlab.records.screen import Screen
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME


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
    """The trials of one file, or of a folder that an export wrote, numbered from 1."""

    def __init__(
        self,
        path: Path,
        reading: Reading | Screen | None = None,
        progress: OnProgress | None = None,
    ) -> None:
        self.path = path
        self.reading = as_reading(reading)
        self._recordings = _read_once(_existing(path), self.reading, progress)

    def trials(self) -> list[TrialEntry]:
        """List the trials in order."""
        sessions = [session_of(recording.trial) for recording in self._recordings]
        # A data set's visits keep their numbers, or are counted if any has a name.
        names = [name for name in dict.fromkeys(sessions) if name]
        numbered = all(name.isdecimal() for name in names)
        visits = {name: int(name) if numbered else count for count, name in enumerate(names, 1)}
        return [
            TrialEntry(
                number,
                f"Trial {r.trial}" if r.trial else self.path.name,
                r.origin,
                visit=visits.get(session or ""),
            )
            for number, (r, session) in enumerate(zip(self._recordings, sessions, strict=True), 1)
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
    recordings = _shelf_for(path, reading, *(_stamp(p) for each in paths for p in _parts(each)))
    if not recordings:
        recordings[:] = read_file(path, reading, progress)
    return recordings


@lru_cache(maxsize=2)
def _shelf_for(*_key: object) -> list[Recording]:
    return []


def _parts(path: Path) -> Iterator[Path]:
    """Yield a source and every file that its reader may open besides, such as sidecars."""
    yield path
    if path.is_dir():
        yield from (*path.glob("*"), *path.glob("sub-*/**/*"))
    elif path.name.endswith(PHYSIO):
        yield from path.parent.glob("*")
        yield from (each for folder in path.absolute().parents for each in folder.glob("*.json"))
    else:
        yield sidecar_of(path)


def _stamp(path: Path) -> tuple[Path, int, int] | None:
    try:
        status = path.stat()
    except OSError:  # The reader says so if it needs the file.
        return None
    return (path, status.st_mtime_ns, status.st_size) if S_ISREG(status.st_mode) else None


def _existing(path: Path) -> Path:
    if not path.exists():
        raise PursuitLabError(f"{path}: there is no such file or study")
    return path


def paths_of(sources: Iterable[Path | str] | Path | str) -> list[Path]:
    """Return the paths of one source or of several."""
    return list(map(Path, [sources] if isinstance(sources, Path | str) else sources))


def study_folder(path: Path) -> Path | None:
    """Return the study that a path stands for, or ``None`` if it stands for a recording file."""
    if path.name == FILE_NAME:
        return path.parent
    if not path.is_dir():
        return None
    is_data_set = (path / DESCRIPTION).is_file() or any(path.glob(EXPORTED_TABLES))
    return path if (path / FILE_NAME).exists() or not is_data_set else None


def existing_study(path: Path, *, writable: bool = False) -> Study:
    """Open a study, and never make one, as opening for writing would."""
    folder = study_folder(path) or path
    if writable:
        Study(folder).close()
    return Study(folder, writable=writable)


@contextmanager
def open_source(path: Path | str, reading: Reading | Screen | None = None) -> Iterator[Source]:
    """Open a study or a file for reading. ``reading`` adds what a file does not say."""
    if folder := study_folder(Path(path)):
        with Study(folder) as study:
            yield study
    else:
        yield RecordingFile(Path(path), reading)


def read_recordings(path: Path | str, reading: Reading | Screen | None = None) -> list[Recording]:
    """Return every trial of a study or a recording file, as the caller's own to change."""
    if (folder := study_folder(Path(path))) is None:
        return read_file(_existing(Path(path)), reading)
    with Study(folder) as study:
        return [study.recording(entry.id) for entry in study.trials()]
