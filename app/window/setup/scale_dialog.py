"""Shows a bar and a bank card on the subject's screen, to be compared with real ones."""

from collections.abc import Callable

from pydantic import Field
from PySide6.QtWidgets import QLineEdit, QWidget

from pursuitlab.app.live.scenes import BAR_CM, Ruler
from pursuitlab.app.live.setup import Monitor
from pursuitlab.app.window.parts.dialogs import Dialog
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import STRETCH, button, label, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import Settings

_NUDGE = 1.004
#: A window for this field holds the bar with room to spare, at any distance.
_WINDOW_CM = 24.0
_WHERE = (
    "A bar and a card are on the subject's screen. If that is the wrong monitor, cancel and "
    "choose another."
)
_BY_RULER = (
    f"The bar should be {BAR_CM:g} cm long. If it is not, enter its length, press Enter and "
    "measure again:"
)
_BY_CARD = "Or hold a bank card against the card, and adjust until they agree:"


class _Reading(Settings):
    bar_cm: float | None = Field(default=None, ge=3, le=60, title="The bar measures (cm)")


class ScaleDialog(Dialog):
    """The presenter draws them, in the pixels that it will draw the target in.

    The scale is thus right whatever scaling the desktop applies to other windows.
    """

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        monitor: Monitor,
        accept: Callable[[Monitor], object],
    ) -> None:
        super().__init__(parent)
        self._workspace, self._monitor, self._accept = workspace, monitor, accept
        self._screen: Screen | None = None
        self._px_per_cm = 0.0
        self._size = label("Opening the subject's screen…", "strong")
        self.form = SettingsForm(_Reading, {})
        self.form.edited.connect(self._take_reading)
        self.matches = button("It matches", self._confirm, "primary")
        nudges = (
            button("Smaller", lambda: self._scale(1 / _NUDGE)),
            button("Larger", lambda: self._scale(_NUDGE)),
        )
        self.lay_out(
            "Check the scale",
            label(_WHERE, wrap=True),
            label(_BY_RULER, wrap=True),
            self.form,
            label(_BY_CARD, wrap=True),
            row(*nudges, STRETCH),
            self._size,
            row(STRETCH, button("Cancel", self.reject), self.matches),
        )
        self.setFixedWidth(480)
        self.matches.setEnabled(False)
        unconfirmed = monitor.model_copy(update={"resolution_px": None})
        workspace.lab.open_screen(unconfirmed, monitor.field_deg(_WINDOW_CM))
        workspace.ticked.connect(self._await_screen)
        self.finished.connect(self._close_screen)
        self.open()

    def _await_screen(self) -> None:
        lab = self._workspace.lab
        if self._screen is None and lab.session is None and (opened := lab.rig.opened):
            self._screen, self._px_per_cm = opened.screen, float(opened.screen.px_per_cm[0])
            self.matches.setEnabled(True)
            self._scale(1)

    def _take_reading(self) -> None:
        reading, entry = self.form.settings(), self.form.fields["bar_cm"]
        if reading and reading.bar_cm and isinstance(entry, QLineEdit):
            self._scale(BAR_CM / reading.bar_cm)
            entry.clear()

    def _scale(self, factor: float) -> None:
        if self._screen:
            self._px_per_cm *= factor
            ruler, lab = Ruler(self._px_per_cm), self._workspace.lab
            lab.post(lambda: lab.rig.present(ruler))
            self._size.setText("The picture is then {:.1f} × {:.1f} cm.".format(*self._size_cm))

    @property
    def _size_cm(self) -> tuple[float, float]:
        assert self._screen is not None
        width_cm, height_cm = (
            self._screen.width_px / self._px_per_cm,
            self._screen.height_px / self._px_per_cm,
        )
        return round(width_cm, 2), round(height_cm, 2)

    def _confirm(self) -> None:
        assert self._screen is not None
        resolution_px = self._screen.width_px, self._screen.height_px
        found = {"size_cm": self._size_cm, "resolution_px": resolution_px, "measured": True}
        self._accept(self._monitor.model_copy(update=found))
        self.accept()

    def _close_screen(self) -> None:
        self._workspace.ticked.disconnect(self._await_screen)
        self._workspace.lab.post(self._workspace.lab.rig.close)
