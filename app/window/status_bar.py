"""The line that is always in view: whose session this is, and how the tracker is doing."""

from PySide6.QtWidgets import QFrame, QProgressBar

from pursuitlab.app.live.state import Phase, SessionState
from pursuitlab.app.live.watch import glimpse
from pursuitlab.app.readout import ORIGIN_MARKS
from pursuitlab.app.window.parts.widgets import STRETCH, ElidedLabel, button, label, row, show_text
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.records.clock import now_s

_LOSS_SPAN_S = 5.0
_REFRESH_S = 0.25


class StatusBar(QFrame):
    """Also shows the progress of a long analysis, which can be cancelled here."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("status")
        self._workspace = workspace
        self._refreshed_s = 0.0
        self.subject, self.tracker = ElidedLabel(role="strong"), ElidedLabel()
        self._mark, self.eyes, self.saved = label(role="mark"), label(), label()
        self.following = label()
        self._work, self._bar = label(role="muted"), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(120)
        self.cancel = button(
            "Cancel", lambda: workspace.lab.post(workspace.lab.pool.cancel), "link"
        )
        parts = (self.subject, self._mark, self.tracker, self.eyes, self.following, self.saved)
        layout = row(*parts, STRETCH, self._work, self._bar, self.cancel)
        layout.setContentsMargins(14, 0, 14, 0)
        layout.setSpacing(14)
        self.setLayout(layout)
        self.setFixedHeight(32)
        for chip in (self._mark, self.eyes, self.following, self.saved):
            chip.setFixedHeight(22)
        workspace.ticked.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        if now_s() - self._refreshed_s < _REFRESH_S:
            return
        self._refreshed_s = now_s()
        workspace = self._workspace
        state = (
            workspace.state
            if workspace.state and workspace.state.phase is not Phase.STOPPED
            else None
        )
        setup = state.plan.setup if state else workspace.setup
        driver = TRACKERS[setup.tracker] if setup else None
        self.subject.setText(workspace.subject or "No subject")
        show_text(self._mark, ORIGIN_MARKS.get(state.plan.setup.origin, "") if state else "")
        self._show_tracker(driver.label if driver else "Tracker", state)
        self._show_saving(state)
        self._show_work(workspace.lab.unfinished_jobs)

    def _show_tracker(self, name: str, state: SessionState | None) -> None:
        rig = self._workspace.lab.rig
        if state is None or not rig.ready:
            self.tracker.setText(f"{name} · not connected")
            show_text(self.eyes, "")
            show_text(self.following, "")
            return
        recent = glimpse(rig.gaze, rig.frames, now_s(), _LOSS_SPAN_S, state.calibration)
        self._show_following(recent.is_following if state.phase is Phase.RUNNING else None)
        parts = [name]
        if recent.is_streaming:
            parts += [f"{recent.rate_hz:.0f} Hz", f"loss {recent.data_loss:.0%}"]
        self.tracker.setText(" · ".join([*parts, f"late frames {state.late_frames}"]))
        problem = "eyes lost" if recent.is_streaming else "no samples"
        show_text(
            self.eyes, *(("eyes found", "good") if recent.eyes_found else (problem, "repeat"))
        )

    def _show_following(self, is_following: bool | None) -> None:
        words = {True: ("is following", "good"), False: ("not following", "doubtful"), None: ("",)}
        show_text(self.following, *words[is_following])

    def _show_saving(self, state: SessionState | None) -> None:
        if state is None or state.trial is None:
            show_text(self.saved, "")
        elif state.is_saved:
            show_text(self.saved, "saved", "good")
        else:
            show_text(self.saved, "NOT SAVED", "repeat")

    def _show_work(self, jobs: int) -> None:
        self._bar.setMaximum(max(self._bar.maximum(), jobs) if jobs else 1)
        self._bar.setValue(self._bar.maximum() - jobs)
        show_text(self._work, f"Analysing: {jobs} left" if jobs else "")
        self._bar.setVisible(bool(jobs) and self._bar.maximum() > 1)
        self.cancel.setVisible(jobs > 1)
