"""A spawned process that serves messages, stays warm, and never outlives the application."""

import multiprocessing
import os
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from pursuitlab.app.failures import explain

Reply: TypeAlias = Callable[[object], None]

_PATIENCE_S = 1.0


@dataclass(frozen=True)
class Failed:
    """The service could not do what it was doing, for a reason in plain words."""

    reason: str


@dataclass(frozen=True)
class Died:
    """The process ended unasked. A fresh one has taken its place."""


class Service(ABC):
    """What runs in a child. It is made there, from a ``Reply`` and the child's arguments."""

    @abstractmethod
    def handle(self, message: Any) -> None:
        """Act on one message."""

    def tick(self) -> float | None:
        """Do the work between messages; return how long to wait for one, ``None`` for ever."""
        return None

    def reset(self) -> None:  # noqa: B027
        """Let go of any device or window, after a failure and before the end."""


class Link(Protocol):
    """The application's end of a service."""

    def send(self, message: object) -> None:
        """Pass a message on."""

    def receive(self) -> list[object]:
        """Return the replies so far, without waiting."""


class Child:
    """Runs ``make_service(reply, *arguments)`` in a process of its own, from first use on."""

    def __init__(self, name: str, make_service: Callable[..., Service], *arguments: object) -> None:
        self._name = name
        self._recipe = (make_service, arguments)
        self._is_started = False

    def _start(self) -> None:
        if self._is_started:
            return
        self._is_started = True
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(
            target=_serve, args=(theirs, *self._recipe), name=self._name, daemon=True
        )
        self.process.start()
        theirs.close()

    def send(self, message: object) -> None:
        """Pass a message on. If the process is dead, ``receive`` will say so."""
        self._start()
        with suppress(OSError):
            self._pipe.send(message)

    def receive(self) -> list[object]:
        """Return the replies so far, and restart the process if it died."""
        self._start()
        replies: list[object] = []
        try:
            while self._pipe.poll():
                replies.append(self._pipe.recv())
        except (EOFError, OSError):
            self.close(patience_s=0)
            self._start()
            replies.append(Died())
        return replies

    def close(self, patience_s: float = _PATIENCE_S) -> None:
        """End the process, by force if it has not ended after ``patience_s``."""
        if not self._is_started:
            return
        self._is_started = False
        self._pipe.close()
        self.process.join(patience_s)
        self.process.kill()
        self.process.join()
        self.process.close()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _serve(pipe: Any, make_service: Callable[..., Service], arguments: tuple[object, ...]) -> None:
    # Ctrl+C reaches the whole process group, and the parent must save the trial first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Standard output carries the application's results, and libraries like to print there.
    with suppress(OSError):
        os.dup2(2, 1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    def reply(message: object) -> None:
        with suppress(OSError):
            pipe.send(message)

    service = make_service(reply, *arguments)
    wait_s: float | None = 0.0
    while True:
        try:
            messages = [pipe.recv()] if pipe.poll(wait_s) else []
        except (EOFError, OSError):
            service.reset()
            return
        try:
            for message in messages:
                service.handle(message)
            wait_s = service.tick()
        except Exception as error:
            service.reset()
            reply(Failed(explain(error)))
            wait_s = None
