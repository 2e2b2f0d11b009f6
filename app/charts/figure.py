"""Draws sheets of charts into a PNG, SVG or PDF file, with no display."""

import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import findfont, findSystemFonts, fontManager, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.ticker import MaxNLocator

from pursuitlab.app.charts.chart import Chart, Sheet, colour
from pursuitlab.records.errors import PursuitLabError

SUFFIXES = (".png", ".svg", ".pdf")
#: A picture stacks its sheets, and grows too tall to open past this many. A PDF has pages.
MAX_STACKED = 40
LEGEND_COLUMNS = 7
FAMILY = "DejaVu Sans"
_MESSAGE_WIDTH = 44
_SHEET_INCHES = (11.0, 6.5)
_STYLES: dict[str, dict[str, Any]] = {
    "solid": {},
    "dashed": {"linestyle": "--"},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4},
    "spots": {"linestyle": "", "marker": "o", "markersize": 8, "markeredgecolor": "white"},
}


def check_destination(path: Path, sheets: int) -> None:
    """Raise unless that many sheets can be saved under that name."""
    if path.suffix.lower() not in SUFFIXES:
        raise PursuitLabError(f"{path}: a plot's name must end in one of {', '.join(SUFFIXES)}")
    if not path.parent.is_dir():
        raise PursuitLabError(f"{path}: there is no such folder")
    if sheets > MAX_STACKED and path.suffix.lower() != ".pdf":
        raise PursuitLabError(f"{path}: more than {MAX_STACKED} trials need the pages of a .pdf")


def save_sheets(path: Path, sheets: Sequence[tuple[str, Sheet]]) -> None:
    """Save titled sheets, in the format that the file's name ends in."""
    check_destination(path, len(sheets))
    if path.suffix.lower() != ".pdf":
        _figure(sheets).savefig(path, dpi=130)
        return
    with PdfPages(path) as pages:
        for sheet in sheets:
            pages.savefig(_figure([sheet]))


def _figure(sheets: Sequence[tuple[str, Sheet]]) -> Figure:
    width, height = _SHEET_INCHES
    figure = Figure(figsize=(width, height * len(sheets)), layout="constrained")
    parts = np.ravel(figure.subfigures(len(sheets), squeeze=False))
    for part, (title, sheet) in zip(parts, sheets, strict=True):
        # Wrapping reads text between dollar signs as a formula, even with parse_math off.
        part.suptitle(
            title.replace("$", r"\$"),
            fontfamily=_families_for(title),
            fontweight="bold",
            fontsize=11,
            wrap=True,
            parse_math=True,
        )
        draw_sheet(part, sheet)
    return figure


def _families_for(text: str) -> list[str]:
    """Return the usual font, and those of the system's that have the letters which it lacks."""
    families, lacking = [FAMILY], set(map(ord, text))
    if not (lacking := lacking - get_font(findfont(FAMILY)).get_charmap().keys()):
        return families
    # Matplotlib's own list of fonts is a cache, which knows none that was installed since.
    for path in sorted(findSystemFonts()):
        with suppress(OSError, RuntimeError, ValueError):  # Damaged, or made of pictures.
            font = FT2Font(path)
            if found := lacking & font.get_charmap().keys():
                fontManager.addfont(path)
                families.append(font.family_name)
                lacking -= found
        if not lacking:
            break
    return families


def draw_sheet(part: Figure | SubFigure, sheet: Sheet) -> None:
    """Fill a figure with a sheet's charts and their legend."""
    grid = part.subplots(
        len(sheet),
        len(sheet[0]),
        squeeze=False,
        sharex=len(sheet[0]) == 1,
        height_ratios=[0.12 if row[0].is_strip else 1 for row in sheet],
    )
    handles: dict[str, Any] = {}
    for axes, chart in zip(grid.flat, (chart for row in sheet for chart in row), strict=True):
        _draw_chart(axes, chart)
        handles |= dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    if handles:
        part.legend(
            handles.values(),
            handles,
            loc="outside lower center",
            ncols=LEGEND_COLUMNS,
            frameon=False,
        )


def _draw_chart(axes: Axes, chart: Chart) -> None:
    axes.set_title(chart.title, loc="left", fontsize=10)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_visible(not (chart.is_strip or chart.is_empty))
    is_shared = len(axes.get_shared_x_axes().get_siblings(axes)) > 1
    axes.axis(chart.has_axes and (is_shared or not chart.is_empty))
    if chart.is_empty:
        why = textwrap.fill(chart.empty, _MESSAGE_WIDTH)
        axes.text(0.5, 0.5, why, ha="center", color="dimgrey", transform=axes.transAxes)
        return
    for line in chart.lines:
        style = {"color": colour(line.meaning), "linewidth": 1.1, **_STYLES[line.style]}
        axes.plot(line.x, line.y, label=line.label or None, **style)
    for band in (band for band in chart.bands if len(band.spans)):
        axes.broken_barh(
            [(start, end - start) for start, end in band.spans],
            (0, 1),
            transform=axes.get_xaxis_transform(),
            facecolor=colour(band.meaning),
            alpha=chart.band_opacity,
            label=band.label,
        )
    if picture := chart.heat_map or chart.shading:
        aspect: Literal["equal", "auto"] = "equal" if chart.heat_map else "auto"
        axes.imshow(picture.pixels(), origin="lower", extent=picture.box, aspect=aspect)
    _scale(axes, chart)


def _scale(axes: Axes, chart: Chart) -> None:
    if chart.x_range:
        axes.set_xlim(chart.x_range)
    if chart.y_range:
        axes.set_ylim(chart.y_range)
    if chart.counts_x:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    if chart.log_x:
        axes.set_xscale("log")
    if chart.square:
        axes.set_aspect("equal", adjustable="box" if chart.x_range else "datalim")
