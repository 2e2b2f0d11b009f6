"""Five dots in a square, and the designs that straight lines between them make."""

import math
from functools import lru_cache
from itertools import combinations
from typing import Annotated, TypeAlias

from pydantic import Field, field_validator

from pursuitlab.records.settings import Settings

#: A layout's unit is a hundredth of the square's side, from its bottom left corner.
SIDE = 100.0
DOTS = 5
DOT_RADIUS = 3.0
#: Dots that are closer would leave a hand that shakes no room.
LEAST_GAP = 20.0
MAX_DISTRACTORS = 100
PAIRS = tuple(combinations(range(DOTS), 2))

#: A set of segments: bit ``i`` stands for ``PAIRS[i]``. So order and direction cannot matter.
Design: TypeAlias = int
Place: TypeAlias = tuple[float, float]
_Inside: TypeAlias = Annotated[float, Field(ge=0, le=SIDE)]
_WellInside: TypeAlias = Annotated[float, Field(ge=5, le=SIDE - 5)]


class Layout(Settings):
    """The dots, and the distractors, which cannot be joined."""

    name: str = Field(min_length=1, max_length=60)
    dots: tuple[tuple[_WellInside, _WellInside], ...]
    triangles: tuple[tuple[_WellInside, _WellInside], ...] = Field(
        default=(), max_length=MAX_DISTRACTORS
    )
    lines: tuple[tuple[_Inside, _Inside, _Inside, _Inside], ...] = Field(
        default=(), max_length=MAX_DISTRACTORS
    )

    @field_validator("dots")
    @classmethod
    def _check_dots(cls, dots: tuple[Place, ...]) -> tuple[Place, ...]:
        if len(dots) != DOTS:
            raise ValueError(f"give {DOTS} dots, not {len(dots)}")
        for one, other in PAIRS:
            if math.dist(dots[one], dots[other]) < LEAST_GAP:
                raise ValueError(
                    f"numbers {one + 1} and {other + 1} must be at least {LEAST_GAP:g} apart, "
                    f"in a square of {SIDE:g}"
                )
        return dots

    def line(self, one: int, other: int) -> Design:
        """Return the design of one line. If it runs through a dot, that is its two halves."""
        return _lines(self.dots).get((min(one, other), max(one, other)), 0)

    def ends(self, design: Design) -> list[tuple[Place, Place]]:
        """Return where each of a design's segments starts and ends."""
        return [(self.dots[one], self.dots[other]) for one, other in pairs_of(design)]


def pairs_of(design: Design) -> list[tuple[int, int]]:
    """Return the dots that each of a design's segments joins."""
    return [pair for bit, pair in enumerate(PAIRS) if design >> bit & 1]


@lru_cache(maxsize=64)
def _lines(dots: tuple[Place, ...]) -> dict[tuple[int, int], Design]:
    points = [complex(*dot) for dot in dots]
    lines: dict[tuple[int, int], Design] = {}
    # The shorter first, so that a line's halves are known before it.
    for one, other in sorted(PAIRS, key=lambda pair: abs(points[pair[0]] - points[pair[1]])):
        lines[one, other] = 1 << PAIRS.index((one, other))
        for third in set(range(DOTS)) - {one, other}:
            if _runs_through(points[one], points[other], points[third]):
                first, second = ((min(end, third), max(end, third)) for end in (one, other))
                lines[one, other] = lines[first] | lines[second]
    return lines


def _runs_through(start: complex, end: complex, dot: complex) -> bool:
    seen = (dot - start) / (end - start)
    return 0 < seen.real < 1 and abs(seen.imag * (end - start)) <= DOT_RADIUS
