"""A trial against the study's chosen norm, in a few lines under its result."""

from functools import partial

from PySide6.QtWidgets import QWidget

from pursuitlab.app.compare import wording
from pursuitlab.app.compare.norms import compare_recording
from pursuitlab.app.compare.observing import observer_of
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.widgets import STRETCH, column, label, row, show_text
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.reading import OnStage
from pursuitlab.records.recording import Recording
from pursuitlab.records.study import Study

#: The badge's text and role, the findings, and the notes.
_Texts = tuple[tuple[str, str], str, str]
_NOTHING: _Texts = (("", ""), "", "")


class NormVerdict(QWidget):
    """Takes no room while the study has no norm."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._recording: Recording | None = None
        self.errand = Errand(workspace, lambda reason: self._show(_refused(reason)))
        self.badge, self.findings = label(), label(wrap=True)
        self.notes = label(role="muted", wrap=True)
        self.setLayout(column(row(self.badge, STRETCH), self.findings, self.notes))
        self._show(_NOTHING)

    def show_trial(self, recording: Recording | None) -> None:
        """Compare a trial of the study or of a file, off the window's thread."""
        self._recording = recording
        self._show(_NOTHING)
        self._compare()

    def showEvent(self, _event: object) -> None:
        """Compare again, since another norm may have been chosen meanwhile."""
        self._compare()

    def _compare(self) -> None:
        self.errand.cancel()
        if (study := self._workspace.study) and self._recording:
            self.errand.start(partial(_texts, study, self._recording), self._show)

    def _show(self, texts: _Texts) -> None:
        show_text(self.badge, *texts[0])
        show_text(self.findings, texts[1])
        show_text(self.notes, texts[2])


def _texts(study: Study, recording: Recording, _progress: OnStage) -> _Texts:
    found = compare_recording(observer_of(study), recording)
    if found is None or isinstance(found, str):
        return _refused(found) if found else _NOTHING
    findings = [wording.sentence(found), *wording.outside_lines(found)]
    return wording.badge(found), "\n".join(findings), " ".join(found.notes)


def _refused(reason: str) -> _Texts:
    return ("", ""), "", f"Not compared with the norm. {reason}"
