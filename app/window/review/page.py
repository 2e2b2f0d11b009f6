"""Step 5: any trial of the study or of an opened file, with its fits."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from pursuitlab.app.analysing.jobs import Job, Progress, refitted
from pursuitlab.app.charts.traces import View
from pursuitlab.app.lab import TrialSaved
from pursuitlab.app.readout import Summary
from pursuitlab.app.shelf import Item, Shelf
from pursuitlab.app.window.compare.norm_verdict import NormVerdict
from pursuitlab.app.window.parts.dialogs import ask_for_reason
from pursuitlab.app.window.parts.result_panel import ResultPanel
from pursuitlab.app.window.parts.widgets import (
    ElidedLabel,
    button,
    card,
    column,
    guarded,
    hint,
    label,
    on_key,
    row,
    scrolled,
    title_row,
)
from pursuitlab.app.window.review.pooled_blocks import PooledBlocks
from pursuitlab.app.window.review.refit import Changes, ask_to_refit, restating_jobs
from pursuitlab.app.window.review.tabs import PARAMETERS, ReviewTabs
from pursuitlab.app.window.review.trial_list import TrialList
from pursuitlab.app.window.review.trial_rows import Digest, Key, digest_of
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.recording import Recording
from pursuitlab.records.result import Result
from pursuitlab.records.sources import RecordingFile
from pursuitlab.records.study import Study

_LIST_PX, _PANEL_PX, _TABLE_PX = 214, 300, 760
_PAGE_ROWS = 10
#: The narrow list looks up the tasks of this many imported trials, the latest first.
_MOST_NAMED = 300


class ReviewPage(QWidget):
    """Shows the chosen trial, and analyses it first if its result is missing or out of date."""

    def __init__(self, workspace: Workspace, choose_files: Callable[[], None]) -> None:
        super().__init__()
        self._workspace, self._shelf = workspace, Shelf()
        self._item: Item | None = None
        self._recording: Recording | None = None
        self._result: Result | None = None
        self._job: Job | None = None
        self._follow_subject = True
        self._last_reason = ""
        self.blocks = PooledBlocks(workspace, self._shelf, self)
        self.trials = TrialList()
        self.tabs = ReviewTabs(workspace, self._other_summaries)
        self.comparison = NormVerdict(workspace)
        self.panel = ResultPanel(self.comparison, selectable=True)
        self.headline = ElidedLabel(role="title")
        self._stack = QStackedWidget()
        self._stack.addWidget(hint("Record a trial, or open a recording file, to review it here."))
        self._stack.addWidget(self.tabs)
        centre = card(self._stack)
        self.table = button("Table (T)", self._toggle_table)
        self._keys = label("S sorts by the next column, and R reverses the order.", "muted")
        self._keys.hide()
        below = row(self.table, button("Open…", choose_files), self._keys, grow=self._keys)
        self._left = card(self.trials, below, width=_LIST_PX)
        self._right = card(scrolled(self.panel), width=_PANEL_PX)
        body = row(self._left, centre, self._right, grow=centre)
        top = title_row(self.headline, *self._make_buttons())
        self.setLayout(column(top, body, grow=body))
        self._connect()
        self._choose(None)

    def _make_buttons(self) -> list[QWidget]:
        self.refit = button("Refit… (F)", self._ask_for_settings)
        self.exclude = button("", self._toggle_exclusion)
        self.save = button("Save plot…", self.tabs.ask_to_save)
        self.analyse_all = button("Analyse all listed", self._analyse_listed)
        return [self.refit, self.exclude, self.save, self.analyse_all]

    def _connect(self) -> None:
        self.trials.chosen.connect(self._choose)
        self.tabs.events.corrected.connect(self._list)
        self.blocks.changed.connect(self._draw)
        self.panel.models_changed.connect(self._draw)
        self.tabs.tabs.currentChanged.connect(self._enable_buttons)
        self._workspace.heard.connect(self._hear)
        self._workspace.study_changed.connect(self.trials.forget)
        self._workspace.study_changed.connect(self._list)
        self._workspace.subject_changed.connect(lambda: setattr(self, "_follow_subject", True))
        keys = {"F": self.refit.click, "X": self.exclude.click, "Ctrl+S": self.save.click}
        keys |= {"T": self.table.click, "S": self._sort, "R": self.trials.reverse}
        keys |= {"Left": partial(self.tabs.step, -1), "Right": partial(self.tabs.step, 1)}
        for key, action in keys.items():
            on_key(self, key, action)
        rows = {"Up": -1, "Down": 1, "PgUp": -_PAGE_ROWS, "PgDown": _PAGE_ROWS}
        for key, count in (rows | {"Home": -sys.maxsize, "End": sys.maxsize}).items():
            on_key(self, key, partial(self.trials.step, count), repeats=True)

    @guarded
    def showEvent(self, _event: object) -> None:
        """List what was recorded meanwhile."""
        self._list()
        self.trials.view.setFocus()

    def show_file(self, file: RecordingFile) -> None:
        """Add a file to the list and show its first trial."""
        self._shelf.add(file)
        self._follow_subject = False
        self._workspace.step_wanted.emit("Review")
        self.trials.fill(self._items(), None, (file.path, 1))
        self._look_up()

    def _items(self) -> list[Item]:
        study, running = self._workspace.study, self._workspace.running_trial
        return [item for item in self._shelf.items(study) if item.key != running]

    def _list(self) -> None:
        if self.isVisible():
            shown = self.trials.groups.currentData()
            group = self._workspace.subject if self._follow_subject else shown
            self._follow_subject = False
            self.trials.fill(self._items(), group)
            self._look_up()

    def _toggle_table(self) -> None:
        """Let the table take the panel's room, or give it back."""
        is_wide = not self._right.isHidden()
        # What gives way goes first, or the window would grow to hold both.
        for part in (self._right, self._keys, self.tabs.tabs):
            part.hide()
        self._left.setFixedWidth(_TABLE_PX if is_wide else _LIST_PX)
        self._keys.setVisible(is_wide)
        for part in (self._right, self.tabs.tabs):
            part.setHidden(is_wide)
        self.table.setText("List (T)" if is_wide else "Table (T)")
        self.trials.widen(is_wide=is_wide)
        self._look_up()

    def _sort(self) -> None:
        if self._right.isHidden():
            self.trials.sort_by_next()
        else:
            self._toggle_table()

    def _look_up(self) -> None:
        """Read what the list lacks: every figure to show or sort by, or else the files' tasks."""
        if self._right.isHidden() or self.trials.is_sorted:
            items = self._items()
        else:
            items = [item for item in self.trials.items if item.entry.is_from_file][-_MOST_NAMED:]
        items = self.trials.unknown(items)

        def digests() -> dict[Key, Digest]:
            return {i.key: digest_of(found) for i in items if (found := self._shelf.summary(i))}

        if items:
            self._workspace.in_background(digests, self.trials.catch_up)

    def _choose(self, item: Item | None) -> None:
        self._item, self._recording, self._result, self._job = item, None, None, None
        self.blocks.follow(None, None)
        self._enable_buttons()
        self.comparison.show_trial(None)
        if item is None:
            self.headline.setText("Review")
            self._stack.setCurrentIndex(0)
            self.panel.show_message("No trial", "A trial's quality and measures appear here.")
        else:
            self._workspace.in_background(partial(self._load, item), partial(self._show, item))

    def _load(self, item: Item) -> tuple[Recording, Result | None, Job, bool] | None:
        if item is not self._item:  # The user has stepped on.
            return None
        shelf = self._shelf
        recording = item.source.recording(item.entry.id)
        return recording, shelf.result(item), shelf.job(item), shelf.is_current(item)

    def _show(self, item: Item, loaded: tuple[Recording, Result | None, Job, bool] | None) -> None:
        if loaded is None or item is not self._item:
            return
        self._recording, self._result, self._job, is_current = loaded
        self.comparison.show_trial(self._recording)
        if not is_current:
            self._workspace.lab.analyse(replace(self._job, stepwise=True))
        entry = item.entry
        self.headline.setText(" · ".join(dict.fromkeys([item.group, entry.label])))
        self._stack.setCurrentIndex(1)
        self._enable_buttons()
        self._draw()

    def _draw(self) -> None:
        if self._item is None or self._recording is None:
            return
        self.blocks.follow(self._item, self._result)
        pooled = self.blocks.pooled
        if self._result is None:
            self.panel.show_message(self._item.title, "Measuring…", self._item.marks)
        else:
            entry = self._item.entry
            title = self._item.title + f" · viewing {entry.exposure}" * bool(entry.exposure)
            self.panel.show_summary(title, self._result.summary, entry.interruption)
            self.panel.show_pooled(pooled.task, pooled.waiting)
        self.tabs.show_view(View(self._recording, self._result, self.panel.models), pooled.results)
        self._enable_buttons()

    def _hear(self, news: object) -> None:
        if isinstance(news, TrialSaved):
            self._list()
        if not isinstance(news, Progress):
            return
        self._shelf.hear(news)
        key = news.job.source, news.job.trial
        if news.result:
            self.trials.learn({key: digest_of(news.result.summary)})
        if self._item is None or key != self._item.key:
            return
        if news.result is None:
            self.panel.show_message(self._item.title, f"Not analysed: {news.error}")
        elif news.done or self._result is None or not self._result.summary["finished"]:
            self._result, self._job = news.result, replace(news.job, stepwise=False)
            self._draw()

    def _enable_buttons(self) -> None:
        item, is_loaded = self._item, self._recording is not None
        self.refit.setEnabled(is_loaded)
        self.save.setEnabled(is_loaded and self.tabs.name != PARAMETERS)
        self.exclude.setEnabled(item is not None and isinstance(item.source, Study))
        self.exclude.setText("Include (X)" if item and item.entry.excluded else "Exclude… (X)")
        self.analyse_all.setEnabled(item is not None)

    def _other_summaries(self) -> Callable[[], list[Summary]]:
        others = [i for i in self.trials.items if i is not self._item and not i.entry.excluded]
        return lambda: list(filter(None, map(self._shelf.summary, others)))

    def _ask_for_settings(self) -> None:
        assert self._job is not None
        assert self._item is not None
        job, item = self._job, self._item

        def refit(changes: Changes, is_for_all: bool) -> None:
            self._result = None
            self._draw()
            self._workspace.lab.analyse(replace(job, stepwise=True, **changes))
            task = changes["settings"].task
            if is_for_all:
                others = [other for other in self.trials.items if other.key != item.key]
                anew = partial(refitted, **changes, keeps_task=task == job.settings.task)
                self._queue(lambda: [anew(self._shelf.job(other)) for other in others])
            elif task != job.settings.task:
                jobs = partial(restating_jobs, self._shelf, item, task)
                self._workspace.in_background(jobs, self.blocks.expect)

        ask_to_refit(self, item, job, refit)

    def _analyse_listed(self) -> None:
        items, shelf = self.trials.items, self._shelf
        self._queue(lambda: [shelf.job(item) for item in items if not shelf.is_current(item)])

    def _queue(self, make_jobs: Callable[[], list[Job]]) -> None:
        def submit(jobs: list[Job]) -> None:
            self._workspace.lab.analyse(*jobs)
            if not jobs:
                self._workspace.told.emit("No listed trial is left to analyse.")

        self._workspace.in_background(make_jobs, submit)

    def _toggle_exclusion(self) -> None:
        assert self._item is not None
        assert isinstance(self._item.source, Study)
        study, entry = self._item.source, self._item.entry

        def mark(reason: str | None) -> None:
            self._last_reason = reason or self._last_reason
            self._workspace.in_background(
                lambda: study.exclude(entry.id, reason), lambda _: self._list()
            )

        if entry.excluded:
            mark(None)
        else:
            hint = f"{self._item.title} stays in the study, and can be included again."
            ask_for_reason(self, "Exclude", hint, mark, self._last_reason)
