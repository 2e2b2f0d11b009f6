"""A plot as plain data, and the colours, which mean the same in every plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pursuitlab.records.arrays import Floats

#: For a light and a dark ground. The hues are Okabe and Ito's and Tol's, safe for the colour-blind.
COLOURS = {
    "target": ("#1F2933", "#E4E9EE"),
    "guide": ("#8794A1", "#8794A1"),
    "gaze": ("#0072B2", "#56B4E9"),
    "left": ("#0072B2", "#56B4E9"),
    "right": ("#44AA99", "#44AA99"),
    "vertical": ("#009E73", "#2FC49B"),
    "scatter": ("#9CCBE8", "#2F6F96"),
    "warning": ("#CC3311", "#EE6677"),
    "saccade": ("#F0E442", "#B8AE35"),
    "pso": ("#DDAA77", "#DDAA77"),
    "fixation": ("#332288", "#7B6FD0"),
    "pursuit": ("#88CCEE", "#88CCEE"),
    "blink": ("#8794A1", "#8794A1"),
    "other": ("#DDDDDD", "#3A444F"),
    "catch-up": ("#117733", "#4DBB6B"),
    "back-up": ("#882255", "#D6689C"),
    "anticipatory": ("#EE7733", "#EE7733"),
    "lost": ("#8794A1", "#8794A1"),
    "control": ("#009E73", "#2FC49B"),
    "case": ("#D55E00", "#F57F2E"),
    "outlier": ("#CC79A7", "#E39BC4"),
    "negative": ("#2166AC", "#4393C3"),
    "positive": ("#B2182B", "#EE6677"),
    "gain_delay": ("#E69F00", "#E69F00"),
    "arx": ("#999933", "#BBBB55"),
    "linear": ("#009E73", "#2FC49B"),
    "wiener": ("#CC79A7", "#E39BC4"),
    "volterra": ("#D55E00", "#F57F2E"),
    "greybox": ("#5B3FA8", "#A895E8"),
}
_GROUP_HUES = "0077BB EE7733 009988 EE3377 33BBEE 999933 7B6FD0 CC6677 DDAA33 117733 AA4499 888888"
#: The groups of a cohort, in order.
GROUP_COLOURS = {f"group {n}": (f"#{h}", f"#{h}") for n, h in enumerate(_GROUP_HUES.split(), 1)}
COLOURS |= GROUP_COLOURS
_SIGNS = ("negative", "positive")


def colour(meaning: str, *, dark: bool = False) -> str:
    """Return the colour of a meaning. A model without one of its own is grey."""
    return COLOURS.get(meaning, COLOURS["guide"])[dark]


def _rgb(meaning: str, dark: bool) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(colour(meaning, dark=dark)[1:])]


@dataclass(frozen=True, eq=False)
class Line:
    """A curve, broken at NaN. It is in the legend if it has a label."""

    label: str
    meaning: str
    x: Floats
    y: Floats
    #: Spots are large dots, for the one trial or person among many.
    style: Literal["solid", "dashed", "dots", "spots"] = "solid"


def dots(
    label: str,
    meaning: str,
    pairs: Sequence[Sequence[float | None]] | Floats,
    style: Literal["dots", "spots"] = "dots",
) -> list[Line]:
    """Return the pairs that have both values as a line of dots, or no line if none has."""
    points = np.array(pairs, dtype=float).reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    return [Line(label, meaning, points[:, 0], points[:, 1], style)] if len(points) else []


@dataclass(frozen=True, eq=False)
class Band:
    """Shaded stretches of the x axis, as ``(k, 2)`` starts and ends."""

    label: str
    meaning: str
    spans: Floats


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Signed values on a square that runs from 0 to ``extent`` on both axes."""

    values: Floats
    extent: float

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The left, right, lower and upper edge."""
        return 0, self.extent, 0, self.extent

    def pixels(self, *, dark: bool = False) -> Floats:
        """Return rows of RGBA from the bottom up. Zero lets the ground show."""
        negative, positive = (_rgb(sign, dark) for sign in _SIGNS)
        rgb = np.where(self.values[..., None] < 0, negative, positive)
        return np.dstack([rgb, np.abs(self.values) / np.abs(self.values).max()])


@dataclass(frozen=True, eq=False)
class Shading:
    """A colour whose opacity, from 0 to 1, is given at the points ``[x, y]`` of an even grid."""

    label: str
    meaning: str
    x: Floats
    y: Floats
    opacity: Floats

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The left, right, lower and upper edge of the cells around the points."""
        half_x, half_y = (self.x[1] - self.x[0]) / 2, (self.y[1] - self.y[0]) / 2
        return self.x[0] - half_x, self.x[-1] + half_x, self.y[0] - half_y, self.y[-1] + half_y

    def pixels(self, *, dark: bool = False) -> Floats:
        """Return rows of RGBA from the bottom up."""
        rgb = np.broadcast_to(_rgb(self.meaning, dark), (*self.opacity.T.shape, 3))
        return np.dstack([rgb, self.opacity.T])


@dataclass(frozen=True, eq=False)
class Chart:
    """One pair of axes. With nothing to draw, it shows ``empty`` instead."""

    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line] = ()
    bands: Sequence[Band] = ()
    heat_map: HeatMap | None = None
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    log_x: bool = False
    #: Whether x counts something, so that its ticks are whole numbers.
    counts_x: bool = False
    square: bool = False
    #: A thin strip that holds nothing but its bands, in full colour.
    is_strip: bool = False
    empty: str = "Nothing to show"
    shading: Shading | None = None
    #: False for a drawing whose coordinates mean nothing.
    has_axes: bool = True

    @property
    def band_opacity(self) -> float:
        """Bands behind curves are faint."""
        return 1.0 if self.is_strip else 0.25

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to draw."""
        return not self.lines and self.heat_map is None and not self.is_strip


#: Rows of charts that are shown together.
Sheet = list[list[Chart]]


def legend(sheet: Sheet) -> list[Line | Band]:
    """Return one example of each label on a sheet."""
    charts = [chart for row in sheet for chart in row]
    marks: list[Line | Band] = [line for chart in charts for line in chart.lines]
    marks += [band for chart in charts for band in chart.bands if len(band.spans)]
    shadings = [chart.shading for chart in charts if chart.shading]
    marks += [Band(shading.label, shading.meaning, np.empty((0, 2))) for shading in shadings]
    if any(chart.heat_map for chart in charts):
        marks += [Band(f"{sign.title()} weight", sign, np.empty((0, 2))) for sign in _SIGNS]
    return list({mark.label: mark for mark in marks if mark.label}.values())
