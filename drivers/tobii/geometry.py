"""From Tobii's coordinates to the subject's screen."""

from operator import itemgetter
from typing import Any

import numpy as np

from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.screen import Screen

SIDES = ("left", "right")
#: A ruler is good to 1% of a screen, and the usual sizes of monitor are further apart than this.
SIZE_TOLERANCE = 0.03


class Display:
    """The display area that the tracker was set up with, which must be the subject's screen."""

    def __init__(self, area: Any, screen: Screen) -> None:
        top_left, top_right, bottom_left = map(
            np.array, (area.top_left, area.top_right, area.bottom_left)
        )
        if not (area.width > 0 and area.height > 0):
            raise PursuitLabError(
                "The tracker has no display area. Set one in Tobii Pro Eye Tracker Manager."
            )
        right, up = (top_right - top_left) / area.width, (top_left - bottom_left) / area.height
        self._axes = np.column_stack([right, up, np.cross(right, up)])
        self._centre_mm = (top_right + bottom_left) / 2
        self._size_cm = np.array([area.width, area.height]) / 10
        self._screen = screen
        self._size_px = np.array([screen.width_px, screen.height_px])

    def verify(self) -> None:
        """Refuse an area of another size: the tracker would be aiming at another screen."""
        screen = self._screen
        if np.abs(self._size_cm / [screen.width_cm, screen.height_cm] - 1).max() > SIZE_TOLERANCE:
            raise PursuitLabError(
                "The tracker is set up for a display of {:.1f} × {:.1f} cm, ".format(*self._size_cm)
                + f"and this screen is {screen.width_cm:.1f} × {screen.height_cm:.1f} cm. Choose "
                "the tracker's monitor, or correct its size here or in Tobii Pro Eye Tracker "
                "Manager."
            )

    def from_deg(self, point_deg: tuple[float, float]) -> tuple[float, float]:
        """Return a point as shares of the display, from its top left."""
        x, y = self._screen.deg_to_px(point_deg) / self._size_px
        return float(x), float(y)

    def samples(self, gaze: list[dict[str, Any]]) -> Records:
        """Return a row of ``GAZE`` for each of the SDK's samples, without its times."""
        rows = blank(GAZE, len(gaze))
        for side in SIDES:
            share = _valid(gaze, f"{side}_gaze_point", "on_display_area")
            rows[f"{side}_deg"] = self._screen.px_to_deg(share * self._size_px)
            origin_mm = _valid(gaze, f"{side}_gaze_origin", "in_user_coordinate_system")
            rows[f"{side}_eye_mm"] = (origin_mm - self._centre_mm) @ self._axes
            rows[f"{side}_pupil_mm"] = _valid(gaze, f"{side}_pupil", "diameter")
        return rows


def head_in_box(guide: dict[str, Any]) -> Floats:
    """Return the mean of the valid eyes. Tobii's x runs to the subject's left, and its y down."""
    keys = [f"{side}_user_position" for side in SIDES]
    seen = [guide[key] for key in keys if guide[f"{key}_validity"]]
    x, y, z = np.mean(seen, axis=0) if seen else np.full(3, np.nan)
    return np.array([1 - x, 1 - y, z])


def _valid(gaze: list[dict[str, Any]], thing: str, value: str) -> Floats:
    values = np.array(list(map(itemgetter(f"{thing}_{value}"), gaze)), float)
    values[np.array(list(map(itemgetter(f"{thing}_validity"), gaze))) != 1] = np.nan
    return values
