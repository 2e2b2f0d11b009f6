"""The form for one part of a protocol: its general settings, or one of its tasks."""

from collections.abc import Mapping
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit

from pursuitlab.app.window.parts.settings_form import SettingsForm, caption
from pursuitlab.protocols.tasks.block import MAX_TEXT, Block
from pursuitlab.records.settings import SettingsT

_KEPT = ("format", "task", "trial", "own_layout")


class ProtocolForm(SettingsForm[SettingsT]):
    """Texts have several lines, and what is particular to a task comes before what all share."""

    def __init__(self, settings: SettingsT, inherited: str = "") -> None:
        self._settings, self._inherited = settings, inherited
        self._shared: list[tuple[QFormLayout, str, FieldInfo, Any]] = []
        super().__init__(type(settings), dict(settings))
        for entry in self._shared:
            self._add_now(*entry)
        for line in self.findChildren(QLineEdit):
            line.textEdited.connect(self.edited)
        for inner in self.findChildren(SettingsForm):
            inner.edited.connect(self.edited)

    def values(self) -> dict[str, object]:
        """Return what is entered, with what the form does not show."""
        return {key: value for key, value in self._settings if key in _KEPT} | super().values()

    def enter(self, values: Mapping[str, object]) -> None:
        """Fill in fields as if the user had."""
        for key, value in values.items():
            if isinstance(field := self.fields[key], QPlainTextEdit):
                field.setPlainText(str(value))
        super().enter(values)

    def _add(self, form: QFormLayout, key: str, field: FieldInfo, value: Any) -> None:
        if key in _KEPT:
            return
        if isinstance(self._settings, Block) and key in Block.model_fields:
            self._shared.append((form, key, field, value))
        else:
            self._add_now(form, key, field, value)

    def _add_now(self, form: QFormLayout, key: str, field: FieldInfo, value: Any) -> None:
        if not any(getattr(limit, "max_length", 0) == MAX_TEXT for limit in field.metadata):
            super()._add(form, key, field, value)
            return
        text = self.fields[key] = QPlainTextEdit(tabChangesFocus=True)
        text.setPlainText(self._inherited if value is None else value)
        text.setFixedHeight(96 if field.default is None else 52)
        text.textChanged.connect(self.edited)

        def read() -> str | None:
            # Words that were left alone go on following the protocol's.
            is_inherited = value is None and text.toPlainText() == self._inherited
            return None if is_inherited else text.toPlainText()

        self._readers[key] = read
        form.addRow(caption(field.title or key), text)
