"""One chart in the window, which dragging and the wheel zoom and a double click resets."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsGridLayout, QGraphicsPathItem

from pursuitlab.app.charts.chart import DIVERGING, Band, Chart, HeatMap, Line, Shading
from pursuitlab.app.window.parts.theme import ink_of, shade

#: Past this many points, a curve is drawn from each pixel column's extremes.
_MANY_POINTS = 4000
_STRIP_PX, _TITLE_PX, _LEFT_PX, _LABEL_PX = 90, 22, 58, 17
#: A text that is too long for its place is set smaller, as far as the last of these.
FONT_SIZES_PX = (12, 11, 10)
_DOT_PX = {"dots": 6, "spots": 11}
_LOG_TICKS = [(math.log10(hz), f"{hz:g}") for hz in (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)]


def pen(meaning: str, style: str = "solid") -> Any:
    """Return the pen for a line."""
    dashes = Qt.PenStyle.DashLine if style == "dashed" else Qt.PenStyle.SolidLine
    # Qt draws a line of one pixel many times faster than any wider one.
    return pg.mkPen(ink_of(meaning), width=1, style=dashes)


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """Has only labelled ticks, at round values and at least ``room_px`` apart."""

    def __init__(self, side: str, view: Any, room_px: int) -> None:
        super().__init__(side, shade("outline"), shade("muted"), linkView=view)
        self.enableAutoSIPrefix(False)
        self._room_px, self.least_step = room_px, 1e-12

    def tickSpacing(self, low: float, high: float, size_px: float) -> list[tuple[float, int]]:  # noqa: N802
        least = max(abs(high - low) * min(self._room_px / max(size_px, 1), 0.4), self.least_step)
        power = 10.0 ** math.floor(math.log10(least))
        return [(next(k * power for k in (1, 2, 5, 10) if k * power >= least), 0)]


class Axes(pg.GraphicsWidget):  # type: ignore[misc]
    """Stands in for ``pg.PlotItem``, whose hidden menus take most of the time of making a plot.

    It writes the axes' labels itself: pyqtgraph's are slow, and a new one is cut off or misplaced.
    """

    def __init__(self) -> None:
        super().__init__()
        self._chart = Chart("", "", "", empty="")
        self.view = pg.ViewBox(self, enableMenu=False)
        self.view.disableAutoRange()
        self._left, self._bottom = _Axis("left", self.view, 26), _Axis("bottom", self.view, 46)
        self._left.setWidth(_LEFT_PX - _LABEL_PX)
        self._bottom.setHeight(_LABEL_PX + 4)
        self._x_label = ""
        grid = QGraphicsGridLayout()
        grid.setSpacing(0)
        grid.addItem(self._left, 0, 0)
        grid.addItem(self.view, 0, 1)
        grid.addItem(self._bottom, 1, 1)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        self.setLayout(grid)
        self.setPreferredSize(100, 100)

    def draw(self, chart: Chart, *, label_x: bool = True) -> None:
        """Replace what is drawn."""
        self._chart = chart
        self.view.clear()
        self.view.setAspectLocked(chart.square or chart.heat_map is not None)
        self._x_label = chart.x_label * label_x
        self.layout().setContentsMargins(_LABEL_PX, _TITLE_PX, 8, (_LABEL_PX + 4) * label_x)
        self._bottom.least_step = 1 if chart.counts_x else 1e-12
        self._bottom.setTicks([_LOG_TICKS] if chart.log_x else None)
        has_axes = chart.has_axes and not chart.is_empty
        self._bottom.setOpacity(has_axes)
        self._left.setOpacity(has_axes and not chart.is_strip)
        self.setMaximumHeight(_STRIP_PX if chart.is_strip else 10_000)
        for line in chart.lines:
            self._add_line(line)
        for band in (band for band in chart.bands if len(band.spans)):
            self.view.addItem(self._band_item(band), ignoreBounds=True)
        if chart.heat_map:
            self.view.addItem(_heat_item(chart.heat_map))
        if chart.shading:
            self.view.addItem(_shading_item(chart.shading))
        self.update()

    def show_all(self) -> None:
        """Zoom out to the whole chart."""
        chart = self._chart
        if chart.is_empty or chart.is_strip:
            return
        x_range, y_range = chart.x_range, chart.y_range
        if x_range is None and any(map(self._is_long, chart.lines)):
            x = np.concatenate([line.x for line in chart.lines])
            x_range = np.nanmin(x), np.nanmax(x)
        if x_range is None or y_range is None:
            self.view.autoRange()
        if x_range:
            self.view.setXRange(*self._along_x(x_range), padding=0.02)
        if y_range:
            self.view.setYRange(*y_range, padding=0)
        if top := self.view.linkedView(self.view.XAxis):
            top.parentItem().show_all()

    def paint(self, painter: QPainter, *_: object) -> None:
        """Write the title, and the axes' labels or why there is nothing to see."""
        chart, whole, inner = self._chart, self.rect(), self.view.geometry()
        painter.setPen(shade("ink"))
        _write(painter, chart.title, _LEFT_PX, _TITLE_PX - 7, whole.width(), is_title=True)
        painter.setPen(shade("muted"))
        if chart.is_empty:
            _fit_font(painter, "", 0, bold=False)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(whole.adjusted(20, _TITLE_PX, -20, 0), flags, chart.empty)
        elif chart.has_axes:
            _write(painter, self._x_label, inner.center().x(), whole.height() - 7, whole.width())
            painter.save()
            painter.rotate(-90)
            painter.translate(-whole.height(), 0)
            _write(painter, chart.y_label, whole.height() - inner.center().y(), 12, whole.height())
            painter.restore()

    def mouseDoubleClickEvent(self, _event: object) -> None:
        """Undo any zoom."""
        self.show_all()

    def _along_x(self, values: Any) -> Any:
        return np.log10(values) if self._chart.log_x else values

    def _is_long(self, line: Line) -> bool:
        return len(line.x) > _MANY_POINTS and not self._chart.square

    def _add_line(self, line: Line) -> None:
        x = self._along_x(line.x)
        if line.style in _DOT_PX:
            rim = pg.mkPen(shade("card") if line.style == "spots" else None)
            look = {"size": _DOT_PX[line.style], "pen": rim, "brush": ink_of(line.meaning)}
            self.view.addItem(pg.ScatterPlotItem(x, line.y, **look))
            return
        look = {"pen": pen(line.meaning, line.style), "connect": "finite", "antialias": True}
        if self._is_long(line):
            curve = pg.PlotDataItem(autoDownsample=True, downsampleMethod="peak", **look)
        else:
            curve = pg.PlotCurveItem(**look)
        self.view.addItem(curve)
        curve.setData(x, line.y, connect="finite")

    def _band_item(self, band: Band) -> QGraphicsPathItem:
        # One path for all spans: an item for each of hundreds of saccades would be slow.
        path = QPainterPath()
        for start, end in self._along_x(band.spans):
            path.addRect(QRectF(start, -1e4, end - start, 2e4))
        fill = ink_of(band.meaning)
        fill.setAlphaF(self._chart.band_opacity)
        item = QGraphicsPathItem(path)
        item.setBrush(fill)
        item.setPen(pg.mkPen(None))
        item.setZValue(-10)
        return item


def _fit_font(painter: QPainter, text: str, room_px: float, *, bold: bool) -> QFontMetricsF:
    font = painter.font()
    font.setBold(bold)
    for size_px in FONT_SIZES_PX:
        font.setPixelSize(size_px)
        if (metrics := QFontMetricsF(font)).horizontalAdvance(text) <= room_px:
            break
    painter.setFont(font)
    return metrics


def _write(
    painter: QPainter, text: str, x: float, y: float, room_px: float, *, is_title: bool = False
) -> None:
    """Write a title from ``x`` on or a label around it, moved as far as it must be to fit."""
    metrics = _fit_font(painter, text, room_px, bold=is_title)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room_px)
    width_px = metrics.horizontalAdvance(text)
    left_px = np.clip(x if is_title else x - width_px / 2, 0, room_px - width_px)
    painter.drawText(round(left_px), round(y), text)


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
