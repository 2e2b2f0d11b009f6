"""A protocol laid out for one screen: each trial, and what leads up to it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from pursuitlab.protocols.stimulus import Stimulus


@dataclass(frozen=True)
class Prelude:
    """Something before a trial that is never recorded."""

    kind: Literal["break", "demonstration", "practice"]
    text: str
    #: How long a break lasts.
    break_s: float = 0.0
    #: Makes the stimulus from a seed. A break has none.
    design: Callable[[int], Stimulus] | None = None
    #: Where a ring shows the eyes their place, as a multiple of the target's position.
    guide: float | None = None


@dataclass(frozen=True)
class Step:
    """One trial to show. Where chance plays a part, ``stimulus`` is only an example."""

    stimulus: Stimulus
    instruction: str
    #: Makes the stimulus anew from a seed, with the same length and reach.
    design: Callable[[int], Stimulus] | None = None
    preludes: tuple[Prelude, ...] = ()


def reductions(steps: Iterable[Step]) -> list[str]:
    """Say what was made smaller to fit the screen, each thing once."""
    return list(dict.fromkeys(s.stimulus.reduction for s in steps if s.stimulus.reduction))
