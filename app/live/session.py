"""The session controller: takes a subject through a plan, one ``step`` at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.presenter import KeyPressed, Say, Show, Shown
from pursuitlab.app.live.recorder import COMMIT_INTERVAL_S, Recorder
from pursuitlab.app.live.rig import Rig, Trouble
from pursuitlab.records.clock import Clock
from pursuitlab.records.database import StorageError
from pursuitlab.records.study import Study

#: The commands, by the key that gives them in either window.
KEYS = {"space": "start", "p": "pause", "escape": "pause", "r": "repeat", "s": "skip"}

#: How long a trial's last samples may take to arrive.
_TAIL_S = 0.5


class Phase(Enum):
    """Where a session stands."""

    OPENING = auto()
    READY = auto()
    RUNNING = auto()
    SAVING = auto()
    PAUSED = auto()
    #: Every trial is done, and the last can still be repeated.
    DONE = auto()
    STOPPED = auto()


@dataclass(frozen=True)
class SessionState:
    """A picture of a session that another thread may keep."""

    plan: Plan
    phase: Phase
    #: The step that is running or comes next, if any.
    step: int | None
    trial: int | None
    stimulus_time_s: float
    late_frames: int
    can_repeat: bool
    text: str
    trouble: Trouble | None
    #: False while the study refuses the last trial's samples.
    is_saved: bool

    @property
    def is_in_trial(self) -> bool:
        """Whether ``trial`` is still being recorded or saved."""
        return self.phase in (Phase.RUNNING, Phase.SAVING)

    @property
    def progress(self) -> str:
        """Which trial runs or comes next, in words."""
        if self.step is None:
            return "no trial left"
        steps = self.plan.steps
        return f"trial {self.step + 1} of {len(steps)}: {steps[self.step].stimulus.label}"

    @property
    def is_active(self) -> bool:
        """Whether the session still has work to do."""
        return self.phase not in (Phase.DONE, Phase.STOPPED)


class Session:
    """Runs trials and records them. It never waits: call ``step`` every few milliseconds.

    A trial that is broken off, for whatever reason, is kept and marked as interrupted.
    """

    def __init__(
        self, study: Study, rig: Rig, plan: Plan, clock: Clock, on_saved: Callable[[int, int], None]
    ) -> None:
        self._study, self._rig, self._plan = study, rig, plan
        self._clock, self._on_saved = clock, on_saved
        self._remaining = list(plan.remaining_steps)
        self._last_step: int | None = None
        self._recorder: Recorder | None = None
        self._trouble: Trouble | None = None
        self._text = ""
        self._enter(Phase.READY)

    @property
    def state(self) -> SessionState:
        """The session as it is now."""
        recorder = self._recorder
        unsaved = Trouble(recorder.problem, False) if recorder and recorder.problem else None
        return SessionState(
            plan=self._plan,
            phase=self._phase,
            step=self._remaining[0] if self._remaining else None,
            trial=recorder.trial if recorder else None,
            stimulus_time_s=max(recorder.stimulus_time_s, 0.0) if recorder else 0.0,
            late_frames=recorder.late_frames if recorder else 0,
            can_repeat=self._phase is Phase.RUNNING or self._last_step is not None,
            text=self._text,
            trouble=unsaved or self._trouble,
            is_saved=unsaved is None,
        )

    def step(self) -> None:
        """Do whatever is due."""
        for event in self._rig.poll():
            self._react(event)
        waited_s = self._clock() - self._since_s
        protocol = self._plan.protocol
        if self._phase is Phase.OPENING and self._rig.ready:
            self._enter(Phase.READY)
        elif self._phase is Phase.READY:
            if not protocol.wait_for_key and waited_s >= protocol.rest_s:
                self._begin_trial()
        elif self._recorder and self._phase is Phase.RUNNING:
            self._recorder.collect()
            self._recorder.commit_when_due(self._clock())
        elif self._recorder and self._phase is Phase.SAVING:
            self._save(self._recorder, waited_s)

    def start(self) -> None:
        """Begin the next trial, or go on after a pause."""
        if self._phase is Phase.READY:
            self._begin_trial()
        elif self._phase is Phase.PAUSED:
            self._trouble = None
            self._enter(Phase.READY)

    def pause(self) -> None:
        """Halt at once. A running trial is broken off and comes again."""
        if self._phase in (Phase.RUNNING, Phase.SAVING, Phase.READY):
            self._leave(Phase.PAUSED, "paused by the operator")

    def repeat(self) -> None:
        """Begin the running trial again, or make the last one come next."""
        if self._phase is Phase.RUNNING:
            self._leave(Phase.READY, "repeated by the operator")
        elif self._phase is Phase.STOPPED or self._last_step is None:
            return
        elif self._remaining[:1] != [self._last_step]:
            self._remaining.insert(0, self._last_step)
            self._reorder()

    def skip(self) -> None:
        """Drop the running trial, or the one that comes next."""
        if self._phase is Phase.RUNNING:
            self._remaining.pop(0)
            self._leave(Phase.READY, "skipped by the operator")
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
        elif isinstance(event, Trouble) and self._phase is not Phase.STOPPED:
            self._trouble = event
            self._leave(Phase.PAUSED, event.reason)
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
        if phase in (Phase.READY, Phase.PAUSED) and not self._remaining:
            phase = Phase.DONE
        elif phase is Phase.READY and not self._rig.ready:
            phase = Phase.OPENING
            self._rig.open(self._plan.setup, protocol.field_deg)
        elif phase is Phase.STOPPED:
            self._rig.close()
        self._phase, self._since_s = phase, self._clock()
        texts = {Phase.PAUSED: protocol.pause_text, Phase.DONE: protocol.closing_text}
        if phase is Phase.READY:
            texts[phase] = self._plan.steps[self._remaining[0]].instruction
        self._text = texts.get(phase, "")
        if self._rig.ready and phase is not Phase.RUNNING:
            self._rig.present(Say(self._text))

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
        try:
            self._study.require_space()
            self._plan = self._plan.entered_in(self._study)
            start = self._plan.trial_start(step, self._rig.opened)
            self._study.set_remaining_steps(start.run, self._remaining)
            trial = self._study.start_trial(start)
        except StorageError as error:
            self._react(Trouble(str(error), restart=False))
            return
        self._recorder = Recorder(self._study, trial, self._rig.gaze, self._rig.frames)
        self._last_step = step
        self._enter(Phase.RUNNING)
        stimulus = self._plan.steps[step].stimulus
        self._rig.present(Show(trial, step, stimulus, protocol.fixation_s, protocol.circle_deg))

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
