"""Shows a protocol's stimuli before they are used."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QGridLayout, QLabel, QWidget

from pursuitlab.app.charts.stimulus import stimulus_figures, stimulus_sheet
from pursuitlab.app.window.chart_view import ChartView
from pursuitlab.app.window.widgets import button, choice, column, label, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.protocols.preview import Preview, preview
from pursuitlab.protocols.stimulus import Stimulus


class StimulusView(QWidget):
    """One stimulus at a time: its path, spectrum, histogram and speeds."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._stimuli: list[Stimulus] = []
        self._preview: Preview | None = None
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
        self._stimuli = list({stimulus.identity: stimulus for stimulus in stimuli}.values())
        self.choice.clear()
        self.choice.addItems([stimulus.label for stimulus in self._stimuli])
        self.choice.setCurrentIndex(min(index, len(self._stimuli) - 1))
        self._show(self.choice.currentIndex())

    def _show(self, index: int) -> None:
        stimulus = self._stimuli[index]

        def draw(looks: Preview) -> None:
            if stimulus is self._stimuli[self.choice.currentIndex()]:
                self._preview = looks
                self._save.setEnabled(True)
                self.charts.draw(stimulus_sheet(looks, stimulus.cutoff_hz))
                self._write_figures(stimulus_figures(looks))

        self._workspace.in_background(lambda: preview(stimulus), draw)

    def _write_figures(self, figures: dict[str, str]) -> None:
        for place, (name, text) in enumerate(figures.items()):
            if name not in self.figures:
                self.figures[name] = label(role="strong")
                self._figures.addWidget(label(name, "muted"), 0, place)
                self._figures.addWidget(self.figures[name], 1, place)
            self.figures[name].setText(text)

    def _ask_where(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save", "stimulus.csv", "Tables (*.csv)")
        if name and (looks := self._preview):
            self._workspace.in_background(lambda: _write(Path(name), looks))


def _write(path: Path, looks: Preview) -> None:
    from pursuitlab.records.table import write_table  # Slow to import, and seldom needed here.

    write_table(path, looks.time_s, target_deg=looks.position_deg)
