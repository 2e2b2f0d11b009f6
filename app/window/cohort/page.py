"""The Cohort step: groups of trials, their differences, and how well they can be told apart."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QFileDialog, QVBoxLayout, QWidget

from pursuitlab.analysis.cohort.table import TrialTable
from pursuitlab.app.cohort import worker
from pursuitlab.app.cohort.saving import SUFFIXES
from pursuitlab.app.failures import explain
from pursuitlab.app.window.cohort.form import CohortForm
from pursuitlab.app.window.cohort.view import CohortView
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.progress import ProgressRow
from pursuitlab.app.window.parts.saving import ask_where_to_save
from pursuitlab.app.window.parts.widgets import (
    ElidedLabel,
    button,
    card,
    column,
    hint,
    holder,
    label,
    on_key,
    row,
    scrolled,
    show_text,
    title_row,
)
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage
from pursuitlab.records.result import Result

_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.parquet *.gz);;All files (*)"
_KINDS = dict(zip(SUFFIXES, ("Tables", "Every number", "Plots", "Plots", "Plots"), strict=True))
_START = (
    "Compare groups of people, and see how well their trials tell them apart.\n\n"
    "Choose This study, or open any table with a row for each trial,\n"
    "a column for the person and columns of measures."
)
_NEXT = "Choose the person's column and where the groups come from, then press Analyse."
_T = TypeVar("_T")


class CohortPage(QWidget):
    """One piece of work runs at a time, in a process, and can be cancelled."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.worker = workspace, worker.Worker()
        self.table: TrialTable | None = None
        self.errand = Errand(workspace, self._fail)
        self.progress = ProgressRow(self.errand)
        self.form, self.view = CohortForm(), CohortView()
        self._source = ElidedLabel("No table yet", "muted")
        self._sources = holder(
            row(button("This study", self.use_study), button("Open table…", self._ask_for_table))
        )
        self.start = button("Analyse (F5)", self.analyse, "primary")
        self._save = button("Save…", self._ask_where)
        self.message = label(wrap=True)
        self._hint = hint(_START)
        self.setLayout(self._lay_out())
        on_key(self, "F5", self.start.click)
        self.form.edited.connect(self._mark_as_stale)
        show_text(self.message, "")
        self._refresh()

    def use_study(self) -> None:
        """Take the open study's trials as they are now, computing missing results."""
        self._workspace.require_rest("analysing the study's cohort")
        study = self._workspace.require_study()
        self._run("Reading the study", partial(self.worker.read_study, study), self._take_table)

    def open_table(self, path: Path) -> None:
        """Take a file's rows."""
        self._run("Reading the table", partial(self.worker.read_file, path), self._take_table)

    def analyse(self) -> None:
        """Answer what the form asks."""
        if self.table is None or (method := self.form.method.settings()) is None:
            return
        try:
            work = partial(self.worker.examine, self.table, self.form.question(), method)
        except PursuitLabError as error:
            self._fail(error)
        else:
            self.view.result = None
            self._run("Starting", work, self._take_result)

    def save(self, path: Path) -> None:
        """Save the result in the form that the name ends in."""
        if result := self.view.result:
            work = partial(self.worker.save, result, path)
            self._run("Saving", work, lambda _: show_text(self.message, f"Saved {path}.", "good"))

    def _lay_out(self) -> QVBoxLayout:
        form = scrolled(self.form)
        actions = row(self.start, self._save, grow=self.start)
        choices = card(self._sources, self._source, form, actions, grow=form, width=300)
        shown = holder(column(self._hint, self.view))
        results = card(self.message, shown, self.progress, grow=shown)
        body = row(choices, results, grow=results)
        return column(title_row(label("Cohort", "title")), body, grow=body)

    def _run(self, stage: str, work: Callable[[OnStage], _T], then: Callable[[_T], object]) -> None:
        def finish(outcome: _T) -> None:
            then(outcome)
            self._refresh()

        if not self.errand.is_running:
            self.errand.start(work, finish)
            self.progress.show_stage(stage)
            show_text(self.message, "")
            self._refresh()

    def _fail(self, error: Exception) -> None:
        self._refresh()
        if isinstance(error, CancelledError):
            show_text(self.message, "Cancelled.", "muted")
            return
        text = explain(error).removeprefix(f"{self.table.source}: " if self.table else "")
        show_text(self.message, text, "repeat")

    def _take_table(self, table: TrialTable) -> None:
        self.table, self.view.result = table, None
        self._source.setText(f"{Path(table.source).name}: {table.rows} rows")
        self._hint.setText(_NEXT)
        self.form.offer(table)

    def _take_result(self, result: Result) -> None:
        self._hint.hide()
        self.view.show()
        self.view.show_result(result)

    def _mark_as_stale(self) -> None:
        if self.view.result:
            show_text(self.message, "The choices have changed. Press Analyse again.", "doubtful")

    def _refresh(self) -> None:
        has_result, is_busy = self.view.result is not None, self.errand.is_running
        self._hint.setVisible(not (has_result or is_busy))
        self.view.setVisible(has_result)
        self._sources.setEnabled(not is_busy)
        self._save.setEnabled(has_result and not is_busy)
        for widget in (self.form, self.start):
            widget.setEnabled(self.table is not None and not is_busy)

    def _ask_for_table(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open a table of trials", "", _TABLES)[0]:
            self.open_table(Path(path))

    def _ask_where(self) -> None:
        ask_where_to_save(self, "Save the result", "cohort", _KINDS, self.save)
