"""Waits and sides that cannot be foreseen, in blocks whose length can."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import TypeVar

import numpy as np
from pydantic import Field, model_validator

from pursuitlab.protocols.tasks.on_axis import OnAxis

#: The target rests at the centre this long after the last return, so that it is answered too.
TAIL_S = 0.8
_BISECTIONS = 40
_ItemT = TypeVar("_ItemT")


class Cued(OnAxis):
    """A block of events, each after a random wait at the centre."""

    count: int = Field(default=12, ge=1, le=200, title="Number")
    shortest_wait_s: float = Field(default=1.0, ge=0.5, le=10, title="Shortest wait (s)")
    mean_wait_s: float = Field(default=1.5, ge=0.5, le=10, title="Mean wait (s)")
    longest_wait_s: float = Field(default=3.5, ge=0.5, le=20, title="Longest wait (s)")
    balanced: bool = Field(default=True, title="As many to either side")

    def shortened(self, length: int) -> "Cued":
        """Return the block with that many events."""
        return self.model_copy(update={"count": length})

    def waits_s(self, random: Random) -> list[float]:
        """Return the waits. They always add up to ``count`` times their mean."""
        limits_s = self.shortest_wait_s, self.mean_wait_s, self.longest_wait_s
        return _shuffled(_exponential_slices(self.count, *limits_s), random)

    def signed(self, sizes: Sequence[float], random: Random) -> list[float]:
        """Return each event's size, negative to the left or down. The sizes take turns."""
        side = 1 if random.random() < 0.5 else -1
        pairs = [sign * size for size in sizes for sign in (side, -side)]
        events = _shuffled([pairs[i % len(pairs)] for i in range(self.count)], random)
        if self.balanced:
            return events
        return [size if random.random() < 0.5 else -size for size in events]

    @model_validator(mode="after")
    def _check_waits(self) -> "Cued":
        middle_s = (self.shortest_wait_s + self.longest_wait_s) / 2
        if not self.shortest_wait_s <= self.mean_wait_s <= middle_s + 1e-9:
            raise ValueError(
                "mean_wait_s must lie from the shortest wait to halfway to the longest"
            )
        return self


@lru_cache(maxsize=64)
def _exponential_slices(count: int, low: float, mean: float, high: float) -> list[float]:
    """Return evenly spaced quantiles of the exponential, cut to the limits, with that mean.

    Under an exponential wait, the time gone by says almost nothing of the time to come.
    """
    shares = (np.arange(count) + 0.5) / count
    gentle, steep = -12.0, 12.0
    for _ in range(_BISECTIONS):
        rate = np.exp(middle := (gentle + steep) / 2)
        values = low - (high - low) * np.log1p(shares * np.expm1(-rate)) / rate
        gentle, steep = (middle, steep) if values.mean() > mean else (gentle, middle)
    return [float(value) for value in values + (mean - values.mean())]


def _shuffled(items: Sequence[_ItemT], random: Random) -> list[_ItemT]:
    # Only random() is promised never to change for a seed.
    return sorted(items, key=lambda _: random.random())
