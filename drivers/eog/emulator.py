"""The simulated amplifier on a pseudo-terminal, or wired straight to the driver to rehearse."""

import re

from pursuitlab.drivers.emulator import Emulator
from pursuitlab.drivers.eog.amplifier import SimulatedAmplifier
from pursuitlab.drivers.eog.lines import LineReader
from pursuitlab.drivers.eog.link import Link
from pursuitlab.drivers.eog.settings import EmulatorSettings, EogSettings, Wiring
from pursuitlab.drivers.eog.terminal import Terminal
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.records.arrays import Floats
from pursuitlab.records.eog.conversion import Amplifier

_CYTON_COMMAND = re.compile(rb"x.{7}X|.", re.DOTALL)
_CYTON_REPLIES = {
    b"v": b"OpenBCI V3 8-16 channel\nEmulated by PursuitLab\n$$$",
    b"d": b"Channels set to their defaults$$$",
    b"x": b"Success: channel set$$$",
}


class EogEmulator(Emulator[EmulatorSettings]):
    """An amplifier that prints lines at once, or a Cyton that waits for its commands."""

    settings_type = EmulatorSettings

    def __init__(self, settings: EmulatorSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._amplifier = SimulatedAmplifier(settings, surroundings)
        self._terminal = Terminal()
        self._streaming = settings.device == "lines"

    @property
    def driver_settings(self) -> dict[str, str]:
        """The port, and whatever else is not the default."""
        shared = {"device", "rate_hz", *Amplifier.model_fields}
        values = self.settings.model_dump(include=shared, exclude_defaults=True)
        if self.settings.counter and self.settings.device == "lines":
            values["counter_column"] = 3
        return {key: str(value) for key, value in ({"port": self._terminal.port} | values).items()}

    def step(self) -> None:
        """Answer commands, and send the samples that are due."""
        self._terminal.plug(self._amplifier.plugged_in)
        commands, due = self._terminal.read(), self._amplifier.due()
        if self._streaming:
            self._terminal.write(due)
        for command in _CYTON_COMMAND.findall(commands) if self.settings.device == "cyton" else ():
            self._streaming = {b"b": True, b"s": False, b"v": False}.get(command, self._streaming)
            if not self._streaming:
                self._terminal.write(_CYTON_REPLIES.get(command[:1], b""))

    def close(self) -> None:
        """Remove the port."""
        self._terminal.close()


class RehearsalLink(Link):
    """The simulated amplifier's lines with no port in between, so that it works on Windows too."""

    def __init__(self, settings: EogSettings, surroundings: Surroundings) -> None:
        amplifier = settings.model_dump(include=set(Amplifier.model_fields))
        emulated = EmulatorSettings(**settings.emulator.model_dump(), **amplifier)
        self._amplifier = SimulatedAmplifier(emulated, surroundings)
        horizontal, vertical = bool(settings.horizontal_column), 2 * bool(settings.vertical_column)
        self._reader = LineReader(
            Wiring(horizontal_column=horizontal, vertical_column=vertical, counter_column=3)
        )

    def read(self) -> Floats:
        """Return the lines that are due."""
        self.complaint = None if self._amplifier.plugged_in else "The rehearsed cable is out."
        return self._reader.rows(self._amplifier.due())

    def close(self) -> None:
        """Do nothing, since there is no port."""
