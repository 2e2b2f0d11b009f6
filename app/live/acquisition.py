"""Moves a tracker's samples into the gaze ring, in a process that does nothing else."""

from dataclasses import dataclass
from typing import Any

from pursuitlab.app.live.child import Reply, Service
from pursuitlab.app.live.presenter import Close
from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.ring import Ring
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.records.clock import Clock, now_s
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import Settings

_READ_INTERVAL_S = 0.01


@dataclass(frozen=True)
class Connect:
    """Open a tracker. The reply is ``Connected``, with the same ``attempt``."""

    attempt: int
    tracker: str
    settings: Settings
    screen: Screen


@dataclass(frozen=True)
class Connected:
    """The tracker is open."""

    attempt: int


class Acquisition(Service):
    """Reads the open driver at each tick."""

    def __init__(self, reply: Reply, gaze: Ring, frames: Ring, clock: Clock = now_s) -> None:
        self._reply, self._gaze, self._frames, self._clock = reply, gaze, frames, clock
        self._driver: Driver[Any] | None = None

    def handle(self, message: Connect | Close) -> None:
        """Change the tracker."""
        self.reset()
        if isinstance(message, Connect):
            surroundings = Surroundings(self._clock, self._frames, message.screen)
            self._driver = TRACKERS[message.tracker](message.settings, surroundings)
            self._reply(Connected(message.attempt))

    def reset(self) -> None:
        """Close the tracker."""
        driver, self._driver = self._driver, None
        if driver:
            driver.close()

    def tick(self) -> float | None:
        """Push what the tracker has."""
        if self._driver is None:
            return None
        self._gaze.push(self._driver.read())
        return _READ_INTERVAL_S
