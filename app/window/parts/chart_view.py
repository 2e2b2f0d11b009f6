"""Draws sheets of charts in the window."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem, QWidget

from pursuitlab.app.charts.chart import (
    DIVERGING,
    Band,
    Chart,
    HeatMap,
    Line,
    Shading,
    Sheet,
    legend,
)
from pursuitlab.app.window.parts.theme import ink_of, shade
from pursuitlab.app.window.parts.widgets import column, label

#: Past this many points, a curve is drawn from each pixel column's extremes.
_MANY_POINTS = 4000
_STRIP_PX = 90
_SYMBOLS = {"solid": "━", "dashed": "╍", "dots": "●"}


def pen(meaning: str, style: str = "solid") -> Any:
    """Return the pen for a line."""
    dashes = Qt.PenStyle.DashLine if style == "dashed" else Qt.PenStyle.SolidLine
    # Qt draws a line of one pixel many times faster than any wider one.
    return pg.mkPen(ink_of(meaning), width=1, style=dashes)


def legend_text(marks: Sequence[Line | Band]) -> str:
    """Return a legend as one run of markup."""
    return " &nbsp; ".join(
        f'<span style="color: {ink_of(mark.meaning).name()}">'
        f"{_SYMBOLS[mark.style] if isinstance(mark, Line) else '▮'}</span>&nbsp;"
        + html.escape(mark.label).replace(" ", "&nbsp;")
        for mark in marks
    )


class Axes(pg.PlotItem):  # type: ignore[misc]
    """A plot in the window's style. Dragging and the wheel zoom it; a double click resets it."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.hideButtons()
        self._chart: Chart | None = None
        self._names: tuple[str, str | None, str] | None = None
        self._message = pg.LabelItem(color=shade("muted"), parent=self.vb)
        self._message.anchor((0.5, 0.5), (0.5, 0.5))
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(shade("outline"))
            axis.setTextPen(shade("muted"))
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1, maxTextLevel=1)
        self.getAxis("left").setWidth(58)

    def name_parts(self, title: str, x_label: str | None, y_label: str) -> None:
        """Label the plot and its axes."""
        if self._names == (title, x_label, y_label):
            return  # Laying the texts out again would take longer than drawing the curves.
        self._names = (title, x_label, y_label)
        self.setTitle(html.escape(title), color=shade("ink"), justify="left", size="9pt", bold=True)
        self.titleLabel.setMaximumHeight(20)
        self.layout.setRowFixedHeight(0, 20)
        for side, text in (("bottom", x_label), ("left", y_label)):
            self.getAxis(side).setLabel(text and html.escape(text), color=shade("muted").name())

    def draw(self, chart: Chart, *, label_x: bool) -> None:
        """Replace what is drawn."""
        self._chart = chart
        self.clear()
        self.disableAutoRange()
        self.name_parts(chart.title, chart.x_label if label_x else None, chart.y_label)
        self._message.setText(
            html.escape(chart.empty).replace("\n", "<br>") if chart.is_empty else ""
        )
        self.setLogMode(x=chart.log_x)
        self.setAspectLocked(chart.square or chart.heat_map is not None)
        for side in ("left", "bottom"):
            self.showAxis(side, chart.has_axes)
        self.getAxis("bottom").setOpacity(not chart.is_empty)
        self.getAxis("left").setOpacity(not (chart.is_empty or chart.is_strip))
        self.setMaximumHeight(_STRIP_PX if chart.is_strip else 10_000)
        for line in chart.lines:
            self._draw_line(line)
        for band in chart.bands:
            self.addItem(_band_item(band, chart), ignoreBounds=True)
        if chart.heat_map:
            self.addItem(_heat_item(chart.heat_map))
        if chart.shading:
            self.addItem(_shading_item(chart.shading))

    def show_all(self) -> None:
        """Zoom out to the whole chart."""
        if self._chart is None or self._chart.is_empty or self._chart.is_strip:
            return
        x = np.concatenate([line.x for line in self._chart.lines] or [np.zeros(1)])
        self.autoRange()
        if self._chart.log_x:
            ticks = [(np.log10(hz), f"{hz:g}") for hz in (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)]
            self.getAxis("bottom").setTicks([ticks])
        elif len(x) > _MANY_POINTS and not self._chart.square:
            self.setXRange(np.nanmin(x), np.nanmax(x), padding=0.01)
        if x_range := self._chart.x_range:
            self.setXRange(*(np.log10(x_range) if self._chart.log_x else x_range), padding=0.02)
        if self._chart.y_range:
            self.setYRange(*self._chart.y_range, padding=0)

    def mouseDoubleClickEvent(self, _event: object) -> None:
        """Undo any zoom."""
        self.show_all()

    def _draw_line(self, line: Line) -> None:
        if line.style == "dots":
            dots = {"symbol": "o", "symbolSize": 6, "symbolPen": None}
            self.plot(line.x, line.y, pen=None, symbolBrush=ink_of(line.meaning), **dots)
            return
        curve = self.plot(pen=pen(line.meaning, line.style), connect="finite", antialias=True)
        if len(line.x) > _MANY_POINTS and self._chart and not self._chart.square:
            curve.setDownsampling(auto=True, method="peak")
        curve.setData(line.x, line.y)


class ChartView(QWidget):
    """A sheet of charts under their common legend."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet = []
        self._grid: list[list[Axes]] = []
        self._regions: list[Any] = []
        self._legend = label(role="muted", wrap=True)
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._canvas = pg.GraphicsLayoutWidget()
        self._canvas.setBackground(shade("card"))
        self._canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._canvas.ci.setContentsMargins(0, 0, 6, 0)
        self._canvas.ci.setSpacing(2)
        self.setLayout(column(self._legend, self._canvas, grow=self._canvas))

    def draw(self, sheet: Sheet, *, keep_zoom: bool = False) -> None:
        """Show a sheet. The charts of a single column share their x axis."""
        if [len(row) for row in sheet] != [len(row) for row in self._grid]:
            self._lay_out(sheet)
            keep_zoom = False
        had = [chart.is_empty for row in self.sheet for chart in row] if keep_zoom else []
        self.sheet = sheet
        self._legend.setText(legend_text(legend(sheet)) or " ")
        plots = [axes for row in self._grid for axes in row]
        for number, (axes_row, charts) in enumerate(zip(self._grid, sheet, strict=True), 1):
            for place, (axes, chart) in enumerate(zip(axes_row, charts, strict=True)):
                below = sheet[number][place].x_label if number < len(sheet) else None
                axes.draw(chart, label_x=chart.x_label != below)
        for index, axes in reversed(list(enumerate(plots))):
            if not had or had[index]:
                axes.show_all()
        self._canvas.ci.layout.activate()

    @property
    def selection(self) -> tuple[float, float]:
        """The stretch of the x axis that is selected."""
        low, high = self._regions[0].getRegion()
        return float(low), float(high)

    def select(self, *span: float) -> None:
        """Mark a stretch whose edges can be dragged: this one, or the middle of the view."""
        self.unselect()
        top = self._grid[0][0]
        low, high = top.viewRange()[0]
        if span:
            margin = max(2 * (span[1] - span[0]), 0.5)
            top.setXRange(span[0] - margin, span[1] + margin)
        span = span or (0.55 * low + 0.45 * high, 0.45 * low + 0.55 * high)
        fill = shade("accent")
        fill.setAlphaF(0.15)
        for axes, *_ in self._grid:
            region = pg.LinearRegionItem(span, brush=fill, pen=pg.mkPen(shade("accent"), width=2))
            region.sigRegionChanged.connect(self._follow_region)
            axes.addItem(region, ignoreBounds=True)
            self._regions.append(region)

    def unselect(self) -> None:
        """Take the mark away."""
        for region, (axes, *_) in zip(self._regions, self._grid, strict=False):
            axes.removeItem(region)
        self._regions = []

    def _follow_region(self, moved: Any) -> None:
        for region in self._regions:
            region.setRegion(moved.getRegion())

    def _lay_out(self, sheet: Sheet) -> None:
        self._canvas.clear()
        self._grid = [[Axes() for _ in row] for row in sheet]
        for number, axes_row in enumerate(self._grid):
            for place, axes in enumerate(axes_row):
                self._canvas.addItem(axes, number, place)
                self._canvas.ci.layout.setColumnStretchFactor(place, 1)
                axes.setPreferredSize(100, 100)
                if len(axes_row) == 1:
                    axes.setMouseEnabled(y=False)
                    axes.setXLink(self._grid[0][0] if number else None)


def _band_item(band: Band, chart: Chart) -> QGraphicsPathItem:
    # One path for all spans: an item for each of hundreds of saccades would be slow.
    path = QPainterPath()
    for start, end in np.log10(band.spans) if chart.log_x else band.spans:
        path.addRect(QRectF(start, -1e4, end - start, 2e4))
    fill = ink_of(band.meaning)
    fill.setAlphaF(chart.band_opacity)
    item = QGraphicsPathItem(path)
    item.setBrush(fill)
    item.setPen(pg.mkPen(None))
    item.setZValue(-10)
    return item


def _shading_item(shading: Shading) -> Any:
    ink, pixels = ink_of(shading.meaning), np.empty((*shading.opacity.shape, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = (ink.red(), ink.green(), ink.blue()), 255 * shading.opacity
    image = pg.ImageItem(pixels, levels=(0, 255), axisOrder="col-major")
    left, right, lower, upper = shading.box
    image.setRect(left, lower, right - left, upper - lower)
    image.setZValue(-20)
    return image


def _heat_item(heat_map: HeatMap) -> Any:
    most = np.abs(heat_map.values).max()
    image = pg.ImageItem(heat_map.values, levels=(-most, most))
    image.setLookupTable(pg.ColorMap([0, 0.5, 1], DIVERGING).getLookupTable())
    image.setRect(0, 0, heat_map.extent, heat_map.extent)
    return image
