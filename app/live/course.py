"""What comes next in a session: the trials that remain, and the preludes before each."""

import math
from collections import Counter

from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.state import Phase
from pursuitlab.protocols.protocol import REMINDER_S
from pursuitlab.protocols.steps import Prelude


class Course:
    """Each break, demonstration and practice comes once, so a repeated trial follows at once."""

    def __init__(self, plan: Plan) -> None:
        self._steps, self._protocol = plan.steps, plan.protocol
        self.remaining = list(plan.remaining_steps)
        #: The step of the trial that was begun last.
        self.last: int | None = None
        self._preludes_done: Counter[int] = Counter()
        self._rehearsed: int | None = None

    @property
    def step(self) -> int | None:
        """The step that is running or comes next."""
        return self.remaining[0] if self.remaining else None

    @property
    def prelude(self) -> Prelude | None:
        """What is still to come before that step's trial, if anything."""
        if self.step is None:
            return None
        return next(iter(self._steps[self.step].preludes[self._preludes_done[self.step] :]), None)

    @property
    def is_break(self) -> bool:
        """Whether that prelude is a break."""
        return self.prelude is not None and not self.prelude.design

    @property
    def is_rehearsed(self) -> bool:
        """Whether the last thing shown was that step's demonstration or practice."""
        return self.step is not None and self.step == self._rehearsed

    def lasts_s(self, phase: Phase) -> float:
        """Return after how long an instruction or a break ends by itself."""
        protocol = self._protocol
        if phase is Phase.READY and not protocol.wait_for_key:
            return min(protocol.rest_s, REMINDER_S) if self.is_rehearsed else protocol.rest_s
        if phase is Phase.PRELUDE and self.prelude and self.is_break:
            return self.prelude.break_s
        return math.inf

    def text(self, phase: Phase) -> str:
        """Return what the subject reads."""
        prelude, protocol = self.prelude, self._protocol
        return {
            Phase.CALIBRATING: protocol.calibration_text,
            Phase.READY: prelude.text if prelude else self._steps[self.step or 0].instruction,
            Phase.PRELUDE: prelude.text if prelude and self.is_break else "",
            Phase.PAUSED: protocol.pause_text,
            Phase.DONE: protocol.closing_text,
        }.get(phase, "")

    def end_prelude(self) -> None:
        """Count the prelude as done."""
        self._rehearsed = None if self.is_break else self.step
        self._preludes_done[self.remaining[0]] += 1

    def rehearse_again(self) -> None:
        """Have what was just rehearsed come again."""
        self._preludes_done[self.remaining[0]] -= 1
        self._rehearsed = None

    def begin_trial(self) -> None:
        """Note that the step's trial has begun."""
        self.last, self._rehearsed = self.step, None

    def leave_step(self) -> None:
        """Go on to the next step."""
        self.remaining.pop(0)

    def take_back(self) -> bool:
        """Make the last trial come next; tell whether that changed anything."""
        if self.last is None or self.last == self.step:
            return False
        self.remaining.insert(0, self.last)
        return True
