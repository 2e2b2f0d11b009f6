"""Paints a chart's images, bands, curves and dots straight from its data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from pursuitlab.app.charts.chart import Band, Chart, Line
from pursuitlab.app.window.parts.theme import ink_of, is_dark, shade
from pursuitlab.app.window.parts.widgets import guarded
from pursuitlab.records.arrays import Floats

_DOT_PX = {"dots": 6, "spots": 10}
#: With more points than this to a column of pixels, a curve is drawn from each column's extremes.
_CROWDED = 4


class Marks(QGraphicsItem):
    """Covers a view. Making a pyqtgraph item for each mark takes longer than painting them all."""

    def __init__(self, view: Any) -> None:
        super().__init__(view)
        self._view, self._area = view, QRectF()
        self.chart = Chart("", "", "", empty="")
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setZValue(view.childGroup.zValue() - 1)  # Below a selection.
        view.sigResized.connect(self._cover)

    def boundingRect(self) -> QRectF:  # noqa: N802
        """Return the view's area."""
        return self._area

    def along_x(self, values: Floats | Sequence[float]) -> Floats:
        """Return the view's coordinates of the chart's x."""
        return np.asarray(np.log10(values) if self.chart.log_x else values, dtype=float)

    def to_px(self, values: Floats, axis: int) -> Floats:
        """Return the place in the view of its coordinates along x (0) or y (1)."""
        low, high = self._view.viewRange()[axis]
        share: Floats = (values - low) / (high - low)
        return (1 - share) * self._area.height() if axis else share * self._area.width()

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        """Paint any image, the bands, and then the lines in their order."""
        if picture := self.chart.heat_map or self.chart.shading:
            self._paint_image(painter, picture.pixels(dark=is_dark()), picture.box)
        for band in self.chart.bands:
            self._paint_band(painter, band)
        for line in self.chart.lines:
            x_px, y_px = self.to_px(self.along_x(line.x), 0), self.to_px(line.y, 1)
            if line.style in _DOT_PX:
                _paint_dots(painter, line, x_px, y_px)
            elif len(x_px) > _CROWDED * self._area.width() and not self.chart.square:
                _paint_curve(painter, line, *thinned(x_px, y_px, self._area.width()))
            else:
                _paint_curve(painter, line, x_px, y_px)

    def _cover(self) -> None:
        self.prepareGeometryChange()
        self._area = self._view.rect()

    def _paint_image(self, painter: QPainter, pixels: Floats, box: Sequence[float]) -> None:
        height, width, _ = pixels.shape
        rows = (255 * pixels[::-1]).astype(np.uint8).tobytes()
        left, right = self.to_px(np.array(box[:2]), 0)
        bottom, top = self.to_px(np.array(box[2:]), 1)
        image = QImage(rows, width, height, QImage.Format.Format_RGBA8888)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), image)

    def _paint_band(self, painter: QPainter, band: Band) -> None:
        fill, height_px = ink_of(band.meaning), self._area.height()
        fill.setAlphaF(self.chart.band_opacity)
        spans_px = np.clip(self.to_px(self.along_x(band.spans), 0), -2, self._area.width() + 2)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, on=False)
        for start, end in spans_px.tolist():
            painter.fillRect(QRectF(start, 0, max(end - start, 1), height_px), fill)


def thinned(x_px: Floats, y_px: Floats, width_px: float) -> tuple[Floats, Floats]:
    """Return the extremes of each run of points in one column. Peaks and gaps all stay."""
    is_near = np.convolve((x_px >= 0) & (x_px <= width_px), np.ones(3), "same") > 0
    columns = np.where(is_near & np.isfinite(y_px), np.floor(x_px), -np.inf)
    firsts = np.flatnonzero(np.append(True, columns[1:] != columns[:-1]))
    lasts = np.append(firsts[1:], len(x_px)) - 1
    ys = np.column_stack([each.reduceat(y_px, firsts) for each in (np.minimum, np.maximum)])
    ys = np.where((y_px[firsts] > y_px[lasts])[:, None], ys[:, ::-1], ys)
    ys[np.isinf(columns[firsts])] = np.nan
    return np.column_stack([x_px[firsts], x_px[lasts]]).ravel(), ys.ravel()


def _paint_curve(painter: QPainter, line: Line, x_px: Floats, y_px: Floats) -> None:
    """Qt is fast only with lines of one device pixel, so a scaled desktop gets three of them."""
    path, scale = pg.arrayToQPath(x_px, y_px, "finite"), painter.device().devicePixelRatioF()
    is_scaled, pen = scale >= 1.5, QPen(ink_of(line.meaning), 0)
    if line.style == "dashed":
        pen.setDashPattern([4 * scale, 3 * scale])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_scaled)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawPath(path)
    for shift in [(1 / scale, 0), (0, 1 / scale)] * is_scaled:
        painter.drawPath(path.translated(*shift))


def _paint_dots(painter: QPainter, line: Line, x_px: Floats, y_px: Floats) -> None:
    radius_px, points = _DOT_PX[line.style] / 2, np.column_stack([x_px, y_px])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(shade("card")) if line.style == "spots" else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(ink_of(line.meaning))
    for point in points[np.isfinite(points).all(axis=1)].tolist():
        painter.drawEllipse(QPointF(*point), radius_px, radius_px)
