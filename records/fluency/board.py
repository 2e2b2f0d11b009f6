"""The drawing board of design fluency: where its parts are, in a layout's units and in degrees."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from pursuitlab.records.arrays import Floats
from pursuitlab.records.fluency.dots import SIDE, Layout, Place
from pursuitlab.records.screen import cm_to_deg, deg_to_cm
from pursuitlab.records.settings import Settings

#: A press this near to a dot is on it: five times as far as the dot is drawn.
TARGET_RADIUS = 15.0


class Box(NamedTuple):
    """An upright rectangle."""

    left: float
    bottom: float
    width: float
    height: float

    @property
    def centre(self) -> Place:
        """Its middle."""
        return self.left + self.width / 2, self.bottom + self.height / 2

    def holds(self, place: Place) -> bool:
        """Tell whether a place is inside."""
        x, y = place
        return 0 <= x - self.left <= self.width and 0 <= y - self.bottom <= self.height


WHOLE = Box(-57, -25, 158, 126)
SQUARE = Box(0, 0, SIDE, SIDE)
SHELF = Box(-56, -24, 50, 124)
UNDO, NEXT = Box(0, -24, 34, 19), Box(44, -24, 56, 19)


class Board(Settings):
    """One part as it is shown. ``WHOLE`` is centred on the screen."""

    layout: Layout
    width_deg: float = Field(gt=0, lt=180)
    duration_s: float = Field(gt=0)
    #: Practice ends after this many designs.
    designs: int | None = None
    undo_text: str = "Undo"
    next_text: str = "Next"

    @property
    def reach_deg(self) -> tuple[float, float]:
        """The angles of the right and the top edge."""
        right_deg, top_deg = self.to_deg(np.add(WHOLE[:2], WHOLE[2:])).tolist()
        return right_deg, top_deg

    def to_deg(self, places: ArrayLike) -> Floats:
        """Return the angles of ``(..., 2)`` places."""
        return cm_to_deg(np.asarray(places, dtype=float) - WHOLE.centre, self._distance)

    def from_deg(self, points_deg: ArrayLike) -> Floats:
        """Return the places that are seen at ``(..., 2)`` angles."""
        return np.asarray(deg_to_cm(points_deg, self._distance) + WHOLE.centre)

    def dot_at(self, place: Place) -> int | None:
        """Return the nearest dot, if it is near enough."""
        distances = [math.dist(place, dot) for dot in self.layout.dots]
        return distances.index(min(distances)) if min(distances) <= TARGET_RADIUS else None

    @property
    def _distance(self) -> float:
        """How far the eyes are from the screen, in the layout's units."""
        return WHOLE.width / 2 / math.tan(math.radians(self.width_deg / 2))


def widest_deg(edge_deg: tuple[float, float]) -> float:
    """Return the width of the largest board within a right and a top edge."""
    right, top = deg_to_cm(np.minimum(edge_deg, 89.0), 1.0)
    return 2 * float(cm_to_deg(min(right, top * WHOLE.width / WHOLE.height), 1.0))


def cells(area: Box, count: int, least_columns: int) -> list[Box]:
    """Return squares for miniatures, in reading order and as large as lets them all fit."""
    columns = least_columns
    while columns * math.floor(columns * area.height / area.width) < count:
        columns += 1
    pitch, top = area.width / columns, area.bottom + area.height
    side = 0.9 * pitch
    return [
        Box(area.left + index % columns * pitch, top - index // columns * pitch - side, side, side)
        for index in range(count)
    ]
