"""What every tracker driver provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic

from pursuitlab.drivers.ring import Ring
from pursuitlab.records.arrays import Records
from pursuitlab.records.clock import Clock
from pursuitlab.records.recording import Origin, Recording
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import SettingsT


@dataclass(frozen=True)
class Surroundings:
    """What a driver may know besides its device. ``check`` has no screen and draws no frames."""

    clock: Clock
    frames: Ring
    screen: Screen | None


class Driver(ABC, Generic[SettingsT]):
    """A source of gaze. Making one opens the device, or raises ``PursuitLabError``."""

    label: ClassVar[str]
    origin: ClassVar[Origin] = "measured"
    settings_type: type[SettingsT]

    def __init__(self, settings: SettingsT, surroundings: Surroundings) -> None:
        self.settings = settings
        self.surroundings = surroundings

    @classmethod
    def recordings(cls, settings: SettingsT) -> list[Recording] | None:
        """Return the trials that the driver brings, or None if the protocol decides them."""
        return None

    @abstractmethod
    def read(self) -> Records:
        """Return the new rows of ``GAZE`` in order of time on our clock, without waiting."""

    def close(self) -> None:
        """Release the device."""
