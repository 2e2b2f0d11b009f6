"""What the pages share: the study, the subject, the set-up, and news from the lab."""

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from pursuitlab.app.failures import explain
from pursuitlab.app.lab import Lab, Notice
from pursuitlab.app.live.plan import Plan, plan_session
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.live.state import Phase, SessionState
from pursuitlab.app.preferences import Preferences
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.records.clock import now_s
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study
from pursuitlab.records.visit import VisitNotes

TICK_MS = 50
_RECURS_S = 1.0
_T = TypeVar("_T")


class Workspace(QObject):
    """Lives on the window's thread. Anything that may take long goes through ``in_background``."""

    ticked = Signal()
    #: A ``TrialSaved``, ``Progress`` or ``Notice`` from the lab.
    heard = Signal(object)
    #: A message for the banner: of a problem, or of work that went well.
    noticed = Signal(str)
    told = Signal(str)
    session_begun = Signal()
    study_changed = Signal()
    subject_changed = Signal()
    #: The name of the step that the user is to see next.
    step_wanted = Signal(str)
    #: What to call, with the visit to join and the notes, when the subject is confirmed.
    confirmation_wanted = Signal(object)
    _finished = Signal(object, object, object)

    def __init__(self, lab: Lab, preferences: Preferences) -> None:
        super().__init__()
        self.lab, self.preferences = lab, preferences
        self.study = lab.study
        self.subject: str | None = None
        #: As the Set-up step has them; ``None`` while a field there is wrong.
        self.setup: Setup | None = None
        self.protocol: Protocol | None = None
        self.state: SessionState | None = None
        self.is_rearranging = False
        #: How many pieces of background work have not been handed over yet.
        self.unfinished = 0
        self._last_seen_s: dict[object, float] = {}
        self._executor = ThreadPoolExecutor(2, "window")
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    @property
    def is_recording(self) -> bool:
        """Whether a session is under way, during which its subject and set-up are fixed."""
        return self.state is not None and self.state.is_active

    @property
    def phase(self) -> Phase:
        """Where the session stands, if there is one."""
        return self.state.phase if self.state else Phase.STOPPED

    @property
    def running_trial(self) -> tuple[Path, int | None] | None:
        """The study's path and the trial that is not all there yet. Any thread may ask."""
        study, state = self.study, self.lab.state
        return (study.path, state.trial) if study and state and state.is_in_trial else None

    def require_rest(self, doing: str) -> None:
        """Refuse what cannot be done during a session."""
        if self.is_recording:
            raise PursuitLabError(f"End the session before {doing}.")

    def in_background(
        self,
        work: Callable[[], _T],
        then: Callable[[_T], object] = lambda _: None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Do work on another thread, and hand its outcome to the window's."""
        if not self._timer.isActive():  # Closed, with a page's timer still to fire.
            return
        self.unfinished += 1
        future = self._executor.submit(work)
        future.add_done_callback(lambda done: self._finished.emit(done, then, failed))

    def notice(self, error: BaseException) -> None:
        """Tell the user what went wrong, unless they only cancelled something."""
        if not isinstance(error, CancelledError):
            self.noticed.emit(explain(error))

    def catch(self, kind: type[BaseException], error: BaseException, trace: Any) -> None:
        """Serve as ``sys.excepthook``. A fault that recurs at each tick is told only once."""
        fault = kind, *traceback.format_tb(trace)
        last_s, self._last_seen_s[fault] = self._last_seen_s.get(fault), now_s()
        if isinstance(error, PursuitLabError) or last_s is None or now_s() - last_s > _RECURS_S:
            self.notice(error)

    def open_study(self, folder: Path) -> None:
        """Open a study, or make one. If that fails, the present one stays open."""
        self.require_rest("opening another study")
        if self.study and self.study.path.resolve() == folder.resolve():
            return
        self.study = Study(folder.resolve(), writable=True)
        self.lab.use_study(self.study)
        self.remember(study=self.study.path)
        self.choose_subject(None)
        self.study_changed.emit()

    def require_study(self) -> Study:
        """Return the open study, or else open the usual one."""
        if self.study is None:
            if (last := self.preferences.study) and not last.is_dir():
                raise PursuitLabError(
                    f"The last study, {last}, is not there. Connect its disk, or open or create "
                    "a study in step 1."
                )
            self.open_study(self.preferences.study_or_default)
        assert self.study is not None
        return self.study

    def choose_subject(self, code: str | None) -> None:
        """Make a subject the one whom the next session records."""
        if code != self.subject:
            self.subject = code
            if self.state and self.state.plan.subject != code:
                self.lab.command("stop")
            self.subject_changed.emit()

    def remember(self, **changes: object) -> None:
        """Keep choices for the next launch on this workstation."""
        self.preferences = self.preferences.model_copy(update=changes)
        self.preferences.save()

    def begin_session(self) -> None:
        """Begin the chosen protocol, once the user has confirmed whose visit it is."""
        subject, protocol, setup = self.subject, self.protocol, self.setup
        if subject is None:
            self.step_wanted.emit("Subject")
            raise PursuitLabError("Choose or add a subject first.")
        if protocol is None or setup is None:
            self.step_wanted.emit("Set-up")
            raise PursuitLabError("Put the marked setting right first.")
        if setup.origin == "measured" and not setup.monitor.measured:
            self.step_wanted.emit("Set-up")
            raise PursuitLabError("Check the scale first: a real tracker never records on a guess.")
        setup = setup.model_copy(update={"calibration": self.preferences.calibration})

        def confirmed(visit: int | None, notes: VisitNotes) -> None:
            self.begin(lambda: replace(plan_session(subject, protocol, setup, visit), notes=notes))

        self.confirmation_wanted.emit(confirmed)

    def begin(self, make_plan: Callable[[], Plan]) -> None:
        """Begin a session as soon as its stimuli are designed."""

        def start(plan: Plan) -> None:
            self.choose_subject(plan.subject)
            self.lab.begin(plan)
            self.session_begun.emit()
            self.step_wanted.emit("Calibrate" if plan.setup.calibrated_by else "Record")

        self.noticed.emit("")
        self.in_background(make_plan, start)

    def rearrange(self, work: Callable[[Study], _T], then: Callable[[_T], object]) -> None:
        """Move or erase visits, once the lab has let go of the session and jobs that name them."""
        self.require_rest("moving or erasing visits")
        study, released = self.require_study(), threading.Event()
        self.lab.use_study(study)
        self.lab.post(released.set)

        def act() -> _T:
            released.wait()
            return work(study)

        def end(proceed: Callable[[Any], object], outcome: object) -> None:
            self.is_rearranging = False
            self.study_changed.emit()
            self.subject_changed.emit()
            proceed(outcome)

        self.is_rearranging = True
        self.in_background(act, partial(end, then), partial(end, self.notice))

    def close(self) -> None:
        """Stop listening, and wait for any write that is under way."""
        self._timer.stop()
        self._executor.shutdown()

    def _tick(self) -> None:
        self.state = self.lab.state
        while not self.lab.news.empty():
            news = self.lab.news.get()
            self.heard.emit(news)
            if isinstance(news, Notice):
                self.noticed.emit(news.text)
        self.ticked.emit()

    def _deliver(
        self,
        future: Future[Any],
        then: Callable[[Any], object],
        failed: Callable[[BaseException], object] | None,
    ) -> None:
        self.unfinished -= 1
        if not self._timer.isActive():  # Closed, with this outcome already on its way.
            return
        if error := future.exception():
            (failed or self.notice)(error)
        else:
            then(future.result())
