"""The Cohort step: groups of trials, their differences, and how well they can be told apart."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QProgressBar, QWidget

from pursuitlab.analysis.cohort.table import TrialTable
from pursuitlab.app.cohort import worker
from pursuitlab.app.cohort.saving import SUFFIXES
from pursuitlab.app.failures import explain
from pursuitlab.app.window.cohort.form import CohortForm
from pursuitlab.app.window.cohort.view import CohortView
from pursuitlab.app.window.parts.widgets import (
    ElidedLabel,
    button,
    card,
    column,
    holder,
    label,
    on_key,
    row,
    scrolled,
    show_text,
)
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage
from pursuitlab.records.result import Result

_STEPS = 1000
_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.parquet *.gz);;All files (*)"
_KINDS = ("Tables", "Every number", "Plots", "Plots", "Plots")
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
        self.is_busy, self._is_cancelled, self._stage = False, False, ("", 0.0)
        self.form, self.view = CohortForm(), CohortView()
        self._source = ElidedLabel("No table yet", "muted")
        self._sources = holder(
            row(button("This study", self.use_study), button("Open table…", self._ask_for_table))
        )
        self.start = button("Analyse", self.analyse, "primary")
        self.start.setToolTip("F5")
        self._save = button("Save…", self._ask_where)
        self.message = label(wrap=True)
        self._hint = label(_START, "muted")
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(self._lay_out())
        on_key(self, "F5", self.start.click)
        self.form.edited.connect(self._mark_as_stale)
        workspace.ticked.connect(self._show_progress)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.cancel)
        show_text(self.message, "")
        self._refresh()

    def use_study(self) -> None:
        """Take the open study's trials as they are now, computing missing results."""
        if self._workspace.is_recording:
            raise PursuitLabError("End the session before analysing the study's cohort.")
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

    def cancel(self) -> None:
        """Stop the work that is under way."""
        self._is_cancelled = True

    def _lay_out(self) -> QHBoxLayout:
        self._doing, self.bar = ElidedLabel(role="muted"), QProgressBar(textVisible=False)
        self.bar.setMaximum(_STEPS)
        stage = column(self._doing, self.bar)
        self._progress = holder(row(stage, button("Cancel", self.cancel), grow=stage))
        self._actions = holder(row(self.start, self._save, grow=self.start))
        form = scrolled(self.form)
        top = (label("Cohort", "title"), self._sources, self._source)
        choices = card(*top, form, self._progress, self._actions, grow=form, width=290)
        shown = holder(column(self._hint, self.view))
        results = card(self.message, shown, grow=shown)
        return row(choices, results, grow=results)

    def _run(self, stage: str, work: Callable[[OnStage], _T], then: Callable[[_T], object]) -> None:
        def finish(proceed: Callable[[], object]) -> None:
            self.is_busy = False
            proceed()
            self._refresh()

        if self.is_busy:
            return
        self.is_busy, self._is_cancelled, self._stage = True, False, (stage, 0.0)
        show_text(self.message, "")
        self._refresh()
        self._workspace.in_background(
            lambda: work(self._hear),
            lambda outcome: finish(lambda: then(outcome)),
            lambda error: finish(lambda: self._fail(error)),
        )

    def _hear(self, stage: str, fraction: float) -> None:
        if self._is_cancelled:
            raise CancelledError
        self._stage = stage or self._stage[0], fraction

    def _show_progress(self) -> None:
        if self.is_busy:
            self._doing.setText("Cancelling…" if self._is_cancelled else f"{self._stage[0]}…")
            self.bar.setValue(round(self._stage[1] * _STEPS))

    def _fail(self, error: Exception) -> None:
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
        has_result = self.view.result is not None
        self._hint.setVisible(not (has_result or self.is_busy))
        self.view.setVisible(has_result)
        self._progress.setVisible(self.is_busy)
        self._actions.setVisible(not self.is_busy)
        self._sources.setEnabled(not self.is_busy)
        self._save.setEnabled(has_result)
        for widget in (self.form, self.start):
            widget.setEnabled(self.table is not None and not self.is_busy)
        self._show_progress()

    def _ask_for_table(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open a table of trials", "", _TABLES)[0]:
            self.open_table(Path(path))

    def _ask_where(self) -> None:
        kinds = {f"{kind} (*{end})": end for kind, end in zip(_KINDS, SUFFIXES, strict=True)}
        dialog = QFileDialog(self, "Save the result", "cohort", ";;".join(kinds))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIXES[0])
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
        dialog.fileSelected.connect(lambda path: self.save(Path(path)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
