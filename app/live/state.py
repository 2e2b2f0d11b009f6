"""Where a session stands, for those who watch it."""

from dataclasses import dataclass
from enum import Enum, auto

from pursuitlab.app.live.calibrator import CalibratorState
from pursuitlab.app.live.drift import Accepted
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.rig import Trouble
from pursuitlab.app.live.sketching import Picture
from pursuitlab.protocols.steps import Prelude
from pursuitlab.records.calibration import Calibration


class Phase(Enum):
    """Where a session stands."""

    OPENING = auto()
    CALIBRATING = auto()
    READY = auto()
    #: A break, a demonstration or practice, none of which is recorded.
    PRELUDE = auto()
    #: The drift check between the key and the trial.
    CHECKING = auto()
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
    #: ``None`` if the tracker needs no calibration.
    calibrator: CalibratorState | None
    accepted: Accepted | None
    #: Whether the session paused because the calibration no longer holds.
    has_drifted: bool
    tracker_problem: str | None
    #: What runs or comes next, if it is not the step's trial itself.
    prelude: Prelude | None = None
    #: What the operator should know: tasks that were made smaller, and a font that is lacking.
    notes: tuple[str, ...] = ()
    #: The board of design fluency, while it is shown.
    picture: Picture | None = None

    @property
    def calibration(self) -> Calibration | None:
        """What turns the live samples into gaze: while calibrating, the latest attempt."""
        if self.phase is Phase.CALIBRATING and self.calibrator and self.calibrator.attempts:
            return self.calibrator.attempts[-1].calibration
        return self.accepted.calibration if self.accepted else None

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
        trial = f"trial {self.step + 1} of {len(steps)}: {steps[self.step].stimulus.label}"
        return f"the {self.prelude.kind} for {trial}" if self.prelude else trial

    @property
    def is_active(self) -> bool:
        """Whether the session still has work to do."""
        return self.phase not in (Phase.DONE, Phase.STOPPED)
