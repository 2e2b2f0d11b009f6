"""The simulated eye as a tracker, watching the frames that the presenter draws."""

import math

import numpy as np

from pursuitlab.drivers.eye.settings import EyeSettings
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


class SimulatedDriver(Driver[EyeSettings]):
    """Streams from the moment it is opened, whether or not anything is drawn."""

    label = "Simulated eye"
    origin = "simulated"
    settings_type = EyeSettings

    def __init__(self, settings: EyeSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._frames = RingReader(surroundings.frames)
        self._eye = Eye(settings, target_deg=np.full(2, np.nan))
        self._start_s = surroundings.clock()
        self._last_frame_s = -math.inf

    def read(self) -> Records:
        """Return the samples that are due. Those that hang on a late frame wait for it."""
        elapsed_s = self.surroundings.clock() - self._start_s
        frames = self._frames.read()
        if len(frames):
            drawn = Target(frames["time_s"] - self._start_s, np.array(frames["target_deg"], float))
            self._eye.sight.add(drawn)
            self._last_frame_s = drawn.time_s[-1]
        if elapsed_s - self._last_frame_s > PATIENCE_S:
            self._eye.sight.hold(elapsed_s - REPORTING_S)
        batches = [stretch.samples for stretch in self._eye.advance(elapsed_s)]
        samples = np.concatenate(batches) if batches else np.empty(0, GAZE)
        samples["time_s"] += self._start_s
        return samples
