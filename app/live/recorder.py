"""Copies one trial from the rings into the study while it runs."""

import tempfile
from pathlib import Path

import numpy as np

from pursuitlab.analysis.fluency.tracking import why_excluded
from pursuitlab.app.live.drift import Accepted
from pursuitlab.app.live.rig import Rig
from pursuitlab.drivers.ring import RingReader
from pursuitlab.records.arrays import Records
from pursuitlab.records.entries import TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording
from pursuitlab.records.samples import blank
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import StorageError
from pursuitlab.records.study.erasure import rescue_folder
from pursuitlab.records.study.streams import STREAMS, recorded_fields

#: With the tracker's and the disk's own delays, a crash then costs well under half a second.
COMMIT_INTERVAL_S = 0.15
#: How long a trial's last samples may take to arrive.
_TAIL_S = 0.5


class Recorder:
    """Commits small batches. Rows that the disk refuses wait in memory and are offered again."""

    def __init__(
        self, study: Study, trial: int, start: TrialStart, accepted: Accepted | None, rig: Rig
    ) -> None:
        self.trial = trial
        # A rescue cannot count on reading these from the study.
        self._start, self._accepted = start, accepted
        self._study, self._visit_token = study, study.visit_token(trial)
        self._gaze, self._frames = RingReader(rig.gaze), RingReader(rig.frames)
        self._unsaved: dict[str, list[Records]] = {"gaze": [], "frames": []}
        self._committed_s = -np.inf
        self._newest_gaze_s = -np.inf
        self.stimulus_time_s = -np.inf
        self.late_frames = 0
        #: Why the last commit failed, if it did.
        self.problem: str | None = None

    def step(self, now_s: float) -> None:
        """Take the rings' new rows, and commit if the last attempt is long enough ago."""
        self._collect()
        if self._is_due(now_s):
            self._commit()

    def end(self, now_s: float, interruption: str | None) -> None:
        """Note that the trial is over, and what broke it off if anything did."""
        self._ended_s, self._interruption = now_s, interruption

    def save(self, now_s: float, remaining_steps: list[int]) -> bool:
        """Go on saving a trial that is over; tell whether it is now wholly in the study."""
        if self._newest_gaze_s < self._ended_s and now_s - self._ended_s < _TAIL_S:
            self.step(now_s)
            return False
        return (not self.problem or self._is_due(now_s)) and self._finish(remaining_steps)

    def save_at_once(self, remaining_steps: list[int]) -> str | None:
        """Save a trial that is over. If the study cannot take it, say where it went."""
        self._collect()
        if self._finish(remaining_steps):
            return None
        try:
            return f"{self.problem}. The last trial was written to {self._rescue()}"
        except OSError:
            return f"{self.problem}. The end of the last trial could not be saved anywhere"

    def _collect(self) -> None:
        gaze, frames = self._gaze.read(), self._frames.read()
        frames = frames[frames["trial"] == self.trial]
        if len(gaze):
            self._unsaved["gaze"].append(gaze)
            self._newest_gaze_s = gaze["time_s"][-1]
        if len(frames):
            self._unsaved["frames"].append(frames)
            self.stimulus_time_s = frames["stimulus_time_s"][-1]
            self.late_frames += int(frames["late"][frames["stimulus_time_s"] >= 0].sum())

    def _is_due(self, now_s: float) -> bool:
        if is_due := now_s - self._committed_s >= COMMIT_INTERVAL_S:
            self._committed_s = now_s
        return is_due

    def _commit(self) -> None:
        """Write what was collected, or set ``problem``."""
        batches = {name: np.concatenate(rows) for name, rows in self._unsaved.items() if rows}
        try:
            self._study.append(self.trial, batches)
        except StorageError as error:
            self.problem = str(error)
        else:
            self.problem = None
            self._unsaved = {name: [] for name in self._unsaved}

    def _finish(self, remaining_steps: list[int]) -> bool:
        """Write the rest and end the trial; tell whether that worked."""
        self._commit()
        try:
            if not self.problem and self._interruption is None:
                self._exclude_if_poorly_tracked()
            if not self.problem:
                self._study.end_trial(self.trial, self._interruption, remaining_steps)
        except StorageError as error:
            self.problem = str(error)
        return not self.problem

    def _rescue(self) -> Path:
        """Write the trial outside the study as an export would, and return its table's path."""
        from pursuitlab.records.formats.exported import write_exported

        folder = rescue_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        own = Path(tempfile.mkdtemp(dir=folder, prefix=f"{self._visit_token}-"))
        write_exported(path := own / f"trial-{self.trial}.csv", self._recording())
        return path

    def _recording(self) -> Recording:
        """Return the trial as the study would, if it had taken every row."""
        start, accepted, is_whole = self._start, self._accepted, self._interruption is None
        try:
            saved = {name: self._study.stream(self.trial, name) for name in STREAMS}
        except PursuitLabError:  # The disk is gone, and with it the rows that it took.
            saved, is_whole = {name: blank(kind, 0) for name, kind in STREAMS.items()}, False
        gaze, frames = (np.concatenate([saved[n], *rows]) for n, rows in self._unsaved.items())
        calibration = accepted.calibration if accepted else None
        return Recording(
            source="rescued",
            origin=start.origin,
            status="complete" if is_whole else "interrupted",
            latency_s=start.latency_s,
            overridden=bool(accepted and accepted.override),
            **recorded_fields(gaze, frames, calibration, start.origin, start.conditions),
        )

    def _exclude_if_poorly_tracked(self) -> None:
        """Mark a part of design fluency. Only here, so that including it again is final."""
        is_fluency = self._start.conditions["task"] == "fluency"
        if is_fluency and (reason := why_excluded(self._study.recording(self.trial))):
            self._study.exclude(self.trial, reason)
