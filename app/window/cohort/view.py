"""A cohort's result: the verdict, and tabs for the classifier, the tests, the groups and notes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from pursuitlab.app.charts import cohort
from pursuitlab.app.cohort import wording
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.tables import TextTable
from pursuitlab.app.window.parts.widgets import STRETCH, column, holder, label, row, scrolled
from pursuitlab.records.result import Result

_MARGINS = (0, 8)


class CohortView(QWidget):
    """Shows one result."""

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self.verdict, self.cohort = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self._method, self._count = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.scores, self.confusion, self.selected = TextTable(7), TextTable(4), TextTable()
        self.tests, self.pairs, self.notes = TextTable(), TextTable(), label(wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.chance, self.spread, self.groups = ChartView(), ChartView(), ChartView()
        self.tests.itemSelectionChanged.connect(self._show_measure)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self._make_classification(), "Classification")
        self.tabs.addTab(self._make_tests(), "Group tests")
        self.tabs.addTab(holder(column(self.groups), margins=_MARGINS), "Groups")
        self.tabs.addTab(scrolled(holder(column(self.notes, STRETCH), margins=_MARGINS)), "")
        self.setLayout(column(self.verdict, self.cohort, self.tabs, grow=self.tabs))

    def show_result(self, result: Result) -> None:
        """Replace what is shown."""
        self.result, summary = result, result.summary
        self.verdict.setText(wording.verdict(summary))
        self.cohort.setText(wording.cohort_line(summary))
        notes = wording.notes(summary, most=40)
        self.notes.setText("\n\n".join(notes) or "Every row and column was used.")
        self.tabs.setTabText(3, f"Left out and notes ({len(notes)})")
        self.groups.draw(cohort.groups(result))
        self.tabs.setTabVisible(1, bool(summary["tests"]))
        self.tabs.setTabVisible(0, summary["accuracy"] is not None)
        if summary["accuracy"] is not None:
            self._method.setText(wording.method_line(summary))
            self.scores.list_rows(wording.score_rows(summary))
            self.confusion.list_rows(wording.confusion_rows(summary))
            self.selected.list_rows(wording.selection_rows(summary))
            self.chance.draw([[cohort.chance(result)]])
        self._count.setText(wording.differences_line(summary))
        self.tests.list_rows(wording.difference_rows(summary))
        self.tests.selectRow(0)

    def _make_classification(self) -> QWidget:
        tables = holder(column(self.scores, self.selected, grow=self.selected))
        tables.setFixedWidth(380)
        lower = row(tables, self.chance, grow=self.chance)
        return holder(column(self._method, self.confusion, lower, grow=lower), margins=_MARGINS)

    def _make_tests(self) -> QWidget:
        self.pairs.setFixedWidth(440)
        detail = holder(row(self.spread, self.pairs, grow=self.spread))
        detail.setFixedHeight(230)
        return holder(column(self._count, self.tests, detail, grow=self.tests), margins=_MARGINS)

    def _show_measure(self) -> None:
        if self.result and (chosen := self.tests.selectedItems()):
            test = self.result.summary["tests"][chosen[0].row()]
            self.spread.draw([[cohort.spread(self.result, test["measure"])]])
            self.pairs.list_rows(wording.pair_rows(test))
