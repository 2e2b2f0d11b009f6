"""The frame of the File menu's dialogs, and the dialog that stands by while work takes long."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Generic, TypeVar

from PySide6.QtCore import QCoreApplication, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    ElidedLabel,
    Part,
    button,
    column,
    label,
    row,
    show_text,
)
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage

#: Work that ends sooner than this shows no dialog, which would only flash.
_PATIENCE_MS = 400
_STEPS = 1000
_T = TypeVar("_T")


class Question(QDialog):
    """Parts above a row of buttons. It stays open, and says why, while ``answer`` raises."""

    def ask(self, title: str, verb: str, *parts: Part, grow: Part = None) -> None:
        """Lay the dialog out and open it."""
        self.setWindowTitle(title)
        self.problem = label(role="error", wrap=True)
        self.problem.hide()
        cancel, confirm = button("Cancel", self.reject), button(verb, self.confirm, "primary")
        spare = [STRETCH] * (grow is None)
        layout = column(*parts, *spare, self.problem, row(STRETCH, cancel, confirm), grow=grow)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        confirm.setDefault(True)
        self.setMinimumWidth(540)
        self.finished.connect(self.deleteLater)
        self.open()

    def confirm(self) -> None:
        """Close, and act on what is entered, if that is valid."""
        try:
            act = self.answer()
        except PursuitLabError as error:
            show_text(self.problem, str(error))
        else:
            self.accept()
            act()

    def answer(self) -> Callable[[], object]:
        """Check what is entered, and return what is to be done with it."""
        raise NotImplementedError


class Errand(QDialog, Generic[_T]):
    """Does work in the background, with its progress and a way to cancel it."""

    def __init__(self, parent: QWidget, workspace: Workspace, title: str) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._latest = (title, 0.0)
        self._is_cancelled = False
        self.setWindowTitle(title)
        self._stage = ElidedLabel(title)
        self.bar = QProgressBar(maximum=_STEPS, textVisible=False)
        layout = column(self._stage, self.bar, row(STRETCH, button("Cancel", self.reject)))
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.setFixedWidth(460)
        self._delay = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._delay.timeout.connect(self.open)
        workspace.ticked.connect(self._show_progress)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.reject)

    def run(
        self,
        work: Callable[[OnStage], _T],
        then: Callable[[_T], object],
        failed: Callable[[Exception], object],
        *,
        exclusive: bool,
    ) -> None:
        """Start. An ``exclusive`` errand uses the study, so no session can begin meanwhile."""
        if exclusive:
            self.open()
        else:
            self._delay.start()
        self._workspace.in_background(
            lambda: work(self._hear),
            lambda outcome: self._end(lambda: then(outcome)),
            lambda error: self._end(lambda: failed(error)),
        )

    def reject(self) -> None:
        """Ask the work to stop. The dialog stays until it has."""
        self._is_cancelled = True

    def _hear(self, stage: str, fraction: float) -> None:
        if self._is_cancelled:
            raise CancelledError
        self._latest = stage, fraction

    def _show_progress(self) -> None:
        stage, fraction = self._latest
        self._stage.setText("Cancelling…" if self._is_cancelled else f"{stage}…")
        self.bar.setValue(round(fraction * _STEPS))

    def _end(self, proceed: Callable[[], object]) -> None:
        self._delay.stop()
        self.accept()
        self.deleteLater()
        proceed()
