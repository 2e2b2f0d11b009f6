"""Composes a protocol from tasks, and saves it as TOML."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QMenu, QPushButton, QWidget

from pursuitlab.app.live.lettering import lacking_font
from pursuitlab.app.window.parts.dialogs import Confirmation, Dialog
from pursuitlab.app.window.parts.saving import ask_where_to_save
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    button,
    card,
    column,
    guarded,
    holder,
    label,
    row,
    scrolled,
    show_text,
)
from pursuitlab.app.window.setup.protocol_form import ProtocolForm
from pursuitlab.protocols.protocol import Protocol, save_protocol
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import Block
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings

GENERAL = "Name, timing and general texts"


class ProtocolEditor(Dialog):
    """``protocol`` is always valid: while a field is wrong, nothing else can be done."""

    form: ProtocolForm[Any]

    def __init__(
        self, parent: QWidget, protocol: Protocol, use: Callable[[Protocol, Path | None], object]
    ) -> None:
        super().__init__(parent)
        self.protocol, self._original, self._use = protocol, protocol, use
        self.parts = QListWidget()
        self.parts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.parts.currentRowChanged.connect(self._open_part)
        self.total, self._heading = label(role="strong"), label(role="heading")
        self.problem = label(role="error", wrap=True)
        self._area = scrolled(QWidget())
        self._make_buttons()
        tools = row(self.add, self.remove, STRETCH, self.up, self.down)
        self._order = card(self.parts, tools, width=430)
        details = card(self._heading, self._area, self.problem, grow=self._area)
        body = row(self._order, details, grow=details)
        buttons = row(self.total, STRETCH, button("Cancel", self.reject), self.use, self.save)
        self.lay_out("Edit the protocol", body, buttons, grow=body)
        self.resize(1000, 660)
        self._list_parts(0)
        self.open()

    def add_task(self, task: str) -> None:
        """Add a task with its usual settings, after the part that is open."""
        blocks, place = (
            list(self.protocol.trial),
            self.parts.currentRow() or len(self.protocol.trial),
        )
        blocks.insert(place, TASKS[task].model_validate({}))
        self._rearrange(blocks, place + 1)

    @guarded
    def reject(self) -> None:
        """Close, but lose no edits unasked."""
        if self.protocol == self._original:
            super().reject()
        else:
            Confirmation(self, "The changes are not saved.", "Discard them", super().reject)

    def _make_buttons(self) -> None:
        self.add, menu = QPushButton("Add a task"), QMenu(self)
        for name, kind in TASKS.items():
            menu.addAction(kind.title, partial(self.add_task, name))
        self.add.setMenu(menu)
        self.remove = button("Remove", self._remove)
        self.up = button("Move up", partial(self._move, -1))
        self.down = button("Move down", partial(self._move, 1))
        self.use = button("Use without saving", partial(self._finish, None))
        self.save = button("Save and use…", self._ask_where, "primary")

    def _list_parts(self, chosen: int) -> None:
        with QSignalBlocker(self.parts):
            self.parts.clear()
            self.parts.addItems([GENERAL, *[""] * len(self.protocol.trial)])
        self.parts.setCurrentRow(chosen)

    def _open_part(self, place: int) -> None:
        protocol, count = self.protocol, len(self.protocol.trial)
        if place:
            self.form = ProtocolForm(protocol.trial[place - 1], protocol.instruction)
        else:
            self.form = ProtocolForm(protocol)
        self._heading.setText(protocol.trial[place - 1].title if place else GENERAL)
        self._area.setWidget(holder(column(self.form, STRETCH), margins=(2, 2)))
        self.form.edited.connect(self._read_form)
        self.remove.setEnabled(place > 0 and count > 1)
        self.up.setEnabled(place > 1)
        self.down.setEnabled(0 < place < count)
        self._describe()

    def _read_form(self) -> None:
        place, blocks = self.parts.currentRow(), list(self.protocol.trial)
        try:
            entered = self.form.checked()
        except PursuitLabError as error:
            entered = None
            show_text(self.problem, str(error))
        if entered and place:
            blocks[place - 1] = entered
            entered = self._with_blocks(blocks)
        for part in (self._order, self.use, self.save):
            part.setEnabled(entered is not None)
        if entered is not None:
            self.protocol = entered
            self._describe()

    def _with_blocks(self, blocks: list[Block]) -> Protocol | None:
        try:
            return parse_settings(Protocol, dict(self.protocol) | {"trial": blocks}, "Too much")
        except PursuitLabError as error:
            show_text(self.problem, str(error))
            return None

    def _rearrange(self, blocks: list[Block], chosen: int) -> None:
        if changed := self._with_blocks(blocks):
            self.protocol = changed
            self._list_parts(chosen)

    def _remove(self) -> None:
        blocks, place = list(self.protocol.trial), self.parts.currentRow()
        del blocks[place - 1]
        self._rearrange(blocks, min(place, len(blocks)))

    def _move(self, by: int) -> None:
        blocks, place = list(self.protocol.trial), self.parts.currentRow()
        blocks.insert(place - 1 + by, blocks.pop(place - 1))
        self._rearrange(blocks, place + by)

    def _describe(self) -> None:
        for place, block in enumerate(self.protocol.trial, 1):
            times = f"{block.repeats} × " * (block.repeats > 1)
            self.parts.item(place).setText(
                f"{place}.  {block.label}  ·  {times}{block.length_s:.0f} s"
            )
        self.total.setText(self.protocol.summary)
        show_text(self.problem, lacking_font(self.protocol.texts) or "")

    def _ask_where(self) -> None:
        ask_where_to_save(self, "Save", "protocol.toml", {".toml": "TOML"}, self._save_as)

    def _save_as(self, path: Path) -> None:
        try:
            save_protocol(self.protocol, path, overwrite=True)
        except PursuitLabError as error:
            show_text(self.problem, str(error))
        else:
            self._finish(path)

    def _finish(self, path: Path | None) -> None:
        self.accept()
        self._use(self.protocol, path)
