"""Background work of which only the latest request matters."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from PySide6.QtCore import QObject, Signal

from pursuitlab.app.failures import explain
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.reading import OnStage


class Errand(QObject):
    """Runs one piece of work at a time. Asking again cancels the earlier one at its next stage."""

    #: What is being done and the fraction of that; an empty text when nothing is.
    progressed = Signal(str, float)

    def __init__(self, workspace: Workspace, failed: Callable[[str], object]) -> None:
        super().__init__()
        self._workspace, self._failed = workspace, failed
        self._wanted: tuple[Callable[[OnStage], Any], Callable[[Any], object]] | None = None
        self.is_running = False

    def start(self, work: Callable[[OnStage], Any], then: Callable[[Any], object]) -> None:
        """Do work on another thread, and hand its outcome over unless other work was asked for."""
        self._wanted = work, then
        if not self.is_running:
            self._run()

    def cancel(self) -> None:
        """Drop the work that is under way."""
        self._wanted = None

    def _run(self) -> None:
        if (request := self._wanted) is None:
            return

        def progress(stage: str, fraction: float) -> None:
            if self._wanted is not request:
                raise CancelledError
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
            lambda error: end(lambda: self._failed(explain(error))),
        )
