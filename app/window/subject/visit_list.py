"""One subject's visits, newest first."""

from pathlib import Path

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.records.entries import Run
from pursuitlab.records.visit import Visit
from pursuitlab.records.words import counted

_COLUMNS = ["Visit", "Began", "Recorded", "Trials", "State and notes"]
_RECORDED_PX = 230


class VisitList(QTreeWidget):
    """A row for each visit, with what was run in it and its notes."""

    def __init__(self) -> None:
        super().__init__()
        self._visits: list[Visit] = []
        self.setRootIsDecorated(False)
        self.setHeaderLabels(_COLUMNS)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(2, QHeaderView.ResizeMode.Interactive)
        self.setColumnWidth(2, _RECORDED_PX)

    @property
    def current(self) -> Visit | None:
        """The visit that is chosen."""
        row = self.currentIndex().row()
        return self._visits[row] if row >= 0 else None

    def fill(self, visits: list[Visit], runs: list[Run]) -> None:
        """List visits. The choice stays unless they are others, and then it is the latest."""
        is_same = [v.id for v in reversed(visits)] == [v.id for v in self._visits]
        chosen = max(self.currentIndex().row(), 0) if is_same else 0
        self.clear()
        self._visits = visits[::-1]
        for visit in self._visits:
            recorded = dict.fromkeys(_name(run) for run in runs if run.visit == visit.id)
            state = visit.notes.state
            notes = filter(None, [" · ".join(state[:2]), " · ".join(state[2:]), visit.notes.text])
            began = f"{visit.started_at:%Y-%m-%d %H:%M}"
            cells = [str(visit.id), began, "\n".join(recorded), str(visit.trials), "\n".join(notes)]
            QTreeWidgetItem(self, cells)
        self.setCurrentIndex(self.model().index(chosen, 0))


def _name(run: Run) -> str:
    if run.imported_from:
        return f"imported: {Path(run.imported_from).name}"
    left = len(run.remaining_steps)
    unfinished = f" · {counted(left, 'trial')} left" * bool(left)
    return f"{run.protocol['name']} · {TRACKERS[run.setup['tracker']].label}{unfinished}"
