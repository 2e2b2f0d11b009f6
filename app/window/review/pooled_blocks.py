"""Keeps the results of the shown trial's other blocks at hand, for its pooled measures."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from pursuitlab.analysis.tasks.pooling import pool_blocks
from pursuitlab.analysis.tasks.table import TASKS, TaskSummary
from pursuitlab.app.analysing.blocks import pooled_with, same_visit
from pursuitlab.app.analysing.jobs import Job, Progress
from pursuitlab.app.shelf import Item, Shelf
from pursuitlab.app.window.review.trial_rows import Key
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.result import Result

#: Results that arrive within this time are pooled together once.
_PATIENCE_MS = 400


@dataclass(frozen=True, eq=False)
class Pooled:
    """The blocks of one task. There are none while some of the visit's trials are ``waiting``."""

    results: list[Result]
    task: TaskSummary | None = None
    waiting: int = 0


class PooledBlocks(QObject):
    """Follows one trial, and has the rest of its visit or file analysed if need be."""

    changed = Signal()

    def __init__(self, workspace: Workspace, shelf: Shelf, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace, self._shelf = workspace, shelf
        self.pooled = Pooled([])
        self._shown: tuple[Item, Result] | None = None
        #: The trials whose analysis is under way, and those whose analysis failed.
        self._asked: set[Key] = set()
        self._failed: set[Key] = set()
        self._timer = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._timer.timeout.connect(self._gather)
        workspace.heard.connect(self._hear)

    def follow(self, item: Item | None, result: Result | None) -> None:
        """Pool around this trial from now on."""
        before, self._shown = self._shown, None
        if item and result and result.summary["task"]["name"] in TASKS:
            self._shown = item, result
        if item is None:
            self._asked = set()  # The user may have cancelled them.
        if not (before and self._shown and before[0].key == self._shown[0].key):
            self.pooled = Pooled([])
        if self._shown and result and result.summary["finished"] and self._shown != before:
            self._gather()

    def expect(self, jobs: list[Job]) -> None:
        """Analyse trials anew, and pool nothing until they are done."""
        self._asked |= {(job.source, job.trial) for job in jobs}
        self._workspace.lab.analyse(*jobs)

    def _hear(self, news: object) -> None:
        if isinstance(news, Progress) and news.done:
            key = news.job.source, news.job.trial
            self._asked.discard(key)
            self._failed = self._failed - {key} if news.result else self._failed | {key}
            if self._shown and not self._timer.isActive():
                self._timer.start()

    def _gather(self) -> None:
        if shown := self._shown:
            work = partial(self._load, *shown, set(self._asked), set(self._failed))
            self._workspace.in_background(work, partial(self._take, shown))

    def _load(
        self, item: Item, result: Result, asked: set[Key], failed: set[Key]
    ) -> tuple[Pooled, list[Job]]:
        entries = same_visit(item.source.trials(), item.entry)
        running = self._workspace.running_trial
        items = [
            i for e in entries if not e.excluded and (i := Item(item.source, e)).key != running
        ]
        found = {i: result.summary if i.key == item.key else self._shelf.summary(i) for i in items}
        waiting = [i for i, s in found.items() if i.key in asked or not (s or i.key in failed)]
        if waiting:
            jobs = [self._shelf.job(each) for each in waiting if each.key not in asked]
            return Pooled([], waiting=len(waiting)), jobs
        by_key = {each.key: each for each in items}
        group = pooled_with(item.key, [(i.key, s) for i, s in found.items() if s])
        loaded = (result if key == item.key else self._shelf.result(by_key[key]) for key in group)
        results = [each for each in loaded if each]
        task = pool_blocks([each.summary["task"] for each in results]) if results else None
        return Pooled(results, task), []

    def _take(self, shown: tuple[Item, Result], loaded: tuple[Pooled, list[Job]]) -> None:
        if shown == self._shown:
            self.pooled, jobs = loaded
            if jobs := [job for job in jobs if (job.source, job.trial) not in self._asked]:
                self.expect(jobs)
            self.changed.emit()
