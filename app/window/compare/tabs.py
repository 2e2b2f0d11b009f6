"""The ways of comparing one trial: with the controls, between groups and between visits."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider

from pursuitlab.analysis.norms.change import Trend, trend
from pursuitlab.analysis.norms.comparison import Comparison, OnPath
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.settings import MixtureSettings
from pursuitlab.app.charts import groups, profile
from pursuitlab.app.charts.chart import Chart, Sheet
from pursuitlab.app.compare import wording
from pursuitlab.app.window.compare.tab import ChartTab, Chosen, Tab
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.tables import TextTable
from pursuitlab.app.window.parts.widgets import choice, column, holder, label, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage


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
        self.table, self._notes = TextTable(), label(role="muted", wrap=True)
        self.addWidget(holder(column(self.table, self._notes, grow=self.table)))

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        parts = (wording.measure_rows, wording.pair_lines, wording.measure_notes)
        return lambda _: [part(chosen.compared()) for part in parts]

    def _draw(self, outcome: Any) -> None:
        rows, pairs, notes = outcome
        self.table.list_rows([wording.MEASURE_HEADINGS, *rows], ("below", "above"))
        self._notes.setText("\n".join([*pairs, *notes]))


class ParametersTab(ChartTab):
    """Any two measures among the controls'."""

    def __init__(self, workspace: Workspace) -> None:
        self.measures = choice(), choice()
        super().__init__(workspace, self.measures[1], label("against"), self.measures[0])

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


class GroupsTab(ChartTab):
    """The mixture of the Volterra coefficients, between the controls and everyone else."""

    OPTIONS = (
        ("kernel", {"second": "Second kernel", "first": "First kernel"}),
        ("method", {"spice": "SPICE", "least_squares": "Least squares"}),
        ("start", {"controls": "Start from the controls", "random": "Start at random"}),
        ("axis", {"x": "Horizontal", "y": "Vertical"}),
    )

    def __init__(self, workspace: Workspace, control_group: Callable[[], str | None]) -> None:
        self._control_group = control_group
        self.options = {key: choice() for key, _ in self.OPTIONS}
        for key, labels in self.OPTIONS:
            for value, text in labels.items():
                self.options[key].addItem(text, value)
        super().__init__(workspace, *self.options.values())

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


class ScoreTab(ChartTab):
    """One measure between the groups, and against the clinical score."""

    def __init__(self, workspace: Workspace, control_group: Callable[[], str | None]) -> None:
        self.measure, self._control_group = choice(), control_group
        super().__init__(workspace, self.measure)

    def _offer(self, chosen: Chosen) -> None:
        _offer_measures(self.measure, chosen.trial)

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        names, group = (self.measure.currentData(),), self._control_group()
        return lambda tell: [
            groups.measure_charts(chosen.alike(tell), _required(names)[0], group or "")
        ]


class VisitsTab(Tab):
    """One measure over the subject's visits, against the other people's test-retest noise."""

    def __init__(self, workspace: Workspace) -> None:
        self.charts, self.measure = ChartView(), choice()
        super().__init__(workspace, self.measure)
        self.table, self.noise = TextTable(4), label(role="muted", wrap=True)
        self.addWidget(holder(column(self.charts, self.table, self.noise, grow=self.charts)))

    def _offer(self, chosen: Chosen) -> None:
        _offer_measures(self.measure, chosen.trial)

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        names, trial = (self.measure.currentData(),), chosen.trial
        return lambda tell: trend(chosen.alike(tell), trial.person, _required(names)[0])

    def _draw(self, found: Trend) -> None:
        self.charts.draw([[groups.trend_chart(found, wording.shown(found.measure))]])
        rows = [wording.TREND_HEADINGS, *wording.trend_rows(found)]
        self.table.list_rows(rows, ("beyond noise",))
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
