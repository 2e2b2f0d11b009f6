"""An EOG amplifier as a tracker. It gives raw microvolts; ``records.eog`` makes gaze of them."""

from functools import partial

import numpy as np

from pursuitlab.drivers.eog.counting import Counter
from pursuitlab.drivers.eog.emulator import RehearsalLink
from pursuitlab.drivers.eog.lines import LinesLink
from pursuitlab.drivers.eog.link import Link, Reconnecting
from pursuitlab.drivers.eog.settings import EogSettings
from pursuitlab.drivers.eog.timeline import Timeline
from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.recording import Origin

#: After this long without a sample, something is wrong.
SILENCE_S = 0.6
#: A counter that has advanced by this much more than the time that passed was set anew.
COUNTER_SLACK_S = 1.0


class EogDriver(Driver[EogSettings]):
    """Reads the amplifier, and gets it back by itself after the cable was out."""

    label = "EOG amplifier"
    settings_type = EogSettings
    calibrated_by = "eog"

    def __init__(self, settings: EogSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._source = Reconnecting(partial(_connect, settings, surroundings), surroundings.clock)
        counted = settings.emulate or settings.device == "cyton" or settings.counter_column
        self._counter = Counter() if counted else None
        self._timeline = Timeline(
            settings.emulator.rate_hz if settings.emulate else settings.rate_hz
        )
        self._heard_s = self._placed_s = surroundings.clock()

    @classmethod
    def origin_of(cls, settings: EogSettings) -> Origin:
        """Return ``simulated`` in a rehearsal."""
        return "simulated" if settings.emulate else cls.origin

    @classmethod
    def discover(cls) -> dict[str, dict[str, str]]:
        """List the serial ports. None is opened: a stray letter can start a board's logging."""
        from serial.tools.list_ports import comports

        return {str(port): {"port": port.device} for port in sorted(comports())}

    def read(self) -> Records:
        """Return the new samples. The first ones wait half a second for the rate to prove right."""
        rows = self._source.read()
        now_s = self.surroundings.clock()
        if len(rows):
            self._heard_s = now_s
            self._place(rows, now_s)
        link = self._source.link
        self.problem = (
            (link.complaint if link else self._source.problem)
            or self._silence(now_s)
            or self._timeline.pace.problem
        )
        return self._timeline.take()

    def close(self) -> None:
        """Release the port."""
        self._source.close()

    def _place(self, rows: Floats, now_s: float) -> None:
        steps: Floats = np.ones(len(rows))
        if self._counter:
            most = (now_s - self._placed_s + COUNTER_SLACK_S) * self.settings.rate_hz
            rows, steps = self._counter.steps(rows, most)
        if len(rows):
            self._placed_s = now_s
            cycle = self._counter.cycle if self._counter else None
            self._timeline.add(rows[:, :2], steps, now_s, cycle)

    def _silence(self, now_s: float) -> str | None:
        if now_s - self._placed_s < SILENCE_S:
            return None
        if self._heard_s - self._placed_s > SILENCE_S / 2:
            return "Samples come, but their counter does not go up in ones. Check counter_column."
        return "No samples come from the amplifier. Check its power and its cable."


def _connect(settings: EogSettings, surroundings: Surroundings) -> Link:
    if settings.emulate:
        return RehearsalLink(settings, surroundings)
    if settings.device == "lines":
        return LinesLink(settings)
    from pursuitlab.drivers.eog.cyton import CytonLink

    return CytonLink(settings)
