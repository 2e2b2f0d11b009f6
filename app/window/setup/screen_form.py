"""The subject's monitor, its confirmed scale, and whether the stimulus's field fits it."""

from pydantic import Field
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from pursuitlab.app.live.setup import Monitor
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    button,
    choice,
    column,
    guarded,
    label,
    row,
    show_text,
)
from pursuitlab.app.window.setup.monitors import describe, monitors, reported_size_cm
from pursuitlab.app.window.setup.scale_dialog import ScaleDialog
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.screen import SideCm
from pursuitlab.records.settings import Settings


class _Measurements(Settings):
    distance_cm: float = Field(default=50, ge=10, le=1000, title="Eyes to screen (cm)")
    width_cm: SideCm = Field(title="Picture width (cm)")
    height_cm: SideCm = Field(title="Picture height (cm)")
    field_deg: float | None = Field(default=None, ge=2, le=100, title="Field width (°)")
    corner_patch: bool = Field(default=False, title="White corner for a photodiode")


class ScreenForm(QWidget):
    """A scale counts as measured only for the monitor and the size that it was confirmed with."""

    edited = Signal()

    def __init__(self, workspace: Workspace, monitor: Monitor) -> None:
        super().__init__()
        self._workspace, self._confirmed = workspace, monitor
        self._monitor: Monitor | None = None
        self.monitors = choice()
        self.fullscreen = QCheckBox("Fill the monitor")
        self.fullscreen.setChecked(monitor.fullscreen)
        width_cm, height_cm = monitor.size_cm or (None, None)
        values = dict(monitor) | {"width_cm": width_cm, "height_cm": height_cm}
        self.form = SettingsForm(_Measurements, values, shown=3)
        self.fit, self.scale = label(wrap=True), label(wrap=True)
        self.check = button("Check the scale…", self._ask_for_scale)
        self.shrink = button("", self._shrink_field)
        self._list_monitors(monitor.number)
        self.monitors.activated.connect(self._adopt_monitor)
        self.fullscreen.toggled.connect(self.edited)
        self.form.edited.connect(self.edited)
        top = row(self.monitors, self.fullscreen, grow=self.monitors)
        scale = row(self.scale, self.check, grow=self.scale)
        self.setLayout(column(top, self.form, scale, self.fit, self.shrink))

    @guarded
    def showEvent(self, _event: object) -> None:
        """List a monitor that was plugged in meanwhile."""
        self._list_monitors(self.monitors.currentIndex() + 1)

    def read(self, protocol_field_deg: float) -> tuple[Monitor, float] | None:
        """Return the monitor and the field's width, and say whether the one holds the other."""
        entered = self.form.settings()
        self.check.setEnabled(entered is not None)
        self.shrink.hide()
        if entered is None:
            show_text(self.fit, "")
            return None
        monitor = self._monitor = self._monitor_of(entered)
        scale = ("✓ Scale confirmed", "") if monitor.measured else ("Scale not confirmed", "muted")
        show_text(self.scale, *scale)
        field_deg = entered.field_deg or protocol_field_deg
        if misfit := monitor.misfit(field_deg):
            self.shrink.setText(f"Use a field of {monitor.largest_field_deg:g}°")
            self.shrink.show()
        fits = f"The {field_deg:.1f}° field is {monitor.field_cm(field_deg):.1f} cm wide, and fits."
        show_text(self.fit, misfit or fits, "error" if misfit else "muted")
        return monitor, field_deg

    def _monitor_of(self, entered: _Measurements) -> Monitor:
        number, size_cm = self.monitors.currentIndex() + 1, (entered.width_cm, entered.height_cm)
        known = self._confirmed
        measured = known.measured and (known.number, known.size_cm) == (number, size_cm)
        return Monitor(
            number=number,
            fullscreen=self.fullscreen.isChecked(),
            size_cm=size_cm,
            distance_cm=entered.distance_cm,
            measured=measured,
            resolution_px=known.resolution_px if measured else None,
            corner_patch=entered.corner_patch,
        )

    def _list_monitors(self, chosen: int) -> None:
        self.monitors.clear()
        for number, screen in enumerate(monitors(), 1):
            self.monitors.addItem(describe(number, screen, self.screen()))
        self.monitors.setCurrentIndex(min(chosen, self.monitors.count()) - 1)

    def _adopt_monitor(self, index: int) -> None:
        screen = monitors()[index]
        self.fullscreen.setChecked(screen is not self.screen())
        self._enter_size(reported_size_cm(screen))

    def _ask_for_scale(self) -> None:
        def confirm(monitor: Monitor) -> None:
            self._confirmed = monitor
            self._enter_size(monitor.size_cm)

        self.edited.emit()
        if self._monitor:
            ScaleDialog(self, self._workspace, self._monitor, confirm)

    def _shrink_field(self) -> None:
        assert self._monitor is not None
        self.form.enter({"field_deg": self._monitor.largest_field_deg})

    def _enter_size(self, size_cm: tuple[float, float] | None) -> None:
        self.form.enter(dict(zip(("width_cm", "height_cm"), size_cm or (None, None), strict=True)))
