"""From the world model's coordinates to the subject's screen."""

import numpy as np

from pursuitlab.drivers.check import NOMINAL_SCREEN
from pursuitlab.drivers.smart_eye.settings import Stream
from pursuitlab.records.arrays import Floats
from pursuitlab.records.screen import Screen, cm_to_deg, deg_to_cm

#: The screen's place is sought from this many hits at a time.
HITS_TO_PLACE = 30
#: How far the world model's screen may be from a rigid copy of ours, as a share of its size.
MISFIT = 0.1


class Surface:
    """The screen as an object of the world model. Its points run from a corner on the left."""

    def __init__(self, stream: Stream, screen: Screen | None) -> None:
        screen = screen or NOMINAL_SCREEN
        size_cm = np.array([screen.width_cm, screen.height_cm])
        size = {
            "pixel": [stream.width_px or screen.width_px, stream.height_px or screen.height_px],
            "metre": size_cm / 100,
            "fraction": [1.0, 1.0],
        }[stream.unit]
        self._centre = np.array(size) / 2
        self._cm_per_unit = size_cm / size * [1, 1 if stream.y_direction == "up" else -1]
        self._distance_cm = screen.distance_cm

    def to_cm(self, points: Floats) -> Floats:
        """Return the offsets from the screen's centre of ``(..., 2)`` points on the object."""
        return np.asarray((points - self._centre) * self._cm_per_unit)

    def to_deg(self, points: Floats) -> Floats:
        """Return the angles of points on the object."""
        return cm_to_deg(self.to_cm(points), self._distance_cm)

    def from_deg(self, points_deg: Floats) -> Floats:
        """Return the points on the object that are seen at these angles."""
        offsets_cm = deg_to_cm(points_deg, self._distance_cm)
        return np.asarray(offsets_cm / self._cm_per_unit + self._centre)


class Placement:
    """Where the screen stands in the world, which differs in each installation.

    A hit gives one point in both frames, so any three that are not in line fix the screen's plane.
    """

    def __init__(self) -> None:
        self._hits: list[Floats] = []
        self._origin_m: Floats = np.full(3, np.nan)
        self._axes: Floats = np.full((3, 3), np.nan)

    @property
    def known(self) -> bool:
        """Whether the hits have shown it."""
        return bool(np.isfinite(self._origin_m[0]))

    def add(self, screen_cm: Floats, world_m: Floats) -> None:
        """Learn from ``(n, 2)`` offsets on the screen and the same points in the world."""
        pairs = np.column_stack([np.ones(len(world_m)), screen_cm / 100, world_m])
        self._hits.extend(pairs[(np.abs(pairs) < 1e3).all(axis=1)])
        if len(self._hits) < HITS_TO_PLACE:
            return
        pairs, self._hits = np.array(self._hits), []
        solution, _, rank, _ = np.linalg.lstsq(pairs[:, :3], pairs[:, 3:], rcond=1e-7)
        origin_m, axes = solution[0], solution[1:]
        if rank == 3 and np.abs(axes @ axes.T - np.eye(2)).max() < 2 * MISFIT:
            axes = np.vstack([axes, np.cross(axes[0], axes[1])])
            self._origin_m, self._axes = origin_m, axes / np.linalg.norm(axes, axis=1)[:, None]

    def to_mm(self, world_m: Floats) -> Floats:
        """Return positions right of, above and before the screen's centre; NaN until known."""
        position_mm: Floats = 1000 * (world_m - self._origin_m) @ self._axes.T
        # The eyes are before the screen, whichever way its y was declared to run.
        position_mm[:, 2] = np.abs(position_mm[:, 2])
        return position_mm
