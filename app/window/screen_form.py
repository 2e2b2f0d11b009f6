"""The subject's monitor, and whether the stimulus's field fits it."""

from pydantic import Field
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from pursuitlab.app.live.setup import Monitor
from pursuitlab.app.window.monitors import describe, monitors, reported_size_cm
from pursuitlab.app.window.settings_form import SettingsForm
from pursuitlab.app.window.widgets import button, choice, column, label, row, show_text
from pursuitlab.records.screen import SideCm
from pursuitlab.records.settings import Settings


class _Measurements(Settings):
    width_cm: SideCm = Field(title="Picture width (cm)")
    height_cm: SideCm = Field(title="Picture height (cm)")
    distance_cm: float = Field(50, ge=10, le=1000, title="Eyes to screen (cm)")
    field_deg: float | None = Field(None, ge=2, le=100, title="Field width (°)")


class ScreenForm(QWidget):
    """Asks where the stimulus goes and how large that screen is."""

    edited = Signal()

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitors = choice()
        self.fullscreen = QCheckBox("Fill the monitor")
        self.fullscreen.setChecked(monitor.fullscreen)
        width_cm, height_cm = monitor.size_cm or (None, None)
        values = {"width_cm": width_cm, "height_cm": height_cm, "distance_cm": monitor.distance_cm}
        self.form = SettingsForm(_Measurements, values)
        self._entry("field_deg").setPlaceholderText("as the protocol")
        self.fit = label(wrap=True)
        self.shrink = button("", lambda: self._enter(field_deg=self._offer_deg))
        self._offer_deg = 0.0
        self._list_monitors(monitor.number)
        self.monitors.activated.connect(self._adopt_monitor)
        self.fullscreen.toggled.connect(self.edited)
        self.form.edited.connect(self.edited)
        top = row(self.monitors, self.fullscreen, grow=self.monitors)
        self.setLayout(column(top, self.form, self.fit, self.shrink))

    def showEvent(self, _event: object) -> None:
        """List a monitor that was plugged in meanwhile."""
        self._list_monitors(self.monitors.currentIndex() + 1)

    def read(self, protocol_field_deg: float) -> tuple[Monitor, float] | None:
        """Return the monitor and the field's width, and say whether the one holds the other."""
        entered = self.form.settings()
        self.shrink.hide()
        if entered is None:
            show_text(self.fit, "")
            return None
        monitor = Monitor(
            number=self.monitors.currentIndex() + 1,
            fullscreen=self.fullscreen.isChecked(),
            size_cm=(entered.width_cm, entered.height_cm),
            distance_cm=entered.distance_cm,
        )
        field_deg = entered.field_deg or protocol_field_deg
        if misfit := monitor.misfit(field_deg):
            self._offer_deg = monitor.largest_field_deg
            self.shrink.setText(f"Use a field of {self._offer_deg:g}°")
            self.shrink.show()
            show_text(self.fit, misfit, "error")
        else:
            side_cm = monitor.field_cm(field_deg)
            fits = f"The {field_deg:.1f}° field is {side_cm:.1f} cm wide here, and fits."
            show_text(self.fit, f"{fits} Check the picture's size with a ruler.", "muted")
        return monitor, field_deg

    def _list_monitors(self, chosen: int) -> None:
        self.monitors.clear()
        for number, screen in enumerate(monitors(), 1):
            self.monitors.addItem(describe(number, screen, self.screen()))
        self.monitors.setCurrentIndex(min(chosen, self.monitors.count()) - 1)

    def _adopt_monitor(self, index: int) -> None:
        screen = monitors()[index]
        self.fullscreen.setChecked(screen is not self.screen())
        width_cm, height_cm = reported_size_cm(screen) or (None, None)
        self._enter(width_cm=width_cm, height_cm=height_cm)

    def _enter(self, **values: float | None) -> None:
        for key, value in values.items():
            self._entry(key).setText("" if value is None else f"{value:g}")
        self.edited.emit()

    def _entry(self, key: str) -> QLineEdit:
        entry = self.form.fields[key]
        assert isinstance(entry, QLineEdit)
        return entry
