"""Drives the window on two virtual monitors, and takes and checks a picture of each view."""

import time

from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtGui import QFontMetrics, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QTabBar,
    QWidget,
)

from pursuitlab.app.window.parts.axes import FONT_SIZES_PX
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.widgets import ElidedLabel

PATIENCE_S = 600
_ARROW_PX = 26


def flaws(window):
    """Yield each text that is cut off, each axis without a label, and a window too large."""
    if window.width() > 1366 or window.height() > 768:
        yield f"the window is {window.width()} x {window.height()}"
    for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
        if isinstance(widget, QLabel | QAbstractButton) and widget.text() and _is_cut(widget):
            yield f"cut off: {widget.text()[:80]!r}"
        elif isinstance(widget, QComboBox) and _is_choice_cut(widget):
            yield f"cut off: {widget.currentText()!r}"
        elif isinstance(widget, QTabBar) and widget.sizeHint().width() > widget.width():
            yield "the tabs do not fit"
        elif isinstance(widget, ChartView):
            for axes in widget.axes:
                yield from _chart_flaws(axes.chart, axes.rect())


def _chart_flaws(chart, area):
    font = QApplication.font()
    font.setPixelSize(min(FONT_SIZES_PX))
    texts = [(chart.title, area.width(), True)]
    if chart.has_axes and not chart.is_empty:
        texts += [(chart.x_label, area.width(), False), (chart.y_label, area.height(), False)]
        if not (chart.x_label and (chart.y_label or chart.is_strip)):
            yield f"an axis has no label: {chart.title!r}"
    for text, room_px, is_bold in texts:
        font.setBold(is_bold)
        if QFontMetrics(font).horizontalAdvance(text) > room_px:
            yield f"cut off: {text!r}"


def _is_choice_cut(box):
    return box.fontMetrics().horizontalAdvance(box.currentText()) > box.width() - _ARROW_PX


def _is_cut(widget):
    parent = widget
    while not parent.isWindow():
        parent = parent.parentWidget()
        if widget.mapTo(parent, QPoint(widget.width(), 0)).x() > parent.width():
            return True
    if isinstance(widget, ElidedLabel):
        return False
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height()
    return widget.sizeHint().width() > widget.width()


class Tour:
    def __init__(self, window, out, scratch):
        self.window, self.out, self.scratch = window, out, scratch
        self.name, self.count, self.flaws = "", 0, []

    def rest(self, seconds):
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not (outcome := condition()):
            notice = self.window.notice.text()
            if time.monotonic() > deadline_s or "unexpected error" in notice:
                raise TimeoutError(f"gave up waiting; the notice is {notice!r}")
            self.rest(0.03)
        return outcome

    def settle(self):
        """Wait until nothing has been at work in the background for a moment."""
        self.rest(0.4)
        while self.window.workspace.unfinished:
            self.until(lambda: not self.window.workspace.unfinished)
            self.rest(0.2)

    def look(self, view, *, settled=True):
        """Save the dialog that is open, or else the window."""
        self.settle() if settled else self.rest(0.1)
        shown = QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window
        self.count += 1
        path = self.out / f"{self.name}-{self.count:02}-{view.lower().replace(' ', '-')}.png"
        shown.grab().save(str(path))
        self.flaws += [f"{path.name}: {flaw}" for flaw in flaws(shown)]
        print(path.name, flush=True)

    def press(self, *keys):
        for key in keys:
            # The subject's window takes the keyboard when it opens.
            self.until(lambda: self.window.activateWindow() or self.window.isActiveWindow())
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))
            self.rest(0.06)

    def click(self, text):
        """Click the button whose text starts so, as soon as it can be clicked."""

        def found():
            buttons = (QApplication.activeModalWidget() or self.window).findChildren(
                QAbstractButton
            )
            usable = (b for b in buttons if b.isVisible() and b.isEnabled())
            return next((b for b in usable if b.text().lstrip("▸▾ ").startswith(text)), None)

        self.until(found).click()
        self.rest(0.06)

    def choose(self, box, text):
        [index, *_] = [n for n in range(box.count()) if text in box.itemText(n)]
        box.setCurrentIndex(index)
        box.activated.emit(index)

    def asked(self):
        return self.until(QApplication.activeModalWidget)

    def dialog(self, view, **entries):
        """Fill in the dialog that opens, and look at it."""
        dialog = self.asked()
        if entries:
            dialog.form.enter(entries)
        self.look(view, settled=False)
        return dialog

    def will_pick(self, *paths):
        """Answer the system's file dialogs, which are not ours to judge."""
        names = [str(path) for path in paths]
        QFileDialog.getOpenFileNames = lambda *_, **__: (names, "")
        QFileDialog.getOpenFileName = QFileDialog.getSaveFileName = lambda *_, **__: (names[0], "")
