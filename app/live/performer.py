"""A simulated person at the board of design fluency, whose eyes lead the hand."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pursuitlab.app.live.sketching import Click
from pursuitlab.records.arrays import Floats
from pursuitlab.records.fluency.board import NEXT, SHELF, WHOLE, Board
from pursuitlab.records.fluency.dots import DOTS, Place

_REACH_S = (0.35, 0.55)
_GLANCE_S = (0.3, 0.6)
#: The eyes are sent to a place this long before the hand sets out, which is their latency.
_LEAD_S = 0.15
_REPEAT_SHARE, _CHECK_SHARE = 0.08, 0.3
_SCATTER = 1.5


@dataclass(frozen=True)
class _Move:
    """A look at a place, to which the hand may follow, and the buttons' changes on arrival."""

    place: Place
    duration_s: float
    with_hand: bool = False
    presses: tuple[bool, ...] = ()


class Performer:
    """Drags paths of one to three lines, and now and then repeats one. The seed decides all."""

    def __init__(self, board: Board, seed: int) -> None:
        self._board, self._random = board, random.Random(seed)
        #: The dots of each design that was handed in, in order: the truth behind the log.
        self.paths: list[list[int]] = []
        self._moves = self._plan()
        self._move, self._began_s = next(self._moves), 0.0
        self.hand_deg = self._from_deg = board.to_deg(WHOLE.centre)

    @property
    def look_deg(self) -> Floats:
        """Where the eyes are meant to be."""
        return self._board.to_deg(self._move.place)

    def advance(self, elapsed_s: float) -> list[Click]:
        """Go on to a time from the board's onset, and return the clicks on the way."""
        clicks = []
        while elapsed_s >= self._began_s + self._move.duration_s:
            if self._move.with_hand:
                self.hand_deg = self._from_deg = self.look_deg
            x_deg, y_deg = self.hand_deg.tolist()
            clicks += [Click(is_down, (x_deg, y_deg)) for is_down in self._move.presses]
            self._began_s += self._move.duration_s
            self._move = next(self._moves)
        if self._move.with_hand:
            share = (elapsed_s - self._began_s - _LEAD_S) / (self._move.duration_s - _LEAD_S)
            eased = (1 - np.cos(np.pi * max(share, 0.0))) / 2
            self.hand_deg = self._from_deg + eased * (self.look_deg - self._from_deg)
        return clicks

    def _plan(self) -> Iterator[_Move]:
        chance, dots = self._random, self._board.layout.dots
        while True:
            if self.paths and chance.random() < _CHECK_SHARE:
                shelved = SHELF.left + chance.uniform(5, 45), chance.uniform(70, 95)
                yield _Move(shelved, chance.uniform(*_GLANCE_S))
            yield _Move(chance.choice(dots), chance.uniform(*_GLANCE_S))
            path = chance.sample(range(DOTS), chance.randint(2, 4))
            if self.paths and chance.random() < _REPEAT_SHARE:
                path = chance.choice(self.paths)[::-1]
            yield self._reach(dots[path[0]], True)
            for dot in path[1:-1]:
                yield self._reach(dots[dot], False, True)
            yield self._reach(dots[path[-1]], False)
            yield self._reach(NEXT.centre, True, False)
            self.paths.append(path)

    def _reach(self, place: Place, *presses: bool) -> _Move:
        x, y = (each + self._random.uniform(-_SCATTER, _SCATTER) for each in place)
        return _Move((x, y), self._random.uniform(*_REACH_S), True, presses)
