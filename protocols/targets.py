"""The points that a person looks at to calibrate, to validate, and to check for drift."""

from collections.abc import Sequence

Point = tuple[float, float]

CENTRE: Point = (0.0, 0.0)
#: The outer points lie at this share of the field's half-width, close to the stimulus's reach.
REACH = 0.85

# No two in a row are neighbours, so that the next cannot be guessed and looked at early.
_FIVE = [(0, 0), (-1, 1), (1, -1), (-1, -1), (1, 1)]
_NINE = [(0, 0), (-1, 1), (1, 0), (-1, -1), (0, 1), (1, -1), (-1, 0), (1, 1), (0, -1)]
_LAYOUTS: dict[int, Sequence[Point]] = {
    5: _FIVE,
    9: _NINE,
    13: [*_NINE, (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, -0.5)],
}
# None of these is a calibration point: accuracy at those would flatter the calibration.
_VALIDATION = [(0.8, 0.8), (-0.35, 0), (0.8, -0.8), (-0.8, 0.8), (0.35, 0), (-0.8, -0.8)]
_SWEEP = [(0, 0), (-1, 0), (1, 0), (-1, 0), (0, 0)]


def calibration_points(count: int, field_deg: float) -> list[Point]:
    """Return 5, 9 or 13 points in the order in which they are shown."""
    return _in_field(_LAYOUTS[count], field_deg)


def validation_points(field_deg: float) -> list[Point]:
    """Return the points on which a calibration is judged."""
    return _in_field(_VALIDATION, field_deg)


def sweep_points(field_deg: float) -> list[Point]:
    """Return a few large horizontal steps, which show whether an EOG's scale has changed."""
    return _in_field(_SWEEP, field_deg)


def place_of(point_deg: Point, field_deg: float) -> str:
    """Return where a calibration point lies, in words."""
    x_deg, y_deg = point_deg
    words = [
        "inner" * (0 < max(abs(x_deg), abs(y_deg)) < 0.75 * REACH * field_deg / 2),
        "top" * (y_deg > 0) + "bottom" * (y_deg < 0),
        "right" * (x_deg > 0) + "left" * (x_deg < 0),
    ]
    return " ".join(filter(None, words)) or "centre"


def _in_field(layout: Sequence[Point], field_deg: float) -> list[Point]:
    reach_deg = REACH * field_deg / 2
    return [(x * reach_deg, y * reach_deg) for x, y in layout]
