"""Moves a tracker's samples into the gaze ring, in a process that does nothing else."""

from dataclasses import dataclass
from typing import Any

from pursuitlab.app.live.child import Reply, Service
from pursuitlab.app.live.presenter import Close
from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.ring import Ring
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.records.clock import Clock, now_s
from pursuitlab.records.errors import PursuitLabError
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


@dataclass(frozen=True)
class Ask:
    """Call a method of the tracker's own calibration. The reply is an ``Answer``."""

    question: int
    method: str
    arguments: tuple[object, ...]


@dataclass(frozen=True)
class Answer:
    """What that call returned, or why it failed."""

    question: int
    value: object = None
    error: str | None = None


@dataclass(frozen=True)
class Health:
    """The driver's ``problem`` has changed."""

    attempt: int
    problem: str | None


class Acquisition(Service):
    """Reads the open driver at each tick."""

    longest_message_s = 60.0

    def __init__(self, reply: Reply, gaze: Ring, frames: Ring, clock: Clock = now_s) -> None:
        self._reply, self._gaze, self._frames, self._clock = reply, gaze, frames, clock
        self._driver: Driver[Any] | None = None

    def handle(self, message: Connect | Ask | Close) -> None:
        """Change the tracker, or calibrate it."""
        if isinstance(message, Ask):
            self._reply(self._answer(message))
            return
        self.reset()
        if isinstance(message, Connect):
            surroundings = Surroundings(self._clock, self._frames, message.screen)
            self._driver = TRACKERS[message.tracker](message.settings, surroundings)
            self._health = Health(message.attempt, None)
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
        if self._driver.problem != self._health.problem:
            self._health = Health(self._health.attempt, self._driver.problem)
            self._reply(self._health)
        return _READ_INTERVAL_S

    def _answer(self, ask: Ask) -> Answer:
        if self._driver is None or self._driver.calibration is None:
            return Answer(ask.question, error="The tracker is not connected.")
        try:
            return Answer(
                ask.question, getattr(self._driver.calibration, ask.method)(*ask.arguments)
            )
        except PursuitLabError as error:
            return Answer(ask.question, error=str(error))
