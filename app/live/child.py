"""A spawned process that serves messages, stays warm, and never outlives the application."""

import ctypes
import math
import multiprocessing
import os
import pickle
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, ClassVar, Protocol, TypeAlias

from pursuitlab.app.failures import explain
from pursuitlab.records.clock import now_s

Reply: TypeAlias = Callable[[object], None]
#: Pickled messages on their way. ``None`` ends them.
_Mail: TypeAlias = SimpleQueue[bytes | None]

_PATIENCE_S = 1.0


@dataclass(frozen=True)
class Failed:
    """The service could not do what it was doing, for a reason in plain words."""

    reason: str


@dataclass(frozen=True)
class Died:
    """The process ended unasked, or was ended because it hung. A fresh one has taken its place."""

    how: str = "died"


class Service(ABC):
    """What runs in a child. It is made there, from a ``Reply`` and the child's arguments."""

    #: A message or a tick that takes longer than this has hung, as a vendor's library can.
    longest_message_s: ClassVar[float] = math.inf
    longest_tick_s: ClassVar[float] = 10.0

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
    """Runs ``make_service(reply, *arguments)`` in a process of its own, from first use on.

    Threads carry the messages. A pipe holds as little as 8 kB, so whoever wrote or read a long
    message would wait for a busy process, and the recorder must never wait.
    """

    def __init__(self, name: str, make_service: Callable[..., Service], *arguments: object) -> None:
        self._name = name
        self._recipe = (make_service, arguments)
        self._is_started = False

    def _start(self) -> None:
        if self._is_started:
            return
        context = multiprocessing.get_context("spawn")
        (orders, our_orders), (our_replies, replies) = context.Pipe(False), context.Pipe(False)
        self._deadline_s = context.RawValue(ctypes.c_double, math.inf)
        arguments = (orders, replies, self._deadline_s, *self._recipe)
        self.process = context.Process(target=_serve, args=arguments, name=self._name, daemon=True)
        with orders, replies:
            self.process.start()
        self._outbox: _Mail = SimpleQueue()
        self._inbox: _Mail = SimpleQueue()
        threading.Thread(target=_write, args=(our_orders, self._outbox), daemon=True).start()
        threading.Thread(target=_read, args=(our_replies, self._inbox), daemon=True).start()
        self._is_started = True

    def send(self, message: object) -> None:
        """Pass a message on. If the process is dead, ``receive`` will say so."""
        self._start()
        self._outbox.put(pickle.dumps(message))

    def receive(self) -> list[object]:
        """Return the replies so far, and restart the process if it died or hangs."""
        self._start()
        replies: list[object] = []
        while not self._inbox.empty():
            if (pickled := self._inbox.get()) is None:
                return [*replies, self._restart(Died())]
            replies.append(pickle.loads(pickled))
        if now_s() > self._deadline_s.value:
            replies.append(self._restart(Died("stopped answering")))
        return replies

    def close(self, patience_s: float = _PATIENCE_S) -> None:
        """End the process, by force if it has not ended after ``patience_s``."""
        if not self._is_started:
            return
        self._is_started = False
        self._outbox.put(None)
        self.process.join(patience_s)
        self.process.kill()
        self.process.join()
        self.process.close()

    def _restart(self, death: Died) -> Died:
        self.close(patience_s=0)
        self._start()
        return death


def _write(pipe: Any, mail: _Mail) -> None:
    with pipe, suppress(OSError):
        for pickled in iter(mail.get, None):
            pipe.send_bytes(pickled)


def _read(pipe: Any, mail: _Mail) -> None:
    with pipe, suppress(EOFError, OSError):
        while True:
            mail.put(pipe.recv_bytes())
    mail.put(None)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _serve(
    orders: Any,
    replies: Any,
    deadline_s: ctypes.c_double,
    make_service: Callable[..., Service],
    arguments: tuple[object, ...],
) -> None:
    # Ctrl+C reaches the whole process group, and the parent must save the trial first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Standard output carries the application's results, and libraries like to print there.
    with suppress(OSError):
        os.dup2(2, 1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    def reply(message: object) -> None:
        with suppress(OSError):
            replies.send(message)

    service = make_service(reply, *arguments)
    wait_s: float | None = None
    while True:
        deadline_s.value = math.inf if wait_s is None else now_s() + wait_s + service.longest_tick_s
        try:
            messages = [orders.recv()] if orders.poll(wait_s) else []
        except (EOFError, OSError):
            service.reset()
            return
        try:
            for message in messages:
                deadline_s.value = now_s() + service.longest_message_s
                service.handle(message)
            wait_s = service.tick()
        except Exception as error:
            service.reset()
            reply(Failed(explain(error)))
            wait_s = None
