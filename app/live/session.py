"""The session controller: takes a subject through a plan, one ``step`` at a time."""

import zlib
from collections.abc import Callable

from pursuitlab.app.live.course import Course
from pursuitlab.app.live.drift import Accepted
from pursuitlab.app.live.keeper import CalibrationKeeper
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.presenter import KeyPressed, Shown
from pursuitlab.app.live.recorder import Recorder
from pursuitlab.app.live.rig import Rig, Trouble
from pursuitlab.app.live.scenes import Say, Show
from pursuitlab.app.live.sketching import Picture
from pursuitlab.app.live.state import Phase, SessionState
from pursuitlab.protocols.steps import reductions
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.records.clock import Clock
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import StorageError

#: The commands, by the key that gives them in either window.
KEYS = {"space": "start", "p": "pause", "escape": "pause", "r": "repeat", "s": "skip"}

_UNRECORDED = -1
_BETWEEN_TRIALS = (Phase.SAVING, Phase.READY, Phase.PAUSED, Phase.DONE)


class Session:
    """Runs trials and records them. It never waits: call ``step`` every few milliseconds.

    A trial that is broken off, for whatever reason, is kept and marked as interrupted.
    """

    def __init__(
        self,
        study: Study,
        rig: Rig,
        plan: Plan,
        clock: Clock,
        on_saved: Callable[[int, int], None],
        accepted: Accepted | None = None,
    ) -> None:
        self._study, self._rig, self._plan = study, rig, plan
        self._clock, self._on_saved = clock, on_saved
        self._course = Course(plan)
        self._keeper = CalibrationKeeper(rig, plan, clock, accepted)
        self.calibrator = self._keeper.calibrator
        self._reductions = reductions(plan.steps)
        self._recorder: Recorder | None = None
        self._trouble: Trouble | None = None
        self._picture: Picture | None = None
        self._phase = Phase.OPENING
        self._enter(Phase.READY)

    @property
    def state(self) -> SessionState:
        """The session as it is now."""
        recorder = self._recorder
        unsaved = Trouble(recorder.problem, False) if recorder and recorder.problem else None
        lacking_font = self._rig.opened.lacking_font if self._rig.opened else None
        return SessionState(
            plan=self._plan,
            phase=self._phase,
            step=self._course.step,
            trial=recorder.trial if recorder else None,
            stimulus_time_s=max(recorder.stimulus_time_s, 0.0) if recorder else 0.0,
            late_frames=recorder.late_frames if recorder else 0,
            can_repeat=self._phase is Phase.RUNNING
            or self._course.last is not None
            or self._course.is_rehearsed,
            text=self._course.text(self._phase),
            trouble=unsaved or self._trouble,
            is_saved=unsaved is None,
            calibrator=self.calibrator.state if self.calibrator else None,
            accepted=self._keeper.accepted,
            has_drifted=bool(self._keeper.drift and self._keeper.drift.problem),
            tracker_problem=self._rig.problem,
            prelude=self._course.prelude,
            notes=tuple(filter(None, [*self._reductions, lacking_font])),
            picture=self._picture if self._phase in (Phase.PRELUDE, Phase.RUNNING) else None,
        )

    def step(self) -> None:
        """Do whatever is due."""
        for event in self._rig.poll():
            self._react(event)
        is_over = self._clock() - self._since_s >= self._course.lasts_s(self._phase)
        if self._phase is Phase.OPENING and self._rig.ready:
            self._keeper.restore_device()
            self._enter(Phase.READY)
        elif self._phase is Phase.READY and is_over:
            self.start()
        elif self._phase is Phase.PRELUDE and is_over:
            self._end_prelude()
        elif self.calibrator and self._phase is Phase.CALIBRATING:
            self.calibrator.step()
        elif self._phase is Phase.CHECKING:
            self._step_check()
        elif self._recorder and self._phase is Phase.RUNNING:
            self._recorder.step(self._clock())
        elif self._recorder and self._phase is Phase.SAVING:
            self._step_saving(self._recorder)

    def start(self) -> None:
        """Begin the next trial, take a calibration point, or go on after a pause.

        No trial begins while the tracker is in trouble: people learn a path that they have seen.
        """
        if self._phase is Phase.READY and self._course.prelude:
            self._enter(Phase.PRELUDE)
        elif self._phase is Phase.READY and not self._rig.problem:
            if self._keeper.needs_check:
                self._check = self._keeper.check()
                self._enter(Phase.CHECKING)
            else:
                self._begin_trial()
        elif self._phase is Phase.CALIBRATING and self.calibrator:
            self.calibrator.take_point()
        elif self._phase is Phase.PAUSED:
            self._trouble = None
            self._enter(Phase.READY)

    def pause(self) -> None:
        """Halt at once. A running trial is broken off and comes again."""
        if self._phase is Phase.CALIBRATING and self.calibrator:
            self.calibrator.cancel()
        elif self._phase not in (Phase.OPENING, Phase.CALIBRATING, Phase.DONE, Phase.STOPPED):
            self._leave(Phase.PAUSED, "paused by the operator")

    def calibrate(self) -> None:
        """Give up the present calibration between trials, for a new one."""
        if self.calibrator and self._phase in (Phase.READY, Phase.PAUSED):
            self._keeper.discard()
            self._trouble = None
            self._enter(Phase.READY)

    def accept(self, index: int | None, override: str | None = None) -> None:
        """Record with an attempt, or with none. Unless it passed, that takes a reason."""
        if self._phase is Phase.CALIBRATING:
            self._keeper.accept(index, override)
            self._enter(Phase.READY)

    def repeat(self) -> None:
        """Begin the running trial again, or make the last trial or practice come next."""
        if self._phase is Phase.RUNNING:
            self._leave(Phase.READY, "repeated by the operator")
        elif self._phase in (Phase.READY, Phase.PAUSED) and self._course.is_rehearsed:
            self._course.rehearse_again()
            self._enter(self._phase)
        elif self._phase in _BETWEEN_TRIALS and self._course.take_back():
            self._reorder()

    def skip(self) -> None:
        """Drop the running trial, or else the prelude or the trial that is in turn."""
        if self._phase is Phase.RUNNING:
            self._course.leave_step()
            self._leave(Phase.READY, "skipped by the operator")
        elif self._phase in (Phase.READY, Phase.PAUSED, Phase.PRELUDE) and self._course.prelude:
            self._end_prelude()
        elif self._phase in (Phase.READY, Phase.PAUSED) and self._course.remaining:
            self._course.leave_step()
            self._reorder()

    def stop(self) -> None:
        """End the session once everything is saved. Trials that remain can be resumed later."""
        self._leave(Phase.STOPPED, "the session was ended")

    def abandon(self) -> str | None:
        """End the session now. If the study cannot take the running trial, say where it went."""
        self.stop()
        if self._phase is not Phase.SAVING or self._recorder is None:
            return None
        self._enter(Phase.STOPPED)
        return self._recorder.save_at_once(self._course.remaining)

    def _react(self, event: object) -> None:
        if isinstance(event, KeyPressed) and event.name in KEYS:
            getattr(self, KEYS[event.name])()
        elif isinstance(event, Picture):
            self._picture = event
        elif isinstance(event, Trouble) and self._phase is not Phase.STOPPED:
            self._trouble = event
            self._leave(Phase.PAUSED, event.reason)
        elif isinstance(event, Shown) and self._phase is Phase.PRELUDE:
            if event.trial == _UNRECORDED:
                self._end_prelude()
        elif isinstance(event, Shown) and self._phase is Phase.RUNNING:
            assert self._recorder is not None
            if event.trial == self._recorder.trial:
                self._course.leave_step()
                self._leave(Phase.READY, None)

    def _leave(self, then: Phase, interruption: str | None) -> None:
        """Go to another phase, by way of saving the trial if there is one."""
        if self._recorder and self._phase is Phase.RUNNING:
            self._recorder.end(self._clock(), interruption)
            self._enter(Phase.SAVING)
        if self._phase is Phase.SAVING:
            self._after_saving = then
        else:
            self._enter(then)

    def _enter(self, phase: Phase) -> None:
        protocol = self._plan.protocol
        if self.calibrator and self._phase is Phase.CALIBRATING:
            self.calibrator.cancel()
        if phase in (Phase.READY, Phase.PAUSED) and not self._course.remaining:
            phase = Phase.DONE
        elif phase is Phase.READY and not self._rig.ready:
            phase = Phase.OPENING
            self._rig.open(self._plan.setup, self._plan.span_deg, protocol.texts)
        elif phase is Phase.READY and self._keeper.needs_calibration:
            phase = Phase.CALIBRATING
        elif phase is Phase.READY and self._course.is_break:
            phase = Phase.PRELUDE  # A break waits for no key.
        elif phase is Phase.STOPPED:
            self._rig.close()
        self._phase, self._since_s, self._picture = phase, self._clock(), None
        self._present()

    def _present(self) -> None:
        phase, prelude = self._phase, self._course.prelude
        if phase is Phase.PRELUDE and prelude and prelude.design:
            self._show(_UNRECORDED, _UNRECORDED, prelude.design(self._seed()), prelude.guide)
        elif self._rig.ready and phase not in (Phase.CHECKING, Phase.RUNNING):
            self._rig.present(Say(self._course.text(phase)))

    def _show(self, trial: int, step: int, stimulus: Stimulus, guide: float | None = None) -> None:
        sizes = self._plan.protocol.fixation_s, self._plan.protocol.circle_deg
        is_performed = guide is not None or self._plan.setup.origin == "simulated"
        performer = self._seed() if is_performed else None
        self._rig.present(Show(trial, step, stimulus, *sizes, guide, performer))

    def _end_prelude(self) -> None:
        self._course.end_prelude()
        self._keeper.drift = None  # Time has passed since any check.
        self._enter(Phase.PAUSED if self._phase is Phase.PAUSED else Phase.READY)

    def _seed(self) -> int:
        """Return a seed that no other showing has, so that no sequence can be learnt."""
        return zlib.crc32(f"{self._plan.subject} {self._plan.run} {self._clock()}".encode())

    def _step_check(self) -> None:
        try:
            next(self._check)
        except StopIteration as end:
            if end.value:
                self._react(Trouble(end.value, restart=True))
            else:
                self._begin_trial()

    def _reorder(self) -> None:
        if self._phase is Phase.SAVING:
            return  # The order is stored with the trial's end.
        try:
            if self._plan.run is not None:
                self._study.set_remaining_steps(self._plan.run, self._course.remaining)
        except StorageError as error:
            self._react(Trouble(str(error), restart=False))
        else:
            self._enter(Phase.PAUSED if self._phase is Phase.PAUSED else Phase.READY)

    def _begin_trial(self) -> None:
        assert self._rig.opened is not None
        step = self._course.remaining[0]
        drift = self._keeper.drift.figures if self._keeper.drift else None
        planned = self._plan.steps[step]
        stimulus = planned.design(self._seed()) if planned.design else planned.stimulus
        try:
            self._study.require_space()
            self._plan = self._plan.entered_in(self._study)
            calibration = self._keeper.stored_in(self._study, self._plan.visit)
            start = self._plan.trial_start(step, stimulus, self._rig.opened, calibration, drift)
            self._study.set_remaining_steps(start.run, self._course.remaining)
            trial = self._study.start_trial(start)
            self._recorder = Recorder(self._study, trial, start, self._keeper.accepted, self._rig)
        except PursuitLabError as error:
            self._react(Trouble(str(error), restart=False))
            return
        self._keeper.drift = None
        self._course.begin_trial()
        self._enter(Phase.RUNNING)
        self._show(self._recorder.trial, step, stimulus)

    def _step_saving(self, recorder: Recorder) -> None:
        assert self._course.last is not None
        if recorder.save(self._clock(), self._course.remaining):
            self._enter(self._after_saving)
            self._on_saved(recorder.trial, self._course.last)
