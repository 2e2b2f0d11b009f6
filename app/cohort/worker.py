"""Runs the statistics in a process of their own, so that the window never waits for them."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pursuitlab.analysis.cohort.reading import read_trial_table, table_of_columns
from pursuitlab.analysis.cohort.settings import Method, Question
from pursuitlab.analysis.cohort.table import TrialTable
from pursuitlab.app.cohort.saving import save_cohort
from pursuitlab.app.cohort.tables import study_columns
from pursuitlab.app.live.child import Child, Died, Failed, Reply, Service
from pursuitlab.app.live.system import give_way
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage
from pursuitlab.records.result import Result
from pursuitlab.records.study import Study

_POLL_INTERVAL_S = 0.02
_T = TypeVar("_T")


class _Stage(NamedTuple):
    name: str
    fraction: float


class _Statistician(Service):
    def __init__(self, reply: Reply) -> None:
        give_way()
        self._reply = reply

    def handle(self, message: Callable[[OnStage], object]) -> None:
        from threadpoolctl import threadpool_limits

        self._reply(message(lambda name, fraction: self._reply(_Stage(name, fraction))))
        # While the user chooses the columns.
        import pursuitlab.analysis.cohort.examination  # noqa: F401

        threadpool_limits(1)


def _examine(table: TrialTable, question: Question, method: Method, progress: OnStage) -> Result:
    from pursuitlab.analysis.cohort.examination import examine

    return examine(table, question, method, progress)


def _silently(work: Callable[[], _T], _progress: OnStage) -> _T:
    return work()


class Worker:
    """A process that starts when first needed and stays warm. It serves one thread at a time."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def read_file(self, path: Path, progress: OnStage) -> TrialTable:
        """Read a table."""
        return self._call(partial(_silently, partial(read_trial_table, path)), progress)

    def read_study(self, study: Study, progress: OnStage) -> TrialTable:
        """Tabulate a study. Its missing results come from the analysis workers."""
        columns = study_columns(study, progress, in_workers=True)
        work = partial(table_of_columns, str(study.path), columns)
        return self._call(partial(_silently, work), progress)

    def examine(
        self, table: TrialTable, question: Question, method: Method, progress: OnStage
    ) -> Result:
        """Answer a question."""
        return self._call(partial(_examine, table, question, method), progress)

    def save(self, result: Result, path: Path, progress: OnStage) -> None:
        """Save a result."""
        self._call(partial(_silently, partial(save_cohort, result, path)), progress)

    def _call(self, work: Callable[[OnStage], _T], progress: OnStage) -> _T:
        """Wait for picklable work. When ``progress`` raises, the process ends at once."""
        self._child = child = self._child or Child("cohort statistics", _Statistician)
        try:
            child.send(work)
            outcome = _outcome(child, progress)
        except BaseException:
            self.close()
            raise
        if isinstance(outcome, Failed):
            raise PursuitLabError(outcome.reason)
        if isinstance(outcome, Died):
            raise PursuitLabError("The statistics process died, perhaps for lack of memory.")
        result: _T = outcome
        return result

    def close(self) -> None:
        """End the process, which holds nothing that cannot be computed again."""
        child, self._child = self._child, None
        if child:
            child.close(patience_s=0)


def _outcome(child: Child, progress: OnStage) -> Any:
    stage = _Stage("", 0.0)
    while True:
        for reply in child.receive():
            if not isinstance(reply, _Stage):
                return reply
            stage = reply
        progress(*stage)
        time.sleep(_POLL_INTERVAL_S)
