"""Plays a file's recordings through the live path, each in step with its own target."""

import math
import statistics
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from pursuitlab.drivers.check import NOMINAL_SCREEN
from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.ring import RingReader
from pursuitlab.records.arrays import Records
from pursuitlab.records.errors import GeometryNeededError, MappingNeededError, PursuitLabError
from pursuitlab.records.reading import ColumnMapping, Geometry, Reading, read_file
from pursuitlab.records.recording import Recording
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import Settings, parse_settings

#: A trial whose frames came this close to the recording's end was not broken off.
END_MARGIN_S = 0.25
#: A visit may be resumed from another working folder.
_File = Annotated[Path, AfterValidator(Path.absolute)]


class ReplaySettings(Settings):
    """The file, and what it does not say itself, as for ``analyse``."""

    file: _File = Field(title="Recording file")
    width_cm: float | None = Field(default=None, gt=0, title="Its screen's width (cm)")
    height_cm: float | None = Field(default=None, gt=0, title="Its screen's height (cm)")
    width_px: int | None = Field(default=None, gt=0, title="Its screen's width (pixels)")
    height_px: int | None = Field(default=None, gt=0, title="Its screen's height (pixels)")
    distance_cm: float | None = Field(default=None, gt=0, title="Its viewing distance (cm)")
    mapping: _File | None = Field(default=None, title="Its column mapping")
    target_file: _File | None = Field(default=None, title="A table that holds its target")
    target_position: str | None = Field(
        default=None, title="Messages with the target's position, joined by |"
    )
    target_on: str | None = Field(default=None, title="The message at which the target starts")
    target_off: str | None = Field(default=None, title="The message at which it ends")
    target_start_s: float | None = Field(default=None, title="The target's start (s)")
    target_rest: Literal["unknown", "centre"] | None = Field(
        default=None, title="Where it is otherwise"
    )

    def read(self, otherwise: Screen | None = None) -> list[Recording]:
        """Return the file's recordings. ``otherwise`` stands in for geometry that is not given."""
        given = self.model_dump(exclude_none=True)
        geometry = otherwise.model_dump() if otherwise else {}
        geometry |= {key: given[key] for key in Geometry.model_fields if key in given}
        prefix = "target_"
        target = {k.removeprefix(prefix): v for k, v in given.items() if k.startswith(prefix)}
        if self.target_position:
            target["position"] = [part.strip() for part in self.target_position.split("|")]
        mapping = self.mapping and ColumnMapping.load(self.mapping)
        parts = {"geometry": geometry, "mapping": mapping, "target": target or None}
        try:
            return read_file(self.file, parse_settings(Reading, parts, str(self.file)))
        except GeometryNeededError as error:
            lacking = ", ".join(key for key in Geometry.model_fields if key not in error.known)
            raise PursuitLabError(
                f"{self.file} is in pixels or centimetres. Give the screen that it was recorded "
                f"on in the replay's settings: {lacking}."
            ) from None
        except MappingNeededError as error:
            advice = str(error).replace("--mapping FILE", "the replay's setting 'mapping'")
            raise PursuitLabError(advice) from None


class ReplayDriver(Driver[ReplaySettings]):
    """Plays the file's recording number ``step`` whenever that step of the protocol is shown."""

    label = "Replay of a recording"
    origin = "replayed"
    settings_type = ReplaySettings

    @classmethod
    def recordings(cls, settings: ReplaySettings) -> list[Recording]:
        """Return the file's recordings, whose targets the session is to show."""
        recordings = settings.read()
        for recording in recordings:
            if recording.target is None:
                raise PursuitLabError(
                    f"{recording.name} has no target, so it cannot be replayed. Give one with the "
                    "replay's setting 'target_file' or 'target_position'."
                )
        return recordings

    def __init__(self, settings: ReplaySettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._frames = RingReader(surroundings.frames)
        checking = surroundings.screen is None and surroundings.frames.written == 0
        # A check reports no position, so any geometry serves for a file that lacks its own.
        self._recordings = settings.read(NOMINAL_SCREEN if checking else None)
        opened_s = surroundings.clock()
        self._sent_until_s = math.nextafter(opened_s, -math.inf)
        self._trial: int | None = None
        self._playbacks: list[_Playback] = []
        self._shown: _Playback | None = None
        if checking:
            self._begin(step=0, start_s=opened_s)

    def read(self) -> Records:
        """Return the samples whose time has come."""
        now_s = self.surroundings.clock()
        for frame in self._frames.read():
            self._follow(frame)
        batches = [playback.take(now_s) for playback in self._playbacks]
        self._playbacks = [playback for playback in self._playbacks if not playback.finished]
        samples = np.concatenate(batches) if batches else np.empty(0, GAZE)
        samples = samples[samples["time_s"] > self._sent_until_s]
        if len(samples):
            self._sent_until_s = samples["time_s"][-1]
        return samples

    def _follow(self, frame: np.void) -> None:
        flip_s, stimulus_time_s = float(frame["time_s"]), float(frame["stimulus_time_s"])
        if frame["trial"] != self._trial:
            self._trial = int(frame["trial"])
            if self._shown is not None:
                self._shown.leave(flip_s)
            self._shown = None
            if 0 <= frame["step"] < len(self._recordings):
                self._begin(int(frame["step"]), flip_s - stimulus_time_s)
        if self._shown is not None and frame["step"] >= 0:
            self._shown.show(flip_s, stimulus_time_s)

    def _begin(self, step: int, start_s: float) -> None:
        self._shown = _Playback(self._recordings[step], start_s)
        for earlier in self._playbacks:
            earlier.stop(start_s)
        self._playbacks.append(self._shown)


class _Playback:
    """One recording on its way out."""

    def __init__(self, recording: Recording, start_s: float) -> None:
        self._samples = _rows_of(recording)
        self._elapsed_s = recording.time_s - recording.time_s[0]
        self._start_s = start_s
        self._starts_s: list[float] = []
        self._shown_until_s = -math.inf
        self._sent, self._end = 0, len(self._samples)

    @property
    def finished(self) -> bool:
        return self._sent >= self._end

    def show(self, flip_s: float, stimulus_time_s: float) -> None:
        """Note a frame of this recording's target."""
        self._shown_until_s = stimulus_time_s
        # Flips jitter and some are late. The frames before the first sample settle the start
        # between them; after that it stays, so that the samples keep the file's spacing.
        if self._sent == 0:
            self._starts_s.append(flip_s - stimulus_time_s)
            self._start_s = statistics.median(self._starts_s)

    def leave(self, flip_s: float) -> None:
        """Note that the target is gone: stop there, unless it was shown to its end."""
        if self._shown_until_s < self._elapsed_s[-1] - END_MARGIN_S:
            self.stop(flip_s)

    def stop(self, time_s: float) -> None:
        """Send nothing from that time on."""
        self._end = min(self._end, int(np.searchsorted(self._elapsed_s, time_s - self._start_s)))

    def take(self, now_s: float) -> Records:
        """Return the samples up to now that have not been sent."""
        due = min(self._end, int(np.searchsorted(self._elapsed_s, now_s - self._start_s, "right")))
        span = slice(self._sent, due)
        samples = self._samples[span]
        samples["time_s"] = self._start_s + self._elapsed_s[span]
        self._sent = max(self._sent, due)
        return samples


def _rows_of(recording: Recording) -> Records:
    samples = blank(GAZE, len(recording.time_s))
    samples["device_time_s"] = recording.time_s
    for eye, eye_deg in recording.eyes_deg.items():
        samples[f"{eye}_deg"] = eye_deg
    for eye in {"left", "right"} & recording.pupils_mm.keys():
        samples[f"{eye}_pupil_mm"] = recording.pupils_mm[eye]
    return samples
