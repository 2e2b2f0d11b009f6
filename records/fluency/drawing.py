"""What a person did on the board of design fluency, and what that leaves on it."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

from pursuitlab.records.arrays import Records
from pursuitlab.records.fluency.board import Board
from pursuitlab.records.fluency.dots import Design, Layout, Place

#: A press is a ``touch`` of a dot, ``undo``, ``next`` or a ``miss``. A release makes a ``line``,
#: leaves a dot on ``hold`` for a second click, or is a mere ``lift``.
Kind: TypeAlias = Literal["touch", "undo", "next", "miss", "line", "hold", "lift"]
KINDS: tuple[Kind, ...] = get_args(Kind)
NO_DOT = -1


@dataclass(frozen=True)
class Action:
    """One press or release, and what it meant. Dots are counted from 0."""

    time_s: float
    kind: Kind
    place_deg: Place
    dots: tuple[int, int] = (NO_DOT, NO_DOT)

    def log_in(self, frame: Records) -> None:
        """Write the action into a row of ``FRAME``."""
        frame["action_s"], frame["action"] = self.time_s, KINDS.index(self.kind)
        frame["action_deg"], frame["action_dots"] = self.place_deg, self.dots


@dataclass(frozen=True)
class Sketch:
    """The board at one moment. The screen and the scoring both get it by ``after``."""

    finished: tuple[Design, ...] = ()
    #: The present design after each line that added to it.
    stages: tuple[Design, ...] = ()
    #: The dot that waits for a second click, and the one on which the button went down.
    held: int | None = None
    pressed: int | None = None

    @property
    def design(self) -> Design:
        """What is drawn in the square."""
        return self.stages[-1] if self.stages else 0

    @property
    def anchor(self) -> int | None:
        """The dot from which a line is being drawn."""
        return self.held if self.pressed is None else self.pressed

    def after(self, action: Action, layout: Layout) -> "Sketch":
        """Return the board after an action."""
        if action.kind == "touch":
            return replace(self, pressed=action.dots[0])
        if action.kind == "hold":
            return replace(self, held=action.dots[0], pressed=None)
        if action.kind == "line":
            design = self.design | layout.line(*action.dots)
            return Sketch(self.finished, self.stages + (design,) * (design != self.design))
        if action.kind == "undo":
            return Sketch(self.finished, self.stages[:-1] if self.held is None else self.stages)
        if action.kind == "next":
            return Sketch(self.finished + self.stages[-1:])
        return replace(self, pressed=None)


@dataclass(frozen=True)
class Drawing:
    """A recording's board and its log, on the recording's time axis. The board appears at 0."""

    board: Board
    actions: tuple[Action, ...]
    #: When the board was last shown.
    end_s: float


def logged_drawing(board: Board, frames: Records, onset_s: float) -> Drawing:
    """Return the drawing that a trial's rows of ``FRAME`` hold."""
    logged = frames[frames["action"] >= 0]
    columns = (
        logged[name].tolist() for name in ("action_s", "action", "action_deg", "action_dots")
    )
    actions = tuple(
        Action(time_s - onset_s, KINDS[kind], (round(x_deg, 3), round(y_deg, 3)), (one, other))
        for time_s, kind, (x_deg, y_deg), (one, other) in zip(*columns, strict=True)
    )
    return Drawing(board, actions, float(frames["time_s"].max(initial=onset_s) - onset_s))
