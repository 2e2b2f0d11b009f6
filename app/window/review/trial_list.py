"""The trials in the Review step: a narrow list, or a wide table that sorts by any column."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from pursuitlab.app.shelf import Item
from pursuitlab.app.window.parts.tables import choose_by_rows
from pursuitlab.app.window.parts.widgets import choice, column
from pursuitlab.app.window.review.trial_rows import (
    HEADS,
    LINE_PX,
    Digest,
    Key,
    ThreeLines,
    TrialRows,
)

#: With room for the arrow of the sorting. The task takes what is left.
_WIDTHS_PX = [52, 76, 0, 68, 70, 62, 62, 96, 86]


class TrialList(QWidget):
    """All trials, or one subject's or file's. The arrow keys step through them."""

    #: The ``Item`` to show, or ``None``.
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._all: list[Item] = []
        self._rows = TrialRows()
        self.groups = choice()
        self.groups.activated.connect(self._refill)
        self.view = QTableView()
        self.view.setModel(self._rows)
        self.view.setItemDelegateForColumn(0, ThreeLines(self._rows))
        choose_by_rows(self.view)
        self.view.selectionModel().currentRowChanged.connect(lambda: self.chosen.emit(self.current))
        self.header = self.view.horizontalHeader()
        self.header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.header.setSortIndicatorShown(True)
        self.header.setSectionsClickable(True)
        self.header.sortIndicatorChanged.connect(self._refill)
        for place, width_px in enumerate(_WIDTHS_PX, 1):
            self.view.setColumnWidth(place, width_px)
        for place in (0, HEADS.index("Task")):
            self.header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        self.setLayout(column(self.groups, self.view))
        self.widen(is_wide=False)

    @property
    def items(self) -> list[Item]:
        """The trials that are listed."""
        return self._rows.items

    @property
    def current(self) -> Item | None:
        """The trial that is chosen."""
        index = self.view.currentIndex()
        return self.items[index.row()] if index.isValid() else None

    @property
    def is_sorted(self) -> bool:
        """Whether the user has chosen an order."""
        return 0 <= self.header.sortIndicatorSection() < len(HEADS)

    def widen(self, *, is_wide: bool) -> None:
        """Show the table, or the list."""
        self.header.setVisible(is_wide)
        for place in range(len(HEADS)):
            self.view.setColumnHidden(place, is_wide == (place == 0))
        self.view.verticalHeader().setDefaultSectionSize((1 if is_wide else 3) * LINE_PX + 8)
        QTimer.singleShot(0, self, self._reveal)

    def sort_by_next(self) -> None:
        """Sort by the next column."""
        place = max(self.header.sortIndicatorSection(), 1) % (len(HEADS) - 1) + 1
        self.header.setSortIndicator(place, Qt.SortOrder.AscendingOrder)

    def reverse(self) -> None:
        """Sort the other way."""
        order = Qt.SortOrder(1 - self.header.sortIndicatorOrder().value)
        self.header.setSortIndicator(max(self.header.sortIndicatorSection(), 1), order)

    def unknown(self, items: list[Item]) -> list[Item]:
        """Return the trials of which nothing was learned yet."""
        return [item for item in items if item.key not in self._rows.digests]

    def learn(self, digests: Mapping[Key, Digest]) -> None:
        """Show new results. The rows keep their order until they are sorted again."""
        self._rows.digests |= digests
        self.view.viewport().update()

    def catch_up(self, digests: Mapping[Key, Digest]) -> None:
        """Show results that were stored before, and that the order should have gone by."""
        self.learn(digests)
        if digests and self.is_sorted:
            self._refill()

    def forget(self) -> None:
        """Drop what was learned, as when another study is opened."""
        self._rows.digests = {}

    def fill(self, items: list[Item], group: str | None, key: Key | None = None) -> None:
        """List a group, and choose ``key``, or the same trial as before, or the last."""
        key = key or (self.current.key if self.current else None)
        self._all = items
        self.groups.clear()
        self.groups.addItem("All trials", None)
        for name in sorted({item.group for item in items}):
            self.groups.addItem(name, name)
        self.groups.setCurrentIndex(max(self.groups.findData(group), 0))
        self._rows.fill(self._sorted(items, self.groups.currentData()))
        keys = [item.key for item in self.items]
        if keys:
            self.go_to(keys.index(key) if key in keys else len(keys) - 1)
            QTimer.singleShot(0, self, self._reveal)  # By then the rows are laid out.
        else:
            self.chosen.emit(None)

    def step(self, rows: int) -> None:
        """Choose an earlier or a later trial."""
        self.go_to(self.view.currentIndex().row() + rows)

    def go_to(self, row: int) -> None:
        """Choose the trial that is nearest to a row."""
        self.view.selectRow(max(0, min(row, len(self.items) - 1)))
        self._reveal()

    def _reveal(self) -> None:
        shown = int(self.view.isColumnHidden(0))  # Qt scrolls to no cell of a hidden column.
        self.view.scrollTo(self.view.currentIndex().siblingAtColumn(shown))

    def _refill(self) -> None:
        self.fill(self._all, self.groups.currentData())

    def _sorted(self, items: list[Item], group: str | None) -> list[Item]:
        listed = [item for item in items if group in (None, item.group)]
        if self.is_sorted:
            place = self.header.sortIndicatorSection()
            descending = self.header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            listed.sort(key=lambda item: self._rows.rank(item, place), reverse=descending)
            listed.sort(key=lambda item: self._rows.rank(item, place)[0])
        return listed
