"""What every tracker driver provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal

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


class DeviceCalibration(ABC):
    """A tracker's own calibration. Each call may take a second, during which samples queue up."""

    @abstractmethod
    def enter(self, eye: Literal["both", "left", "right"]) -> None:
        """Begin a calibration with no points."""

    @abstractmethod
    def collect(self, point_deg: tuple[float, float]) -> bool:
        """Take the point that is looked at now, in place of an earlier try; tell if that worked."""

    @abstractmethod
    def apply(self) -> bytes | None:
        """Use the points so far; return the device's record of them, or ``None`` on failure."""

    @abstractmethod
    def leave(self) -> None:
        """End the calibration, if one was entered."""

    @abstractmethod
    def restore(self, record: bytes) -> None:
        """Go back to an earlier result of ``apply``."""


class Driver(ABC, Generic[SettingsT]):
    """A source of gaze. Making one opens the device, or raises ``PursuitLabError``."""

    label: ClassVar[str]
    origin: ClassVar[Origin] = "measured"
    settings_type: type[SettingsT]
    #: Whose calibration makes its gaze right: the device's, our mapping, our EOG scale, or none.
    calibrated_by: ClassVar[Literal["device", "mapping", "eog"] | None] = None

    def __init__(self, settings: SettingsT, surroundings: Surroundings) -> None:
        self.settings = settings
        self.surroundings = surroundings
        #: Why no good samples are coming, while the driver itself tries to get them back.
        self.problem: str | None = None
        self.calibration: DeviceCalibration | None = None

    @classmethod
    def origin_of(cls, settings: SettingsT) -> Origin:
        """Return whose gaze it gives with these settings. An emulator's is never a person's."""
        return cls.origin

    @classmethod
    def calibration_of(cls, settings: SettingsT) -> Literal["device", "mapping", "eog"] | None:
        """Return whose calibration it needs with these settings."""
        return cls.calibrated_by

    @classmethod
    def discover(cls) -> dict[str, dict[str, str]] | None:
        """Search for devices; return settings by each one's name, or ``None`` if it cannot."""
        return None

    @classmethod
    def recordings(cls, settings: SettingsT) -> list[Recording] | None:
        """Return the trials that the driver brings, or None if the protocol decides them."""
        return None

    @abstractmethod
    def read(self) -> Records:
        """Return the new rows of ``GAZE`` in order of time on our clock, without waiting."""

    def close(self) -> None:
        """Release the device."""
