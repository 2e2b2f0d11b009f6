"""Shows still points one after another, and keeps the gaze that they drew."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

import numpy as np

from pursuitlab.analysis.validation import Look
from pursuitlab.app.live.rig import Rig
from pursuitlab.app.live.scenes import Dot
from pursuitlab.drivers.ring import RingReader
from pursuitlab.protocols.targets import Point
from pursuitlab.records.arrays import Records
from pursuitlab.records.clock import Clock
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import has_signal
from pursuitlab.records.study.streams import target_of

_T = TypeVar("_T")
#: Work that takes time. It yields whenever it would wait, and is resumed at the next step.
Procedure: TypeAlias = Generator[None, None, _T]

#: Long enough for a slow saccade that falls short, and for the one that corrects it.
SETTLE_S = 0.9
LOOK_S = 0.8
#: A look that lost the eyes is taken again, up to this many times in all.
PATIENT_TRIES = 3
_ENOUGH_SEEN = 0.6
_DELIVERY_S = 0.1


class Looks:
    """Reads both rings from the moment it is made."""

    def __init__(self, rig: Rig, clock: Clock, circle_deg: float) -> None:
        self._rig, self._clock, self._circle_deg = rig, clock, circle_deg
        self._readers = RingReader(rig.gaze), RingReader(rig.frames)
        self._batches: tuple[list[Records], list[Records]] = [], []
        #: The latest look at each point.
        self.taken: dict[Point, Look] = {}

    @property
    def samples(self) -> Records:
        """The gaze so far."""
        self._read()
        return np.concatenate(self._batches[0])

    @property
    def target(self) -> Target:
        """What was shown so far."""
        self._read()
        return target_of(np.concatenate(self._batches[1]), 0.0)

    def go_on(self) -> None:
        """Skip what the rings took in since the last point, when other things were shown."""
        for reader in self._readers:
            reader.read()

    def show(self, point_deg: Point) -> Procedure[None]:
        """Show a point, and give the eyes time to land on it."""
        self._rig.present(Dot(point_deg, self._circle_deg))
        yield from self.wait(SETTLE_S)

    def take(self, point_deg: Point, tries: int = 1) -> Procedure[None]:
        """Count the next moments as a look at the point that is showing."""
        for _ in range(tries):
            start_s = self._clock()
            yield from self.wait(LOOK_S)
            look = self.taken[point_deg] = Look(point_deg, start_s, self._clock())
            yield from self.wait(_DELIVERY_S)
            samples = self.samples
            seen = has_signal(samples[look.rows(samples["time_s"])])
            if len(seen) and seen.mean() >= _ENOUGH_SEEN:
                return

    def wait(self, seconds: float) -> Procedure[None]:
        """Let time pass, reading meanwhile."""
        end_s = self._clock() + seconds
        while self._clock() < end_s:
            self._read()
            yield

    def _read(self) -> None:
        for reader, batches in zip(self._readers, self._batches, strict=True):
            if len(rows := reader.read()) or not batches:
                batches.append(rows)
