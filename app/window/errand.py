"""Background work that tells how far it is, and can be cancelled."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from PySide6.QtCore import QCoreApplication, QObject, Signal

from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.reading import OnStage


class Errand(QObject):
    """Runs one piece of work at a time. Asking again drops the earlier one at its next stage."""

    #: What is being done and the fraction of that; an empty text when nothing is.
    progressed = Signal(str, float)

    def __init__(self, workspace: Workspace, failed: Callable[[Exception], object]) -> None:
        super().__init__()
        self._workspace, self._failed = workspace, failed
        self._wanted: tuple[Callable[[OnStage], Any], Callable[[Any], object]] | None = None
        self.is_running = self.is_cancelled = False
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.cancel)

    def start(self, work: Callable[[OnStage], Any], then: Callable[[Any], object]) -> None:
        """Do work on another thread, and hand its outcome over unless it was dropped."""
        self._wanted, self.is_cancelled = (work, then), False
        if not self.is_running:
            self._run()

    def cancel(self) -> None:
        """Have the work fail with ``CancelledError`` at its next stage, if it has one left."""
        self.is_cancelled = True

    def drop(self) -> None:
        """Cancel the work, and hear no more of it."""
        self._wanted = None

    def _run(self) -> None:
        if (request := self._wanted) is None:
            return

        def progress(stage: str, fraction: float) -> None:
            if self._wanted is not request or self.is_cancelled:
                raise CancelledError
            if stage:
                self.progressed.emit(stage, fraction)

        def end(deliver: Callable[[], object]) -> None:
            self.is_running = False
            self.progressed.emit("", 0.0)
            if self._wanted is request:
                self._wanted = None
                deliver()
            else:
                self._run()

        self.is_running = True
        self._workspace.in_background(
            lambda: request[0](progress),
            lambda outcome: end(lambda: request[1](outcome)),
            lambda error: end(lambda: self._failed(error)),
        )
