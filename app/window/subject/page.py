"""Step 1: the study, its subjects and their visits."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QPushButton, QWidget

from pursuitlab.app.live.plan import plan_resumption, plan_session, resumable_run
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.visiting import add_subject, move_visit, subject_facts
from pursuitlab.app.window.parts.dialogs import SettingsDialog
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    card,
    column,
    guarded,
    label,
    row,
    title_row,
)
from pursuitlab.app.window.setup.monitors import likely_monitor
from pursuitlab.app.window.subject.study_errands import StudyErrands
from pursuitlab.app.window.subject.visit_dialogs import (
    StartDialog,
    TextDialog,
    ask_for_notes,
    ask_to_erase,
    ask_to_move,
)
from pursuitlab.app.window.subject.visit_list import VisitList
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.protocols.protocol import load_protocol
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study.erasure import Erasure
from pursuitlab.records.visit import Visit, VisitNotes

DEMO_SUBJECT = "Simulated demo"


class SubjectPage(QWidget):
    """Finds or adds the person to be recorded."""

    def __init__(self, workspace: Workspace, choose_study: Callable[[], None]) -> None:
        super().__init__()
        self._workspace = workspace
        self._subjects: dict[str, Subject] = {}
        self.errands = StudyErrands(self, workspace)
        self._folder = ElidedLabel(role="muted")
        self.search = QLineEdit(
            placeholderText="Search by code, birth year or group", clearButtonEnabled=True
        )
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose_found)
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
        self._invitation = card(row(invitation, self.demo, grow=invitation))
        right = column(details, self._invitation, grow=details)
        body = row(finder, right, grow=right)
        change = button("Open or create a study…", choose_study)
        self.back_up = button("Back up…", self.errands.ask_to_back_up)
        self.verify = button("Verify", self.errands.verify)
        top = title_row(label("Subject", "title"), self._folder, self.back_up, self.verify, change)
        self.setLayout(column(top, body, grow=body))
        workspace.study_changed.connect(self._list_subjects)
        workspace.subject_changed.connect(self._show_subject)
        workspace.confirmation_wanted.connect(self._confirm_visit)
        workspace.ticked.connect(self._enable)

    @guarded
    def showEvent(self, _event: object) -> None:
        """Catch up with what was recorded meanwhile."""
        self._list_subjects()
        self.search.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _enable(self) -> None:
        self.setEnabled(not self._workspace.is_recording)
        self.window().setEnabled(not self._workspace.is_rearranging)

    def _details(self) -> QWidget:
        self._code, self._facts = ElidedLabel(role="title"), label(role="muted", wrap=True)
        self._edit = button("Edit…", self._ask_for_changes)
        self.erase = button("Erase…", self._ask_to_erase)
        self.visits = VisitList()
        self.visits.itemActivated.connect(lambda: self.visit_buttons["Notes…"].click())
        actions: dict[str, Callable[[Visit], object]] = {
            "Notes…": self._ask_for_notes,
            "Move…": self._ask_to_move,
        }
        actions |= {"Report…": self.errands.ask_for_report, "Letter text…": self.errands.report}
        self.visit_buttons: dict[str, QPushButton] = {
            name: button(name, partial(self._on_visit, action)) for name, action in actions.items()
        }
        self.resume = button("Resume the visit", self._resume)
        self._review = button("Review trials", lambda: self._workspace.step_wanted.emit("Review"))
        self.next = button(
            "Set up a recording ›", lambda: self._workspace.step_wanted.emit("Set-up"), "primary"
        )
        return card(
            row(self._code, STRETCH, self._edit, self.erase),
            self._facts,
            self.visits,
            row(*self.visit_buttons.values(), STRETCH, self.resume, self._review, self.next),
        )

    def _list_subjects(self) -> None:
        study = self._workspace.study
        self._folder.setText(f"Study: {study.path}" if study else "No study is open")
        for widget in (self.back_up, self.verify):
            widget.setEnabled(study is not None)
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
        words = text.casefold().split()
        for index, subject in enumerate(self._subjects.values()):
            known = f"{subject.code} {subject.birth_year or ''} {subject.group or ''}".casefold()
            self.list.setRowHidden(index, not all(word in known for word in words))

    def _choose_found(self) -> None:
        """Choose the subject whose code is typed, or the only one found; else offer the list."""
        codes = list(self._subjects)
        found = [row for row in range(len(codes)) if not self.list.isRowHidden(row)]
        typed = self.search.text().strip().casefold()
        found = [row for row in found if codes[row].casefold() == typed] or found
        if len(found) == 1:
            self.list.setCurrentRow(found[0])
        (self.list if found else self.add).setFocus()

    def _show_subject(self) -> None:
        study, subject = self._workspace.study, self._subjects.get(self._workspace.subject or "")
        visits = study.visits(subject.code) if study and subject else []
        runs = study.runs(subject.code, imports=True) if study and subject else []
        self._code.setText(subject.code if subject else "No subject chosen")
        self._facts.setText(_facts(subject))
        self._invitation.setVisible(subject is None or subject.code == DEMO_SUBJECT)
        self.visits.fill(visits, runs)
        self.resume.setVisible(bool(study and subject and resumable_run(study, subject.code)))
        for widget in (self._review, *self.visit_buttons.values()):
            widget.setEnabled(bool(visits))
        for widget in (self._edit, self.erase, self.next):
            widget.setEnabled(subject is not None)

    def _confirm_visit(self, begin: Callable[[int | None, VisitNotes], object]) -> None:
        study, code = self._workspace.require_study(), self._workspace.subject or ""
        subject = next((s for s in study.subjects() if s.code == code), Subject(code=code))
        StartDialog(self.window(), subject, study.visits(code), begin)

    def _on_visit(self, action: Callable[[Visit], object]) -> None:
        if visit := self.visits.current:
            action(visit)

    def _ask_for_notes(self, visit: Visit) -> None:
        def save(notes: VisitNotes) -> None:
            self._workspace.require_study().save_notes(visit.id, notes)
            self._show_subject()

        ask_for_notes(self, visit, save)

    def _ask_to_move(self, visit: Visit) -> None:
        def move(code: str, is_new: bool) -> None:
            self._workspace.rearrange(
                lambda study: move_visit(study, visit.id, code, is_new=is_new),
                lambda _: self._show(self._workspace.require_study().visit(visit.id).subject),
            )

        ask_to_move(self, self._workspace.require_study(), visit, move)

    def _ask_to_erase(self) -> None:
        foreseen = self._workspace.require_study().foresee_erasure(self._workspace.subject or "")

        def erase() -> None:
            self._workspace.rearrange(lambda study: study.erase_subject(foreseen.code), tell)
            self._workspace.choose_subject(None)
            self._workspace.noticed.emit("Erasing, and rewriting the study's file…")

        def tell(done: Erasure) -> None:
            self._workspace.noticed.emit("")
            self._show(None)
            TextDialog(self, "Erased", {f"Erased {done.code}: {done.extent}": done.leftovers})

        ask_to_erase(self, foreseen, erase)

    def _ask_for_new(self) -> None:
        def add(subject: Subject) -> None:
            add_subject(self._workspace.require_study(), subject)
            self._show(subject.code)

        form = SettingsForm(Subject, {"code": self.search.text()})
        hint = label("Use a code, never a name.", "muted")
        SettingsDialog(self, "Add subject", form, add, hint)

    def _ask_for_changes(self) -> None:
        form = SettingsForm(Subject, dict(self._subjects[self._workspace.subject or ""]))
        form.fields["code"].setEnabled(False)
        SettingsDialog(self, "Save subject", form, self._save)

    def _save(self, subject: Subject) -> None:
        self._workspace.require_study().save_subject(subject)
        self._show(subject.code)

    def _show(self, code: str | None) -> None:
        self._workspace.choose_subject(code)
        self.search.clear()
        self._list_subjects()

    def _resume(self) -> None:
        code, setup = self._workspace.subject or "", self._workspace.setup
        if run := resumable_run(self._workspace.require_study(), code):
            # The monitor or the tracker's settings may have had to change since.
            present = setup if setup and setup.tracker == run.setup["tracker"] else None
            self._workspace.begin(lambda: plan_resumption(code, run, present))
        else:
            self.resume.hide()
            raise PursuitLabError("That visit was too long ago to go on. Set up a new recording.")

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
    return " · ".join(subject_facts(subject)) or "No details entered"
