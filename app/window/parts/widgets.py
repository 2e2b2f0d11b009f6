"""The few building blocks of every page. A label here never takes its text for markup."""

import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

#: In a ``row`` or ``column``, the space that grows.
STRETCH = None
Part = QWidget | QLayout | None
_P = ParamSpec("_P")
_T = TypeVar("_T")
_BoxT = TypeVar("_BoxT", bound=QBoxLayout)


def guarded(method: Callable[_P, _T]) -> Callable[_P, _T | None]:
    """Wrap a method that Qt calls. An error that left it could crash PySide, and the recording."""

    @wraps(method)
    def call(*arguments: _P.args, **options: _P.kwargs) -> _T | None:
        try:
            return method(*arguments, **options)
        except Exception as error:
            # Later, since telling it changes the window, which may be half painted.
            QTimer.singleShot(0, partial(sys.excepthook, type(error), error, error.__traceback__))
            return None

    return call


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Return plain text, styled by its role."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    return widget


def hint(text: str = "") -> QLabel:
    """Return what an empty view says in its middle."""
    widget = label(text, "muted", wrap=True)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


class ElidedLabel(QLabel):
    """One line of plain text that is shortened in its middle rather than widen the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        """Ask for little width."""
        return QSize(40, super().minimumSizeHint().height())

    @guarded
    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw as much of the text as fits."""
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def show_text(widget: QLabel, text: str, role: str | None = None) -> None:
    """Change a label, which is hidden while it has nothing to say."""
    widget.setText(text)
    widget.setVisible(bool(text))
    if role is not None:
        set_role(widget, role)


def set_role(widget: QWidget, role: str) -> None:
    """Change how a widget is styled."""
    if role != widget.property("role"):
        widget.setProperty("role", role)
        widget.setStyleSheet("/**/")  # Makes Qt read the rules for the new role, padding included.


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    """Return a button that calls ``action``."""
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: action())
    return widget


def choice() -> QComboBox:
    """Return a drop-down list that its longest entry does not widen."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def on_key(page: QWidget, key: str, action: Callable[[], object], *, repeats: bool = False) -> None:
    """Call ``action`` at a key while the page shows; while it is held, if it ``repeats``."""
    shortcut = QShortcut(QKeySequence(key), page)
    shortcut.setAutoRepeat(repeats)
    shortcut.activated.connect(action)


def row(*parts: Part, grow: Part = None) -> QHBoxLayout:
    """Lay parts out side by side; ``grow`` is the one that takes the spare room."""
    return _fill(QHBoxLayout(), parts, grow)


def column(*parts: Part, grow: Part = None) -> QVBoxLayout:
    """Lay parts out from the top down; ``grow`` is the one that takes the spare room."""
    return _fill(QVBoxLayout(), parts, grow)


def title_row(title: QWidget, *parts: Part) -> QHBoxLayout:
    """Return the top of a page, which is as high on every page."""
    layout = row(title, *parts, grow=title)
    layout.addStrut(30)
    return layout


def holder(layout: QLayout, name: str = "", margins: tuple[int, int] = (0, 0)) -> QFrame:
    """Return a widget around a layout. The style sheet knows it by ``name``."""
    frame = QFrame()
    frame.setObjectName(name)
    layout.setContentsMargins(*margins, *margins)
    frame.setLayout(layout)
    return frame


def card(*parts: Part, grow: Part = None, width: int | None = None) -> QFrame:
    """Return a panel with its parts from the top down."""
    frame = holder(column(*parts, grow=grow), "card", (12, 10))
    if width:
        frame.setFixedWidth(width)
    return frame


def scrolled(content: QWidget) -> QScrollArea:
    """Return content that scrolls vertically when it must."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def _fill(box: _BoxT, parts: tuple[Part, ...], grow: Part) -> _BoxT:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(8)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QWidget):
            box.addWidget(part, int(part is grow))
        else:
            box.addLayout(part, int(part is grow))
    return box
