"""The ways of looking at one trial: a tab for each sheet of charts, and the parameters."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from pursuitlab.app import readout
from pursuitlab.app.charts import responses, traces
from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.cloud import cloud, quantities
from pursuitlab.app.charts.tasks import task_sheet
from pursuitlab.app.readout import Summary
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.saving import ask_where_to_save
from pursuitlab.app.window.parts.widgets import choice, column, holder, label, row, set_role
from pursuitlab.app.window.review.events_view import EventsView
from pursuitlab.app.window.review.parameter_tree import ParameterTree
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.result import Result

SHEETS: dict[str, Callable[[traces.View], Sheet]] = {
    "Traces": traces.traces,
    "Residuals": traces.residuals,
    "Frequency": responses.frequency_response,
    "Step": responses.step_response,
    "Nonlinear": responses.nonlinearities,
}
EVENTS, CLOUD, PARAMETERS = "Events", "Across trials", "Parameters"
TASK, POOLED = "Task", "Pooled"
_PICTURES = {".png": "PNG", ".svg": "SVG", ".pdf": "PDF"}
_ROOMY_TABS = 9
_OF_MODELS = ("Residuals", "Frequency", "Step", "Nonlinear", PARAMETERS)


class ReviewTabs(QWidget):
    """Draws only the tab that is showing. ``other_summaries`` is called off the window's thread."""

    def __init__(
        self, workspace: Workspace, other_summaries: Callable[[], Callable[[], list[Summary]]]
    ) -> None:
        super().__init__()
        self._workspace, self._other_summaries = workspace, other_summaries
        self.view: traces.View | None = None
        self._pooled: Sequence[Result] = ()
        #: The tab that the user chose last, to return to with the next trial that has it.
        self._wanted: str | None = None
        self.tabs = QTabBar(expanding=False)
        self.charts = {name: ChartView() for name in [TASK, POOLED, *SHEETS, CLOUD]}
        self.quantities = choice(), choice()
        self.parameters = ParameterTree()
        self._stack = QStackedWidget()
        x_choice, y_choice = self.quantities
        pickers = row(y_choice, label("against"), x_choice)
        pickers.setStretch(0, 1)
        pickers.setStretch(2, 1)
        self.events = EventsView(workspace)
        pages: dict[str, QWidget] = {name: self.charts[name] for name in (TASK, POOLED, "Traces")}
        pages |= {EVENTS: self.events, **self.charts, PARAMETERS: self.parameters}
        pages[CLOUD] = holder(column(pickers, self.charts[CLOUD], grow=self.charts[CLOUD]))
        for name, page in pages.items():
            self.tabs.addTab(name)
            self._stack.addWidget(page)
        for picker in self.quantities:
            picker.activated.connect(self._draw_cloud)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self._offer_tabs()
        self.tabs.currentChanged.connect(self._turn)
        self.setLayout(column(self.tabs, self._stack))

    @property
    def name(self) -> str:
        """The tab that is showing."""
        return self.tabs.tabText(self.tabs.currentIndex())

    def show_view(self, view: traces.View, pooled: Sequence[Result] = ()) -> None:
        """Show a trial, with the blocks of its task. The zoom stays while only models change."""
        before, self.view, self._pooled = self.view, view, pooled
        same = (
            before is not None and before.recording is view.recording and before.unit == view.unit
        )
        name = self.name
        self._offer_tabs()
        self._draw(keep_zoom=same and self.name == name == "Traces")

    def show_tab(self, name: str) -> None:
        """Show the tab of that name."""
        self.tabs.setCurrentIndex(self._names.index(name))

    def step(self, tabs: int) -> None:
        """Show an earlier or a later tab."""
        offered = [index for index in range(self.tabs.count()) if self.tabs.isTabVisible(index)]
        place = offered.index(self.tabs.currentIndex()) + tabs
        self.tabs.setCurrentIndex(offered[place % len(offered)])

    def ask_to_save(self) -> None:
        """Save the charts that are showing."""
        ask_where_to_save(self, "Save the plot", self.name.lower(), _PICTURES, self.save)

    def save(self, path: Path) -> None:
        """Save the charts that are showing, under a heading that names the trial."""
        assert self.view is not None
        result = self.view.result
        sheet = self.events.sheet if self.name == EVENTS else self.charts[self.name].sheet
        title = readout.heading(result.summary) if result else self.view.recording.name
        title += f" · pooled over {len(self._pooled)} trials" * (self.name == POOLED)

        def write() -> None:
            from pursuitlab.app.charts.figure import save_sheets  # Slow to import.

            save_sheets(path, [(title, sheet)])

        self._workspace.in_background(write, lambda _: self._workspace.told.emit(f"Saved {path}."))

    @property
    def _names(self) -> list[str]:
        return [self.tabs.tabText(index) for index in range(self.tabs.count())]

    def _turn(self) -> None:
        self._wanted = self.name
        self._draw(keep_zoom=False)

    def _offer_tabs(self) -> None:
        """Hide the tabs that mean nothing for the trial's task."""
        summary = self.view.result.summary if self.view and self.view.result else None
        hidden = [] if self._pooled else [POOLED]
        hidden += [] if summary and readout.is_clinical(summary) else [TASK]
        hidden += _OF_MODELS if summary and not readout.pursuit_axes(summary) else []
        offered = [name for name in self._names if name not in hidden]
        with QSignalBlocker(self.tabs):
            for index, name in enumerate(self._names):
                # Qt forgets to lay the tabs out if the last call changes nothing.
                if self.tabs.isTabVisible(index) != (name in offered):
                    self.tabs.setTabVisible(index, name in offered)
            self.show_tab(self._wanted if self._wanted and self._wanted in offered else offered[0])
        set_role(self.tabs, "crowded" * (len(offered) > _ROOMY_TABS))
        self._stack.setCurrentIndex(self.tabs.currentIndex())

    def _draw(self, *, keep_zoom: bool) -> None:
        if self.view is None:
            return
        summary = self.view.result.summary if self.view.result else None
        if self.name in SHEETS:
            self.charts[self.name].draw(SHEETS[self.name](self.view), keep_zoom=keep_zoom)
        elif self.name in (TASK, POOLED):
            pooled = self._pooled if self.name == POOLED else ()
            self.charts[self.name].draw(task_sheet(self.view, pooled))
        elif self.name == EVENTS:
            self.events.show_recording(self.view.recording)
        elif self.name == PARAMETERS:
            self.parameters.show_summary(summary)
        elif summary and summary["finished"]:
            self._offer_quantities(summary)
            self._draw_cloud()
        else:
            self.charts[CLOUD].draw([])

    def _offer_quantities(self, summary: Summary) -> None:
        names = list({name: 0 for axis in summary["axes"] for name in quantities(summary, axis)})
        for picker, default in zip(self.quantities, (1, 0), strict=True):
            before = picker.currentText()
            picker.clear()
            picker.addItems(names)
            picker.setCurrentIndex(names.index(before) if before in names else default)

    def _draw_cloud(self) -> None:
        view = self.view
        if view is None or view.result is None:
            return
        summary = view.result.summary
        labels = self.quantities[0].currentText(), self.quantities[1].currentText()
        others = self._other_summaries()
        self._workspace.in_background(
            lambda: cloud(summary, others(), labels),
            lambda sheet: self.charts[CLOUD].draw(sheet) if view is self.view else None,
        )
