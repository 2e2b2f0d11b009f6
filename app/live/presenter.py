"""Shows instructions and stimuli on the subject's screen, and logs every flip."""

import gc
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pursuitlab.app.live.child import Reply, Service
from pursuitlab.app.live.performer import Performer
from pursuitlab.app.live.refresh import Refresh, measure_refresh
from pursuitlab.app.live.scenes import Dot, Ruler, Say, Scene, Show, Span
from pursuitlab.app.live.setup import Monitor
from pursuitlab.app.live.sketching import Click, Picture, Sketching
from pursuitlab.app.live.system import prepare_to_draw
from pursuitlab.drivers.ring import Ring
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.clock import Clock, now_s
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.samples import FRAME, blank, task_code
from pursuitlab.records.screen import Screen

_DOT_SWELL, _DOT_SHRINKS_S = 2.0, 0.6
#: The diameter of a demonstration's ring, in circles.
_RING_SIZE = 3.0


class Display(Protocol):
    """The subject's window; ``PsychoPyDisplay`` documents each method."""

    screen: Screen

    def draw_circle(self, centre_deg: Floats, diameter_deg: float) -> None: ...  # noqa: D102
    def draw_ring(self, centre_deg: Floats, diameter_deg: float) -> None: ...  # noqa: D102
    def draw_board(self, picture: Picture, pointer_deg: Floats) -> None: ...  # noqa: D102
    def draw_patch(self) -> None: ...  # noqa: D102
    def draw_ruler(self, px_per_cm: float) -> None: ...  # noqa: D102
    def draw_text(self, text: str) -> None: ...  # noqa: D102
    def lacking_font(self, texts: Sequence[str]) -> str | None: ...  # noqa: D102
    def show_pointer(self, visible: bool) -> None: ...  # noqa: D102
    def flip(self) -> None: ...  # noqa: D102
    def take_keys(self) -> list[str]: ...  # noqa: D102
    def take_clicks(self) -> list[Click]: ...  # noqa: D102
    def pointer_deg(self) -> Floats: ...  # noqa: D102
    def close(self) -> None: ...  # noqa: D102


@dataclass(frozen=True)
class Open:
    """Open the subject's window. The reply is ``Opened``, with the same ``attempt``."""

    attempt: int
    monitor: Monitor
    #: The width and the height that a window which does not fill the monitor must span.
    span_deg: Span
    show_pointer: bool
    #: What may have to be written in it.
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class Opened:
    """The window is open, on a screen like this."""

    attempt: int
    screen: Screen
    refresh: Refresh
    #: What the operator is to be told if some of the texts cannot be written.
    lacking_font: str | None = None


@dataclass(frozen=True)
class Shown:
    """A stimulus ran to its end."""

    trial: int
    last_flip_s: float


@dataclass(frozen=True)
class Close:
    """Let go of the window or the tracker, and stay warm."""


@dataclass(frozen=True)
class KeyPressed:
    """A key reached the subject's window, which often has the keyboard."""

    name: str


class Presenter(Service):
    """Draws one frame at each tick: the stimulus as it will be at the coming flip."""

    longest_message_s = 60.0

    def __init__(
        self,
        reply: Reply,
        frames: Ring,
        open_display: Callable[[Monitor, Span], Display],
        clock: Clock = now_s,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._reply, self._frames, self._open_display = reply, frames, open_display
        self._clock, self._sleep = clock, sleep
        self._display: Display | None = None
        self._scene: Scene = Say("")
        self._onset_s: float | None = None
        self._sketching: Sketching | None = None
        self._performer: Performer | None = None
        self._told: Picture | None = None

    def handle(self, message: Open | Scene | Close) -> None:
        """Change what is shown."""
        if isinstance(message, Scene):
            self._change_scene(message)
            return
        self.reset()
        if isinstance(message, Open):
            self._display = self._open_display(message.monitor, message.span_deg)
            self._has_patch = message.monitor.corner_patch
            self._shows_pointer = message.show_pointer
            self._display.show_pointer(message.show_pointer)
            lacking = self._display.lacking_font(message.texts)
            self._refresh = measure_refresh(self._display.flip, self._clock, self._sleep)
            self._last_flip_s = self._last_due_s = self._clock()
            self._reply(Opened(message.attempt, self._display.screen, self._refresh, lacking))

    def reset(self) -> None:
        """Close the window."""
        display, self._display = self._display, None
        self._change_scene(Say(""))
        if display:
            display.close()

    def tick(self) -> float | None:
        """Draw, flip and log one frame."""
        if self._display is None:
            return None
        due_s = self._refresh.next_flip_s(self._last_due_s, self._clock())
        frame = self._draw(self._display, due_s)
        if not self._refresh.synchronised:
            self._sleep(max(due_s - self._clock(), 0))
        self._display.flip()
        frame["time_s"] = flip_s = self._clock()
        frame["late"] = self._refresh.is_late(flip_s - self._last_flip_s)
        frame["pointer_deg"] = self._display.pointer_deg()
        self._take_clicks(self._display.take_clicks(), frame)
        self._frames.push(frame)
        self._last_flip_s = flip_s
        self._last_due_s = flip_s if self._refresh.synchronised else due_s
        scene = self._scene
        if isinstance(scene, Show) and self._is_over(scene, frame["stimulus_time_s"][0]):
            self._change_scene(Say(""))
            self._reply(Shown(scene.trial, flip_s))
        for name in self._display.take_keys():
            self._reply(KeyPressed(name))
        return 0.0

    def _change_scene(self, scene: Scene) -> None:
        had_board = self._sketching is not None
        self._scene, self._onset_s = scene, None
        self._sketching = self._performer = self._told = None
        if isinstance(scene, Show) and (board := scene.stimulus.board):
            self._sketching = Sketching(board)
            if scene.performer is not None:
                self._performer = Performer(board, scene.performer)
        if self._display and (had_board or self._sketching):
            self._display.show_pointer(self._shows_pointer or self._sketching is not None)

    def _is_over(self, scene: Show, time_s: float) -> bool:
        if self._sketching:
            return self._sketching.is_over(time_s)
        return time_s >= scene.stimulus.duration_s

    def _take_clicks(self, clicks: list[Click], frame: Records) -> None:
        time_s = float(frame["stimulus_time_s"][0])
        if self._sketching is None or time_s < 0:
            return
        if performer := self._performer:
            clicks = performer.advance(time_s)
            frame["pointer_deg"], frame["look_deg"] = performer.hand_deg, performer.look_deg
        self._sketching.take(clicks, time_s, float(frame["time_s"][0]))
        self._sketching.log_in(frame)
        if self._told != self._sketching.picture:
            self._told = self._sketching.picture
            self._reply(self._told)

    def _draw_board(self, display: Display, picture: Picture, circle_deg: float) -> None:
        if self._performer is None:
            display.draw_board(picture, display.pointer_deg())
        else:
            display.draw_board(picture, self._performer.hand_deg)
            display.draw_ring(self._performer.hand_deg, _RING_SIZE * circle_deg)

    def _draw(self, display: Display, due_s: float) -> Records:
        frame, scene = blank(FRAME, 1), self._scene
        if self._onset_s is None:
            self._onset_s = due_s + (scene.fixation_s if isinstance(scene, Show) else 0.0)
        elapsed_s = due_s - self._onset_s
        if isinstance(scene, Say):
            display.draw_text(scene.text)
        elif isinstance(scene, Ruler):
            display.draw_ruler(scene.px_per_cm)
        elif isinstance(scene, Dot):
            frame["target_deg"] = scene.point_deg
            swell = 1 + _DOT_SWELL * max(1 - elapsed_s / _DOT_SHRINKS_S, 0)
            display.draw_circle(np.array(scene.point_deg), swell * scene.circle_deg)
        else:
            self._draw_stimulus(display, scene, elapsed_s, frame)
        return frame

    def _draw_stimulus(self, display: Display, scene: Show, time_s: float, frame: Records) -> None:
        frame["target_deg"] = target_deg = scene.stimulus.position_deg(np.array([time_s]))
        frame["stimulus_time_s"], frame["trial"], frame["step"] = time_s, scene.trial, scene.step
        frame["task"] = task_code(scene.stimulus.task)
        if self._sketching and time_s >= 0:
            self._draw_board(display, self._sketching.picture, scene.circle_deg)
        elif scene.guide is not None:
            display.draw_ring(scene.guide * target_deg[0], _RING_SIZE * scene.circle_deg)
        # A replayed file may lack an axis: it is drawn at the centre and logged as unknown.
        if np.isfinite(target_deg).any():
            display.draw_circle(np.nan_to_num(target_deg[0]), scene.circle_deg)
        if self._has_patch and time_s >= 0:
            display.draw_patch()


def psychopy_presenter(reply: Reply, frames: Ring) -> Presenter:
    """Make the presenter in its own process, which pays for PsychoPy's import at once."""
    prepare_to_draw()
    # If that fails, as without OpenGL, it fails again and is reported when a window is wanted.
    with suppress(PursuitLabError):
        _psychopy_display()
    gc.freeze()  # A full collection over PsychoPy's objects would take several frames.
    return Presenter(reply, frames, lambda *where: _psychopy_display()(*where))


def _psychopy_display() -> Callable[[Monitor, Span], Display]:
    try:
        from pursuitlab.app.live.display import PsychoPyDisplay
    except Exception as error:
        raise PursuitLabError(f"PsychoPy cannot draw on this computer: {error}") from error
    return PsychoPyDisplay
