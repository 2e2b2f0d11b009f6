"""The table of a recording's events."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from pursuitlab.app.charts.events import EVENT_NAMES
from pursuitlab.app.readout import number

#: Each column's head, decimals and scale.
_NUMBERS = {
    "onset_s": ("Onset (s)", 3, 1),
    "duration_s": ("Duration (ms)", 0, 1000),
    "amplitude_deg": ("Amplitude (°)", 2, 1),
    "peak_velocity_deg_s": ("Peak (°/s)", 0, 1),
    "direction_deg": ("Direction (°)", 0, 1),
}
_HEADS = ["Event", *(head for head, *_ in _NUMBERS.values()), "Class"]
_TOP = QModelIndex()
_Index = QModelIndex | QPersistentModelIndex


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.events: list[dict[Any, Any]] = []

    def rowCount(self, _parent: _Index = _TOP) -> int:
        return len(self.events)

    def columnCount(self, _parent: _Index = _TOP) -> int:
        return len(_HEADS)

    def headerData(self, section: int, _orientation: Qt.Orientation, role: int = 0) -> str | None:
        return _HEADS[section % len(_HEADS)] if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _Index, role: int = 0) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        event = self.events[index.row()]
        numbers = [
            number(None if math.isnan(event[key]) else event[key], decimals, scale)
            for key, (_, decimals, scale) in _NUMBERS.items()
        ]
        return [EVENT_NAMES[event["label"]], *numbers, event["saccade_class"]][index.column()]


class EventTable(QTableView):
    """Choosing a row chooses its stretch of time."""

    chosen = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self._rows = _Rows()
        self.setModel(self._rows)
        self.setShowGrid(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(self._choose)

    def list_events(self, events: list[dict[Any, Any]]) -> None:
        """Show rows of ``Events.table``."""
        self._rows.beginResetModel()
        self._rows.events = events
        self._rows.endResetModel()

    def _choose(self, index: QModelIndex) -> None:
        event = self._rows.events[index.row()]
        self.chosen.emit(event["onset_s"], event["onset_s"] + event["duration_s"])
