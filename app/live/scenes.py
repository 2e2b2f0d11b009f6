"""What the subject's screen can show. A scene stays until another is sent."""

from dataclasses import dataclass
from typing import TypeAlias

from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.protocols.targets import Point

#: A width and a height.
Span: TypeAlias = tuple[float, float]

BAR_CM = 15.0
#: ISO/IEC 7810 ID-1, the size of a bank card.
CARD_CM = (8.56, 5.398)


@dataclass(frozen=True)
class Say:
    """A text."""

    text: str


@dataclass(frozen=True)
class Show:
    """A still target for ``fixation_s``, and then the stimulus. The reply is ``Shown``.

    ``trial`` and ``step`` are -1 for what is not recorded.
    """

    trial: int
    step: int
    stimulus: Stimulus
    fixation_s: float
    circle_deg: float
    #: Where a ring shows the eyes their place, as a multiple of the target's position.
    guide: float | None = None
    #: The seed of a simulated person, who draws on a board in place of the pointer.
    performer: int | None = None


@dataclass(frozen=True)
class Dot:
    """A still point, which shrinks at first to draw the eye to its centre."""

    point_deg: Point
    circle_deg: float


@dataclass(frozen=True)
class Ruler:
    """A bar of ``BAR_CM`` and the outline of a bank card, if the screen has this many pixels."""

    px_per_cm: float


Scene: TypeAlias = Say | Show | Dot | Ruler
