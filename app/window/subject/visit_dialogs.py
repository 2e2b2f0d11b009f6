"""The questions about a visit: whose it is, its notes, where it moves, and erasure."""

from collections.abc import Callable
from functools import partial

from pydantic import Field
from PySide6.QtWidgets import QPlainTextEdit, QRadioButton, QWidget

from pursuitlab.app.visiting import SITTING, idle_time, open_visit, subject_facts
from pursuitlab.app.window.parts.dialogs import Dialog, SettingsDialog
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    ElidedLabel,
    Part,
    button,
    card,
    label,
    row,
)
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import Settings
from pursuitlab.records.study import Study
from pursuitlab.records.study.erasure import Erasure
from pursuitlab.records.visit import Visit, VisitNotes


class StartDialog(SettingsDialog[VisitNotes]):
    """Shows who is about to be recorded. It hands on the visit to join, or a new one's notes.

    Nothing is carried over from the last visit: a stale "on" would pass for today's.
    """

    def __init__(
        self,
        parent: QWidget,
        subject: Subject,
        visits: list[Visit],
        begin: Callable[[int | None, VisitNotes], object],
    ) -> None:
        self._open, self._begin = open_visit(visits), begin
        self.same, self.new = QRadioButton(), QRadioButton("A new &visit, as after a dose")
        facts = " · ".join(subject_facts(subject)) or "No birth year or sex entered"
        who = card(
            label("Is this the person in the chair?", "muted"),
            ElidedLabel(subject.code, "title"),
            label(f"{facts}\n{_last_visit(visits)}", wrap=True),
        )
        choices = [self.same, self.new] if self._open else []
        form = SettingsForm(VisitNotes, {})
        super().__init__(parent, "Confirm and begin", form, self._hand_on, who, *choices)
        self.same.toggled.connect(self._show_notes)
        if self._open:
            self.same.setText(f"&Continue the visit of {self._open.started_at:%H:%M}")
            chosen = self.same if idle_time(self._open) < SITTING else self.new
            chosen.setChecked(True)
            chosen.setFocus()

    def _show_notes(self, is_same: bool) -> None:
        self.form.enter(dict(self._open.notes if self._open and is_same else VisitNotes()))
        self.form.setEnabled(not is_same)

    def _hand_on(self, notes: VisitNotes) -> None:
        self._begin(self._open.id if self._open and self.same.isChecked() else None, notes)


def ask_for_notes(parent: QWidget, visit: Visit, accept: Callable[[VisitNotes], object]) -> None:
    """Let the user change a visit's notes."""
    form = SettingsForm(VisitNotes, dict(visit.notes))
    SettingsDialog(parent, "Save notes", form, accept, _heading(visit))


class _Destination(Settings):
    code: str = Field(title="Move to the subject")
    is_new: bool = Field(default=False, title="This is a new subject")


def ask_to_move(
    parent: QWidget, study: Study, visit: Visit, move: Callable[[str, bool], object]
) -> None:
    """Ask whose a misfiled visit really is."""

    def check(to: _Destination) -> None:
        if not to.is_new and to.code not in (subject.code for subject in study.subjects()):
            raise PursuitLabError(
                f"There is no subject {to.code}. Check the code, or tick the box."
            )

    hint = label("Its trials, notes and results move with it.", "muted")
    form, texts = SettingsForm(_Destination, {}), (_heading(visit), hint)
    SettingsDialog(
        parent, "Move visit", form, lambda to: move(to.code, to.is_new), *texts, check=check
    )


class _Retyped(Settings):
    code: str = Field(title="Type the code to confirm")


def ask_to_erase(parent: QWidget, erasure: Erasure, erase: Callable[[], object]) -> None:
    """Say what would be lost, and have the code typed again."""

    def check(typed: _Retyped) -> None:
        if typed.code != erasure.code:
            raise PursuitLabError("That is not this subject's code.")

    heading = ElidedLabel(f"Erase {erasure.code}", "title")
    loss = f"This removes the subject and {erasure.extent}, with all samples, results and notes. "
    warning = label(f"{loss}It cannot be undone.", wrap=True)
    form = SettingsForm(_Retyped, {})
    SettingsDialog(parent, "Erase for good", form, lambda _: erase(), heading, warning, check=check)


class TextDialog(Dialog):
    """Texts under their headings, to be read and copied."""

    def __init__(
        self, parent: QWidget, title: str, texts: dict[str, str], *buttons: QWidget
    ) -> None:
        super().__init__(parent)
        self.boxes = {name: QPlainTextEdit(text, readOnly=True) for name, text in texts.items()}
        parts: list[Part] = []
        for name, box in self.boxes.items():
            heading = ElidedLabel(name, "heading")
            parts += [row(heading, button("Copy", partial(_copy, box)), grow=heading), box]
        close = button("Close", self.accept, "primary")
        self.lay_out(title, *parts, row(STRETCH, *buttons, close))
        close.setDefault(True)
        close.setFocus()
        self.resize(820, 100 + 260 * len(texts))
        self.open()


def _copy(box: QPlainTextEdit) -> None:
    box.selectAll()
    box.copy()


def _heading(visit: Visit) -> QWidget:
    return ElidedLabel(f"{visit.subject} · visit of {visit.started_at:%Y-%m-%d %H:%M}", "heading")


def _last_visit(visits: list[Visit]) -> str:
    if not visits:
        return "First visit"
    last = visits[-1]
    minutes = round(idle_time(last).total_seconds() / 60)
    ago = f", last recorded {minutes} min ago" * (open_visit(visits) is last)
    return f"Last visit {last.started_at:%Y-%m-%d %H:%M}{ago}"
