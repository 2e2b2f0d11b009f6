"""Turns a text in any script into pixels.

PsychoPy sets one character after another from left to right, in one font. Qt's text engine joins
and orders the letters, and takes each from whichever installed font has it.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QCoreApplication, QLoggingCategory, Qt
from PySide6.QtGui import QFont, QGuiApplication, QImage, QPainter, QTextDocument, QTextOption

_SMALLEST_PX = 6
_EXAMPLES = 5


def write(text: str, letter_px: int, width_px: int, height_px: int) -> NDArray[np.uint8]:
    """Return centred lines as brightness, rows from the top. Letters shrink until they fit."""
    page = _page(text, letter_px, width_px)
    while page.size().height() > height_px and letter_px > _SMALLEST_PX:
        letter_px = int(0.9 * letter_px)
        page = _page(text, letter_px, width_px)
    # Even sides put the pixels on those of the window, which keeps them sharp.
    columns, rows = (2 * (int(side) // 2 + 1) for side in (width_px, page.size().height()))
    image = QImage(columns, rows, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        page.drawContents(painter)
    pixels = np.frombuffer(image.constBits(), np.uint32).reshape(rows, columns)
    return (pixels >> 24).astype(np.uint8)


def lacking_font(texts: Sequence[str]) -> str | None:
    """Tell the operator if some characters would be drawn as empty boxes."""
    lacking = [letter for letter in sorted(set("".join(texts))) if not _has_glyph(letter)]
    if not lacking:
        return None
    names = (unicodedata.name(letter, f"U+{ord(letter):04X}") for letter in lacking)
    kinds = list(dict.fromkeys(name.split()[0] for name in names))[:_EXAMPLES]
    return (
        f"No font on this computer has {len(lacking)} of the instructions' characters "
        f"({', '.join(kinds)}). Install one and start PursuitLab again, or read them aloud."
    )


@cache
def _has_glyph(letter: str) -> bool:
    if letter.isspace() or unicodedata.category(letter) in ("Cc", "Cf"):
        return True
    page = _page(letter, 20, 100)
    page.size()  # Lays the text out.
    runs = page.firstBlock().layout().glyphRuns(0, page.characterCount() - 1)
    return all(all(run.glyphIndexes()) for run in runs)


def _page(text: str, letter_px: int, width_px: int) -> QTextDocument:
    application()
    page, font = QTextDocument(), QFont()
    font.setStyleHint(QFont.StyleHint.SansSerif, QFont.StyleStrategy.NoSubpixelAntialias)
    font.setPixelSize(letter_px)
    page.setDefaultFont(font)
    option = QTextOption(Qt.AlignmentFlag.AlignHCenter)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)  # Paragraph by paragraph.
    page.setDefaultTextOption(option)
    page.setPlainText(text)
    page.setTextWidth(width_px)
    return page


@cache
def application() -> QCoreApplication:
    """Return the Qt application, without which there are no fonts."""
    QLoggingCategory.setFilterRules("qt.text.font.db=false")  # Names each font that is passed over.
    # This platform has the system's fonts and no windows, so it leaves PsychoPy's alone.
    arguments = ["pursuitlab", "-platform", "minimal:enable_fonts"]
    return QGuiApplication.instance() or QGuiApplication(arguments)
