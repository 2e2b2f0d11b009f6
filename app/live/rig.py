"""The subject's screen and the tracker as one instrument, which is opened and watched."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from pursuitlab.app.live.acquisition import Answer, Ask, Connect, Connected, Health
from pursuitlab.app.live.child import Died, Failed, Link
from pursuitlab.app.live.presenter import Close, Open, Opened
from pursuitlab.app.live.scenes import Scene, Span
from pursuitlab.app.live.setup import Monitor, Setup
from pursuitlab.drivers.ring import Ring
from pursuitlab.records.samples import FRAME, GAZE

#: A minute of the fastest tracker and of the fastest screen: the recorder may stall that long.
_GAZE_ROWS, _FRAME_ROWS = 2**17, 2**15


def new_rings() -> tuple[Ring, Ring]:
    """Return an empty gaze ring and frame ring."""
    return Ring(GAZE, _GAZE_ROWS), Ring(FRAME, _FRAME_ROWS)


@dataclass(frozen=True)
class Trouble:
    """The screen or the tracker stopped. After a ``restart``, trying again is likely to work."""

    reason: str
    restart: bool


class Rig:
    """Opens the screen and then the tracker, which may need the screen's geometry."""

    def __init__(self, gaze: Ring, frames: Ring, presenter: Link, acquisition: Link) -> None:
        self.gaze, self.frames = gaze, frames
        self._links = {"presenter": presenter, "acquisition": acquisition}
        self._attempt = 0
        self._setup: Setup | None = None
        self._questions = itertools.count()
        #: The subject's screen, while it is open.
        self.opened: Opened | None = None
        self.ready = False
        #: Why the tracker sends nothing usable, while its driver tries to put that right.
        self.problem: str | None = None
        #: The tracker's latest answer.
        self.answer: Answer | None = None

    def open(self, setup: Setup, span_deg: Span, texts: Sequence[str] = ()) -> None:
        """Begin to open both; ``ready`` turns true when they are."""
        self.open_screen(setup.monitor, span_deg, texts, show_pointer=setup.origin == "pointer")
        self._setup = setup

    def open_screen(
        self, monitor: Monitor, span_deg: Span, texts: Sequence[str] = (), *, show_pointer: bool
    ) -> None:
        """Begin to open the screen alone; ``opened`` is set when it is."""
        self.close()
        show_pointer = show_pointer or not monitor.fullscreen
        self._links["presenter"].send(Open(self._attempt, monitor, span_deg, show_pointer, texts))

    def close(self) -> None:
        """Close both, and ignore what they still answer to the last ``open``."""
        self._attempt += 1
        self._setup, self.opened, self.ready, self.problem = None, None, False, None
        for link in self._links.values():
            link.send(Close())

    def present(self, scene: Scene) -> None:
        """Change what the subject sees."""
        self._links["presenter"].send(scene)

    def ask(self, method: str, *arguments: object) -> int:
        """Call the tracker's own calibration; return the number that its ``answer`` will have."""
        question = next(self._questions)
        self._links["acquisition"].send(Ask(question, method, arguments))
        return question

    def poll(self) -> list[object]:
        """Return what a session reacts to: ``Trouble``, ``Shown``, ``Picture``, ``KeyPressed``."""
        events: list[object] = []
        for name, link in self._links.items():
            for reply in link.receive():
                if isinstance(reply, Failed):
                    events.append(Trouble(reply.reason, restart=False))
                elif isinstance(reply, Died):
                    reason = f"the {name} process {reply.how} and was restarted"
                    events.append(Trouble(reason, restart=True))
                elif isinstance(reply, Answer):
                    self.answer = reply
                elif not isinstance(reply, Opened | Connected | Health):
                    events.append(reply)
                elif reply.attempt == self._attempt:
                    self._advance(reply)
        if any(isinstance(event, Trouble) for event in events):
            self.close()
        return events

    def _advance(self, reply: Opened | Connected | Health) -> None:
        if isinstance(reply, Health):
            self.problem = reply.problem
        elif isinstance(reply, Connected):
            self.ready = True
        else:
            self.opened = reply
            if setup := self._setup:
                connect = Connect(self._attempt, setup.tracker, setup.settings, reply.screen)
                self._links["acquisition"].send(connect)
