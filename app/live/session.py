"""The session controller: takes a subject through a plan, one ``step`` at a time."""

import math
import zlib
from collections.abc import Callable
from dataclasses import replace

from pursuitlab.app.live.attempt import Attempt
from pursuitlab.app.live.calibrator import Calibrator
from pursuitlab.app.live.drift import Accepted, DriftCheck, check_drift
from pursuitlab.app.live.looks import Looks, Procedure
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.preludes import Preludes
from pursuitlab.app.live.presenter import KeyPressed, Shown
from pursuitlab.app.live.recorder import COMMIT_INTERVAL_S, Recorder
from pursuitlab.app.live.rig import Rig, Trouble
from pursuitlab.app.live.scenes import Say, Show
from pursuitlab.app.live.sketching import Picture
from pursuitlab.app.live.state import Phase, SessionState
from pursuitlab.protocols.protocol import REMINDER_S
from pursuitlab.protocols.steps import Prelude, reductions
from pursuitlab.records.clock import Clock
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import StorageError

#: The commands, by the key that gives them in either window.
KEYS = {"space": "start", "p": "pause", "escape": "pause", "r": "repeat", "s": "skip"}

#: How long a trial's last samples may take to arrive.
_TAIL_S = 0.5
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
        self._remaining = list(plan.remaining_steps)
        self._preludes = Preludes(plan.steps)
        self._reductions = reductions(plan.steps)
        self._last_step: int | None = None
        self._recorder: Recorder | None = None
        self._trouble: Trouble | None = None
        self.calibrator = Calibrator(rig, plan, clock) if plan.setup.calibrated_by else None
        self._accepted = accepted
        self._check: Procedure[DriftCheck] | None = None
        self._drift: DriftCheck | None = None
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
            step=self._remaining[0] if self._remaining else None,
            trial=recorder.trial if recorder else None,
            stimulus_time_s=max(recorder.stimulus_time_s, 0.0) if recorder else 0.0,
            late_frames=recorder.late_frames if recorder else 0,
            can_repeat=self._phase is Phase.RUNNING
            or self._last_step is not None
            or self._is_rehearsed,
            text=self._text,
            trouble=unsaved or self._trouble,
            is_saved=unsaved is None,
            calibrator=self.calibrator.state if self.calibrator else None,
            accepted=self._accepted,
            has_drifted=bool(self._drift and self._drift.problem),
            tracker_problem=self._rig.problem,
            prelude=self._prelude,
            notes=tuple(filter(None, [*self._reductions, lacking_font])),
            picture=self._picture if self._phase in (Phase.PRELUDE, Phase.RUNNING) else None,
        )

    @property
    def _prelude(self) -> Prelude | None:
        return self._preludes.next_for(self._remaining[0]) if self._remaining else None

    @property
    def _is_rehearsed(self) -> bool:
        return bool(self._remaining) and self._preludes.has_just_rehearsed(self._remaining[0])

    @property
    def _reading_s(self) -> float:
        protocol = self._plan.protocol
        if protocol.wait_for_key:
            return math.inf
        return min(protocol.rest_s, REMINDER_S) if self._is_rehearsed else protocol.rest_s

    @property
    def _break_s(self) -> float:
        return self._prelude.break_s if self._prelude and not self._prelude.design else math.inf

    def step(self) -> None:
        """Do whatever is due."""
        for event in self._rig.poll():
            self._react(event)
        waited_s = self._clock() - self._since_s
        if self._phase is Phase.OPENING and self._rig.ready:
            self._restore_device()
            self._enter(Phase.READY)
        elif self._phase is Phase.READY and waited_s >= self._reading_s:
            self.start()
        elif self._phase is Phase.PRELUDE and waited_s >= self._break_s:
            self._end_prelude()
        elif self.calibrator and self._phase is Phase.CALIBRATING:
            self.calibrator.step()
        elif self._phase is Phase.CHECKING:
            self._step_check()
        elif self._recorder and self._phase is Phase.RUNNING:
            self._recorder.collect()
            self._recorder.commit_when_due(self._clock())
        elif self._recorder and self._phase is Phase.SAVING:
            self._save(self._recorder, waited_s)

    def start(self) -> None:
        """Begin the next trial, take a calibration point, or go on after a pause.

        No trial begins while the tracker is in trouble: people learn a path that they have seen.
        """
        if self._phase is Phase.READY and self._prelude:
            self._enter(Phase.PRELUDE)
        elif self._phase is Phase.READY and not self._rig.problem:
            if self.calibrator and self.calibrator.settings.check_drift and not self._drift:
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
            self.calibrator.attempts.clear()
            self._accepted = self._drift = self._trouble = None
            self._enter(Phase.READY)

    def accept(self, index: int | None, override: str | None = None) -> None:
        """Record with an attempt, or with none. Unless it passed, that takes a reason."""
        if self.calibrator is None or self._phase is not Phase.CALIBRATING:
            return
        attempt = Attempt(None, "No calibration was made.")
        if index is not None:
            attempt = self.calibrator.attempts[index]
        if attempt.faults and not (override and override.strip()):
            raise PursuitLabError(f"The calibration did not pass. {attempt.faults[0]}")
        if attempt.calibration is None and self._plan.setup.calibrated_by == "eog":
            raise PursuitLabError("EOG is in microvolts, and cannot be recorded without a scale.")
        self._accepted = Accepted(attempt, override if attempt.faults else None)
        # The validation was a moment ago, so the first trial needs no drift check.
        self._drift = DriftCheck({}, self._accepted)
        self.calibrator.cancel()
        self._restore_device()
        self._enter(Phase.READY)

    def repeat(self) -> None:
        """Begin the running trial again, or make the last trial or practice come next."""
        if self._phase is Phase.RUNNING:
            self._leave(Phase.READY, "repeated by the operator")
        elif self._phase in (Phase.READY, Phase.PAUSED) and self._is_rehearsed:
            self._preludes.go_back(self._remaining[0])
            self._enter(self._phase)
        elif self._last_step is None or self._phase not in _BETWEEN_TRIALS:
            return
        elif self._remaining[:1] != [self._last_step]:
            self._remaining.insert(0, self._last_step)
            self._reorder()

    def skip(self) -> None:
        """Drop the running trial, or else the prelude or the trial that is in turn."""
        if self._phase is Phase.RUNNING:
            self._remaining.pop(0)
            self._leave(Phase.READY, "skipped by the operator")
        elif self._phase in (Phase.READY, Phase.PAUSED, Phase.PRELUDE) and self._prelude:
            self._end_prelude()
        elif self._phase in (Phase.READY, Phase.PAUSED) and self._remaining:
            self._remaining.pop(0)
            self._reorder()

    def stop(self) -> None:
        """End the session once everything is saved. Trials that remain can be resumed later."""
        self._leave(Phase.STOPPED, "the session was ended")

    def abandon(self) -> str | None:
        """End the session now. If the study cannot take the running trial, say where it went."""
        self.stop()
        recorder = self._recorder
        if self._phase is not Phase.SAVING or recorder is None:
            return None
        recorder.collect()
        self._enter(Phase.STOPPED)
        if recorder.finish(self._interruption, self._remaining):
            return None
        try:
            return f"{recorder.problem}. The last trial was written to {recorder.rescue()}"
        except OSError:
            return f"{recorder.problem}. The end of the last trial could not be saved anywhere"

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
                self._remaining.pop(0)
                self._leave(Phase.READY, None)

    def _leave(self, then: Phase, interruption: str | None) -> None:
        """Go to another phase, by way of saving the trial if there is one."""
        if self._phase is Phase.RUNNING:
            self._interruption, self._ended_s = interruption, self._clock()
            self._enter(Phase.SAVING)
        if self._phase is Phase.SAVING:
            self._after_saving = then
        else:
            self._enter(then)

    def _enter(self, phase: Phase) -> None:
        protocol = self._plan.protocol
        if self.calibrator and self._phase is Phase.CALIBRATING:
            self.calibrator.cancel()
        if phase in (Phase.READY, Phase.PAUSED) and not self._remaining:
            phase = Phase.DONE
        elif phase is Phase.READY and not self._rig.ready:
            phase = Phase.OPENING
            self._rig.open(self._plan.setup, self._plan.span_deg, protocol.texts)
        elif phase is Phase.READY and self.calibrator and not self._accepted:
            phase = Phase.CALIBRATING
        elif phase is Phase.READY and self._prelude and not self._prelude.design:
            phase = Phase.PRELUDE  # A break waits for no key.
        elif phase is Phase.STOPPED:
            self._rig.close()
        self._phase, self._since_s, self._check = phase, self._clock(), None
        self._picture = None
        self._present()

    def _present(self) -> None:
        protocol, phase, prelude = self._plan.protocol, self._phase, self._prelude
        step = self._plan.steps[[*self._remaining, 0][0]]
        self._text = {
            Phase.CALIBRATING: protocol.calibration_text,
            Phase.READY: prelude.text if prelude else step.instruction,
            Phase.PRELUDE: prelude.text if prelude and not prelude.design else "",
            Phase.PAUSED: protocol.pause_text,
            Phase.DONE: protocol.closing_text,
        }.get(phase, "")
        if phase is Phase.PRELUDE and prelude and prelude.design:
            stimulus, sizes = (
                prelude.design(self._seed()),
                (protocol.fixation_s, protocol.circle_deg),
            )
            self._show(Show(_UNRECORDED, _UNRECORDED, stimulus, *sizes, prelude.guide))
        elif self._rig.ready and phase not in (Phase.CHECKING, Phase.RUNNING):
            self._rig.present(Say(self._text))

    def _show(self, scene: Show) -> None:
        is_performed = scene.guide is not None or self._plan.setup.origin == "simulated"
        self._rig.present(replace(scene, performer=self._seed() if is_performed else None))

    def _end_prelude(self) -> None:
        self._preludes.go_on(self._remaining[0])
        self._drift = None  # Time has passed since any check.
        self._enter(Phase.PAUSED if self._phase is Phase.PAUSED else Phase.READY)

    def _seed(self) -> int:
        """Return a seed that no other showing has, so that no sequence can be learnt."""
        return zlib.crc32(f"{self._plan.subject} {self._plan.run} {self._clock()}".encode())

    def _restore_device(self) -> None:
        if self._accepted and (record := self._accepted.attempt.device_record):
            self._rig.ask("restore", record)

    def _step_check(self) -> None:
        assert self._accepted is not None
        assert self.calibrator is not None
        protocol, limit_deg = self._plan.protocol, self.calibrator.settings.limit_deg
        if self._check is None:
            looks = Looks(self._rig, self._clock, protocol.circle_deg)
            self._check = check_drift(looks, self._accepted, protocol.field_deg, limit_deg)
        try:
            next(self._check)
        except StopIteration as end:
            self._drift, self._accepted = end.value, end.value.accepted
            if end.value.problem:
                self._react(Trouble(end.value.problem, restart=True))
            else:
                self._begin_trial()

    def _stored_calibration(self) -> int | None:
        accepted, visit = self._accepted, self._plan.visit
        if accepted and visit and accepted.id is None:
            report = accepted.attempt.report()
            stored = self._study.add_calibration(
                visit, accepted.calibration, report, accepted.override
            )
            self._accepted = replace(accepted, id=stored)
        return self._accepted.id if self._accepted else None

    def _reorder(self) -> None:
        if self._phase is Phase.SAVING:
            return  # The order is stored with the trial's end.
        try:
            if self._plan.run is not None:
                self._study.set_remaining_steps(self._plan.run, self._remaining)
        except StorageError as error:
            self._react(Trouble(str(error), restart=False))
        else:
            self._enter(Phase.PAUSED if self._phase is Phase.PAUSED else Phase.READY)

    def _begin_trial(self) -> None:
        assert self._rig.opened is not None
        step, protocol = self._remaining[0], self._plan.protocol
        drift = self._drift.figures if self._drift else None
        planned = self._plan.steps[step]
        stimulus = planned.design(self._seed()) if planned.design else planned.stimulus
        try:
            self._study.require_space()
            self._plan = self._plan.entered_in(self._study)
            start = self._plan.trial_start(
                step, stimulus, self._rig.opened, self._stored_calibration(), drift
            )
            self._study.set_remaining_steps(start.run, self._remaining)
            trial = self._study.start_trial(start)
        except StorageError as error:
            self._react(Trouble(str(error), restart=False))
            return
        self._recorder = Recorder(self._study, trial, self._rig.gaze, self._rig.frames)
        self._last_step, self._drift = step, None
        self._preludes.note_trial()
        self._enter(Phase.RUNNING)
        self._show(Show(trial, step, stimulus, protocol.fixation_s, protocol.circle_deg))

    def _save(self, recorder: Recorder, waited_s: float) -> None:
        if recorder.newest_gaze_s < self._ended_s and waited_s < _TAIL_S:
            recorder.collect()
            recorder.commit_when_due(self._clock())
        elif not recorder.problem or waited_s >= _TAIL_S + COMMIT_INTERVAL_S:
            if recorder.finish(self._interruption, self._remaining):
                self._enter(self._after_saving)
                assert self._last_step is not None
                self._on_saved(recorder.trial, self._last_step)
            else:
                self._since_s = self._clock() - _TAIL_S
