"""The list of trials in the Review step."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QListView, QWidget

from pursuitlab.app.shelf import Item
from pursuitlab.app.window.widgets import choice, column

_EVERYONE = "All trials"
_TOP = QModelIndex()


class _Rows(QAbstractListModel):
    def __init__(self, verdict_of: Callable[[Item], str | None]) -> None:
        super().__init__()
        self.items: list[Item] = []
        self._verdict_of = verdict_of

    def rowCount(self, _parent: QModelIndex | QPersistentModelIndex = _TOP) -> int:
        return len(self.items)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        item = self.items[index.row()]
        verdict = self._verdict_of(item) or "not analysed"
        when = (item.entry.started_at or "")[:16].replace("T", " ")
        second = item.group if item.group != item.title else "Recording file"
        return f"{item.title} · {verdict}\n{second}\n{item.marks.lower() or when}"


class TrialList(QWidget):
    """All trials, or one subject's or file's. The arrow keys step through them."""

    #: The ``Item`` to show, or ``None``.
    chosen = Signal(object)

    def __init__(self, verdict_of: Callable[[Item], str | None]) -> None:
        super().__init__()
        self._all: list[Item] = []
        self._rows = _Rows(verdict_of)
        self.groups = choice()
        self.groups.activated.connect(lambda: self.fill(self._all, self.groups.currentData()))
        self.view = QListView(uniformItemSizes=True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setModel(self._rows)
        self.view.selectionModel().currentChanged.connect(lambda: self.chosen.emit(self.current))
        self.setLayout(column(self.groups, self.view))

    @property
    def items(self) -> list[Item]:
        """The trials that are listed."""
        return self._rows.items

    @property
    def current(self) -> Item | None:
        """The trial that is chosen."""
        index = self.view.currentIndex()
        return self.items[index.row()] if index.isValid() else None

    def fill(
        self, items: list[Item], group: str | None, key: tuple[Path, int] | None = None
    ) -> None:
        """List a group, and choose ``key``, or the same trial as before, or the last."""
        key = key or (self.current.key if self.current else None)
        self._all = items
        self.groups.clear()
        self.groups.addItem(_EVERYONE, None)
        for name in sorted({item.group for item in items}):
            self.groups.addItem(name, name)
        self.groups.setCurrentIndex(max(self.groups.findData(group), 0))
        group = self.groups.currentData()
        self._rows.beginResetModel()
        self._rows.items = [item for item in items if group in (None, item.group)]
        self._rows.endResetModel()
        keys = [item.key for item in self.items]
        self.view.setCurrentIndex(
            self._rows.index(keys.index(key) if key in keys else len(keys) - 1)
        )
        if not keys:
            self.chosen.emit(None)

    def step(self, rows: int) -> None:
        """Choose an earlier or a later trial."""
        wanted = self._rows.index(self.view.currentIndex().row() + rows)
        if wanted.isValid():
            self.view.setCurrentIndex(wanted)
