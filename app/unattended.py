"""Stands in for the operator of a session that nobody watches."""

import time
from collections.abc import Callable

from pursuitlab.app.analysing.jobs import Progress
from pursuitlab.app.lab import STEP_INTERVAL_S, Lab, Notice, TrialSaved
from pursuitlab.app.live.attempt import best_of
from pursuitlab.app.live.calibrator import CalibratorState
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.rig import Trouble
from pursuitlab.app.live.state import Phase, SessionState
from pursuitlab.app.readout import Summary
from pursuitlab.records.clock import now_s

MAX_RESTARTS = 3
MAX_CALIBRATIONS = 2
#: How long a tracker may be in trouble between trials before the session is given up.
TRACKER_PATIENCE_S = 15.0


class Attendant:
    """Reports progress, calibrates, goes on after a process has died, and else gives up.

    With an ``override``, it records even if the calibration does not pass, and logs that reason.
    """

    def __init__(self, lab: Lab, tell: Callable[[str], None], override: str | None = None) -> None:
        self.lab = lab
        self._tell, self._override = tell, override
        self._restarts = 0
        self._noted: set[str] = set()
        self._announced: int | None = None
        self._answered: Trouble | None = None
        self._attempts_seen: int | None = None
        self._tracker_well_s = now_s()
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
        for note in (note for note in state.notes if note not in self._noted):
            self._noted.add(note)
            self._tell(note)
        if reason := self._attend(state):
            self.failure = reason
            return True
        return state.phase is Phase.DONE and not self.lab.unfinished_jobs and self.lab.news.empty()

    def _attend(self, state: SessionState) -> str | None:
        """Do what an operator would; return the reason to give up, if there is one."""
        if not (state.tracker_problem and state.phase in (Phase.CALIBRATING, Phase.READY)):
            self._tracker_well_s = now_s()
        elif now_s() - self._tracker_well_s > TRACKER_PATIENCE_S:
            return state.tracker_problem
        if state.phase is Phase.CALIBRATING and state.calibrator:
            return self._calibrate(state.calibrator)
        self._attempts_seen = None
        if state.phase is Phase.RUNNING and state.trial != self._announced:
            self._announced = state.trial
            self._tell(f"Recording {state.progress}")
        # A trial that the disk refuses runs on in memory, to be saved or rescued whole.
        if state.trouble and state.phase in (Phase.SAVING, Phase.PAUSED):
            return self._recover(state, state.trouble)
        return None

    def _recover(self, state: SessionState, trouble: Trouble) -> str | None:
        if trouble is self._answered:
            return None
        is_excused = state.has_drifted and self._override is not None
        if not trouble.restart or (self._restarts == MAX_RESTARTS and not is_excused):
            return trouble.reason
        if state.phase is Phase.PAUSED:
            self._answered = trouble
            self._restarts += not is_excused
            self._tell(f"{'Going on' if is_excused else 'Trying again'}: {trouble.reason}.")
            self.lab.command("calibrate" if state.has_drifted and not is_excused else "start")
        return None

    def _calibrate(self, calibrator: CalibratorState) -> str | None:
        attempts = calibrator.attempts
        if calibrator.activity or len(attempts) == self._attempts_seen:
            return None
        best = best_of(attempts) if attempts else None
        if best is None or (attempts[best].faults and len(attempts) < MAX_CALIBRATIONS):
            self._tell(f"{attempts[-1].faults[0]} Calibrating again" if attempts else "Calibrating")
            self.lab.calibrate(lambda calibrator: calibrator.begin())
        elif attempts[best].faults and not (self._override and attempts[best].calibration):
            return f"the calibration did not pass. {' '.join(attempts[best].faults)}"
        else:
            self._tell(f"Calibration: {attempts[best].outcome}")
            self.lab.command("accept", best, self._override)
        self._attempts_seen = len(attempts)
        return None


def run_unattended(attendant: Attendant, plan: Plan) -> None:
    """Run a plan to its end, with no window for the operator."""
    attendant.lab.begin(plan)
    while not attendant.is_finished():
        time.sleep(STEP_INTERVAL_S)
        while not attendant.lab.news.empty():
            attendant.hear(attendant.lab.news.get())
