"""The subject's window, drawn by PsychoPy. Only the presenter's process imports this."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

os.environ["PSYCHOPYNOPACKAGES"] = "1"  # Otherwise PsychoPy edits the module search path.

import numpy as np
import pyglet
from PIL import Image
from psychopy import logging, visual

from pursuitlab.app.live import board_painting, lettering
from pursuitlab.app.live.scenes import BAR_CM, CARD_CM, Span
from pursuitlab.app.live.setup import Monitor
from pursuitlab.app.live.sketching import Click, Picture
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError

logging.console.setLevel(logging.ERROR)
# On Linux PsychoPy would connect to the X server anew for each window, and never disconnect. That
# costs five threads and a hidden window a session, until the server takes no more programs.
_DESKTOP = pyglet.canvas.get_display()
pyglet.canvas.Display = lambda **_: _DESKTOP

TITLE = "PursuitLab stimulus"
#: As a share of the window's height: 1.4° in the thesis's field, legible without glasses.
_TEXT_HEIGHT = 0.05
#: The share of the window's width and height that a text may take.
_TEXT_ROOM = 0.9
#: The share of the radius over which the circle fades. Its size is that at half brightness.
_FRINGE = 0.15
_RING_COLOUR = "#56B4E9"


class PsychoPyDisplay:
    """A black window, centred on its monitor, that shows a circle or a text."""

    def __init__(self, monitor: Monitor, span_deg: Span) -> None:
        index, found = _find(monitor.number)
        self.screen = monitor.screen(found.width, found.height)
        size_px = np.array([found.width, found.height])
        if not monitor.fullscreen:
            span_cm = np.array([monitor.field_cm(side_deg) for side_deg in span_deg])
            field_px = np.ceil(span_cm * self.screen.px_per_cm).astype(int)
            # An even margin keeps the window's centre on the screen's.
            size_px -= 2 * (np.maximum(size_px - field_px, 0) // 2)
        self._window = visual.Window(
            size=size_px.tolist(),
            screen=index,
            fullscr=monitor.fullscreen,
            allowGUI=not monitor.fullscreen,
            title=TITLE,
            color="black",
            # Unlike pixels, normalised units mean the same on a Retina screen.
            units="norm",
            checkTiming=False,
            gammaErrorPolicy="ignore",
            autoLog=False,
        )
        # A soft edge puts the circle's centre between pixels, so slow motion has no steps.
        self._circle = visual.GratingStim(
            self._window,
            tex=None,
            mask="raisedCos",
            maskParams={"fringeWidth": _FRINGE},
            texRes=256,
        )
        self._ring = visual.Circle(
            self._window, edges=64, fillColor=None, lineColor=_RING_COLOUR, lineWidth=3
        )
        self._text, self._written = visual.ImageStim(self._window), ""
        self._patch = visual.Rect(self._window, size=(0.16, 0.16), pos=(-1, -1), fillColor="white")
        self._box = visual.Rect(self._window, fillColor="white")
        self._board = visual.ImageStim(self._window)
        self._painted: Picture | None = None
        self._band = visual.Line(self._window, lineColor=_RING_COLOUR, lineWidth=3)
        self._keys: list[str] = []
        self._clicks: list[Click] = []
        self._pointer_px = np.full(2, np.nan)
        self._window.winHandle.push_handlers(
            on_key_press=self._on_key,
            on_mouse_motion=self._on_motion,
            on_mouse_drag=self._on_motion,
            on_mouse_press=partial(self._on_button, True),
            on_mouse_release=partial(self._on_button, False),
        )

    def draw_circle(self, centre_deg: Floats, diameter_deg: float) -> None:
        """Draw the target for the coming flip."""
        centre, size = self._place(centre_deg, diameter_deg)
        self._circle.pos, self._circle.size = centre, size / (1 - _FRINGE / 2)
        self._circle.draw()

    def draw_ring(self, centre_deg: Floats, diameter_deg: float) -> None:
        """Draw the ring that shows where to look in a demonstration."""
        self._ring.pos, self._ring.size = self._place(centre_deg, diameter_deg)
        self._ring.draw()

    def draw_board(self, picture: Picture, pointer_deg: Floats) -> None:
        """Draw the board of design fluency, and a line from the chosen dot to the pointer."""
        board, anchor = picture.board, picture.sketch.anchor
        if picture != self._painted:
            window_px = np.asarray(self._window.size)
            # Even sides put the pixels on those of the window.
            size_px = 2 * np.rint(self._norm(np.array(board.reach_deg)) * window_px / 2)
            pixels = board_painting.pixels(picture, *size_px.astype(int).tolist())
            self._painted, self._board.image = picture, Image.fromarray(pixels)
            self._board.size = 2 * size_px / window_px
        self._board.draw()
        if anchor is not None:
            ends_deg = np.array([board.to_deg(board.layout.dots[anchor]), pointer_deg])
            self._band.vertices = self._norm(ends_deg)
            self._band.draw()

    def draw_patch(self) -> None:
        """Draw a white patch in the bottom left corner."""
        self._patch.draw()

    def draw_ruler(self, px_per_cm: float) -> None:
        """Draw a bar and a bank card at the centre, through the same scale as the target."""
        norm_per_cm = 2 * px_per_cm / np.asarray(self._window.clientSize)
        for size_cm, y_cm in [((BAR_CM, 0.3), 1.0), (CARD_CM, -3.0)]:
            self._box.size, self._box.pos = norm_per_cm * size_cm, norm_per_cm * (0, y_cm)
            self._box.draw()
        self.draw_text(
            f"This is the subject's screen.\nThe bar should be {BAR_CM:g} cm long.", 0.55
        )

    def draw_text(self, text: str, height: float = 0.0) -> None:
        """Draw an instruction for the coming flip, centred at a height from -1 to 1."""
        if not text.strip():
            return
        if text != self._written:
            size_px = np.asarray(self._window.size)
            room_px = (_TEXT_ROOM * size_px).astype(int).tolist()
            ink = lettering.write(text, round(_TEXT_HEIGHT * size_px[1]), *room_px)
            self._written, self._text.image = text, Image.fromarray(ink).convert("RGB")
            self._text.size, self._text.pos = 2 * np.array(ink.shape[::-1]) / size_px, (0, height)
        self._text.draw()

    def lacking_font(self, texts: Sequence[str]) -> str | None:
        """Say which characters no font on this computer has, if any."""
        return lettering.lacking_font(texts)

    def show_pointer(self, visible: bool) -> None:
        """Show or hide the mouse pointer over the window."""
        self._window.mouseVisible = visible

    def flip(self) -> None:
        """Put the drawing on the screen, waiting for the refresh where the system does."""
        self._window.flip()
        if self._window.winHandle.has_exit:
            raise PursuitLabError("the subject's window was closed")

    def take_keys(self) -> list[str]:
        """Return the names of the keys pressed since the last call."""
        keys, self._keys = self._keys, []
        return keys

    def take_clicks(self) -> list[Click]:
        """Return the presses and releases since the last call. A touch comes as a mouse's."""
        clicks, self._clicks = self._clicks, []
        return clicks

    def pointer_deg(self) -> Floats:
        """Return where the pointer was last seen."""
        return self.screen.px_to_deg(self._screen_px / 2 + self._pointer_px * [1, -1])

    def close(self) -> None:
        """Close the window."""
        self._window.close()

    @property
    def _screen_px(self) -> Floats:
        return np.array([self.screen.width_px, self.screen.height_px], dtype=float)

    def _place(self, centre_deg: Floats, diameter_deg: float) -> tuple[Floats, Floats]:
        radius_deg = diameter_deg / 2
        low, centre, high = self._norm(centre_deg + np.array([[-radius_deg], [0], [radius_deg]]))
        return centre, high - low

    def _norm(self, point_deg: Floats) -> Floats:
        offset_px = (self.screen.deg_to_px(point_deg) - self._screen_px / 2) * [1, -1]
        return np.asarray(2 * offset_px / self._window.clientSize)

    def _on_key(self, symbol: int, _modifiers: int) -> bool:
        self._keys.append(pyglet.window.key.symbol_string(symbol).lower())
        return True

    def _on_button(self, is_down: bool, x_px: int, y_px: int, *_: object) -> bool:
        """Take any button: a finger that rests on a touch screen comes as the right one."""
        self._on_motion(x_px, y_px)
        x_deg, y_deg = self.pointer_deg().tolist()
        self._clicks.append(Click(is_down, (x_deg, y_deg)))
        return True

    def _on_motion(self, x_px: int, y_px: int, *_: object) -> bool:
        self._pointer_px = np.array([x_px, y_px]) - np.asarray(self._window.clientSize) / 2
        return True


def _find(number: int) -> tuple[int, Any]:
    """Return PsychoPy's index of a monitor, which it would not check itself, and the monitor."""
    _DESKTOP._screens = None  # On Linux it remembers them, whatever has changed since.
    monitors = sorted(enumerate(_DESKTOP.get_screens()), key=lambda m: (m[1].x, m[1].y))
    if number > len(monitors):
        raise PursuitLabError(f"there is no monitor {number}: this computer has {len(monitors)}")
    return monitors[number - 1]
