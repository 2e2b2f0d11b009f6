"""A trial against the study's chosen norm, in a few lines under its result."""

import gc
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from pursuitlab.app.compare import wording
from pursuitlab.app.compare.norms import chosen_norm, compare_recording
from pursuitlab.app.compare.observing import observer_of
from pursuitlab.app.failures import explain
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.widgets import STRETCH, column, guarded, label, row, show_text
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.reading import OnStage
from pursuitlab.records.recording import Recording
from pursuitlab.records.study import Study

#: The badge's text and role, the findings, and the notes.
_Texts = tuple[tuple[str, str], str, str]
#: Comparing would slow the drawing of the trial, and is in vain if the user steps on.
_PATIENCE_MS = 250
_NOTHING: _Texts = (("", ""), "", "")


class NormVerdict(QWidget):
    """Takes no room while the study has no norm."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._recording: Recording | None = None
        self.errand = Errand(workspace, lambda error: self._show(_refused(explain(error))))
        self._delay = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._delay.timeout.connect(self._compare)
        self.badge, self.findings = label(), label(wrap=True)
        self.notes = label(role="muted", wrap=True)
        self.setLayout(column(row(self.badge, STRETCH), self.findings, self.notes))
        self._show(_NOTHING)

    def show_trial(self, recording: Recording | None) -> None:
        """Compare a trial of the study or of a file, off the window's thread."""
        self._recording = recording
        self._show(_NOTHING)
        self.errand.drop()
        self._delay.start()

    def prepare(self) -> None:
        """Load what comparing needs. Loading a library holds up every thread, so do it early."""
        if study := self._workspace.study:
            self._workspace.in_background(partial(_load_ahead, study), failed=lambda _: None)

    @guarded
    def showEvent(self, _event: object) -> None:
        """Compare again, since another norm may have been chosen meanwhile."""
        self._delay.start()

    def _compare(self) -> None:
        if (study := self._workspace.study) and self._recording:
            self.errand.start(partial(_texts, study, self._recording), self._show)

    def _show(self, texts: _Texts) -> None:
        show_text(self.badge, *texts[0])
        show_text(self.findings, texts[1])
        show_text(self.notes, texts[2])


def _load_ahead(study: Study) -> None:
    """Any error will be met again, and told, at the first comparison."""
    if chosen_norm(study):
        from pursuitlab.analysis import warm_up

        warm_up()
        gc.freeze()  # Or a full collection would walk through those libraries mid-trial.


def _texts(study: Study, recording: Recording, _progress: OnStage) -> _Texts:
    found = compare_recording(observer_of(study), recording)
    if found is None or isinstance(found, str):
        return _refused(found) if found else _NOTHING
    findings = [wording.sentence(found), *wording.outside_lines(found)]
    # The panel has already said what is doubtful about the recording.
    notes = (note for note in found.notes if note != found.observation.doubt)
    return wording.badge(found), "\n".join(findings), " ".join(notes)


def _refused(reason: str) -> _Texts:
    return ("", ""), "", f"Not compared with the norm. {reason}"
