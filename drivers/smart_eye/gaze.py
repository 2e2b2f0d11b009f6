"""Turns decoded packets into gaze on the named screen."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pursuitlab.drivers.smart_eye.geometry import Placement, Surface
from pursuitlab.drivers.smart_eye.items import ITEMS
from pursuitlab.drivers.smart_eye.settings import NEEDED, SmartEyeSettings
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.screen import Screen

Items: TypeAlias = dict[str, Any]

SIDES = {"left": "Left", "right": "Right"}
_PER_EYE = (
    "ClosestWorldIntersection",
    "GazeDirectionQ",
    "PupilDiameter",
    "PupilDiameterQ",
    "EyePosition",
)
_NAMES = {*NEEDED, *(side + name for side in SIDES.values() for name in _PER_EYE)}
#: The items that the driver decodes.
USED = {number: item for number, item in ITEMS.items() if item[0] in _NAMES}

#: A hit this near the origin on both axes is hardly in pixels, and one further off is nothing else.
SMALL = 3.0
LARGEST_PIXEL = 1e6
LARGEST_PUPIL_M = 0.012
LARGEST_WORLD_M = 1e3
MOST_NAMES = 5
_NOWHERE = (math.nan,) * 3


class GazeReader:
    """Gives the combined gaze until the stream shows that it has each eye's."""

    def __init__(self, settings: SmartEyeSettings, screen: Screen | None) -> None:
        self._settings = settings
        self._surface = Surface(settings, screen)
        self._placement = Placement()
        self._per_eye = False
        self._found = False
        self._other_objects: dict[str, None] = {}
        self._misfit: str | None = None

    @property
    def problem(self) -> str | None:
        """What seems wrong with the settings. Once gaze has met the screen, a miss is no fault."""
        if self._found:
            return None
        if self._misfit or not self._other_objects:
            return self._misfit
        return (
            f"Gaze has not met an object called {self._settings.object!r}, only "
            f"{', '.join(map(repr, self._other_objects))}. Set 'object' to the screen's name."
        )

    def samples(self, frames: Sequence[Items]) -> Records:
        """Return a row of ``GAZE`` for each frame, without its times."""
        rows = blank(GAZE, len(frames))
        hits = {eye: self._hits(frames, side) for eye, side in SIDES.items()}
        self._per_eye = self._per_eye or any(np.isfinite(h[:, 0]).any() for h in hits.values())
        if not self._per_eye:
            hits = {"gaze": self._hits(frames, "")}
        for eye, points in hits.items():
            rows[f"{eye}_deg"] = self._surface.to_deg(points[:, :2])
            if not self._placement.known:
                self._placement.add(self._surface.to_cm(points[:, :2]), points[:, 2:])
        for eye, side in SIDES.items():
            rows[f"{eye}_pupil_mm"] = [self._pupil_mm(items, side) for items in frames]
            eye_m = np.array([self._eye_m(items, side) for items in frames])
            rows[f"{eye}_eye_mm"] = self._placement.to_mm(eye_m)
        return rows

    def _tracked(self, items: Items, side: str) -> bool:
        name = f"{side}GazeDirectionQ"
        quality: float = items[name if name in items else "GazeDirectionQ"]
        return quality > 0 and quality >= self._settings.min_quality

    def _hits(self, frames: Sequence[Items], side: str) -> Floats:
        """Return x and y on the screen and then the world point, or NaN, for each frame."""
        return np.array([self._hit(items, side) or (math.nan,) * 5 for items in frames])

    def _hit(self, items: Items, side: str) -> tuple[float, ...] | None:
        hits = items.get(f"{side}ClosestWorldIntersection")
        if not hits or not self._tracked(items, side):
            return None
        world_m, (x, y, _), name = hits[0]
        if name != self._settings.object:
            if len(self._other_objects) < MOST_NAMES:
                self._other_objects[name[:200]] = None
            return None
        if not (abs(x) < LARGEST_PIXEL and abs(y) < LARGEST_PIXEL):
            return None
        if (max(abs(x), abs(y)) < SMALL) == (self._settings.unit == "pixel"):
            self._misfit = (
                f"Gaze meets {name!r} at ({x:.4g}, {y:.4g}), which is hardly in "
                f"{self._settings.unit}s. Set 'unit' as in the world model."
            )
            return None
        self._found = True
        return (x, y, *world_m)

    def _pupil_mm(self, items: Items, side: str) -> float:
        diameter_m = items.get(f"{side}PupilDiameter", 0.0)
        trusted = items.get(f"{side}PupilDiameterQ", 1.0) >= self._settings.min_quality
        return 1000 * diameter_m if trusted and 0 < diameter_m < LARGEST_PUPIL_M else math.nan

    def _eye_m(self, items: Items, side: str) -> tuple[float, ...]:
        position_m: tuple[float, ...] = items.get(f"{side}EyePosition", _NOWHERE)
        # An item that the tracker could not fill is all zeros.
        filled = 0 < math.hypot(*position_m) < LARGEST_WORLD_M
        return position_m if filled and self._tracked(items, side) else _NOWHERE
