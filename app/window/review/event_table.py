"""The table of a recording's events."""

import math
from typing import Any

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from pursuitlab.app.charts.events import EVENT_NAMES
from pursuitlab.app.readout import number
from pursuitlab.app.window.parts.tables import Rows, choose_by_rows

#: Each column's head, decimals and scale.
_NUMBERS = {
    "onset_s": ("Onset (s)", 3, 1),
    "duration_s": ("Duration (ms)", 0, 1000),
    "amplitude_deg": ("Amplitude (°)", 2, 1),
    "peak_velocity_deg_s": ("Peak (°/s)", 0, 1),
    "direction_deg": ("Direction (°)", 0, 1),
}
_HEADS = ["Event", *(head for head, *_ in _NUMBERS.values()), "Class"]


class _Rows(Rows[dict[Any, Any]]):
    def cells(self, event: dict[Any, Any]) -> list[str]:
        numbers = [
            number(None if math.isnan(event[key]) else event[key], decimals, scale)
            for key, (_, decimals, scale) in _NUMBERS.items()
        ]
        return [EVENT_NAMES[event["label"]], *numbers, event["saccade_class"]]


class EventTable(QTableView):
    """Choosing a row chooses its stretch of time."""

    chosen = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self._rows = _Rows(_HEADS)
        self.setModel(self._rows)
        choose_by_rows(self)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(self._choose)
        self.activated.connect(self._choose)

    def list_events(self, events: list[dict[Any, Any]]) -> None:
        """Show rows of ``Events.table``."""
        self._rows.fill(events)

    def _choose(self, index: QModelIndex) -> None:
        event = self._rows.items[index.row()]
        self.chosen.emit(event["onset_s"], event["onset_s"] + event["duration_s"])
