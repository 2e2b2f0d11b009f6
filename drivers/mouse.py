"""The mouse pointer as gaze, so that anyone can try a trial."""

from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.ring import RingReader
from pursuitlab.records.arrays import Records
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.settings import Settings


class MouseSettings(Settings):
    """The mouse has nothing to set."""


class MouseDriver(Driver[MouseSettings]):
    """One sample for each frame of the subject's screen."""

    label = "Mouse pointer"
    origin = "pointer"
    settings_type = MouseSettings

    def __init__(self, settings: MouseSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._frames = RingReader(surroundings.frames)
        if surroundings.screen is None:
            self.problem = (
                "The mouse gives samples only over the subject's window, and a check opens none. "
                "There is nothing to check: record a trial with it."
            )

    def read(self) -> Records:
        """Return where the pointer was at each new flip."""
        frames = self._frames.read()
        samples = blank(GAZE, len(frames))
        samples["time_s"] = samples["device_time_s"] = frames["time_s"]
        samples["gaze_deg"] = frames["pointer_deg"]
        return samples
