"""Draws sheets of charts in the window."""

import html
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pursuitlab.app.charts.chart import Band, Line, Sheet, legend
from pursuitlab.app.window.parts.axes import Axes
from pursuitlab.app.window.parts.theme import ink_of, shade
from pursuitlab.app.window.parts.widgets import column, label

_SYMBOLS = {"solid": "━", "dashed": "╍", "dots": "●", "spots": "⬤"}


class ChartView(QWidget):
    """A sheet of charts under their common legend."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet = []
        #: The axes of each chart, row by row.
        self.axes: list[Axes] = []
        self._spare: list[Axes] = []
        self._shape: list[int] = []
        self._regions: list[Any] = []
        self._legend = label(role="muted", wrap=True)
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._canvas = pg.GraphicsLayoutWidget()
        self._canvas.setBackground(shade("card"))
        self._canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._canvas.ci.setContentsMargins(0, 0, 0, 0)
        self._canvas.ci.setSpacing(4)
        self.setLayout(column(self._legend, self._canvas, grow=self._canvas))

    def draw(self, sheet: Sheet, *, keep_zoom: bool = False) -> None:
        """Show a sheet. The charts of a single column share their x axis."""
        self.sheet, charts = sheet, [chart for row in sheet for chart in row]
        if (shape := [len(row) for row in sheet]) != self._shape:
            self._lay_out(shape)
            keep_zoom = False
        self._legend.setText(_legend_text(legend(sheet)) or " ")
        stale = [axes for axes in self.axes if axes.chart.is_empty or not keep_zoom]
        for number, (axes, chart) in enumerate(zip(self.axes, charts, strict=True), 1):
            is_shared = max(shape) == 1 and any(not c.is_empty for c in charts[number:])
            axes.draw(chart, label_x=not is_shared)
        self._canvas.ci.layout.activate()
        for axes in stale:
            axes.show_all()

    @property
    def selection(self) -> tuple[float, float]:
        """The stretch of the x axis that is selected."""
        low, high = self._regions[0].getRegion()
        return float(low), float(high)

    def select(self, *span: float) -> None:
        """Mark a stretch whose edges can be dragged: this one, or the middle of the view."""
        self.unselect()
        top = self.axes[0].view
        low, high = top.viewRange()[0]
        if span:
            margin = max(2 * (span[1] - span[0]), 0.5)
            top.setXRange(span[0] - margin, span[1] + margin)
        span = span or (0.55 * low + 0.45 * high, 0.45 * low + 0.55 * high)
        fill = shade("accent")
        fill.setAlphaF(0.15)
        for axes in self.axes:
            region = pg.LinearRegionItem(span, brush=fill, pen=pg.mkPen(shade("accent"), width=2))
            region.sigRegionChanged.connect(self._follow_region)
            axes.view.addItem(region, ignoreBounds=True)
            self._regions.append(region)

    def unselect(self) -> None:
        """Take the mark away."""
        for region, axes in zip(self._regions, self.axes, strict=False):
            axes.view.removeItem(region)
        self._regions = []

    def _follow_region(self, moved: Any) -> None:
        for region in self._regions:
            region.setRegion(moved.getRegion())

    def _lay_out(self, shape: list[int]) -> None:
        self.unselect()
        self._canvas.clear()
        self._shape, every = shape, self.axes + self._spare
        every += [Axes() for _ in range(sum(shape) - len(every))]
        self.axes, self._spare = every[: sum(shape)], every[sum(shape) :]
        places = [(number, place) for number, count in enumerate(shape) for place in range(count)]
        for axes, (number, place) in zip(self.axes, places, strict=True):
            axes.view.setXLink(self.axes[0].view if number and max(shape) == 1 else None)
            axes.view.setMouseEnabled(y=max(shape) > 1)
            self._canvas.addItem(axes, number, place)
            self._canvas.ci.layout.setColumnStretchFactor(place, 1)


def _legend_text(marks: Sequence[Line | Band]) -> str:
    return " &nbsp; ".join(
        f'<span style="color: {ink_of(mark.meaning).name()}">'
        f"{_SYMBOLS[mark.style] if isinstance(mark, Line) else '▮'}</span>&nbsp;"
        + html.escape(mark.label).replace(" ", "&nbsp;")
        for mark in marks
    )
