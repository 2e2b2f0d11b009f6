"""The application without its window: an open study, the rig, a session and the analysis."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue

from pursuitlab.app.analysing.jobs import Job, Progress, stored_job
from pursuitlab.app.analysing.pool import Pool
from pursuitlab.app.failures import explain
from pursuitlab.app.live.acquisition import Acquisition
from pursuitlab.app.live.calibrator import Calibrator
from pursuitlab.app.live.child import Child
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.presenter import psychopy_presenter
from pursuitlab.app.live.rig import Rig, Trouble, new_rings
from pursuitlab.app.live.session import Session
from pursuitlab.app.live.setup import Monitor
from pursuitlab.app.live.state import Phase, SessionState
from pursuitlab.records.clock import now_s
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study

STEP_INTERVAL_S = 0.01


@dataclass(frozen=True)
class TrialSaved:
    """A trial has ended and is in the study."""

    trial: int
    step: int
    steps: int


@dataclass(frozen=True)
class Notice:
    """Something went wrong that the user should hear of."""

    text: str


class Lab:
    """Steps everything on a thread of its own, so that recording never waits for drawing.

    Other threads ``post`` what they want done, read ``state`` and take from ``news``:
    ``TrialSaved``, ``Progress`` and ``Notice``.
    """

    def __init__(self, study: Study | None = None, *, asleep: bool = False) -> None:
        self.study = study
        gaze, frames = new_rings()
        self._children = (
            Child("presenter", psychopy_presenter, frames),
            Child("acquisition", Acquisition, gaze, frames),
        )
        self.rig = Rig(gaze, frames, *self._children)
        self.pool = Pool()
        self.session: Session | None = None
        self.state: SessionState | None = None
        self.news: SimpleQueue[TrialSaved | Progress | Notice] = SimpleQueue()
        #: The jobs that were unfinished when ``state`` was taken.
        self.unfinished_jobs = 0
        self._posted: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._to_judge_again: list[int] = []
        self._closing = False
        #: A lab that was made ``asleep`` starts no process until this is set.
        self.awake = threading.Event()
        if not asleep:
            self.awake.set()
        self._thread = threading.Thread(target=self._loop, name="lab", daemon=True)
        self._thread.start()

    def post(self, action: Callable[[], object]) -> None:
        """Have something done on the lab's thread. If it fails, that becomes a ``Notice``."""
        self._posted.put(action)

    def begin(self, plan: Plan) -> None:
        """Start a session."""
        self.post(lambda: self._begin(plan))

    def command(self, name: str, *arguments: object) -> None:
        """Call a method of the session, such as ``start``, ``pause`` or ``accept``."""
        self.post(lambda: self.session and getattr(self.session, name)(*arguments))

    def calibrate(self, action: Callable[[Calibrator], object]) -> None:
        """Act on the calibrator, if the session is calibrating."""

        def act() -> None:
            session = self.session
            if session and session.calibrator and session.state.phase is Phase.CALIBRATING:
                action(session.calibrator)

        self.post(act)

    def open_screen(self, monitor: Monitor, field_deg: float) -> None:
        """Open the subject's screen outside a session, to check its scale."""

        def act() -> None:
            self._end_session()
            self.rig.open_screen(monitor, (field_deg, field_deg), show_pointer=True)

        self.post(act)

    def analyse(self, *jobs: Job) -> None:
        """Queue jobs."""
        self.post(lambda: self.pool.submit(*jobs))

    def use_study(self, study: Study) -> None:
        """Drop the last session and all jobs, and take over a study. No session may be active."""
        self.post(lambda: self._use(study))

    def close(self) -> str | None:
        """Save what is running and end every process; return a warning if saving failed."""
        self._closing = True
        self.awake.set()
        self._thread.join()
        try:
            return self.session.abandon() if self.session else None
        finally:
            self.pool.close()
            for child in self._children:
                child.close()
            if self.study:
                self.study.close()

    def _loop(self) -> None:
        self.awake.wait()
        while not (self._closing and self._posted.empty()):
            while not self._posted.empty():
                self._attempt(self._posted.get())
            self._attempt(self._step_session)
            self._attempt(self._step_analysis)
            time.sleep(STEP_INTERVAL_S)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:
            self.news.put(Notice(explain(error)))

    def _begin(self, plan: Plan) -> None:
        assert self.study is not None
        last = self.session.state if self.session else None
        self._end_session()
        # Another protocol in the same visit keeps the calibration; the drift check guards it.
        is_same = last and plan.visit and _equipment(last.plan) == _equipment(plan)
        accepted = last.accepted if last and is_same else None
        self.session = Session(self.study, self.rig, plan, now_s, self._on_saved, accepted)

    def _end_session(self) -> None:
        if self.session and self.session.state.is_active:
            raise PursuitLabError("A session is running. End it first.")
        self.session = None
        self.rig.close()

    def _use(self, study: Study) -> None:
        self._end_session()
        self.state, self._to_judge_again = None, []
        self.pool.cancel()
        previous, self.study = self.study, study
        if previous and previous is not study:
            previous.close()

    def _on_saved(self, trial: int, step: int) -> None:
        assert self.study is not None
        assert self.session is not None
        self.news.put(TrialSaved(trial, step, len(self.session.state.plan.steps)))
        self.pool.submit(Job(self.study.path, trial, stepwise=True))
        self._to_judge_again.append(trial)

    def _step_session(self) -> None:
        if self.session:
            self.session.step()
            return
        for event in self.rig.poll():
            if isinstance(event, Trouble):
                self.news.put(Notice(event.reason))

    def _step_analysis(self) -> None:
        state = self.session.state if self.session else None
        at_rest = state is None or not state.is_active
        self.pool.cores = (os.cpu_count() or 1) if at_rest else 1
        for progress in self.pool.poll():
            self._attempt(partial(self._store, progress))
            self.news.put(progress)
        if self.study and at_rest and not self.pool.unfinished:
            # The early trials of a visit were judged before the later ones existed.
            trials, self._to_judge_again = self._to_judge_again, []
            for trial in trials:
                if not self.study.has_current_result(trial):
                    self.pool.submit(stored_job(self.study, trial))
        self.unfinished_jobs = self.pool.unfinished + at_rest * len(self._to_judge_again)
        self.state = state

    def _store(self, progress: Progress) -> None:
        study, job = self.study, progress.job
        if study and job.source == study.path and progress.result and progress.done:
            study.save_result(job.trial, progress.result, progress.companions, progress.corrections)


def _equipment(plan: Plan) -> tuple[object, ...]:
    setup = plan.setup
    return plan.visit, setup.tracker, setup.tracker_settings, setup.monitor, plan.protocol.field_deg
