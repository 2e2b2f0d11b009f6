"""Stands in for the operator of a session that nobody watches."""

import time
from collections.abc import Callable

from pursuitlab.app.jobs import Progress
from pursuitlab.app.lab import STEP_INTERVAL_S, Lab, Notice, TrialSaved
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.rig import Trouble
from pursuitlab.app.live.session import Phase, SessionState
from pursuitlab.app.readout import Summary

MAX_RESTARTS = 3


class Attendant:
    """Reports progress, goes on after a process has died, and gives up on anything else."""

    def __init__(self, lab: Lab, tell: Callable[[str], None]) -> None:
        self.lab = lab
        self._tell = tell
        self._restarts = 0
        self._announced: int | None = None
        self._answered: Trouble | None = None
        #: The latest result of each trial of this session.
        self.summaries: dict[int, Summary] = {}
        self.failure: str | None = None

    def hear(self, news: TrialSaved | Progress | Notice) -> None:
        """Take note of one piece of the lab's news."""
        if isinstance(news, Notice):
            self.failure = self.failure or news.text
        elif isinstance(news, Progress) and news.result and news.done:
            self.summaries[news.job.trial] = news.result.summary
        elif isinstance(news, Progress) and news.error:
            self.failure = f"trial {news.job.trial} is saved but was not analysed: {news.error}"

    def is_finished(self) -> bool:
        """Look after the session; tell whether nothing is left to wait for."""
        state = self.lab.state
        if state is None:
            return self.failure is not None
        # A trial that the disk refuses runs on in memory, to be saved or rescued whole.
        if state.trouble and state.phase in (Phase.SAVING, Phase.PAUSED):
            is_new = state.trouble is not self._answered
            if not state.trouble.restart or (is_new and self._restarts == MAX_RESTARTS):
                self.failure = state.trouble.reason
                return True
        self._attend(state)
        return state.phase is Phase.DONE and not self.lab.unfinished_jobs and self.lab.news.empty()

    def _attend(self, state: SessionState) -> None:
        if state.phase is Phase.PAUSED and state.trouble and state.trouble is not self._answered:
            self._answered = state.trouble
            self._restarts += 1
            self._tell(f"Trying again: {state.trouble.reason}.")
            self.lab.command("start")
        if state.phase is Phase.RUNNING and state.trial != self._announced:
            self._announced = state.trial
            self._tell(f"Recording {state.progress}")


def run_unattended(attendant: Attendant, plan: Plan) -> None:
    """Run a plan to its end, with no window for the operator."""
    attendant.lab.begin(plan)
    while not attendant.is_finished():
        time.sleep(STEP_INTERVAL_S)
        while not attendant.lab.news.empty():
            attendant.hear(attendant.lab.news.get())
