"""The simulated eye as a tracker, watching the frames that the presenter draws."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from pursuitlab.drivers.check import NOMINAL_SCREEN
from pursuitlab.drivers.eye.settings import EyeParameters, EyeSettings
from pursuitlab.drivers.eye.stream import Eye
from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.ring import RingReader
from pursuitlab.records.arrays import Records
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import GAZE

#: After this long without a frame, the eye stops waiting and takes the screen to stand still.
PATIENCE_S = 0.25
#: Even then it leaves this much time open, for a frame that is drawn but not yet reported.
REPORTING_S = 0.03
#: The head sways by this much along each axis, at these rates. It moves no gaze.
SWAY_MM = np.array([4.0, 2.0, 5.0])
SWAY_HZ = np.array([0.11, 0.07, 0.05])
BETWEEN_EYES_MM = 63.0
#: The space that the tracker sees, centred on the head's resting place.
BOX_MM = np.array([350.0, 300.0, 300.0])


class ExtendedEyeSettings(EyeSettings):
    """The base of settings that hold more than the eye's own."""

    @property
    def parameters(self) -> EyeParameters:
        """The profile with the overrides applied."""
        return EyeSettings(**self.model_dump(include=set(EyeSettings.model_fields))).parameters


class SimulatedSettings(ExtendedEyeSettings):
    """The eye, and whether it goes through a calibration as a real tracker would."""

    calibrate: bool = Field(default=False, title="Rehearse the calibration")


class SimulatedDriver(Driver[EyeSettings]):
    """Streams from the moment it is opened, whether or not anything is drawn."""

    label = "Simulated eye"
    origin = "simulated"
    settings_type = SimulatedSettings

    def __init__(self, settings: EyeSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._frames = RingReader(surroundings.frames)
        self._eye = Eye(settings, target_deg=np.full(2, np.nan))
        self._start_s = surroundings.clock()
        self._last_frame_s = -math.inf

    @classmethod
    def calibration_of(cls, settings: EyeSettings) -> Literal["mapping"] | None:
        """Return our mapping if the calibration is to be rehearsed."""
        return "mapping" if isinstance(settings, SimulatedSettings) and settings.calibrate else None

    def read(self) -> Records:
        """Return the samples that are due. Those that hang on a late frame wait for it."""
        elapsed_s = self.surroundings.clock() - self._start_s
        frames = self._frames.read()
        if len(frames):
            look_deg = frames["look_deg"]
            aim_deg = np.where(np.isfinite(look_deg), look_deg, frames["target_deg"])
            drawn = Target(frames["time_s"] - self._start_s, np.array(aim_deg, float))
            self._eye.sight.add(drawn)
            self._eye.sight.instruct(drawn.time_s, frames["task"])
            self._last_frame_s = drawn.time_s[-1]
        if elapsed_s - self._last_frame_s > PATIENCE_S:
            self._eye.sight.hold(elapsed_s - REPORTING_S)
        batches = [stretch.samples for stretch in self._eye.advance(elapsed_s)]
        samples = np.concatenate(batches) if batches else np.empty(0, GAZE)
        self._place_head(samples)
        samples["time_s"] += self._start_s
        return samples

    def _place_head(self, samples: Records) -> None:
        distance_mm = 10 * (self.surroundings.screen or NOMINAL_SCREEN).distance_cm
        sway_mm = SWAY_MM * np.sin(2 * np.pi * SWAY_HZ * samples["time_s"][:, None])
        sway_mm[np.isnan(samples["left_pupil_mm"])] = np.nan
        samples["left_eye_mm"] = sway_mm + np.array([-BETWEEN_EYES_MM / 2, 0, distance_mm])
        samples["right_eye_mm"] = sway_mm + np.array([BETWEEN_EYES_MM / 2, 0, distance_mm])
        samples["head_in_box"] = 0.5 + sway_mm / BOX_MM
