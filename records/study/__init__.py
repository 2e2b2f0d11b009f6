"""A study: the folder that holds subjects, visits, trials, raw samples and results."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pursuitlab.records.arrays import Records
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.fingerprints import fingerprint
from pursuitlab.records.packing import unpack
from pursuitlab.records.recording import Recording
from pursuitlab.records.study.checks import StudyChecks
from pursuitlab.records.study.erasure import StudyErasure
from pursuitlab.records.study.imports import Intake
from pursuitlab.records.study.norms import StudyNorms
from pursuitlab.records.study.results import StudyResults
from pursuitlab.records.study.sessions import StudySessions
from pursuitlab.records.study.streams import (
    read_arrays,
    read_stream,
    readable,
    recorded_fields,
)


class Study(StudySessions, StudyNorms, StudyResults, StudyErasure, StudyChecks):
    """An open study. One instance at a time may write it, while any number read."""

    def stream(self, trial: int, name: str) -> Records:
        """Return a trial's raw ``gaze`` or ``frames``, with the fixation before it."""
        with self._database.reading() as connection:
            return read_stream(connection, trial, name)

    def recording(self, trial: int) -> Recording:
        """Return a trial's gaze and target.

        A recorded trial runs from the first to the last frame of its movement, timed from 0. An
        imported one is exactly as its file was read.
        """
        entry = self.entry(trial)
        fields = self._imported(trial) if entry.imported_from else self._recorded(trial)
        fields |= {
            "source": str(self.path),
            "trial": str(trial),
            "subject": entry.subject,
            "origin": entry.origin,
            "status": entry.status,
            "excluded": entry.excluded,
            "corrections": self.corrections(trial),
        }
        return Recording(**fields)

    @contextmanager
    def intake(self, source: Path, visits: Mapping[Hashable, int]) -> Iterator[Intake]:
        """Give the transaction that takes one source's trials. No session may be recording."""
        # Recorded trials are fingerprinted only now, so that their exports are known too.
        unmarked = self._select("SELECT id FROM trials EXCEPT SELECT trial FROM fingerprints")
        recordings = readable(self.recording, [trial for (trial,) in unmarked])
        marks = {trial: fingerprint(recording) for trial, recording in recordings}
        with self._database.writing() as connection:
            intake = Intake(connection, source, visits)
            for trial, mark in marks.items():
                intake.remember(trial, mark)
            yield intake

    def _recorded(self, trial: int) -> dict[str, Any]:
        [(origin, latency_s, model, override)] = self._select(
            """SELECT origin, latency_s, model, override FROM trials
               LEFT JOIN calibrations ON calibrations.id = calibration WHERE trials.id = ?""",
            [trial],
        )
        calibration = None if model is None else Calibration.model_validate_json(model)
        gaze, frames = self.stream(trial, "gaze"), self.stream(trial, "frames")
        facts = {"latency_s": latency_s, "overridden": override is not None}
        return recorded_fields(gaze, frames, calibration, origin, self.conditions(trial)) | facts

    def _imported(self, trial: int) -> dict[str, Any]:
        [(facts,)] = self._select("SELECT facts FROM trials WHERE id = ?", [trial])
        with self._database.reading() as connection:
            return unpack(read_arrays(connection, trial), facts)
