"""Step 1: the study, its subjects and their visits."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QListWidget, QTreeWidget, QTreeWidgetItem, QWidget

from pursuitlab.app.live.plan import plan_resumption, plan_session, resumable_run
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.window.monitors import likely_monitor
from pursuitlab.app.window.settings_form import SettingsDialog, SettingsForm
from pursuitlab.app.window.widgets import STRETCH, ElidedLabel, button, card, column, label, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.protocols.protocol import load_protocol
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError

DEMO_SUBJECT = "Simulated demo"


class SubjectPage(QWidget):
    """Finds or adds the person to be recorded."""

    def __init__(self, workspace: Workspace, choose_study: Callable[[], None]) -> None:
        super().__init__()
        self._workspace = workspace
        self._subjects: dict[str, Subject] = {}
        self._folder = ElidedLabel(role="muted")
        self.search = QLineEdit(placeholderText="Search by code", clearButtonEnabled=True)
        self.search.textChanged.connect(self._filter)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.currentTextChanged.connect(lambda code: workspace.choose_subject(code or None))
        self.list.itemActivated.connect(lambda: workspace.step_wanted.emit("Set-up"))
        self.add = button("Add a subject…", self._ask_for_new)
        self.demo = button("Try a simulated session", self._demonstrate, "primary")
        finder = card(label("Subjects", "heading"), self.search, self.list, self.add, width=300)
        details = self._details()
        invitation = label(
            "New here? A simulated eye can follow two trials while you watch. It takes a minute "
            "and needs no tracker.",
            wrap=True,
        )
        right = column(details, card(row(invitation, self.demo, grow=invitation)), grow=details)
        body = row(finder, right, grow=right)
        change = button("Open or create a study…", choose_study)
        top = row(label("Subject", "title"), STRETCH, self._folder, change)
        self.setLayout(column(top, body, grow=body))
        workspace.study_changed.connect(self._list_subjects)
        workspace.subject_changed.connect(self._show_subject)
        workspace.ticked.connect(lambda: self.setEnabled(not workspace.is_recording))

    def showEvent(self, _event: object) -> None:
        """Catch up with what was recorded meanwhile."""
        self._list_subjects()

    def _details(self) -> QWidget:
        self._code, self._facts = ElidedLabel(role="title"), label(role="muted", wrap=True)
        self._edit = button("Edit…", self._ask_for_changes)
        self._visits = QTreeWidget()
        self._visits.setRootIsDecorated(False)
        self._visits.setHeaderLabels(["Visit", "Protocol", "Tracker", "State"])
        self._visits.header().setDefaultSectionSize(180)
        self._visits.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.resume = button("Resume the unfinished visit", self._resume)
        self._review = button("Review trials", lambda: self._workspace.step_wanted.emit("Review"))
        self.next = button(
            "Set up a recording ›", lambda: self._workspace.step_wanted.emit("Set-up")
        )
        return card(
            row(self._code, STRETCH, self._edit),
            self._facts,
            self._visits,
            row(STRETCH, self.resume, self._review, self.next),
        )

    def _list_subjects(self) -> None:
        study = self._workspace.study
        self._folder.setText(f"Study: {study.path}" if study else "No study is open")
        self._subjects = {subject.code: subject for subject in study.subjects()} if study else {}
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems(list(self._subjects))
        if self._workspace.subject in self._subjects:
            self.list.setCurrentRow(list(self._subjects).index(self._workspace.subject))
        self.list.blockSignals(False)
        self._filter(self.search.text())
        self._show_subject()

    def _filter(self, text: str) -> None:
        for index, code in enumerate(self._subjects):
            self.list.setRowHidden(index, text.strip().casefold() not in code.casefold())

    def _show_subject(self) -> None:
        study, subject = self._workspace.study, self._subjects.get(self._workspace.subject or "")
        runs = study.runs(subject.code) if study and subject else []
        self._code.setText(subject.code if subject else "No subject chosen")
        self._facts.setText(_facts(subject))
        self._visits.clear()
        for run in reversed(runs):
            left, tracker = len(run.remaining_steps), run.setup["tracker"]
            state = f"{left} trial{'s' * (left != 1)} left" if left else "finished"
            cells = [
                f"{run.started_at:%Y-%m-%d %H:%M}",
                run.protocol["name"],
                TRACKERS[tracker].label,
            ]
            QTreeWidgetItem(self._visits, [*cells, state])
        self.resume.setVisible(bool(runs and runs[-1].remaining_steps))
        self._review.setEnabled(bool(runs))
        self._edit.setEnabled(subject is not None)
        self.next.setEnabled(subject is not None)

    def _ask_for_new(self) -> None:
        def add(subject: Subject) -> None:
            known = {s.code.casefold(): s.code for s in self._workspace.require_study().subjects()}
            if existing := known.get(subject.code.casefold()):
                raise PursuitLabError(f"This study already has a subject {existing}.")
            self._save(subject)

        form = SettingsForm(Subject, {"code": self.search.text()})
        hint = label("Use a code, never a name.", "muted")
        SettingsDialog(self, "Add subject", form, add, hint)
        form.fields["code"].setFocus()

    def _ask_for_changes(self) -> None:
        form = SettingsForm(Subject, dict(self._subjects[self._workspace.subject or ""]))
        form.fields["code"].setEnabled(False)
        SettingsDialog(self, "Save subject", form, self._save)

    def _save(self, subject: Subject) -> None:
        self._workspace.require_study().save_subject(subject)
        self._workspace.choose_subject(subject.code)
        self.search.clear()
        self._list_subjects()

    def _resume(self) -> None:
        code, setup = self._workspace.subject or "", self._workspace.setup
        if run := resumable_run(self._workspace.require_study(), code):
            # The monitor or the tracker's settings may have had to change since.
            present = setup if setup and setup.tracker == run.setup["tracker"] else None
            self._workspace.begin(lambda: plan_resumption(code, run, present))

    def _demonstrate(self) -> None:
        self._workspace.require_study()
        chosen = self._workspace.setup
        monitor = chosen.monitor if chosen else likely_monitor(self.screen())
        protocol = load_protocol("quick")
        if misfit := monitor.misfit(protocol.field_deg):
            protocol = protocol.with_field(monitor.largest_field_deg)
        self._workspace.begin(lambda: plan_session(DEMO_SUBJECT, protocol, Setup(monitor=monitor)))
        if misfit:
            self._workspace.noticed.emit(f"{misfit} The simulated session uses that.")


def _facts(subject: Subject | None) -> str:
    if subject is None:
        return "Choose a subject on the left, or add one."
    facts = [
        subject.birth_year and f"born {subject.birth_year}",
        subject.sex,
        subject.group and f"group {subject.group}",
    ]
    return " · ".join(str(fact) for fact in facts if fact) or "No details entered"
