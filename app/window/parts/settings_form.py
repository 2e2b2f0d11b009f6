"""A form for any group of settings, built from its fields, so a new setting needs no code here."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from pursuitlab.app.window.parts.widgets import (
    button,
    choice,
    column,
    holder,
    label,
    row,
    show_text,
)
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import Settings, SettingsT, parse_settings

_CAPTION_CHARACTERS, _CAPTION_PX = 22, 170
_DECIMAL_COMMA = re.compile(r"^(-?\d*),(\d+)$")


class SettingsForm(QWidget, Generic[SettingsT]):
    """The first ``shown`` fields are in view and the rest one click deeper."""

    edited = Signal()

    def __init__(
        self, kind: type[SettingsT], values: Mapping[str, Any], shown: int | None = None
    ) -> None:
        super().__init__()
        self._kind = kind
        self._readers: dict[str, Callable[[], object]] = {}
        self.fields: dict[str, QWidget] = {}
        first, rest = QFormLayout(), QFormLayout()
        for index, (key, field) in enumerate(kind.model_fields.items()):
            value = values.get(key, None if field.is_required() else field.default)
            self._add(first if shown is None or index < shown else rest, key, field, value)
        self._problem = label(role="error", wrap=True)
        self._problem.hide()
        more = [folded("More settings", holder(rest))] if rest.rowCount() else []
        self.setLayout(column(holder(first), *more, self._problem))

    def values(self) -> dict[str, object]:
        """Return what is entered, unchecked. An empty field keeps its default."""
        entered = {key: read() for key, read in self._readers.items()}
        return {key: value for key, value in entered.items() if value is not None}

    def enter(self, values: Mapping[str, object]) -> None:
        """Fill in fields as if the user had."""
        for key, value in values.items():
            if isinstance(field := self.fields[key], QLineEdit):
                field.setText(_as_text(value))
            elif isinstance(field, QComboBox):
                field.setCurrentText(_as_option(value))
        self.edited.emit()

    def checked(self) -> SettingsT:
        """Return the checked settings, or raise what is wrong, by the fields' own labels."""
        try:
            return parse_settings(self._kind, self.values(), "")
        except PursuitLabError as error:
            problem = str(error).removeprefix(": ").replace("Field required", "fill this in")
            for key, field in self._kind.model_fields.items():
                problem = re.sub(rf"\b{key}\b(?=:| must| is)", field.title or key, problem)
            raise PursuitLabError(problem) from error

    def settings(self) -> SettingsT | None:
        """Return the checked settings, or show what is wrong with them."""
        try:
            settings = self.checked()
        except PursuitLabError as error:
            show_text(self._problem, str(error))
            return None
        show_text(self._problem, "")
        return settings

    def _add(self, form: QFormLayout, key: str, field: FieldInfo, value: Any) -> None:
        title, types = field.title or key, list(_types_in(field.annotation))
        groups = [t for t in types if isinstance(t, type) and get_origin(t) is None]
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        if group := next((t for t in groups if issubclass(t, Settings)), None):
            inner = self.fields[key] = SettingsForm(group, dict(value))
            self._readers[key] = inner.values
            form.addRow(folded(title, inner))
        elif bool in types:
            box = self.fields[key] = QCheckBox(title)
            box.setChecked(bool(value))
            box.toggled.connect(self.edited)
            self._readers[key] = box.isChecked
            form.addRow(box)
        elif options := [o for t in types if get_origin(t) is Literal for o in get_args(t)]:
            options = [None] * (field.default is None) + options
            form.addRow(caption(title), self._choice(key, options, value))
        else:
            entry = self._entry(key, field, value, is_number=bool({int, float} & set(groups)))
            browse = [button("…", lambda: self._browse(entry))] if Path in types else []
            form.addRow(caption(title), row(entry, *browse))

    def _choice(self, key: str, options: list[object], value: object) -> QWidget:
        box = self.fields[key] = choice()
        box.addItems([_as_option(option) for option in options])
        box.setCurrentIndex(options.index(value) if value in options else 0)
        box.activated.connect(self.edited)
        self._readers[key] = lambda: options[box.currentIndex()]
        return box

    def _entry(self, key: str, field: FieldInfo, value: object, *, is_number: bool) -> QLineEdit:
        entry = self.fields[key] = QLineEdit(_as_text(value))
        entry.setMinimumWidth(80)
        entry.setCursorPosition(0)
        if not field.is_required():
            entry.setPlaceholderText(_as_text(field.default) or "optional")
        entry.editingFinished.connect(self.edited)

        def read() -> str | None:
            text = entry.text().strip()
            if isinstance(value, float) and text == _as_text(value):
                return repr(value)  # It is shown rounded, and must not change for that.
            return (_DECIMAL_COMMA.sub(r"\1.\2", text) if is_number else text) or None

        self._readers[key] = read
        return entry

    def _browse(self, entry: QLineEdit) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a file")[0]:
            entry.setText(path)
            self.edited.emit()


def caption(title: str) -> QWidget:
    """Return a field's label, which wraps rather than crowd the field out."""
    widget = label(title, wrap=len(title) > _CAPTION_CHARACTERS)
    if widget.wordWrap():  # A form would give it the width of its longest word, and cut it off.
        widget.setFixedWidth(_CAPTION_PX)
        widget.setMinimumHeight(widget.heightForWidth(_CAPTION_PX))
    return widget


def folded(title: str, content: QWidget) -> QWidget:
    """Return content that is one click deeper."""

    def toggle() -> None:
        content.setVisible(content.isHidden())
        link.setText(f"{'▸' if content.isHidden() else '▾'} {title}")

    link = button(f"▸ {title}", toggle, "link")
    link.setAutoDefault(False)
    content.hide()
    return holder(column(link, content))


def _as_option(value: object) -> str:
    # "Not given" would be a statement about a patient's medication.
    return "not noted" if value is None else str(value).replace("_", " ")


def _types_in(annotation: Any) -> Iterator[Any]:
    """Yield an annotation and, for a union or an annotated type, its members."""
    yield annotation
    if get_origin(annotation) is not Literal:
        for member in get_args(annotation):
            yield from _types_in(member)


def _as_text(value: object) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
