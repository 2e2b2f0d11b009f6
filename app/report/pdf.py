"""Breaks a document into A4 pages and writes them as a PDF, with no display."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QGuiApplication,
    QPageSize,
    QPainter,
    QPainterPath,
    QPdfWriter,
)

from pursuitlab.app.report.blocks import Document, PageBreak
from pursuitlab.app.report.canvas import font
from pursuitlab.app.report.pieces import MUTED, PT, STYLES, Piece, cell, pieces_of

_CREATOR = "PursuitLab report"
_PAGE = QRectF(0, 0, 595 * PT, 842 * PT)
_BODY = _PAGE.adjusted(44 * PT, 38 * PT, -44 * PT, -52 * PT)
Page = list[tuple[Piece, QRectF]]


def render(document: Document, progress: Callable[[float], None] = lambda _: None) -> bytes:
    """Return a document as a PDF. ``progress`` is told the fraction that is drawn."""
    with _qt():
        pages, buffer = _paginate(document), QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setCreator(_CREATOR)
        writer.setTitle("Eye-movement report")
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF())
        writer.setResolution(72 * PT)
        with QPainter(writer) as painter:
            for index, page in enumerate(pages):
                progress(index / len(pages))
                if index:
                    writer.newPage()
                for piece, area in page:
                    piece.paint(painter, area)
                _paint_frame(painter, document, f"Page {index + 1} of {len(pages)}")
        return bytes(buffer.data().data())


def is_report(path: Path) -> bool:
    """Tell whether a file is a report just as it was written, with no comment or signature."""
    with path.open("rb") as file:
        return _CREATOR.encode("utf-16-be") in file.read(1000) and file.read().count(b"%%EOF") == 1


@contextmanager
def _qt() -> Iterator[None]:
    """Lend the application that Qt's fonts need, unless the window's is there."""
    # On Windows and macOS, only the native platform knows the system's fonts.
    words = ["pursuitlab", *["-platform", "offscreen"] * (sys.platform == "linux")]
    own = None if QGuiApplication.instance() else QGuiApplication(words)
    for name in ("DejaVuSans", "DejaVuSans-Bold"):
        QFontDatabase.addApplicationFont(f"{matplotlib.get_data_path()}/fonts/ttf/{name}.ttf")
    try:
        yield
    finally:
        if own:
            own.shutdown()


def _paginate(document: Document) -> list[Page]:
    runs: list[list[Piece]] = [[]]
    for block in document.blocks:
        if isinstance(block, PageBreak):
            runs.append([])
        else:
            runs[-1] += pieces_of(block, _BODY.width())
    return [page for run in runs if run for page in _fill_pages(run)]


def _fill_pages(pieces: Sequence[Piece]) -> list[Page]:
    pages: list[Page] = [[]]
    top = _BODY.top()
    for group in _groups(pieces):
        if pages[-1] and top + sum(p.least or p.height for p in group) > _BODY.bottom():
            pages.append([])
            top = _BODY.top()
            group[:0] = filter(None, [group[0].header])
        for piece in group:
            height = min(piece.height, _BODY.bottom() - top)
            pages[-1].append((piece, QRectF(_BODY.left(), top, _BODY.width(), height)))
            top += height
    return pages


def _groups(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    group: list[Piece] = []
    for piece in pieces:
        group.append(piece)
        if not piece.stays_with_next or piece is pieces[-1]:
            yield group
            group = []


def _paint_frame(painter: QPainter, document: Document, page: str) -> None:
    line = QRectF(_BODY.left(), _BODY.bottom() + 14 * PT, _BODY.width(), 12 * PT)
    closing = " · ".join(filter(None, [document.mark, document.footer, page]))
    cell(closing, "note", line.width(), right=True).paint(painter, line)
    painter.setFont(font(STYLES["note"][0] * PT, bold=True))
    room = line.width() - painter.fontMetrics().horizontalAdvance(closing)
    code = painter.fontMetrics().elidedText(
        document.subject, Qt.TextElideMode.ElideMiddle, int(room)
    )
    cell(code, "note", room).paint(painter, line)
    if document.mark:
        _paint_mark(painter, document.mark)


def _paint_mark(painter: QPainter, mark: str) -> None:
    """Draw outlines, since letters across the page would get into any text copied from it."""
    letters, faint = QPainterPath(), QColor(MUTED)
    letters.addText(0, 0, font(950 * PT / len(mark), bold=True), mark)
    faint.setAlphaF(0.16)
    painter.save()
    painter.translate(_PAGE.center())
    painter.rotate(-55)
    painter.fillPath(letters.translated(-letters.boundingRect().center()), faint)
    painter.restore()
