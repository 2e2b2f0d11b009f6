"""Tables of text: short ones that fit their cells, and long ones that word only what is in view."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableView, QTableWidget, QTableWidgetItem

from pursuitlab.app.window.parts.widgets import guarded

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()
_ROW_PX = 26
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

    @guarded
    def data(self, index: Index, role: int = 0) -> object:
        """Return a cell's text."""
        is_wanted = role == Qt.ItemDataRole.DisplayRole
        return self.cells(self.items[index.row()])[index.column()] if is_wanted else None


class TextTable(QTableWidget):
    """Rows of text under their header. It is as high as its rows, up to ``most_rows``."""

    def __init__(self, most_rows: int | None = None) -> None:
        super().__init__()
        self._most_rows = most_rows
        choose_by_rows(self)
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.horizontalHeader().setResizeContentsPrecision(50)
        self.horizontalHeader().setMinimumSectionSize(50)

    def list_rows(self, rows: Sequence[Sequence[str]], marked: Sequence[str] = ()) -> None:
        """Show a header and the rows below it, in bold those that end in a marked word."""
        self.clear()
        self.setRowCount(len(rows) - 1)
        self.setColumnCount(len(rows[0]))
        bold = self.font()
        bold.setBold(True)
        for number, cells in enumerate(rows):
            for place, text in enumerate(cells):
                item = QTableWidgetItem(text)
                side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                if cells[-1] in marked:
                    item.setFont(bold)
                if number:
                    self.setItem(number - 1, place, item)
                else:
                    self.setHorizontalHeaderItem(place, item)
        self._fit_columns()
        if self._most_rows:
            self.setFixedHeight(_ROW_PX * min(len(rows), self._most_rows + 1) + 10)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share the new width among the columns."""
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Unlike Qt's own stretching, never make a column narrower than its text."""
        self.resizeColumnsToContents()
        spare = (self.viewport().width() - self.horizontalHeader().length()) // (
            self.columnCount() or 1
        )
        for place in range(self.columnCount()):
            self.setColumnWidth(place, self.columnWidth(place) + max(spare, 4))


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
