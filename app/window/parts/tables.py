"""Tables of text that may be long: only the rows in view are ever worded."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()
_T = TypeVar("_T")


class Rows(QAbstractTableModel, Generic[_T]):
    """A row for each item, with the texts that ``cells`` gives it."""

    def __init__(self, heads: Sequence[str]) -> None:
        super().__init__()
        self._heads = heads
        self.items: list[_T] = []

    def cells(self, item: _T) -> Sequence[str]:
        """Return an item's text under each head."""
        raise NotImplementedError

    def fill(self, items: list[_T]) -> None:
        """Replace the rows."""
        self.beginResetModel()
        self.items = items
        self.endResetModel()

    def rowCount(self, _parent: Index = _TOP) -> int:
        """Count the items."""
        return len(self.items)

    def columnCount(self, _parent: Index = _TOP) -> int:
        """Count the heads."""
        return len(self._heads)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        """Return a column's head."""
        is_wanted = (orientation, role) == (Qt.Orientation.Horizontal, Qt.ItemDataRole.DisplayRole)
        return self._heads[section] if is_wanted else None

    def data(self, index: Index, role: int = 0) -> object:
        """Return a cell's text."""
        is_wanted = role == Qt.ItemDataRole.DisplayRole
        return self.cells(self.items[index.row()])[index.column()] if is_wanted else None


def choose_by_rows(view: QTableView) -> None:
    """Make a table one of whole rows, of which one is chosen."""
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    view.verticalHeader().hide()
    view.horizontalHeader().setHighlightSections(False)
    view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
