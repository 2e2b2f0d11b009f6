"""The board of design fluency while it is shown: turns presses and releases into actions."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pursuitlab.records.arrays import Records
from pursuitlab.records.fluency.board import NEXT, UNDO, Board
from pursuitlab.records.fluency.dots import Place
from pursuitlab.records.fluency.drawing import NO_DOT, Action, Kind, Sketch


class Click(NamedTuple):
    """A button or a finger went down or up."""

    is_down: bool
    place_deg: Place


@dataclass(frozen=True)
class Picture:
    """All that a board shows. The presenter replies with each new one, for the operator."""

    board: Board
    sketch: Sketch


class Sketching:
    """Made for hands that shake: a miss or a slip never costs the dot that was chosen."""

    def __init__(self, board: Board) -> None:
        self.board, self.sketch = board, Sketch()
        self._unlogged: deque[Action] = deque()

    @property
    def picture(self) -> Picture:
        """What is to be shown."""
        return Picture(self.board, self.sketch)

    def is_open(self, elapsed_s: float) -> bool:
        """Tell whether the board takes clicks at this time from its onset."""
        is_full = len(self.sketch.finished) == self.board.designs
        return 0 <= elapsed_s < self.board.duration_s and not is_full

    def is_over(self, elapsed_s: float) -> bool:
        """Tell whether the board has closed, and everything is logged."""
        return elapsed_s >= 0 and not self.is_open(elapsed_s) and not self._unlogged

    def take(self, clicks: Iterable[Click], elapsed_s: float, now_s: float) -> None:
        """Act on clicks at once."""
        for click in clicks:
            if self.is_open(elapsed_s):
                x, y = self.board.from_deg(click.place_deg).tolist()
                kind, *dots = self._press((x, y)) if click.is_down else self._release((x, y))
                action = Action(now_s, kind, click.place_deg, (dots[0], dots[1]))
                self.sketch = self.sketch.after(action, self.board.layout)
                self._unlogged.append(action)

    def log_in(self, frame: Records) -> None:
        """Give a frame the oldest action that none has. It keeps its own time."""
        if self._unlogged:
            self._unlogged.popleft().log_in(frame)

    def _press(self, place: Place) -> tuple[Kind, int, int]:
        if UNDO.holds(place) or NEXT.holds(place):
            return "undo" if UNDO.holds(place) else "next", NO_DOT, NO_DOT
        dot = self.board.dot_at(place)
        return ("miss", NO_DOT, NO_DOT) if dot is None else ("touch", dot, NO_DOT)

    def _release(self, place: Place) -> tuple[Kind, int, int]:
        held, pressed, dot = self.sketch.held, self.sketch.pressed, self.board.dot_at(place)
        if pressed is None:
            return "lift", NO_DOT, NO_DOT
        if dot is not None and dot != pressed:
            return "line", pressed, dot
        if held is not None and held != pressed:
            return "line", held, pressed
        return "hold", pressed, NO_DOT
