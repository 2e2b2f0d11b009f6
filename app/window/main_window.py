"""The one window: a rail of steps, the step's page, and the status bar."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QPushButton, QStackedWidget, QWidget

from pursuitlab.app.live.state import Phase
from pursuitlab.app.window.alarm import Alarm
from pursuitlab.app.window.calibrate.page import CalibratePage
from pursuitlab.app.window.compare.page import ComparePage
from pursuitlab.app.window.files.menu import FileMenu
from pursuitlab.app.window.parts.dialogs import Confirmation
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    button,
    column,
    guarded,
    holder,
    label,
    on_key,
    row,
    set_role,
)
from pursuitlab.app.window.record.page import RecordPage
from pursuitlab.app.window.review.page import ReviewPage
from pursuitlab.app.window.setup.page import SetupPage
from pursuitlab.app.window.status_bar import StatusBar
from pursuitlab.app.window.subject.page import SubjectPage
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.version import VERSION

_COHORT, _NEWS = "Cohort", "news"
_DRIFTED = "Calibrate again in step 3, or press Space in step 4 to go on all the same."
_UNSAVED = "The trial is kept in memory and will be saved as soon as that is put right."


class MainWindow(QMainWindow):
    """Holds the pages in the order of the work."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.setWindowTitle("PursuitLab")
        self._trouble: str | None = None
        self._phase = Phase.STOPPED
        self.files = FileMenu(
            self,
            workspace,
            lambda file: self.review.show_file(file),
            lambda: self.review.trials.current,
        )
        self.subject = SubjectPage(workspace, self.files.ask_for_study)
        self.setup = SetupPage(workspace)
        self.calibrate = CalibratePage(workspace)
        self.record = RecordPage(workspace)
        self.review: ReviewPage = ReviewPage(workspace, self.files.ask_for_files)
        self.compare = ComparePage(workspace)
        self.status, self.alarm = StatusBar(workspace), Alarm(workspace)
        self.pages: dict[str, QWidget] = {
            "Subject": self.subject,
            "Set-up": self.setup,
            "Calibrate": self.calibrate,
            "Record": self.record,
            "Review": self.review,
            "Compare": self.compare,
        }
        self._stack = QStackedWidget()
        for page in self.pages.values():
            self._stack.addWidget(page)
        work = holder(column(self._stack), margins=(12, 10))
        right = column(self.alarm, self._make_banner(), work, self.status, grow=work)
        whole = row(self._make_rail(), right, grow=right)
        for layout in (right, whole):
            layout.setSpacing(0)
        self.setCentralWidget(holder(whole))
        workspace.step_wanted.connect(self.go_to)
        workspace.noticed.connect(self.show_notice)
        workspace.told.connect(lambda text: self.show_notice(text, _NEWS))
        workspace.ticked.connect(self._watch_session)
        self.go_to("Subject")

    def go_to(self, step: str) -> None:
        """Show a step."""
        if step == _COHORT and step not in self.pages:
            # Its libraries would add a tenth to every start, and most days need none of them.
            from pursuitlab.app.window.cohort.page import CohortPage

            self.pages[step] = CohortPage(self.workspace)
            self._stack.addWidget(self.pages[step])
        self._stack.setCurrentWidget(self.pages[step])
        self.steps[step].setChecked(True)

    def show_notice(self, text: str, role: str = "") -> None:
        """Show a message above the page, or none. Unlike a dialog, it takes no key from a trial."""
        self.notice.setText(text)
        set_role(self._banner, role)
        self._banner.setVisible(bool(text))

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        """Ask before a trial is broken off, or left unsaved."""
        if self.workspace.running_trial:
            event.ignore()
            is_running = self.workspace.phase is Phase.RUNNING
            text = (
                "A trial is being recorded." if is_running else "The last trial is not saved yet."
            )
            Confirmation(self, text, "Quit all the same", lambda: QApplication.exit(0))

    def _turn_to(self, step: str) -> None:
        """Leave good news behind with its step. A problem stays until it is dismissed."""
        if self._banner.property("role") == _NEWS:
            self.show_notice("")
        self.go_to(step)

    def _make_rail(self) -> QWidget:
        self.steps: dict[str, QPushButton] = {}
        for number, name in enumerate([*self.pages, _COHORT], 1):
            step = self.steps[name] = button(f"{number}   {name}", partial(self._turn_to, name))
            step.setCheckable(True)
            step.setAutoExclusive(True)
            step.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            step.setToolTip(f"Ctrl+{number}")
            on_key(self, f"Ctrl+{number}", step.click)
        caveat = label(f"Version {VERSION}\nA research tool, not a diagnostic device.\n", wrap=True)
        layout = column(label("PursuitLab", "title"), *self.steps.values(), STRETCH, caveat)
        layout.setSpacing(0)
        rail = holder(layout, "rail")
        rail.setFixedWidth(140)
        return rail

    def _make_banner(self) -> QWidget:
        self.notice = label(wrap=True)
        self.notice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = button("Dismiss", lambda: self.show_notice(""), "link")
        self._banner = holder(row(self.notice, dismiss, grow=self.notice), "banner", (14, 6))
        self._banner.hide()
        return self._banner

    def _watch_session(self) -> None:
        state = self.workspace.state
        if state is None:
            return
        trouble = state.trouble.reason if state.trouble and state.is_active else None
        if trouble != self._trouble:
            advice = _DRIFTED if state.has_drifted else "Press Space to go on."
            advice = advice if state.is_saved else _UNSAVED
            self.show_notice(
                f"{trouble[0].upper()}{trouble[1:].rstrip('.')}. {advice}" if trouble else ""
            )
        if state.phase is not self._phase:
            if state.phase is Phase.CALIBRATING:
                self.go_to("Calibrate")
            elif state.phase is Phase.READY and state.accepted and self.calibrate.isVisible():
                self.go_to("Record")
        self._trouble, self._phase = trouble, state.phase
