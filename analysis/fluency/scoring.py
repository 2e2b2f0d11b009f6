"""The designs that a log holds, which of them are repeats, and the strategies among them."""

import cmath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby, pairwise
from operator import or_

from pursuitlab.records.fluency.dots import DOTS, PAIRS, Design, Layout, pairs_of
from pursuitlab.records.fluency.drawing import Drawing, Sketch

LEAST_RUN = 3
#: A dot this near to the middle of all five is the hub, about which the others turn.
_HUB = 10.0


@dataclass(frozen=True)
class Finished:
    """A design that was handed in with Next."""

    design: Design
    is_repeat: bool
    #: From the empty board to the first touch of a dot, and from then to Next.
    pausing_s: float
    drawing_s: float
    end_s: float


def finished_designs(drawing: Drawing) -> list[Finished]:
    """Replay a log. What is on the board when the time is up does not count."""
    found: list[Finished] = []
    seen: set[Design] = set()
    sketch, cleared_s, touched_s = Sketch(), 0.0, None
    for action in drawing.actions:
        now_s = action.time_s
        if action.kind in ("touch", "line") and touched_s is None:
            touched_s = now_s
        sketch = sketch.after(action, drawing.board.layout)
        if sketch.finished and touched_s is not None:
            [design] = sketch.finished
            times_s = touched_s - cleared_s, now_s - touched_s, now_s
            found.append(Finished(design, design in seen, *times_s))
            seen.add(design)
            sketch, cleared_s, touched_s = Sketch(), now_s, None
    return found


def rotation_runs(designs: Sequence[Finished], layout: Layout) -> list[int]:
    """Return the length of each run in which one figure is turned on by the same step."""
    steps = [partial(_is_turned, layout, turn) for turn in turns(layout)]
    return _runs(designs, steps)


def enumeration_runs(designs: Sequence[Finished], layout: Layout) -> list[int]:
    """Return the length of each run in which one line is added each time, or one taken away."""
    lines = {layout.line(*pair) for pair in PAIRS}

    def adds(before: Design, after: Design) -> bool:
        return any(before | line == after for line in lines)

    return _runs(designs, [adds, lambda before, after: adds(after, before)])


def turns(layout: Layout) -> list[list[int]]:
    """Return, for each size of step, where each dot goes: on round the middle, or the hub stays.

    On a regular layout these are its rotations.
    """
    points = [complex(*dot) for dot in layout.dots]
    spokes = [point - sum(points) / DOTS for point in points]
    rim = [dot for dot in range(DOTS) if abs(spokes[dot]) > _HUB]
    rim.sort(key=lambda dot: cmath.phase(spokes[dot]))
    moves = (dict(zip(rim, rim[step:] + rim[:step], strict=True)) for step in range(1, len(rim)))
    return [[move.get(dot, dot) for dot in range(DOTS)] for move in moves]


def _is_turned(layout: Layout, turn: Sequence[int], before: Design, after: Design) -> bool:
    return after == reduce(or_, (layout.line(turn[a], turn[b]) for a, b in pairs_of(before)))


def _runs(
    designs: Sequence[Finished], steps: Iterable[Callable[[Design, Design], bool]]
) -> list[int]:
    """Return the lengths of the longest stretches of new designs that one kind of step links."""
    lengths = []
    for step in steps:
        linked = (
            not (one.is_repeat or other.is_repeat) and step(one.design, other.design)
            for one, other in pairwise(designs)
        )
        lengths += [1 + len(list(links)) for is_linked, links in groupby(linked) if is_linked]
    return [length for length in lengths if length >= LEAST_RUN]
