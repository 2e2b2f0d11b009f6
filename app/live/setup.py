"""The workstation's tracker and screen, and whether a protocol fits that screen."""

import math
from typing import Any

from pydantic import Field

from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.records.errors import PursuitLabError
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

    def screen(self, width_px: int, height_px: int) -> Screen:
        """Return the geometry of this monitor at its resolution."""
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
    def largest_field_deg(self) -> float:
        """The widest field that fits, rounded down to a tenth of a degree."""
        return math.floor(20 * float(cm_to_deg(self.side_cm / 2, self.distance_cm))) / 10

    def field_cm(self, field_deg: float) -> float:
        """Return the side of a field on this screen."""
        return 2 * float(deg_to_cm(field_deg / 2, self.distance_cm))

    def misfit(self, field_deg: float) -> str | None:
        """Say why a field does not fit, if it does not."""
        if round(self.field_cm(field_deg), 2) <= self.side_cm:
            return None
        return (
            f"The {field_deg:.1f}° field needs {self.field_cm(field_deg):.1f} cm at "
            f"{self.distance_cm:g} cm, and the screen has {self.side_cm:.1f} cm. "
            f"A field of {self.largest_field_deg:g}° fits."
        )


class Setup(Settings):
    """Everything about a session but its subject and protocol."""

    tracker: str = "simulated"
    tracker_settings: dict[str, Any] = Field(default_factory=dict)
    monitor: Monitor = Monitor()

    def checked(self, protocol: Protocol) -> "Setup":
        """Return the set-up with every tracker setting spelt out, if it can show the protocol."""
        settings = tracker_settings(self.tracker, self.tracker_settings)
        if TRACKERS[self.tracker].origin == "measured" and self.monitor.size_cm is None:
            raise PursuitLabError("a real tracker needs the screen's measured size")
        if misfit := self.monitor.misfit(protocol.field_deg):
            raise FieldTooLargeError(misfit)
        return self.model_copy(update={"tracker_settings": settings.model_dump(mode="json")})


class FieldTooLargeError(PursuitLabError):
    """The protocol's field does not fit the subject's screen."""
