"""How far an errand is, with a way to cancel it: within a page, or as a dialog."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.dialogs import Dialog
from pursuitlab.app.window.parts.widgets import ElidedLabel, button, column, guarded, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.reading import OnStage

#: Work that ends sooner than this shows no dialog, which would only flash.
_PATIENCE_MS = 400
_T = TypeVar("_T")


class ProgressRow(QWidget):
    """Takes room only while one of the errands tells of a stage."""

    def __init__(self, *errands: Errand) -> None:
        super().__init__()
        self._errands = errands
        self._stage = ElidedLabel(role="muted")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        stage = column(self._stage, self.bar)
        self.setLayout(row(stage, button("Cancel", self.cancel), grow=stage))
        self.hide()
        for errand in errands:
            errand.progressed.connect(self.show_stage)

    def show_stage(self, stage: str, fraction: float = 0.0) -> None:
        """Say what is being done, or nothing."""
        self._stage.setText(f"{stage}…")
        self.bar.setValue(round(fraction * self.bar.maximum()))
        self.setVisible(bool(stage))

    def cancel(self) -> None:
        """Ask the errands to stop."""
        self._stage.setText("Cancelling…")
        for errand in self._errands:
            errand.cancel()


class ProgressDialog(Dialog, Generic[_T]):
    """Starts work. If that is ``exclusive`` it uses the study, and no session can begin."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        title: str,
        work: Callable[[OnStage], _T],
        then: Callable[[_T], object],
        failed: Callable[[Exception], object],
        *,
        exclusive: bool,
    ) -> None:
        super().__init__(parent)
        errand = Errand(workspace, lambda error: self._end(lambda: failed(error)))
        errand.setParent(self)
        self.progress = ProgressRow(errand)
        self.lay_out(title, self.progress)
        self.progress.show_stage(title)
        self.setFixedWidth(460)
        self._delay = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._delay.timeout.connect(self.open)
        (self.open if exclusive else self._delay.start)()
        errand.start(work, lambda outcome: self._end(lambda: then(outcome)))

    @guarded
    def reject(self) -> None:
        """Ask the work to stop. The dialog stays until it has."""
        self.progress.cancel()

    def _end(self, proceed: Callable[[], object]) -> None:
        self._delay.stop()
        self.accept()
        proceed()
