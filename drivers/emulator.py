"""What every emulator provides: the simulated eye, sent as a device's own bytes."""

from abc import ABC, abstractmethod
from typing import Generic

from pursuitlab.drivers.interface import Surroundings
from pursuitlab.records.settings import SettingsT


class Emulator(ABC, Generic[SettingsT]):
    """A device on this computer, whose eye follows ``surroundings.frames``.

    It has no thread: the command, a test or its own driver steps it.
    """

    settings_type: type[SettingsT]

    def __init__(self, settings: SettingsT, surroundings: Surroundings) -> None:
        self.settings = settings
        self.surroundings = surroundings

    @property
    @abstractmethod
    def driver_settings(self) -> dict[str, str]:
        """The settings with which the driver of the same name hears it."""

    @abstractmethod
    def step(self) -> None:
        """Send what is due by the clock, without waiting."""

    @abstractmethod
    def close(self) -> None:
        """Release the socket or terminal."""
