"""Step 4: the running session above, and the last trial's fit below."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from pursuitlab.analysis.tasks.pooling import pool_blocks
from pursuitlab.analysis.tasks.table import TaskSummary
from pursuitlab.app.analysing.blocks import pooled_with, same_visit
from pursuitlab.app.analysing.jobs import Progress
from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.tasks import task_sheet
from pursuitlab.app.charts.traces import View
from pursuitlab.app.lab import TrialSaved
from pursuitlab.app.live.session import KEYS
from pursuitlab.app.live.state import Phase, SessionState
from pursuitlab.app.live.watch import glimpse
from pursuitlab.app.readout import Summary, is_clinical
from pursuitlab.app.window.compare.norm_verdict import NormVerdict
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.result_panel import ResultPanel
from pursuitlab.app.window.parts.widgets import (
    ElidedLabel,
    button,
    card,
    column,
    guarded,
    hint,
    label,
    on_key,
    row,
    scrolled,
    show_text,
    title_row,
)
from pursuitlab.app.window.record.live_view import TRACE_S, LiveTraces, Mirror
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.clock import now_s
from pursuitlab.records.recording import Recording
from pursuitlab.records.result import Result
from pursuitlab.records.study import Study

#: The word on the first button, and what the headline says, in each phase.
_WORDS = {
    Phase.OPENING: ("Start", "Opening the subject's screen…"),
    Phase.CALIBRATING: ("Start", "Waiting for a calibration in step 3"),
    Phase.PRELUDE: ("Start", "Not recorded: {}"),
    Phase.CHECKING: ("Start", "Checking for drift before {}"),
    Phase.READY: ("Start", "Ready for {}"),
    Phase.RUNNING: ("Start", "Recording {}"),
    Phase.SAVING: ("Start", "Saving the trial…"),
    Phase.PAUSED: ("Go on", "Paused before {}"),
    Phase.DONE: ("Finish", "All trials are done"),
    Phase.STOPPED: ("Begin", ""),
}
#: Early results that follow each other faster than this are shown as one.
_TELL_MS = 20
_ALLOWED = {
    "start": {Phase.READY, Phase.PAUSED, Phase.DONE, Phase.STOPPED},
    "pause": {Phase.READY, Phase.PRELUDE, Phase.CHECKING, Phase.RUNNING},
    "repeat": {Phase.READY, Phase.RUNNING, Phase.PAUSED, Phase.DONE},
    "skip": {Phase.READY, Phase.PRELUDE, Phase.RUNNING, Phase.PAUSED},
    "stop": set(Phase) - {Phase.DONE, Phase.STOPPED},
}


class RecordPage(QWidget):
    """Shows the session and passes on the operator's keys."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._trial: int | None = None
        self._recording: Recording | None = None
        self._result: Result | None = None
        self._title = ""
        self.headline = ElidedLabel(role="title")
        self.stimulus = ElidedLabel(role="strong")
        self.stimulus.setFixedWidth(420)
        self.notes = label(role="doubtful", wrap=True)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self.live, self.mirror = LiveTraces(), Mirror()
        self.live.setFixedHeight(170)
        self.mirror.setFixedSize(220, 170)
        self.comparison = NormVerdict(workspace)
        self.charts, self.panel = ChartView(), ResultPanel(self.comparison, selectable=False)
        self._fit = QStackedWidget()
        self._fit.addWidget(hint("After each trial, its traces, fit and residuals appear here."))
        self._fit.addWidget(self.charts)
        fit = card(self._fit)
        left = column(card(row(self.live, self.mirror, grow=self.live)), fit, grow=fit)
        body = row(left, card(scrolled(self.panel), width=300), grow=left)
        top = title_row(self.headline, *self._make_buttons())
        course = row(self.stimulus, self._bar, grow=self._bar)
        self.setLayout(column(top, course, self.notes, body, grow=body))
        self._drawing = Errand(workspace, workspace.notice)
        self._telling = QTimer(self, singleShot=True, interval=_TELL_MS)
        self._telling.timeout.connect(self._tell)
        self._forget_trial()
        workspace.ticked.connect(self._refresh)
        workspace.heard.connect(self._hear)
        workspace.session_begun.connect(self.comparison.prepare)
        workspace.subject_changed.connect(self._forget_trial)

    @guarded
    def showEvent(self, _event: object) -> None:
        """Hold the focus, or it would pass from each button that is disabled to End session."""
        self.setFocus()

    def _make_buttons(self) -> list[QWidget]:
        order = self._workspace.lab.command
        self.buttons = {
            "start": button("", self._start, "primary"),
            **{
                n: button(f"{n.title()} ({n[0].upper()})", partial(order, n))
                for n in ("pause", "repeat", "skip")
            },
            "stop": button("End session", partial(order, "stop")),
        }
        self.buttons["start"].setMinimumWidth(130)
        for key, name in KEYS.items():
            on_key(self, key, self.buttons[name].click)
        for widget in self.buttons.values():
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return list(self.buttons.values())

    def _start(self) -> None:
        if self._workspace.phase is Phase.STOPPED:
            self._workspace.begin_session()
        elif self._workspace.phase is Phase.DONE:
            self._workspace.lab.command("stop")
            self._workspace.step_wanted.emit("Review")
        else:
            self._workspace.lab.command("start")

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        state, phase, rig = self._workspace.state, self._workspace.phase, self._workspace.lab.rig
        action, headline = _WORDS[phase]
        self.buttons["start"].setText(f"{action} (Space)")
        turn, _, stimulus = state.progress.partition(": ") if state and headline else ("", "", "")
        self.headline.setText(headline.format(turn) or self._intent())
        self.stimulus.setText(stimulus)
        for name, widget in self.buttons.items():
            is_possible = name != "repeat" or bool(state and state.can_repeat)
            widget.setEnabled(phase in _ALLOWED[name] and is_possible)
        show_text(self.notes, " ".join(state.notes) if state and state.is_active else "")
        self._bar.setValue(round(1000 * _share_done(state)))
        recent = glimpse(
            rig.gaze, rig.frames, now_s(), TRACE_S, state.calibration if state else None
        )
        self.live.show_glimpse(recent, state)
        self.mirror.show_glimpse(recent, state)

    def _intent(self) -> str:
        subject, protocol = self._workspace.subject, self._workspace.protocol
        if subject is None:
            return "Choose a subject in step 1"
        return f"Record {subject} with “{protocol.name}”" if protocol else "Complete step 2"

    def _forget_trial(self) -> None:
        self._trial = self._recording = self._result = None
        self._drawing.drop()
        self.comparison.show_trial(None)
        self._fit.setCurrentIndex(0)
        self.panel.show_message("Last trial", "Its quality and measures will appear here.")

    def _hear(self, news: object) -> None:
        study = self._workspace.study
        if study and isinstance(news, TrialSaved):
            self._trial, self._recording, self._result = news.trial, None, None
            self.comparison.show_trial(None)
            self._title = f"Trial {news.step + 1} of {news.steps}"
            self.panel.show_message(self._title, "Saved. Measuring…")
            self._workspace.in_background(partial(study.recording, news.trial), self._take)
        elif study and isinstance(news, Progress):
            if (news.job.source, news.job.trial) != (study.path, self._trial):
                return
            if news.result is None:
                self._telling.stop()
                self.panel.show_message(self._title, f"Saved, but not analysed: {news.error}")
                return
            is_first, self._result = self._result is None, news.result
            self._telling.start()
            if is_first or news.done:
                self._draw()

    def _tell(self) -> None:
        if self._result is None:
            return
        result, study, trial = self._result, self._workspace.study, self._trial
        self.panel.show_summary(self._title, result.summary)
        if study and trial and result.summary["finished"] and is_clinical(result.summary):
            self._workspace.in_background(
                partial(_pooled, study, trial, result.summary),
                lambda task: self.panel.show_pooled(task) if result is self._result else None,
            )

    def _take(self, recording: Recording) -> None:
        if recording.trial == str(self._trial):
            self._recording = recording
            self.comparison.show_trial(recording)
            self._draw()

    def _draw(self) -> None:
        if self._recording is not None:
            view = View(self._recording, self._result)
            self._drawing.start(lambda _: task_sheet(view), self._show_sheet)

    def _show_sheet(self, sheet: Sheet) -> None:
        self.charts.draw(sheet)
        self._fit.setCurrentIndex(1)


def _pooled(study: Study, trial: int, summary: Summary) -> TaskSummary | None:
    """Return a block's task over the visit so far, if it has other blocks."""
    stored = {e.id: study.summary(e.id) for e in same_visit(study.trials(), study.entry(trial))}
    found = {number: each for number, each in (stored | {trial: summary}).items() if each}
    group = pooled_with(trial, list(found.items()))
    return pool_blocks([found[number]["task"] for number in group]) if group else None


def _share_done(state: SessionState | None) -> float:
    if state is None or state.phase is not Phase.RUNNING or state.step is None:
        return 0.0
    return min(state.stimulus_time_s / state.plan.steps[state.step].stimulus.duration_s, 1.0)
