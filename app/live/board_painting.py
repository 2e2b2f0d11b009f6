"""Paints the board of design fluency, for the subject's screen and the operator's mirror alike."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen

from pursuitlab.app.live.lettering import application
from pursuitlab.app.live.sketching import Picture
from pursuitlab.records.fluency.board import NEXT, SHELF, SQUARE, UNDO, WHOLE, Box, cells
from pursuitlab.records.fluency.dots import DOT_RADIUS, SIDE, Design, Layout, Place

_INK, _CHOSEN, _DISTRACTOR, _EDGE = "#FFFFFF", "#56B4E9", "#A9B3BD", "#5B6773"
_LINE_WIDTH = 1.3
_TRIANGLE = DOT_RADIUS * np.array([(0, 1.2), (1.1, -0.7), (-1.1, -0.7)])
_SHELF_COLUMNS = 4
_LETTER_HEIGHT = 7


def pixels(picture: Picture, width_px: int, height_px: int) -> NDArray[np.uint8]:
    """Return a board as red, green and blue, rows from the top."""
    application()
    image = QImage(width_px, height_px, QImage.Format.Format_RGBX8888)
    image.fill(Qt.GlobalColor.black)
    with QPainter(image) as painter:
        paint(painter, picture, QRectF(image.rect()))
    return np.frombuffer(image.constBits(), np.uint8).reshape(height_px, width_px, 4).copy()


def paint(painter: QPainter, picture: Picture, area: QRectF) -> None:
    """Paint a board so that it fills an area of black."""
    board, sketch = picture.board, picture.sketch
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(area.center())
    painter.scale(area.width() / WHOLE.width, -area.height() / WHOLE.height)
    painter.translate(-QPointF(*WHOLE.centre))
    _frame(painter, SQUARE, 0.5)
    _distractors(painter, board.layout)
    _design(painter, board.layout, sketch.design, 1.0)
    for dot in {sketch.held, sketch.pressed}:
        if dot is not None:
            _discs(painter, [board.layout.dots[dot]], 1.7 * DOT_RADIUS, _CHOSEN)
    _button(painter, UNDO, board.undo_text, "#2A333C")
    _button(painter, NEXT, board.next_text, "#0B5A8A")
    shelved = cells(SHELF, len(sketch.finished), _SHELF_COLUMNS)
    for design, cell in zip(sketch.finished, shelved, strict=True):
        _miniature(painter, board.layout, design, cell)
    painter.restore()


def _pen(colour: str, width: float) -> QPen:
    return QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap)


def _frame(painter: QPainter, box: Box, width: float) -> None:
    painter.setPen(_pen(_EDGE, width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(QRectF(*box))


def _discs(painter: QPainter, places: list[Place], radius: float, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    for place in places:
        painter.drawEllipse(QPointF(*place), radius, radius)


def _distractors(painter: QPainter, layout: Layout) -> None:
    painter.setPen(_pen(_DISTRACTOR, 0.6))
    for line in layout.lines:
        painter.drawLine(QLineF(*line))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(_DISTRACTOR))
    for place in layout.triangles:
        painter.drawPolygon([QPointF(*corner) for corner in (_TRIANGLE + place).tolist()])


def _design(painter: QPainter, layout: Layout, design: Design, boldness: float) -> None:
    painter.setPen(_pen(_CHOSEN, _LINE_WIDTH * boldness**2))
    for start, end in layout.ends(design):
        painter.drawLine(QLineF(*start, *end))
    _discs(painter, list(layout.dots), DOT_RADIUS * boldness, _INK)


def _miniature(painter: QPainter, layout: Layout, design: Design, cell: Box) -> None:
    _frame(painter, cell, 0.25)
    painter.save()
    painter.translate(cell.left, cell.bottom)
    painter.scale(cell.width / SIDE, cell.height / SIDE)
    _design(painter, layout, design, 1.8)
    painter.restore()


def _button(painter: QPainter, box: Box, text: str, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(QRectF(*box), 2, 2)
    font = QFont()
    font.setStyleHint(QFont.StyleHint.SansSerif, QFont.StyleStrategy.NoSubpixelAntialias)
    font.setPixelSize(100)  # Large and then scaled down, since a font's size is a whole number.
    painter.save()
    painter.setFont(font)
    painter.setPen(QColor(_INK))
    width = max(painter.fontMetrics().horizontalAdvance(text), 1)
    scale = min(_LETTER_HEIGHT / 100, 0.9 * box.width / width)
    painter.translate(*box.centre)
    painter.scale(scale, -scale)
    painter.drawText(QRectF(-width, -100, 2 * width, 200), Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()
