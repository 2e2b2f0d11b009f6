"""Shows a protocol's stimuli before they are used."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.stimulus import stimulus_figures, stimulus_sheet
from pursuitlab.app.charts.task_preview import task_preview
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.saving import ask_where_to_save
from pursuitlab.app.window.parts.widgets import button, choice, column, label, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.protocols.design import RATE_HZ
from pursuitlab.protocols.preview import preview
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.records.tables.recording_table import write_table


class StimulusView(QWidget):
    """One stimulus at a time: a designed path's statistics, or a task's course in time."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._stimuli: list[Stimulus] = []
        self.choice = choice()
        self.choice.activated.connect(self._show)
        self.charts = ChartView()
        self.figures: dict[str, QLabel] = {}
        self._figures = QGridLayout()
        self._figures.setVerticalSpacing(0)
        self._save = button("Save as a table…", self._ask_where)
        self._save.setEnabled(False)
        top = row(label("Stimulus", "heading"), self.choice, self._save, grow=self.choice)
        self.setLayout(column(top, self._figures, self.charts, grow=self.charts))

    def offer(self, stimuli: list[Stimulus]) -> None:
        """List stimuli, each once, and keep showing the same place in the list."""
        index = max(self.choice.currentIndex(), 0)
        self._stimuli = list({(each.label, each.identity): each for each in stimuli}.values())
        self.choice.clear()
        self.choice.addItems([stimulus.label for stimulus in self._stimuli])
        self.choice.setCurrentIndex(min(index, len(self._stimuli) - 1))
        self._show(self.choice.currentIndex())

    def _show(self, index: int) -> None:
        stimulus = self._stimuli[index]

        def draw(looks: tuple[Sheet, dict[str, str]]) -> None:
            if stimulus is self._stimuli[self.choice.currentIndex()]:
                self._save.setEnabled(True)
                self.charts.draw(looks[0])
                self._write_figures(looks[1])

        self._workspace.in_background(lambda: _looks(stimulus), draw)

    def _write_figures(self, figures: dict[str, str]) -> None:
        while item := self._figures.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        self.figures.clear()
        for place, (name, text) in enumerate(figures.items()):
            self.figures[name] = label(text, "strong")
            self._figures.addWidget(label(name, "muted"), 0, place)
            self._figures.addWidget(self.figures[name], 1, place)

    def _ask_where(self) -> None:
        stimulus = self._stimuli[self.choice.currentIndex()]

        def save(path: Path) -> None:
            told, write = self._workspace.told, partial(_write, path, stimulus)
            self._workspace.in_background(write, lambda _: told.emit(f"Saved {path}."))

        ask_where_to_save(self, "Save", "stimulus.csv", {".csv": "Table"}, save)


def _looks(stimulus: Stimulus) -> tuple[Sheet, dict[str, str]]:
    if stimulus.task not in ("pursuit", None):
        return task_preview(stimulus)
    measured = preview(stimulus)
    return stimulus_sheet(measured, stimulus.cutoff_hz), stimulus_figures(measured)


def _write(path: Path, stimulus: Stimulus) -> None:

    time_s = stimulus.frames(RATE_HZ).time_s[:-1]
    write_table(path, time_s, target_deg=stimulus.position_deg(time_s))
