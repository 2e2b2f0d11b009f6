"""The subject's screen, and the one transform between pixels, centimetres and degrees.

Degrees and centimetres run from the screen's centre, x right and y up. Pixels run from the top
left, y down. Each axis has its own angle, ``atan(cm / distance)``, so one axis needs no other.
"""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from pursuitlab.records.arrays import Floats
from pursuitlab.records.settings import Settings

SideCm: TypeAlias = Annotated[float, Field(ge=5, le=1000)]


def cm_to_deg(offset_cm: ArrayLike, distance_cm: float) -> Floats:
    """Return the angle from straight ahead of a point on the screen."""
    return np.asarray(np.degrees(np.arctan(np.asarray(offset_cm, dtype=float) / distance_cm)))


def deg_to_cm(angle_deg: ArrayLike, distance_cm: float) -> Floats:
    """Return the offset from the screen's centre that is seen at an angle."""
    return np.asarray(distance_cm * np.tan(np.radians(np.asarray(angle_deg, dtype=float))))


class Screen(Settings):
    """A flat screen whose centre is straight ahead of the eyes. Points have shape ``(..., 2)``."""

    width_cm: SideCm = Field(title="Width (cm)")
    height_cm: SideCm = Field(title="Height (cm)")
    width_px: int = Field(ge=100, le=32768, title="Width (pixels)")
    height_px: int = Field(ge=100, le=32768, title="Height (pixels)")
    distance_cm: float = Field(ge=10, le=1000, title="Distance from the eyes (cm)")

    @property
    def px_per_cm(self) -> Floats:
        """The horizontal and the vertical pixel density."""
        return np.array([self.width_px / self.width_cm, self.height_px / self.height_cm])

    @property
    def reach_deg(self) -> Floats:
        """The angles of the right and the top edge."""
        return cm_to_deg([self.width_cm / 2, self.height_cm / 2], self.distance_cm)

    def deg_to_px(self, point_deg: ArrayLike) -> Floats:
        """Return the pixel coordinates of points given in degrees."""
        offset_px = deg_to_cm(point_deg, self.distance_cm) * self.px_per_cm * [1, -1]
        return np.asarray(self._centre_px + offset_px)

    def px_to_deg(self, point_px: ArrayLike) -> Floats:
        """Return the angles of points given in pixels."""
        offset_px = np.asarray(point_px, dtype=float) - self._centre_px
        return cm_to_deg(offset_px * [1, -1] / self.px_per_cm, self.distance_cm)

    @property
    def _centre_px(self) -> Floats:
        return np.array([self.width_px / 2, self.height_px / 2])
