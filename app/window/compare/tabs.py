"""The ways of comparing one trial: with the controls, between groups and between visits."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QStackedWidget, QTreeWidget, QTreeWidgetItem

from pursuitlab.analysis.norms.change import Trend, trend
from pursuitlab.analysis.norms.comparison import Comparison, OnPath
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.settings import MixtureSettings, NormSettings
from pursuitlab.analysis.norms.stimuli import like
from pursuitlab.app.charts import groups, profile
from pursuitlab.app.charts.chart import Chart, Sheet
from pursuitlab.app.compare import wording
from pursuitlab.app.compare.observing import StudyObserver
from pursuitlab.app.failures import explain
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.widgets import Part, choice, column, holder, label, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage

NO_NORM = "Build or open a norm on the left, or create the demonstration study."


@dataclass(frozen=True, eq=False)
class Chosen:
    """The trial that is looked at. ``comparison`` is a reason where there is none."""

    observer: StudyObserver
    settings: NormSettings
    trial: Observation
    comparison: Comparison | str

    def alike(self, progress: OnStage, *, own: bool = False) -> list[Observation]:
        """Return the study's trials of the same stimulus, or only the subject's."""
        entries = self.observer.study.trials()
        entries = [e for e in entries if not own or e.subject == self.trial.subject]
        return like(self.trial, self.observer.observe(entries, self.settings.analysis, progress))

    def compared(self) -> Comparison:
        """Return the comparison, or raise why there is none."""
        if isinstance(self.comparison, str):
            raise PursuitLabError(self.comparison)
        return self.comparison


class Tab(QStackedWidget):
    """Pickers above a view, or above the reason why there is nothing to see."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.errand = Errand(workspace, self.say_why)
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(self.message)
        #: What stands above the view, and stays while there is only a message.
        self.pickers = holder(row())
        self._chosen: Chosen | None = None

    def show_trial(self, chosen: Chosen | None) -> None:
        """Show a trial, or wait for one. Nothing of the trial before stays in view."""
        self._chosen = chosen
        self.errand.drop()
        self.say("Working…")
        if chosen:
            self._offer(chosen)
            self.refresh()

    def refresh(self) -> None:
        """Work the view out again, off the window's thread."""
        if self._chosen:
            self.errand.start(self._work(self._chosen), self._deliver)

    def say(self, text: str) -> None:
        """Show a message instead of the view."""
        self.message.setText(text)
        self.setCurrentIndex(0)

    def say_why(self, error: Exception) -> None:
        """Show why the work came to nothing."""
        self.say("Cancelled." if isinstance(error, CancelledError) else explain(error))

    def _deliver(self, outcome: Any) -> None:
        self.setCurrentIndex(1)
        self._draw(outcome)

    def _set_pickers(self, *parts: Part) -> None:
        layout = row(*parts)
        for place, part in enumerate(parts):
            if isinstance(part, QComboBox):
                layout.setStretch(place, 1)
                part.activated.connect(self.refresh)
        self.pickers = holder(layout)

    def _offer(self, chosen: Chosen) -> None:
        """Fill the pickers for a trial."""

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        """Read the pickers, and return what another thread is to do."""
        raise NotImplementedError

    def _draw(self, outcome: Any) -> None:
        raise NotImplementedError


class ProfileTab(Tab):
    """Charts of one instant, above the last chart, of the whole trial, and a slider through it."""

    def __init__(self, workspace: Workspace, *makers: Callable[[OnPath, int], Chart]) -> None:
        super().__init__(workspace)
        self._makers = makers
        self.charts, self.timeline = ChartView(), ChartView()
        self.timeline.setFixedHeight(165)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(3)
        self.slider.setPageStep(60)
        self.slider.setAccessibleName("Time")
        self.slider.valueChanged.connect(self._slide)
        time = row(label("Time"), self.slider, grow=self.slider)
        self.addWidget(holder(column(self.charts, self.timeline, time, grow=self.charts)))

    def _slide(self) -> None:
        if not self.errand.is_running:  # Else the drawing that is under way will catch up.
            self.refresh()

    def _offer(self, chosen: Chosen) -> None:
        if isinstance(chosen.comparison, Comparison) and (gaze := chosen.comparison.gaze):
            self.slider.setMaximum(len(gaze.trace_deg) - 1)
            self.slider.setValue(profile.worst_instant(gaze))

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        instant = self.slider.value()

        def work(_progress: OnStage) -> object:
            if (gaze := chosen.compared().gaze) is None:
                raise PursuitLabError("This task has no common path. See the Measures tab.")
            return instant, [make(gaze, instant) for make in self._makers]

        return work

    def _draw(self, outcome: Any) -> None:
        instant, (*above, below) = outcome
        self.charts.draw([above])
        self.timeline.draw([[below]])
        if instant != self.slider.value():
            self.refresh()


class MeasuresTab(Tab):
    """Each measure beside its reference interval."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table, self._notes = _table(wording.MEASURE_HEADINGS), label(role="muted", wrap=True)
        self.addWidget(holder(column(self.table, self._notes, grow=self.table)))

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        parts = (wording.measure_rows, wording.pair_lines, wording.measure_notes)
        return lambda _: [part(chosen.compared()) for part in parts]

    def _draw(self, outcome: Any) -> None:
        rows, pairs, notes = outcome
        _fill(self.table, rows, ("below", "above"))
        self._notes.setText("\n".join([*pairs, *notes]))


class ParametersTab(Tab):
    """Any two measures among the controls'."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.charts, self.measures = ChartView(), (choice(), choice())
        self._set_pickers(self.measures[1], label("against"), self.measures[0])
        self.addWidget(self.charts)

    def _offer(self, chosen: Chosen) -> None:
        for default, picker in enumerate(self.measures[::-1]):
            _offer_measures(picker, chosen.trial, default)

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        names = self.measures[0].currentData(), self.measures[1].currentData()

        def work(progress: OnStage) -> Sheet:
            comparison, own = chosen.compared(), chosen.alike(progress, own=True)
            others = [trial for trial in own if trial.trial != chosen.trial.trial]
            return [[groups.parameter_region(comparison, others, _required(names))]]

        return work

    def _draw(self, outcome: Any) -> None:
        self.charts.draw(outcome)


class GroupsTab(Tab):
    """The mixture of the Volterra coefficients, between the controls and everyone else."""

    OPTIONS = (
        ("kernel", {"second": "Second kernel", "first": "First kernel"}),
        ("method", {"spice": "SPICE", "least_squares": "Least squares"}),
        ("start", {"controls": "Start from the controls", "random": "Start at random"}),
        ("axis", {"x": "Horizontal", "y": "Vertical"}),
    )

    def __init__(self, workspace: Workspace, control_group: Callable[[], str | None]) -> None:
        super().__init__(workspace)
        self.charts, self._control_group = ChartView(), control_group
        self.options = {key: choice() for key, _ in self.OPTIONS}
        for key, labels in self.OPTIONS:
            for value, text in labels.items():
                self.options[key].addItem(text, value)
        self._set_pickers(*self.options.values())
        self.addWidget(self.charts)

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        values = {key: picker.currentData() for key, picker in self.options.items()}
        settings = MixtureSettings(laguerre_alpha=chosen.settings.laguerre_alpha, **values)
        return partial(self._sheet, chosen, settings, self._control_group())

    @staticmethod
    def _sheet(
        chosen: Chosen, settings: MixtureSettings, group: str | None, tell: OnStage
    ) -> Sheet:
        from pursuitlab.analysis.norms.mixtures import fit_kernels, partition  # Slow to import.

        group, trials, code = _required_group(group), chosen.alike(tell), chosen.trial.subject
        tell("Fitting the mixtures", 1.0)
        found = partition(fit_kernels(trials, settings), group, settings)
        curve = groups.roc_curve(found.roc, "Left out")
        return [[groups.posteriors(found, code), groups.kernel_norms(found, code), curve]]

    def _draw(self, outcome: Any) -> None:
        self.charts.draw(outcome)


class ScoreTab(Tab):
    """One measure between the groups, and against the clinical score."""

    def __init__(self, workspace: Workspace, control_group: Callable[[], str | None]) -> None:
        super().__init__(workspace)
        self.charts, self.measure, self._control_group = ChartView(), choice(), control_group
        self._set_pickers(self.measure)
        self.addWidget(self.charts)

    def _offer(self, chosen: Chosen) -> None:
        _offer_measures(self.measure, chosen.trial)

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        names, group = (self.measure.currentData(),), self._control_group()
        return lambda tell: groups.measure_charts(
            chosen.alike(tell), _required(names)[0], group or ""
        )

    def _draw(self, outcome: Any) -> None:
        self.charts.draw([outcome])


class VisitsTab(Tab):
    """One measure over the subject's visits, against the other people's test-retest noise."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.charts, self.measure = ChartView(), choice()
        self.table, self.noise = _table(wording.TREND_HEADINGS), label(role="muted", wrap=True)
        self.table.setFixedHeight(130)
        self._set_pickers(self.measure)
        self.addWidget(holder(column(self.charts, self.table, self.noise, grow=self.charts)))

    def _offer(self, chosen: Chosen) -> None:
        _offer_measures(self.measure, chosen.trial)

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        names, trial = (self.measure.currentData(),), chosen.trial
        return lambda tell: trend(chosen.alike(tell), trial.person, _required(names)[0])

    def _draw(self, found: Trend) -> None:
        self.charts.draw([[groups.trend_chart(found, wording.shown(found.measure))]])
        _fill(self.table, wording.trend_rows(found), ("beyond noise",))
        self.noise.setText(wording.trend_text(found))


def _required(names: Any) -> Any:
    if None in names:
        raise PursuitLabError("This trial has no measures. Review says why.")
    return names


def _required_group(group: str | None) -> str:
    if group is None:
        raise PursuitLabError("Give the subjects groups in step 1, and choose the controls' here.")
    return group


def _offer_measures(picker: QComboBox, trial: Observation, default: int = 0) -> None:
    before, names = picker.currentData(), wording.measure_names([trial])
    picker.clear()
    for name in names:
        picker.addItem(wording.shown(name).label, name)
    picker.setCurrentIndex(names.index(before) if before in names else default)


def _table(headings: Sequence[str]) -> QTreeWidget:
    table = QTreeWidget()
    table.setRootIsDecorated(False)
    table.setHeaderLabels(list(headings))
    return table


def _fill(table: QTreeWidget, rows: Sequence[list[str]], marked: Sequence[str]) -> None:
    """Show rows, in bold those that end in a marked word."""
    table.clear()
    for cells in rows:
        item, font = QTreeWidgetItem(table, cells), table.font()
        font.setBold(cells[-1] in marked)
        for place in range(len(cells)):
            item.setFont(place, font)
    for place in range(table.columnCount() - 1):
        table.resizeColumnToContents(place)
        table.setColumnWidth(place, table.columnWidth(place) + 28)
