"""Keeps track of the breaks, demonstrations and practice that a session has been through."""

from collections import Counter
from collections.abc import Sequence

from pursuitlab.protocols.steps import Prelude, Step


class Preludes:
    """Each comes once, so a trial that is repeated follows at once."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._done: Counter[int] = Counter()
        self._rehearsed: int | None = None

    def next_for(self, step: int) -> Prelude | None:
        """Return what is still to come before a step's trial, if anything."""
        return next(iter(self._steps[step].preludes[self._done[step] :]), None)

    def has_just_rehearsed(self, step: int) -> bool:
        """Tell whether the last thing shown was this step's demonstration or practice."""
        return step == self._rehearsed

    def go_on(self, step: int) -> None:
        """Count the step's next prelude as done."""
        prelude = self.next_for(step)
        self._rehearsed = step if prelude and prelude.design else None
        self._done[step] += 1

    def go_back(self, step: int) -> None:
        """Have what was just rehearsed come again."""
        self._done[step] -= 1
        self._rehearsed = None

    def note_trial(self) -> None:
        """Note that a trial has begun."""
        self._rehearsed = None
