"""What the JSON files of a BIDS data set say about one of its tables."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field

from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats.bids_names import entities
from pursuitlab.records.formats.remarks import read_json
from pursuitlab.records.reading import Unit, Zero
from pursuitlab.records.settings import Settings

_UNITS: dict[str, Unit] = {
    **dict.fromkeys(("pixel", "pixels", "px"), "px"),
    **dict.fromkeys(("deg", "degree", "degrees", "°", "dva"), "deg"),
    **dict.fromkeys(("rad", "radian", "radians"), "rad"),
    "cm": "cm",
    "mm": "mm",
}
_ZEROS: dict[frozenset[str], Zero] = {
    frozenset({"top", "left"}): "top_left",
    frozenset({"bottom", "left"}): "bottom_left",
    frozenset({"center"}): "centre",
}


class Series(Settings):
    """The sidecar of a ``physio`` or ``stim`` table. Its other keys describe the columns."""

    model_config = ConfigDict(extra="allow")

    rate_hz: float = Field(alias="SamplingFrequency", gt=0)
    #: Required, but the standard's own example has none.
    start_s: float = Field(default=0.0, alias="StartTime")
    columns: list[str] = Field(alias="Columns")
    eye: Literal["left", "right", "cyclopean"] | None = Field(default=None, alias="RecordedEye")
    system: str | None = Field(default=None, alias="SampleCoordinateSystem")

    def unit_of(self, column: str) -> str | None:
        """Return the unit that is stated for a column."""
        described = (self.model_extra or {}).get(column)
        unit = described.get("Units") if isinstance(described, dict) else None
        return unit.strip().lower() if isinstance(unit, str) else None


class Presentation(Settings):
    """``StimulusPresentation`` in the sidecar of the events."""

    model_config = ConfigDict(extra="ignore")

    distance_m: float | tuple[float, float, float] | Literal["n/a"] = Field(
        default="n/a", alias="ScreenDistance"
    )
    size_m: tuple[float, float] | Literal["n/a"] = Field(default="n/a", alias="ScreenSize")
    size_px: tuple[int, int] | Literal["n/a"] = Field(default="n/a", alias="ScreenResolution")
    origin: list[str] = Field(default=[], alias="ScreenOrigin")

    @property
    def geometry(self) -> dict[str, float]:
        """As much of a ``Screen`` as is stated."""
        said: dict[str, float] = {}
        if self.distance_m != "n/a":
            offsets_m = self.distance_m if isinstance(self.distance_m, tuple) else [self.distance_m]
            said["distance_cm"] = 100 * sum(m * m for m in offsets_m) ** 0.5
        if self.size_m != "n/a":
            said["width_cm"], said["height_cm"] = (100 * side_m for side_m in self.size_m)
        if self.size_px != "n/a":
            said["width_px"], said["height_px"] = self.size_px
        return said

    def scale(self, unit: str | None, system: str | None, where: str) -> tuple[Unit, Zero]:
        """Return the unit and the zero of a coordinate, or say which the data set lacks."""
        if unit not in _UNITS:
            stated = "no Units" if unit is None else f"the Units {unit!r}"
            raise PursuitLabError(f"{where} has {stated}; pixel, cm, mm, deg or rad can be read")
        is_angle = _UNITS[unit] in ("deg", "rad")
        if is_angle and (system != "gaze-on-screen" or not self.origin):
            return _UNITS[unit], "centre"
        if not is_angle and system != "gaze-on-screen":
            raise PursuitLabError(f"{where} is in {unit}, so it must be gaze-on-screen")
        if (zero := _ZEROS.get(frozenset(map(str.lower, self.origin)))) is None:
            raise PursuitLabError(
                f"{where} needs a ScreenOrigin at the top left, the bottom left or the center, "
                "under StimulusPresentation in its events.json"
            )
        return _UNITS[unit], zero


class Sidecars:
    """Finds metadata by the inheritance principle: the nearer and more specific file wins."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listed: dict[tuple[Path, str], list[tuple[dict[str, str], Path]]] = {}

    def of(self, path: Path, suffix: str) -> dict[str, Any]:
        """Return the merged keys of every ``suffix`` sidecar that applies to a file."""
        own = entities(path.name)
        merged: dict[str, Any] = {}
        for folder in reversed([f for f in path.parents if f.is_relative_to(self._root)]):
            for named, sidecar in self._in(folder, suffix):
                if named.items() <= own.items():
                    merged |= read_json(sidecar)
        return merged

    def _in(self, folder: Path, suffix: str) -> list[tuple[dict[str, str], Path]]:
        if (folder, suffix) not in self._listed:
            paths = [*folder.glob(f"{suffix}.json"), *folder.glob(f"[!.]*_{suffix}.json")]
            named = [(entities(path.name), path) for path in sorted(paths)]
            self._listed[folder, suffix] = sorted(named, key=lambda pair: len(pair[0]))
        return self._listed[folder, suffix]
