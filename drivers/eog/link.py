"""A connection to an amplifier, and how it is made again after the cable was out."""

import errno
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import serial

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError

RETRY_S = 0.5
#: A silent connection is made anew after this long. Many boards restart for 2 s when it opens.
GIVE_UP_S = 4.0
NOTHING: Floats = np.empty((0, 3))


class Link(ABC):
    """An open amplifier. Making one may take seconds, and raises ``PursuitLabError``."""

    #: Why what arrives is of no use, if that is known.
    complaint: str | None = None

    @abstractmethod
    def read(self) -> Floats:
        """Return new rows of horizontal, vertical and counter; ``OSError`` if it is gone."""

    @abstractmethod
    def close(self) -> None:
        """Release the port."""


def open_port(port: str, baud: int) -> serial.Serial:
    """Open a serial port for this program alone, so that reading never waits."""
    if not port:
        raise PursuitLabError("Choose the amplifier's serial port (port=COM3, port=/dev/ttyUSB0).")
    try:
        return serial.Serial(port, baud, timeout=0, write_timeout=1, exclusive=True)
    except (OSError, ValueError) as error:
        advice = {
            errno.ENOENT: "there is no such port. Is the amplifier plugged in?",
            errno.EACCES: "permission was denied. On Linux, join the group 'dialout'.",
            errno.EAGAIN: "another program is using it.",
        }.get(getattr(error, "errno", None) or 0, f"is it plugged in, and free? ({error})")
        raise PursuitLabError(f"Cannot open {port}: {advice}") from None


class Reconnecting:
    """Keeps a link open. Opening and closing, which can take seconds, happen in a thread."""

    def __init__(self, connect: Callable[[], Link], now_s: Callable[[], float]) -> None:
        self._connect, self._now_s = connect, now_s
        self.link: Link | None = connect()
        #: Why there is no link.
        self.problem: str | None = None
        self._thread = ThreadPoolExecutor(1, "eog-reconnect")
        self._attempt: Future[Link] | None = None
        self._active_s = now_s()

    def read(self) -> Floats:
        """Return the link's new rows, or none while it is being made again."""
        if self.link is None:
            self._retry()
            return NOTHING
        try:
            rows = self.link.read()
        except OSError:
            self._drop(self.link, "The amplifier's cable is out. Plug it in again.")
            return NOTHING
        if len(rows):
            self._active_s = self._now_s()
        elif self._now_s() - self._active_s > GIVE_UP_S and not self.link.complaint:
            self._drop(self.link, "The amplifier is silent. Check its power and its cable.")
        return rows

    def close(self) -> None:
        """Release the port, also if it is just being opened."""
        self._thread.shutdown()
        with suppress(PursuitLabError):
            self.link = self._attempt.result() if self._attempt else self.link
        if self.link:
            self.link.close()
        self.link = self._attempt = None

    def _drop(self, link: Link, problem: str) -> None:
        self._thread.submit(link.close)
        self.link, self.problem, self._active_s = None, problem, self._now_s()

    def _retry(self) -> None:
        if self._attempt is None:
            if self._now_s() - self._active_s >= RETRY_S:
                self._attempt = self._thread.submit(self._connect)
        elif self._attempt.done():
            attempt, self._attempt, self._active_s = self._attempt, None, self._now_s()
            try:
                self.link, self.problem = attempt.result(), None
            except PursuitLabError as error:
                self.problem = f"The amplifier is disconnected. {error}"
