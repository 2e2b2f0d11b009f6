"""One chart in the window, which dragging and the wheel zoom and a double click resets."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from pursuitlab.app.charts.chart import Chart, Line
from pursuitlab.app.window.parts.marks import Marks
from pursuitlab.app.window.parts.theme import shade
from pursuitlab.app.window.parts.widgets import guarded
from pursuitlab.records.arrays import Floats

_STRIP_PX, _TITLE_PX, _LEFT_PX, _LABEL_PX = 90, 22, 58, 21
#: A text that is too long for its place is set smaller, as far as the last of these.
FONT_SIZES_PX = (12, 11, 10)
#: The least distance between ticks along x and y.
_TICKS_APART_PX = (46, 26)
_LOG_TICKS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)
_EDGE = 0.04


class Axes(pg.GraphicsWidget):  # type: ignore[misc]
    """Takes only the zooming from pyqtgraph, whose plots and axes are slow to make and to paint."""

    def __init__(self) -> None:
        super().__init__()
        self._label_x = True
        self.view = pg.ViewBox(self, enableMenu=False)
        self.view.disableAutoRange()
        self.view.setLimits(minXRange=1e-9, maxXRange=1e9, minYRange=1e-9, maxYRange=1e9)
        self.view.sigRangeChanged.connect(lambda *_: self.update())
        self._marks = Marks(self.view)
        self.setPreferredSize(100, 100)

    @property
    def chart(self) -> Chart:
        """What is drawn."""
        return self._marks.chart

    def draw(self, chart: Chart, *, label_x: bool = True) -> None:
        """Replace what is drawn."""
        self._marks.chart, self._label_x = chart, label_x
        self.view.setAspectLocked(chart.square or chart.heat_map is not None)
        self.setMaximumHeight(_STRIP_PX if chart.is_strip else 10_000)
        self.resizeEvent(None)
        self.update()

    def move_lines(self, lines: Sequence[Line]) -> None:
        """Replace only the lines."""
        self._marks.chart = replace(self.chart, lines=lines)
        self._marks.update()

    def show_all(self) -> None:
        """Zoom out to the whole chart, or along a shared x axis to the top one."""
        chart, top = self.chart, self.view.linkedView(self.view.XAxis)
        leading = top.parentItem().chart if top and not top.parentItem().chart.is_empty else chart
        if not chart.is_empty:
            x_range = self._marks.along_x(_ranges(leading)[0]).tolist()
            self.view.setRange(xRange=x_range, yRange=_ranges(chart)[1], padding=0)

    @guarded
    def resizeEvent(self, _event: object) -> None:
        """Leave room around the view for the title, the ticks and the labels."""
        below_px = _LABEL_PX * (1 + self._label_x)
        self.view.setGeometry(self.rect().adjusted(_LEFT_PX, _TITLE_PX, -8, -below_px))

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        """Write the title, and the axes or why there is nothing to see."""
        chart, whole, inner = self.chart, self.rect(), self.view.geometry()
        painter.setPen(shade("ink"))
        _write(painter, chart.title, _LEFT_PX, _TITLE_PX - 7, whole.width(), is_title=True)
        painter.setPen(shade("muted"))
        _fit_font(painter, "", 0, bold=False)
        if chart.is_empty:
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(whole.adjusted(20, _TITLE_PX, -20, 0), flags, chart.empty)
        elif chart.has_axes:
            self._paint_ticks(painter, inner)
            x_label = chart.x_label * self._label_x
            _write(painter, x_label, inner.center().x(), whole.height() - 7, whole.width())
            painter.save()
            painter.rotate(-90)
            painter.translate(-whole.height(), 0)
            _write(painter, chart.y_label, whole.height() - inner.center().y(), 12, whole.height())
            painter.restore()

    @guarded
    def mouseDoubleClickEvent(self, _event: object) -> None:
        """Undo any zoom."""
        self.show_all()

    def ticks(self, axis: int) -> dict[str, float]:
        """Return the texts of round values along x (0) or y (1), with their places in the view."""
        (low, high), chart = self.view.viewRange()[axis], self.chart
        size_px = self.view.height() if axis else self.view.width()
        if chart.log_x and not axis:
            texts, values = [f"{value:g}" for value in _LOG_TICKS], np.log10(_LOG_TICKS)
        else:
            least = (high - low) * min(_TICKS_APART_PX[axis] / max(size_px, 1), 0.4)
            texts, values = _round_values(low, high, least, is_count=chart.counts_x and not axis)
        places = zip(texts, self._marks.to_px(values, axis).tolist(), strict=True)
        return {text: px for text, px in places if -0.5 <= px <= size_px + 0.5}

    def _paint_ticks(self, painter: QPainter, inner: QRectF) -> None:
        left, bottom, metrics = inner.left(), inner.bottom(), painter.fontMetrics()
        lines = [QLineF(inner.bottomLeft(), inner.bottomRight())]
        for text, px in self.ticks(0).items():
            width_px = metrics.horizontalAdvance(text)
            start_px = min(left + px - width_px / 2, self.rect().width() - width_px)
            painter.drawText(QPointF(start_px, bottom + 16), text)
            lines.append(QLineF(left + px, bottom, left + px, bottom + 3))
        if not self.chart.is_strip:
            lines.append(QLineF(inner.topLeft(), inner.bottomLeft()))
            for text, px in self.ticks(1).items():
                y = inner.top() + px
                painter.drawText(QPointF(left - 6 - metrics.horizontalAdvance(text), y + 4), text)
                lines.append(QLineF(left - 3, y, left, y))
        painter.setPen(shade("outline"))
        painter.drawLines(lines)
        painter.setPen(shade("muted"))


def _round_values(
    low: float, high: float, least: float, *, is_count: bool
) -> tuple[list[str], Floats]:
    """Return values and their texts that are ``least`` apart, or closer so as to be two."""
    power = math.floor(math.log10(max(least, 1 if is_count else 1e-12)))
    steps = [k * 10.0**power for k in (1, 2, 5, 10)]
    roomy = next(step for step in steps if step >= least)
    for step in (step for step in reversed(steps) if step <= roomy):
        values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
        if len(values) > 1:
            break
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    form = f".{decimals}f" if decimals < 5 else ".6g"
    return [f"{value:{form}}" if value else "0" for value in values], values


def _ranges(chart: Chart) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return the chart's own ranges of x and y, or else those that hold all that it draws."""
    box = picture.box if (picture := chart.heat_map or chart.shading) else ()
    xs, ys = [line.x for line in chart.lines], [line.y for line in chart.lines]
    return (
        chart.x_range or _span(np.concatenate([box[:2], *xs]), 0 if chart.log_x else _EDGE / 2),
        chart.y_range or _span(np.concatenate([box[2:], *ys]), _EDGE),
    )


def _span(values: Floats, edge: float) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (1.0, 1.0)
    margin = edge * (high - low) if high > low else abs(low) / 2 or 0.5
    return low - margin, high + margin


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
