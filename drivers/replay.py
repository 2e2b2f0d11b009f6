"""Plays a file's recordings through the live path, each in step with its own target."""

import math
import statistics
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.ring import RingReader
from pursuitlab.records.arrays import Records
from pursuitlab.records.errors import GeometryNeededError, PursuitLabError
from pursuitlab.records.reading import read_file
from pursuitlab.records.recording import Recording
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import Settings, parse_settings

#: A trial whose frames came this close to the recording's end was not broken off.
END_MARGIN_S = 0.25
#: A check reports no position, so any geometry serves for a file that lacks its own.
_ANY_SCREEN = Screen(width_cm=53, height_cm=30, width_px=1920, height_px=1080, distance_cm=60)


class ReplaySettings(Settings):
    """The file and, if it is in pixels or centimetres, the screen that it was recorded on."""

    file: Annotated[Path, AfterValidator(Path.absolute)] = Field(title="Recording file")
    width_cm: float | None = Field(default=None, gt=0, title="Its screen's width (cm)")
    height_cm: float | None = Field(default=None, gt=0, title="Its screen's height (cm)")
    width_px: int | None = Field(default=None, gt=0, title="Its screen's width (pixels)")
    height_px: int | None = Field(default=None, gt=0, title="Its screen's height (pixels)")
    distance_cm: float | None = Field(default=None, gt=0, title="Its viewing distance (cm)")

    def screen(self) -> Screen | None:
        """Return the recording's screen, which is given in full or not at all."""
        geometry = self.model_dump(exclude={"file"}, exclude_none=True)
        return parse_settings(Screen, geometry, f"The screen of {self.file}") if geometry else None


class ReplayDriver(Driver[ReplaySettings]):
    """Plays the file's recording number ``step`` whenever that step of the protocol is shown."""

    label = "Replay of a recording"
    origin = "replayed"
    settings_type = ReplaySettings

    @classmethod
    def recordings(cls, settings: ReplaySettings) -> list[Recording]:
        """Return the file's recordings, whose targets the session is to show."""
        recordings = _read(settings.file, settings.screen())
        for recording in recordings:
            if recording.target is None:
                raise PursuitLabError(f"{recording.name} has no target, so it cannot be replayed.")
        return recordings

    def __init__(self, settings: ReplaySettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._frames = RingReader(surroundings.frames)
        checking = surroundings.screen is None and surroundings.frames.written == 0
        screen = settings.screen() or (_ANY_SCREEN if checking else None)
        self._recordings = _read(settings.file, screen)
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


def _read(file: Path, screen: Screen | None) -> list[Recording]:
    try:
        return read_file(file, screen)
    except GeometryNeededError:
        raise PursuitLabError(
            f"{file} is in pixels or centimetres. Give the screen that it was recorded on in "
            f"the replay's settings: {', '.join(Screen.model_fields)}."
        ) from None


def _rows_of(recording: Recording) -> Records:
    samples = blank(GAZE, len(recording.time_s))
    samples["device_time_s"] = recording.time_s
    for eye, eye_deg in recording.eyes_deg.items():
        samples[f"{eye}_deg"] = eye_deg
    for eye in {"left", "right"} & recording.pupils_mm.keys():
        samples[f"{eye}_pupil_mm"] = recording.pupils_mm[eye]
    return samples
