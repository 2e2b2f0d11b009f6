"""The subject's screen and the tracker as one instrument, which is opened and watched."""

from dataclasses import dataclass

from pursuitlab.app.live.acquisition import Connect, Connected
from pursuitlab.app.live.child import Died, Failed, Link
from pursuitlab.app.live.presenter import Close, Open, Opened, Say, Show
from pursuitlab.app.live.setup import Setup
from pursuitlab.drivers.ring import Ring
from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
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
        self._setup = Setup()
        #: The subject's screen, while it is open.
        self.opened: Opened | None = None
        self.ready = False

    def open(self, setup: Setup, field_deg: float) -> None:
        """Begin to open both; ``ready`` turns true when they are."""
        self.close()
        self._setup = setup
        show_pointer = TRACKERS[setup.tracker].origin == "pointer" or not setup.monitor.fullscreen
        self._links["presenter"].send(Open(self._attempt, setup.monitor, field_deg, show_pointer))

    def close(self) -> None:
        """Close both, and ignore what they still answer to the last ``open``."""
        self._attempt += 1
        self.opened, self.ready = None, False
        for link in self._links.values():
            link.send(Close())

    def present(self, scene: Say | Show) -> None:
        """Change what the subject sees."""
        self._links["presenter"].send(scene)

    def poll(self) -> list[object]:
        """Return what a session must react to: ``Trouble``, ``Shown`` and ``KeyPressed``."""
        events: list[object] = []
        for name, link in self._links.items():
            for reply in link.receive():
                if isinstance(reply, Failed):
                    events.append(Trouble(reply.reason, restart=False))
                elif isinstance(reply, Died):
                    events.append(Trouble(f"the {name} process died and was restarted", True))
                elif not isinstance(reply, Opened | Connected):
                    events.append(reply)
                elif reply.attempt == self._attempt:
                    self._advance(reply)
        if any(isinstance(event, Trouble) for event in events):
            self.close()
        return events

    def _advance(self, reply: Opened | Connected) -> None:
        if isinstance(reply, Connected):
            self.ready = True
            return
        self.opened = reply
        settings = tracker_settings(self._setup.tracker, self._setup.tracker_settings)
        self._links["acquisition"].send(
            Connect(self._attempt, self._setup.tracker, settings, reply.screen)
        )
