"""The red bar that tells the operator, and never the subject, that gaze is being lost."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from pursuitlab.app.live.state import Phase
from pursuitlab.app.live.watch import glimpse
from pursuitlab.app.window.parts.widgets import show_text
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.clock import now_s

#: Longer than any blink.
LOST_S = 1.0


class Alarm(QLabel):
    """Silent, because a sound would reach the subject too. It shows above every step."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("alarm")
        self._workspace = workspace
        self.hide()
        workspace.ticked.connect(self._refresh)

    def _refresh(self) -> None:
        show_text(self, self._words())

    def _words(self) -> str:
        state, rig = self._workspace.state, self._workspace.lab.rig
        if state is None or not state.is_active:
            return ""
        is_running = state.phase is Phase.RUNNING
        if state.tracker_problem:
            advice = "The gap is marked; R repeats the trial." if is_running else "Trials wait."
            return f"{state.tracker_problem} {advice}"
        if not is_running or state.stimulus_time_s < LOST_S:
            return ""
        is_seen = glimpse(rig.gaze, rig.frames, now_s(), LOST_S).has_signal.any()
        return "" if is_seen else "The eyes are lost. P pauses; R repeats the trial."
