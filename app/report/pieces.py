"""Sets blocks as pieces: strips across the page that a page break never cuts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from pursuitlab.app.report.blocks import Figure, Panel, Panels, Plot, Table, Text
from pursuitlab.app.report.canvas import UNITS_PER_PT, font, paint_sheet

PT = UNITS_PER_PT
INK, MUTED, ACCENT, RULE = "#1F2933", "#566370", "#005A8E", "#D5DBE1"
#: The size in points, the weight, the colour, and the space above and below in points.
STYLES = {
    "title": (17, True, INK, 0, 5),
    "heading": (10.5, True, ACCENT, 9, 2),
    "strong": (8, True, INK, 1.2, 1.2),
    "body": (8, False, INK, 1.2, 1.2),
    "label": (8, False, MUTED, 1.2, 1.2),
    "note": (7, False, MUTED, 1.5, 1.5),
}
_GUTTER = 18 * PT
#: Panels are set this many at a time, so that each strip of them fits a page.
_PANELS_AT_ONCE = 14
#: A paragraph is cut into pieces of about this many characters, which take under half a page.
_PARAGRAPH_CHARACTERS = 3500


@dataclass(frozen=True)
class Piece:
    """``paint`` draws into an area that is between ``least`` and ``height`` high."""

    height: float
    paint: Callable[[QPainter, QRectF], None]
    stays_with_next: bool = False
    least: float | None = None
    #: A table's header, which is set again above a row that begins a page.
    header: "Piece | None" = None


def pieces_of(block: Text | Table | Panels | Plot, width: float) -> Iterator[Piece]:
    """Set a block at a width."""
    if isinstance(block, Text):
        for part in _parts(block.text):
            yield replace(cell(part, block.style, width), stays_with_next=block.style != "body")
    elif isinstance(block, Table):
        yield from _table(block, width)
    elif isinstance(block, Panels):
        for start in range(0, len(block.panels), _PANELS_AT_ONCE):
            strip = _columns(block.panels[start : start + _PANELS_AT_ONCE], width)
            yield replace(strip, stays_with_next=block.stays_with_next)
    else:
        least = (block.least_pt or block.height_pt) * PT
        yield Piece(
            block.height_pt * PT, lambda p, at: paint_sheet(p, at, block.sheet), least=least
        )


def cell(text: str, style: str, width: float, *, right: bool = False) -> Piece:
    """Return text that wraps at a width, inside a word if it must."""
    size_pt, bold, colour, above_pt, below_pt = STYLES[style]
    chosen = font(size_pt * PT, bold=bold)
    metrics = QFontMetricsF(chosen)
    fits = all(metrics.horizontalAdvance(word) <= width for word in text.split(" "))
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    wrap = Qt.TextFlag.TextWordWrap if fits else Qt.TextFlag.TextWrapAnywhere
    flags = side | Qt.AlignmentFlag.AlignAbsolute | wrap | Qt.TextFlag.TextDontClip
    flags |= Qt.TextFlag.TextForceLeftToRight  # So that a code reads as it does in the window.
    height = metrics.boundingRect(QRectF(0, 0, width, 0), flags, text).height()

    def paint(painter: QPainter, area: QRectF) -> None:
        painter.setFont(chosen)
        painter.setPen(QColor(colour))
        painter.drawText(
            QRectF(area.left(), area.top() + above_pt * PT, width, height), flags, text
        )

    return Piece(height + (above_pt + below_pt) * PT, paint)


def _parts(text: str) -> Iterator[str]:
    while len(text) > _PARAGRAPH_CHARACTERS:
        cut = text.rfind(". ", 0, _PARAGRAPH_CHARACTERS) + 1 or _PARAGRAPH_CHARACTERS
        yield text[:cut]
        text = text[cut:].lstrip()
    yield text


def _side_by_side(parts: Sequence[tuple[float, Piece]], rule: str | None = None) -> Piece:
    def paint(painter: QPainter, area: QRectF) -> None:
        for left, part in parts:
            part.paint(painter, area.translated(left, 0))
        if rule:
            painter.setPen(QPen(QColor(rule), 0.4 * PT))
            painter.drawLine(QLineF(area.bottomLeft(), area.bottomRight()))

    return Piece(max(part.height for _, part in parts), paint)


def _stacked(parts: Sequence[Piece], width: float) -> Piece:
    tops = [0.0, *accumulate(part.height for part in parts)]

    def paint(painter: QPainter, area: QRectF) -> None:
        for top, part in zip(tops, parts, strict=False):
            part.paint(painter, QRectF(area.left(), area.top() + top, width, part.height))

    return Piece(tops[-1], paint)


def _table(table: Table, width: float) -> Iterator[Piece]:
    lefts = [width * share for share in accumulate([0.0, *table.shares[:-1]])]

    def set_row(texts: Sequence[str], styles: Sequence[str], rule: str | None) -> Piece:
        columns = zip(lefts, texts, styles, table.shares, strict=False)
        return _side_by_side([(x, cell(t, s, width * w - 4 * PT)) for x, t, s, w in columns], rule)

    header, count = None, len(table.shares)
    if table.header:
        header = replace(set_row(table.header, ["label"] * count, MUTED), stays_with_next=True)
        yield header
    for index, texts in enumerate(table.rows):
        styles = ["body"] * count if header else ["label", "body" if index else "strong"]
        yield replace(set_row(texts, styles, RULE if header else None), header=header)


def _columns(panels: Sequence[Panel], width: float) -> Piece:
    """Split panels between two columns where the taller one is shortest."""
    half = (width - _GUTTER) / 2
    parts = [_panel(panel, half) for panel in panels]
    splits = [
        _side_by_side([(0, _stacked(parts[:n], half)), (half + _GUTTER, _stacked(parts[n:], half))])
        for n in range(len(parts), 0, -1)
    ]
    return min(splits, key=lambda piece: piece.height)


def _panel(panel: Panel, width: float) -> Piece:
    title = [_side_by_side([(0, cell(panel.title, "strong", width))], RULE)] if panel.title else []
    note = [cell(panel.note, "note", width)] if panel.note else []
    rows = [_figure(figure, width) for figure in panel.figures]
    return _stacked([*title, *rows, *note, Piece(3 * PT, lambda *_: None)], width)


def _figure(figure: Figure, width: float) -> Piece:
    needed = QFontMetricsF(font(STYLES["body"][0] * PT)).horizontalAdvance(figure.label) + 8 * PT
    split = width * 0.72 if figure.value else min(needed, width / 2)
    text, style = (figure.value, "strong") if figure.value else (figure.reason, "note")
    shown = cell(text, style, width - split, right=True)
    return _side_by_side([(0, cell(figure.label, "body", split - 4 * PT)), (split, shown)])
