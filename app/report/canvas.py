"""Lets matplotlib draw with a Qt painter, so that a PDF's charts are lines and real text."""

import math
from typing import Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPainterPath, QPen

from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.figure import FAMILY, LEGEND_COLUMNS, draw_sheet
from pursuitlab.records.arrays import Floats

#: The page's units in a point. Qt sizes fonts in whole units.
UNITS_PER_PT = 10
#: Charts are styled for a wider sheet than this page, and are drawn smaller by this much.
_REDUCTION = 0.64
#: The room for ticks and a label beside and below a chart, before that reduction.
_SIDE_PT, _LABEL_PT = 52, 36
#: A line is not resolved more finely than this, which is a third of its width.
_COLUMN_PT = 0.25


def font(size: float, *, bold: bool = False) -> QFont:
    """Return the report's font at a size in the page's units. Qt finds others for other scripts."""
    chosen = QFont(FAMILY)
    chosen.setPixelSize(round(size))
    chosen.setBold(bold)
    chosen.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    chosen.setFeature(QFont.Tag("liga"), 0)  # Or a search for "off" would miss it.
    return chosen


def paint_sheet(painter: QPainter, area: QRectF, sheet: Sheet) -> None:
    """Draw a sheet of charts into an area of the page."""
    dpi = 72 * UNITS_PER_PT * _REDUCTION
    figure = Figure((area.width() / dpi, area.height() / dpi), dpi)
    figure.patch.set_visible(False)
    renderer = _Canvas(figure, _Renderer(painter, area, dpi)).get_renderer()
    draw_sheet(figure, sheet)
    _lay_out(figure, sheet)
    figure.draw(renderer)


def _lay_out(figure: Figure, sheet: Sheet) -> None:
    """Leave fixed room for the labels: measuring them would take longer than all the drawing."""
    rows, columns = len(sheet), len(sheet[0])
    width_pt, height_pt = 72 * figure.get_size_inches()
    title_pt = 8 + 12 * max(chart.title.count("\n") + 1 for row in sheet for chart in row)
    legend_pt = sum(
        8 + 15 * math.ceil(len(legend.texts) / LEGEND_COLUMNS) for legend in figure.legends
    )
    between_pt = title_pt + _LABEL_PT * (columns > 1)
    charts_pt = height_pt - title_pt - _LABEL_PT - legend_pt - between_pt * (rows - 1)
    figure.subplots_adjust(
        left=_SIDE_PT / width_pt,
        right=1 - 10 / width_pt,
        top=1 - title_pt / height_pt,
        bottom=(_LABEL_PT + legend_pt) / height_pt,
        wspace=(_SIDE_PT + 8) / (width_pt / columns - _SIDE_PT - 8),
        hspace=between_pt * rows / charts_pt,
    )
    for axes in figure.axes:
        axes.set_title(axes.get_title("left"), loc="left", fontsize=10, y=1)
        axes.yaxis.set_label_coords(-(_SIDE_PT - 14) / (axes.get_position().width * width_pt), 0.5)
        if columns == 1:
            axes.label_outer()


def thinned(points: Floats, column: float) -> Floats:
    """Keep a line's ends, gaps and leaps, and its extremes at each pass through a column."""
    if len(points) < 100:
        return points
    columns = np.where(np.isfinite(points).all(axis=1), points[:, 0] // column, np.nan)
    steps = np.abs(np.diff(columns, prepend=np.nan, append=np.nan))
    is_new = steps[:-1] != 0  # Each NaN is a pass of its own.
    starts, by_height = np.flatnonzero(is_new), np.lexsort((points[:, 1], np.cumsum(is_new)))
    kept = ~((steps[:-1] <= 1) & (steps[1:] <= 1))
    kept[by_height[starts]] = kept[by_height[starts - 1]] = True
    return np.asarray(points[kept])


class _Renderer(RendererBase):
    def __init__(self, painter: QPainter, area: QRectF, dpi: float) -> None:
        super().__init__()
        self._painter, self._area, self._dpi = painter, area, dpi
        self._to_page = Affine2D().scale(1, -1).translate(area.left(), area.bottom())

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._area.width(), self._area.height()

    def points_to_pixels(self, points: Any) -> Any:
        return points * self._dpi / 72

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: object
    ) -> tuple[float, float, float]:
        metrics = QFontMetricsF(self._font(prop))
        return (
            metrics.horizontalAdvance(s),
            metrics.capHeight() + metrics.descent(),
            metrics.descent(),
        )

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, face: Any = None
    ) -> None:
        painter, shape = self._painter, self._shape(path, transform, is_filled=face is not None)
        painter.save()
        if (clip := gc.get_clip_rectangle()) is not None:
            corners = self._to_page.transform(clip.get_points())
            painter.setClipRect(QRectF(QPointF(*corners[0]), QPointF(*corners[1])).normalized())
        if face is not None:
            painter.fillPath(shape, QColor.fromRgbF(*face))
        if width := gc.get_linewidth():
            pen = QPen(QColor.fromRgbF(*gc.get_rgb()), self.points_to_pixels(width))
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            if (dashes := gc.get_dashes()[1]) is not None:
                pen.setDashPattern(np.divide(dashes, width).tolist())
            painter.strokePath(shape, pen)
        painter.restore()

    def draw_image(
        self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: object = None
    ) -> None:
        height, width, _ = im.shape
        rows = im[::-1].tobytes()
        image = QImage(rows, width, height, QImage.Format.Format_RGBA8888).copy()
        left, top = self._to_page.transform((x, y + height)).tolist()
        self._painter.drawImage(QRectF(left, top, width, height), image)

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: object = False,
        mtext: object = None,
    ) -> None:
        painter = self._painter
        painter.save()
        painter.translate(self._area.topLeft() + QPointF(x, y))
        painter.rotate(-angle)
        painter.setFont(self._font(prop))
        painter.setPen(QColor.fromRgbF(*gc.get_rgb()))
        painter.drawText(QPointF(), s)
        painter.restore()

    def _font(self, prop: FontProperties) -> QFont:
        size = self.points_to_pixels(prop.get_size_in_points())
        return font(size, bold=prop.get_weight() == "bold")

    def _shape(self, path: Path, transform: Transform, *, is_filled: bool) -> QPainterPath:
        shape, area = QPainterPath(), self._area
        bounds = None if is_filled else (area.left(), area.top(), area.right(), area.bottom())
        steps = {Path.MOVETO: shape.moveTo, Path.LINETO: shape.lineTo}
        path = (transform + self._to_page).transform_path(path)
        if path.codes is None and not is_filled:
            path = Path(thinned(np.asarray(path.vertices), _COLUMN_PT * UNITS_PER_PT))
        for point, code in path.iter_segments(clip=bounds, curves=False):
            if code == Path.CLOSEPOLY:
                shape.closeSubpath()
            else:
                steps[code](*point.tolist())
        return shape


class _Canvas(FigureCanvasBase):
    def __init__(self, figure: Figure, renderer: RendererBase) -> None:
        super().__init__(figure)
        self._renderer = renderer

    def get_renderer(self) -> RendererBase:
        return self._renderer
