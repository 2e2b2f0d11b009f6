"""The workstation's tracker and screen, and whether a protocol fits that screen."""

import math
from typing import Any, Literal

from pydantic import Field

from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.records.calibration import EyeChoice
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Origin
from pursuitlab.records.screen import Screen, SideCm, cm_to_deg, deg_to_cm
from pursuitlab.records.settings import Settings

#: The shorter side that a screen of unknown size is taken to have. No real eye is measured on it.
NOMINAL_SIDE_CM = 30.0


class Monitor(Settings):
    """The subject's monitor. Monitors are numbered from 1, left to right."""

    number: int = Field(default=1, ge=1)
    fullscreen: bool = False
    size_cm: tuple[SideCm, SideCm] | None = None
    distance_cm: float = Field(default=50, ge=10, le=1000)
    #: Whether somebody measured the size and the distance, rather than the monitor claiming them.
    measured: bool = False
    #: The resolution at which the scale was confirmed. At another, it no longer holds.
    resolution_px: tuple[int, int] | None = None
    #: Whether a corner turns white while the target moves, for a photodiode.
    corner_patch: bool = False

    def screen(self, width_px: int, height_px: int) -> Screen:
        """Return the geometry of this monitor at its resolution."""
        if self.resolution_px not in (None, (width_px, height_px)):
            raise PursuitLabError(
                f"monitor {self.number} now has {width_px} × {height_px} pixels, unlike when its "
                "scale was checked. Check the scale again in Set-up"
            )
        cm_per_px = NOMINAL_SIDE_CM / min(width_px, height_px)
        width_cm, height_cm = self.size_cm or (width_px * cm_per_px, height_px * cm_per_px)
        return Screen(
            width_cm=width_cm,
            height_cm=height_cm,
            width_px=width_px,
            height_px=height_px,
            distance_cm=self.distance_cm,
        )

    @property
    def side_cm(self) -> float:
        """The side of the largest square on the screen."""
        return min(self.size_cm) if self.size_cm else NOMINAL_SIDE_CM

    @property
    def edge_deg(self) -> tuple[float, float]:
        """The angles of the right and the top edge. A screen of unknown size counts as square."""
        width_cm, height_cm = self.size_cm or (NOMINAL_SIDE_CM, NOMINAL_SIDE_CM)
        return self.field_deg(width_cm) / 2, self.field_deg(height_cm) / 2

    @property
    def largest_field_deg(self) -> float:
        """The widest field that fits, rounded down to a tenth of a degree."""
        return math.floor(10 * self.field_deg(self.side_cm)) / 10

    def field_cm(self, field_deg: float) -> float:
        """Return the side of a field on this screen."""
        return 2 * float(deg_to_cm(field_deg / 2, self.distance_cm))

    def field_deg(self, side_cm: float) -> float:
        """Return the angle of a field with this side."""
        return 2 * float(cm_to_deg(side_cm / 2, self.distance_cm))

    def misfit(self, field_deg: float) -> str | None:
        """Say why a field does not fit, if it does not."""
        if round(self.field_cm(field_deg), 2) <= self.side_cm:
            return None
        return (
            f"The {field_deg:.1f}° field needs {self.field_cm(field_deg):.1f} cm at "
            f"{self.distance_cm:g} cm, and the screen has {self.side_cm:.1f} cm. "
            f"A field of {self.largest_field_deg:g}° fits."
        )


class Latency(Settings):
    """Delays that belong to the equipment. Until both are known, results include them."""

    display_ms: float | None = Field(default=None, ge=0, le=500, title="Screen latency (ms)")
    tracker_ms: float | None = Field(default=None, ge=0, le=500, title="Tracker latency (ms)")


class CalibrationSettings(Settings):
    """How a tracker that needs it is calibrated and watched."""

    points: Literal[5, 9, 13] = Field(default=9, title="Points")
    eye: EyeChoice = Field(default="both", title="Eyes")
    paced: bool = Field(default=False, title="Wait for Space at each point")
    check_drift: bool = Field(default=True, title="Check for drift before each trial")
    limit_deg: float = Field(default=1.0, ge=0.2, le=5, title="Mean error limit (°)")


class Setup(Settings):
    """Everything about a session but its subject and protocol."""

    tracker: str = "simulated"
    tracker_settings: dict[str, Any] = Field(default_factory=dict)
    monitor: Monitor = Monitor()
    latency: Latency = Latency()
    calibration: CalibrationSettings = CalibrationSettings()

    @property
    def settings(self) -> Settings:
        """The tracker's checked settings."""
        return tracker_settings(self.tracker, self.tracker_settings)

    @property
    def origin(self) -> Origin:
        """Whose gaze the tracker gives."""
        settings = self.settings
        return TRACKERS[self.tracker].origin_of(settings)

    @property
    def calibrated_by(self) -> str | None:
        """Whose calibration the tracker needs, if any."""
        settings = self.settings
        return TRACKERS[self.tracker].calibration_of(settings)

    @property
    def latency_s(self) -> float | None:
        """What the equipment adds to every delay, if that is known."""
        if self.tracker == "simulated":  # It sees a frame at its flip, and is stamped as it moves.
            return 0.0
        display_ms, tracker_ms = self.latency.display_ms, self.latency.tracker_ms
        if display_ms is None or tracker_ms is None or self.origin == "replayed":
            return None
        return (display_ms + tracker_ms) / 1000

    def checked(self, protocol: Protocol) -> "Setup":
        """Return the set-up with every tracker setting spelt out, if it can show the protocol."""
        if self.origin == "measured" and not self.monitor.measured:
            raise UnmeasuredScreenError("A real tracker never records on a guessed screen size.")
        if misfit := self.monitor.misfit(protocol.field_deg):
            raise FieldTooLargeError(misfit)
        return self.model_copy(update={"tracker_settings": self.settings.model_dump(mode="json")})


class UnmeasuredScreenError(PursuitLabError):
    """Nobody has measured the subject's screen."""


class FieldTooLargeError(PursuitLabError):
    """The protocol's field does not fit the subject's screen."""
