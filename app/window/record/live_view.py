"""Target and gaze as they happen, pulled from the rings: traces, and the subject's screen."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pursuitlab.app.charts.chart import Chart, Line, colour
from pursuitlab.app.live import board_painting
from pursuitlab.app.live.scenes import Span
from pursuitlab.app.live.state import SessionState
from pursuitlab.app.live.watch import Glimpse
from pursuitlab.app.readout import AXIS_NAMES
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.widgets import guarded
from pursuitlab.protocols.design import CIRCLE_DEG, FIELD_DEG
from pursuitlab.records.arrays import Floats

TRACE_S = 6.0
_TRAIL_S = 0.4
_NOTHING = np.full(1, np.nan)
_NO_LINES = [Line("Target", "target", _NOTHING, _NOTHING), Line("Gaze", "gaze", _NOTHING, _NOTHING)]
_WRAPPED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


def _span_deg(state: SessionState | None) -> Span:
    return state.plan.span_deg if state else (FIELD_DEG, FIELD_DEG)


class LiveTraces(ChartView):
    """The last seconds of both axes, side by side."""

    def __init__(self) -> None:
        super().__init__()
        self._reach_deg = 0.0
        labels = "Seconds from now", "Position (°)"
        self.draw([[Chart(f"{name}, live", *labels, _NO_LINES) for name in AXIS_NAMES.values()]])
        for axes in self.axes:
            axes.view.setMouseEnabled(x=False, y=False)
            axes.view.setXRange(-TRACE_S, 0, padding=0.02)

    def show_glimpse(self, glimpse: Glimpse, state: SessionState | None) -> None:
        """Draw the latest samples."""
        shown_deg = np.nanmax(np.abs(glimpse.target_deg), initial=0)
        reach_deg = max(max(_span_deg(state)) / 2, shown_deg)
        for axis, axes in enumerate(self.axes):
            target = Line("", "target", -glimpse.target_age_s, glimpse.target_deg[:, axis])
            gaze = Line("", "gaze", -glimpse.gaze_age_s, glimpse.gaze_deg[:, axis])
            axes.move_lines([target, gaze])
            if reach_deg != self._reach_deg:
                axes.view.setYRange(-reach_deg, reach_deg, padding=0.02)
        self._reach_deg = reach_deg


class Mirror(QWidget):
    """The field as the subject sees it, with a trail of gaze that the subject does not see."""

    def __init__(self) -> None:
        super().__init__()
        self._glimpse: Glimpse | None = None
        self._state: SessionState | None = None

    def show_glimpse(self, glimpse: Glimpse, state: SessionState | None) -> None:
        """Draw the latest frame."""
        self._glimpse, self._state = glimpse, state
        self.update()

    @guarded
    def paintEvent(self, _event: QPaintEvent) -> None:
        """Paint the field, its target or text, and the trail."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("black"))
            painter.drawRoundedRect(self.rect(), 4, 4)
            painter.setPen(QColor("#8794A1"))
            painter.drawText(self.rect().adjusted(8, 5, 0, 0), "Subject's screen")
            if self._glimpse is not None:
                self._paint_scene(painter, self._glimpse)

    def _paint_scene(self, painter: QPainter, glimpse: Glimpse) -> None:
        state = self._state
        if state and state.picture:
            reach_deg = np.array(state.picture.board.reach_deg)
            corners = self._points(reach_deg * np.array([[-1, 1], [1, -1]]))
            board_painting.paint(painter, state.picture, QRectF(*corners))
        # Text stands above the centre, where the gaze rests between trials, unless it is too long.
        text, room = (
            state.text if state else "",
            QRectF(6, 20, self.width() - 12, self.height() / 2 - 24),
        )
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        if painter.boundingRect(room, _WRAPPED, text).height() > room.height():
            room.setBottom(self.height() - 4)
        else:
            self._paint_trail(painter, glimpse)
        painter.setPen(QColor("white"))
        if text:
            painter.drawText(room, _WRAPPED, text)
        elif len(glimpse.target_deg) and np.isfinite(glimpse.target_deg[-1]).any():
            circle_deg = state.plan.protocol.circle_deg if state else CIRCLE_DEG
            radius_px = max(2.5, self._px_per_deg * circle_deg / 2)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(self._points(glimpse.target_deg[-1:])[0], radius_px, radius_px)

    def _paint_trail(self, painter: QPainter, glimpse: Glimpse) -> None:
        trail_deg = glimpse.gaze_deg[glimpse.gaze_age_s < _TRAIL_S]
        trail_deg = trail_deg[np.isfinite(trail_deg).any(axis=1)]
        if trail := self._points(trail_deg[:: -1 - len(trail_deg) // 40][::-1]):
            painter.setPen(QPen(QColor(colour("gaze", dark=True)), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolyline(trail)
            painter.drawEllipse(trail[-1], 5, 5)

    @property
    def _px_per_deg(self) -> float:
        width_deg, height_deg = _span_deg(self._state)
        return min(self.width() / width_deg, self.height() / height_deg)

    def _points(self, positions_deg: Floats) -> list[QPointF]:
        offsets_px = np.nan_to_num(positions_deg) * self._px_per_deg * [1, -1]
        return [
            QPointF(*p) for p in (offsets_px + np.array([self.width(), self.height()]) / 2).tolist()
        ]
