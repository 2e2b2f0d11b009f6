"""Asks where the target comes from, for a file that does not hold it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from pursuitlab.app.shown import packed_stimuli
from pursuitlab.app.window.parts.dialogs import Question
from pursuitlab.app.window.parts.widgets import Part, button, choice, holder, label, row
from pursuitlab.protocols.design import PRESETS
from pursuitlab.protocols.protocol import shipped_protocols
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import TargetSource
from pursuitlab.records.recording import Recording
from pursuitlab.records.settings import parse_settings

_SHOWN_MESSAGES = 500
#: Each kind's name, the fields that it uses, and how to fill them in.
_KINDS = {
    "own": ("The recording itself", (), "The file's own columns, if it has any for the target."),
    "file": (
        "A second file",
        ("file", "on", "start_s", "rest"),
        "A table with time_s and target_x_deg and so on. Without a start, its times are taken "
        "to be on the recording's clock.",
    ),
    "stimulus": (
        "One of our stimuli",
        ("stimulus", "on", "start_s", "rest"),
        "It starts so many seconds after the message, or after the trial's first sample.",
    ),
    "messages": (
        "A rule over the file's messages",
        ("position", "on", "off", "rest"),
        "In a pattern, * stands for any word and {x_px}, {y_px}, {x_deg} or {y_deg} for a number.",
    ),
}


@dataclass(frozen=True)
class TargetChoice:
    """What was entered. Designing a stimulus takes too long for the window's thread."""

    title: str
    values: dict[str, Any]

    def source(self) -> TargetSource | None:
        """Return the target's source, or ``None`` for the file's own."""
        values = dict(self.values)
        if name := values.pop("stimulus", None):
            values["stimuli"] = packed_stimuli(name)
        return parse_settings(TargetSource, values, "The target") if values else None


OWN_TARGET = TargetChoice(_KINDS["own"][0], {})


class TargetDialog(Question):
    """Shows the fields of one kind of source, and a trial's messages to write a rule from."""

    def __init__(
        self,
        parent: QWidget,
        recording: Recording | None,
        start: TargetChoice,
        accept: Callable[[TargetChoice], object],
    ) -> None:
        super().__init__(parent)
        self._accept, self._form = accept, QFormLayout()
        self.kind = choice()
        for key, (title, _, _) in _KINDS.items():
            self.kind.addItem(title, key)
        self._form.addRow(label("The target comes from"), self.kind)
        self._rows = self._make_rows(start.values)
        self._advice = label(role="muted", wrap=True)
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.kind.setCurrentText(start.title)
        self._show_kind()
        messages = _message_list(recording)
        self.resize(640, 560 if messages else 360)
        parts: list[Part] = [self._form, self._advice, *messages]
        self.ask("The target", "Use this target", *parts, grow=parts[-1] if messages else None)

    def answer(self) -> Callable[[], object]:
        """Check the fields of the chosen kind."""
        title, keys, _ = _KINDS[self.kind.currentData()]
        entered: dict[str, Any] = {key: entry.text().strip() for key, entry in self.entries.items()}
        entered["start_s"] = entered["start_s"].replace(",", ".")
        entered["stimulus"] = self.stimulus.currentText().strip()
        entered["position"] = [p for p in self.position.toPlainText().splitlines() if p.strip()]
        entered["rest"] = "centre" if self.rest.isChecked() else None
        values = {key: entered[key] for key in keys if entered[key]}
        if keys and keys[0] not in values:
            raise PursuitLabError("Fill in the first field.")
        if values:
            checkable = {k: v for k, v in values.items() if k != "stimulus"}
            stand_in = {"stimuli": [b"path"]} if "stimulus" in values else {}
            parse_settings(TargetSource, checkable | stand_in, "The target")
        return partial(self._accept, TargetChoice(title, values))

    def _make_rows(self, values: dict[str, Any]) -> dict[str, QWidget]:
        self.entries = {k: QLineEdit(values.get(k, "")) for k in ("file", "on", "off", "start_s")}
        self.stimulus = choice()
        self.stimulus.setEditable(True)
        self.stimulus.addItems([*shipped_protocols(), *PRESETS])
        self.stimulus.setCurrentText(values.get("stimulus", self.stimulus.itemText(0)))
        self.position = QPlainTextEdit("\n".join(values.get("position", [])), tabChangesFocus=True)
        self.position.setPlaceholderText("One to a line, such as TRIAL_VAR t_x {x_px}")
        self.position.setFixedHeight(64)
        self.rest = QCheckBox("At other times it rests at the centre")
        self.rest.setChecked("rest" in values)
        rows: dict[str, tuple[str, QWidget]] = {
            "file": ("Table", self._browsable(self.entries["file"], self.entries["file"].setText)),
            "stimulus": (
                "Protocol or preset",
                self._browsable(self.stimulus, self.stimulus.setCurrentText),
            ),
            "position": ("Messages with its position", self.position),
            "on": ("Starts at the message", self.entries["on"]),
            "off": ("Ends at the message", self.entries["off"]),
            "start_s": ("Starts after (s)", self.entries["start_s"]),
            "rest": ("", self.rest),
        }
        for title, widget in rows.values():
            self._form.addRow(label(title), widget)
        return {key: widget for key, (_, widget) in rows.items()}

    def _browsable(self, field: QWidget, enter: Callable[[str], object]) -> QWidget:
        def browse() -> None:
            if name := QFileDialog.getOpenFileName(self, "Choose a file")[0]:
                enter(name)

        return holder(row(field, button("…", browse), grow=field))

    def _show_kind(self) -> None:
        _, keys, advice = _KINDS[self.kind.currentData()]
        for key, widget in self._rows.items():
            self._form.setRowVisible(widget, key in keys)
        self._advice.setText(advice)


def _message_list(recording: Recording | None) -> Sequence[QWidget]:
    if recording is None or not recording.messages:
        return []
    lines = [
        f"{time_s - recording.time_s[0]:.3f} s\t{text}"
        for time_s, text in recording.messages[:_SHOWN_MESSAGES]
    ]
    listing = QPlainTextEdit("\n".join(lines), readOnly=True)
    listing.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    return [label("This trial's messages", "strong"), listing]
