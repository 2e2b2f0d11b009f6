"""The trials in the Review step: a narrow list, or a wide table that sorts by any column."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from pursuitlab.app.readout import Summary, number
from pursuitlab.app.shelf import Item
from pursuitlab.app.window.parts.widgets import choice, column

Key = tuple[Path, int]
#: Each figure's decimals and scale.
_FIGURES = {"Loss (%)": (1, 100), "Gain H": (2, 1), "Gain V": (2, 1), "Latency (ms)": (0, 1000)}
_HEADS = ["", "Trial", "Subject", "Quality", *_FIGURES, "Marks"]
_WIDTHS_PX = [0, 72, 84, 72, 58, 50, 50, 86, 60]
_VERDICTS = ["repeat", "doubtful", "good"]
_TOP = QModelIndex()
_Index = QModelIndex | QPersistentModelIndex


class Digest(NamedTuple):
    """What the table shows of a result."""

    verdict: str
    figures: tuple[float | None, ...]


def digest_of(summary: Summary) -> Digest:
    """Return the digest of a result."""
    x, y = (summary["axes"].get(axis, {}) for axis in ("x", "y"))
    figures = x.get("pursuit_gain"), y.get("pursuit_gain"), x.get("pursuit_latency_s")
    return Digest(summary["quality"]["verdict"], (summary["quality"]["data_loss"], *figures))


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.digests: dict[Key, Digest] = {}

    def rowCount(self, _parent: _Index = _TOP) -> int:
        return len(self.items)

    def columnCount(self, _parent: _Index = _TOP) -> int:
        return len(_HEADS)

    def headerData(self, section: int, _orientation: Qt.Orientation, role: int = 0) -> str | None:
        return _HEADS[section % len(_HEADS)] if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _Index, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        item = self.items[index.row()]
        verdict, figures = self._digest(item)
        when = (item.entry.started_at or "")[:16].replace("T", " ")
        when = f"imported {when[:10]}" if item.entry.is_from_file else when
        second = item.group if item.group != item.title else "Recording file"
        brief = (
            f"{item.title} · {verdict or 'not analysed'}\n{second}\n{item.marks.lower() or when}"
        )
        texts = [
            number(v, *how) if verdict else ""
            for v, how in zip(figures, _FIGURES.values(), strict=True)
        ]
        return [brief, item.title, item.group, verdict or "no result", *texts, item.marks.lower()][
            index.column()
        ]

    def rank(self, item: Item, place: int) -> tuple[bool, object]:
        """Return what a column sorts a trial by. Trials without a value come last."""
        verdict, figures = self._digest(item)
        quality = _VERDICTS.index(verdict) if verdict else None
        value = [item.key, item.key, item.group.casefold(), quality, *figures, item.marks][place]
        return value is None, 0 if value is None else value

    def _digest(self, item: Item) -> Digest:
        return self.digests.get(item.key) or Digest(
            item.entry.verdict or "", (None,) * len(_FIGURES)
        )


class TrialList(QWidget):
    """All trials, or one subject's or file's. The arrow keys step through them."""

    #: The ``Item`` to show, or ``None``.
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._all: list[Item] = []
        self._rows = _Rows()
        self.groups = choice()
        self.groups.activated.connect(self._refill)
        self.view = QTableView(showGrid=False, wordWrap=False)
        self.view.setModel(self._rows)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.setTabKeyNavigation(False)
        self.view.verticalHeader().hide()
        self.view.selectionModel().currentRowChanged.connect(lambda: self.chosen.emit(self.current))
        self.header = self.view.horizontalHeader()
        self.header.setStretchLastSection(True)
        self.header.setHighlightSections(False)
        self.header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.header.setSortIndicatorShown(True)
        self.header.setSectionsClickable(True)
        self.header.sortIndicatorChanged.connect(self._refill)
        for place, width_px in enumerate(_WIDTHS_PX[1:], 1):
            self.view.setColumnWidth(place, width_px)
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

    def widen(self, *, is_wide: bool) -> None:
        """Show the table, or the list."""
        self.header.setVisible(is_wide)
        for place in range(len(_HEADS)):
            self.view.setColumnHidden(place, is_wide == (place == 0))
        lines = 1 if is_wide else 3
        self.view.verticalHeader().setDefaultSectionSize(lines * self.fontMetrics().height() + 10)

    def learn(self, digests: Mapping[Key, Digest]) -> None:
        """Show new results. The rows keep their order until they are sorted again."""
        self._rows.digests |= digests
        self.view.viewport().update()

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
        self._rows.beginResetModel()
        self._rows.items = self._sorted(items, self.groups.currentData())
        self._rows.endResetModel()
        keys = [item.key for item in self.items]
        if keys:
            self.view.selectRow(keys.index(key) if key in keys else len(keys) - 1)
        else:
            self.chosen.emit(None)

    def step(self, rows: int) -> None:
        """Choose an earlier or a later trial."""
        if 0 <= (wanted := self.view.currentIndex().row() + rows) < len(self.items):
            self.view.selectRow(wanted)

    def _refill(self) -> None:
        self.fill(self._all, self.groups.currentData())

    def _sorted(self, items: list[Item], group: str | None) -> list[Item]:
        listed = [item for item in items if group in (None, item.group)]
        if 0 <= (place := self.header.sortIndicatorSection()) < len(_HEADS):
            descending = self.header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            listed.sort(key=lambda item: self._rows.rank(item, place), reverse=descending)
            listed.sort(key=lambda item: self._rows.rank(item, place)[0])
        return listed
