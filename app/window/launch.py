"""Starts Qt and shows the window, for an operator or for an unattended session."""

import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QApplication

from pursuitlab.app.lab import Lab
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.preferences import Preferences
from pursuitlab.app.unattended import Attendant
from pursuitlab.app.window.main_window import MainWindow
from pursuitlab.app.window.parts.theme import apply_theme
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.sources import study_folder

SIZE = QSize(1366, 768)
#: Time for the window to be drawn.
_SETTLE_MS = 500
_SWITCH_S = 0.0005


def show_window(lab: Lab, source: Path | None) -> None:
    """Show the window on a study, a file or the last study, until it is closed."""
    with open_window(lab) as window:
        workspace = window.workspace
        if source and (not source.exists() or study_folder(source) == source):
            workspace.open_study(source)
        elif source:
            window.files.open_paths([source])
        elif workspace.preferences.study or workspace.preferences.study_or_default.is_dir():
            QTimer.singleShot(0, workspace.require_study)
        QApplication.exec()


def show_unattended(attendant: Attendant, plan: Plan, picture: Path) -> None:
    """Run a plan in the window, and save a picture of that at the end."""
    with open_window(attendant.lab) as window:

        def look() -> None:
            if attendant.is_finished():
                window.workspace.ticked.disconnect(look)
                QTimer.singleShot(_SETTLE_MS, lambda: QApplication.exit(0))

        window.workspace.heard.connect(attendant.hear)
        window.workspace.ticked.connect(look)
        window.workspace.begin(lambda: plan)
        QApplication.exec()
        if not attendant.is_finished():
            attendant.failure = "the session was ended early"
        if not window.grab().save(str(picture)):
            attendant.failure = attendant.failure or f"{picture}: the picture could not be saved"


def _shorten_collections() -> None:
    """Exempt all that lives now: a full collection that walks through it stalls the window."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


@contextmanager
def open_window(lab: Lab) -> Iterator[MainWindow]:
    """Start Qt and show the window, without running its events."""
    application = QApplication(["pursuitlab"])
    workspace = Workspace(lab, Preferences.load())
    window = MainWindow(workspace)
    apply_theme(application)
    gc.freeze()
    workspace.session_begun.connect(_shorten_collections)
    # Painting waits this long for the interpreter at each call, while an errand computes.
    sys.setswitchinterval(_SWITCH_S)
    window.resize(SIZE.boundedTo(window.screen().availableSize()))
    # Whatever a button or a timer raises becomes a notice, and the session goes on.
    sys.excepthook = workspace.catch
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit(0))
    window.show()
    # The other processes load for seconds, and would hold up the window's first appearance.
    QTimer.singleShot(_SETTLE_MS, lab.awake.set)
    try:
        yield window
    finally:
        workspace.close()
        window.hide()
        sys.excepthook = sys.__excepthook__
