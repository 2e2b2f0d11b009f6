"""The frame of every dialog, and those that ask for consent, settings or a reason."""

from collections.abc import Callable
from functools import partial
from typing import Generic

from pydantic import Field
from PySide6.QtWidgets import QDialog, QLineEdit, QPushButton, QWidget

from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    Part,
    button,
    column,
    holder,
    label,
    row,
    scrolled,
    show_text,
)
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import Settings, SettingsT


class Dialog(QDialog):
    """Lives until it is closed."""

    def __init__(self, parent: QWidget) -> None:
        # Within a card or a page, it would take on their colours and be disabled with them.
        super().__init__(parent.window())
        self.finished.connect(self.deleteLater)

    def lay_out(self, title: str, *parts: Part, grow: Part = None) -> None:
        """Place parts from the top down. Enter presses no button that was not made the default."""
        self.setWindowTitle(title)
        layout = column(*parts, grow=grow)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)


class Question(Dialog):
    """Parts above a row of buttons. It stays open, and says why, while ``answer`` raises."""

    def ask(self, title: str, verb: str, *parts: Part, grow: Part = None) -> None:
        """Lay the dialog out and open it."""
        self.problem = label(role="error", wrap=True)
        self.problem.hide()
        self.cancel, confirm = button("Cancel", self.reject), button(verb, self.confirm, "primary")
        buttons = row(STRETCH, self.cancel, confirm)
        spare = [STRETCH] * (grow is None)
        self.lay_out(title, *parts, *spare, self.problem, buttons, grow=grow)
        self.cancel.setAutoDefault(True)
        confirm.setDefault(True)
        self.setMinimumWidth(540)
        self.open()

    def confirm(self) -> None:
        """Close, and act on what is entered, if that is valid."""
        try:
            act = self.answer()
        except PursuitLabError as error:
            show_text(self.problem, str(error))
        else:
            self.accept()
            act()

    def answer(self) -> Callable[[], object]:
        """Check what is entered, and return what is to be done with it."""
        raise NotImplementedError


class Confirmation(Question):
    """Asks before something is lost or given away. A stray Enter or Space cancels."""

    def __init__(self, parent: QWidget, text: str, verb: str, act: Callable[[], object]) -> None:
        super().__init__(parent)
        self._act = act
        self.ask(verb, verb, label(text, wrap=True))
        self.cancel.setFocus()

    def answer(self) -> Callable[[], object]:
        """Consent."""
        return self._act


class SettingsDialog(Question, Generic[SettingsT]):
    """Hands valid settings to ``accept``, unless ``check`` raises what else is wrong with them."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        form: SettingsForm[SettingsT],
        accept: Callable[[SettingsT], object],
        *extras: QWidget,
        check: Callable[[SettingsT], object] = lambda _: None,
    ) -> None:
        super().__init__(parent)
        self.form, self._accept, self._check = form, accept, check
        content = holder(column(*extras, form, STRETCH), margins=(2, 2))
        area, wanted = scrolled(content), content.sizeHint()
        self.resize(max(580, wanted.width() + 50), min(wanted.height() + 90, 680))
        self.ask(title, title, area, grow=area)
        next(field for field in form.fields.values() if field.isEnabled()).setFocus()

    def answer(self) -> Callable[[], object]:
        """Check the settings."""
        self._check(settings := self.form.checked())
        return partial(self._accept, settings)


class _Reason(Settings):
    reason: str = Field(max_length=500, title="Reason")


def ask_for_reason(
    parent: QWidget, title: str, hint: str, accept: Callable[[str], object], usual: str = ""
) -> None:
    """Ask why, for the study to keep. Typing replaces the ``usual`` reason."""
    form = SettingsForm(_Reason, {"reason": usual})
    SettingsDialog(parent, title, form, lambda given: accept(given.reason), label(hint, wrap=True))
    for entry in form.findChildren(QLineEdit):
        entry.selectAll()
