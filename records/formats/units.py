"""Positions in a file's own units become degrees, with no more geometry than that takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import GeometryNeededError, PursuitLabError
from pursuitlab.records.reading import Geometry, Unit, Zero
from pursuitlab.records.screen import cm_to_deg

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}

_PIECE = 100_000
_SIDES = ("width", "height")
_OPTIONS = {
    "--screen 53x30": ("width_cm", "height_cm"),
    "--resolution 1920x1080": ("width_px", "height_px"),
    "--distance 60": ("distance_cm",),
}


@dataclass(frozen=True)
class Ruler:
    """The geometry of one recording: what the user ``gave``, and else what the file ``said``."""

    path: Path
    gave: Geometry
    said: Mapping[str, float] = field(default_factory=dict)

    @property
    def known(self) -> dict[str, float]:
        """Both together, leaving out what the file says but no screen has."""
        said = {key: value for key, value in self.said.items() if _is_possible(key, value)}
        return said | self.gave.model_dump(exclude_none=True)

    def require(self, unit: Unit, zero: Zero) -> dict[str, float]:
        """Return the geometry, or ask for the part of it that these positions need."""
        from_corner = zero.endswith("left")
        if unit in ("deg", "rad") and from_corner:
            raise PursuitLabError(f"{self.path}: angles must run from the screen's centre")
        needs = {
            "--screen 53x30": unit in ("px", "fraction") or from_corner,
            "--resolution 1920x1080": unit == "px",
            "--distance 60": unit not in ("deg", "rad"),
        }
        known = self.known
        if lacking := [o for o, keys in _OPTIONS.items() if needs[o] and set(keys) - set(known)]:
            units = ", ".join("pixels" if "resolution" in option else "cm" for option in lacking)
            raise GeometryNeededError(
                f"{self.path}: its positions need the screen's geometry to become degrees. "
                f"Give {' '.join(lacking)} ({units}), with your own figures.",
                known,
            )
        return known

    def to_deg(self, values: Floats, axis: int, unit: Unit, zero: Zero) -> Floats:
        """Return the angles of positions along one axis."""
        known = self.require(unit, zero)
        sign = -1 if axis == 1 and zero in ("top_left", "centre_y_down") else 1
        if unit in ("deg", "rad"):
            angle_deg = values if unit == "deg" else np.degrees(values)
            return angle_deg if sign == 1 else -angle_deg
        side_cm, side_px = (known.get(f"{_SIDES[axis]}_{u}", np.nan) for u in ("cm", "px"))
        unit_cm = {"cm": 1, "mm": 0.1, "px": side_cm / side_px, "fraction": side_cm}[unit]
        side = {"px": side_px, "fraction": 1}.get(unit, side_cm / unit_cm)
        offset = values - side / 2 if zero.endswith("left") else values
        return cm_to_deg(offset * (sign * unit_cm), known["distance_cm"])

    def point_deg(self, x: Floats, y: Floats, unit: Unit, zero: Zero) -> Floats:
        """Return ``(n, 2)`` angles."""
        point_deg = np.empty((len(x), 2))
        # In pieces, or an hour's intermediate results would double the memory.
        for rows in (slice(start, start + _PIECE) for start in range(0, len(x), _PIECE)):
            for axis, values in enumerate((x, y)):
                point_deg[rows, axis] = self.to_deg(values[rows], axis, unit, zero)
        return point_deg


def _is_possible(key: str, value: float) -> bool:
    try:
        Geometry.model_validate({key: value})
    except ValueError:
        return False
    return True
