"""The choice of tracker, its settings, and the equipment's latency."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from pursuitlab.app.live.setup import Latency
from pursuitlab.app.window.parts.settings_form import SettingsForm, folded
from pursuitlab.app.window.parts.widgets import button, choice, column, holder, label, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.drivers.interface import Driver
from pursuitlab.drivers.trackers import TRACKERS


class TrackerForm(QWidget):
    """Each tracker's settings and latency are remembered apart from the others'."""

    edited = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.trackers, self.found = choice(), choice()
        for name, driver in TRACKERS.items():
            self.trackers.addItem(driver.label, name)
        self.trackers.setCurrentIndex(max(self.trackers.findData(workspace.preferences.tracker), 0))
        self.trackers.activated.connect(self._change_tracker)
        self.found.activated.connect(lambda: self.form.enter(self.found.currentData()))
        self.search = button("Search", self._search)
        self._forms = QWidget()
        self.setLayout(
            column(row(self.trackers, self.search, grow=self.trackers), self.found, self._forms)
        )
        self._change_tracker()

    @property
    def name(self) -> str:
        """The tracker that is chosen."""
        return str(self.trackers.currentData())

    def read(self) -> tuple[dict[str, Any], Latency] | None:
        """Return the settings that differ from their defaults and the latency, if all are valid."""
        settings, latency = self.form.settings(), self.latency.settings()
        if settings is None or latency is None:
            return None
        return settings.model_dump(mode="json", exclude_defaults=True), latency

    def _change_tracker(self) -> None:
        driver, preferences = TRACKERS[self.name], self._workspace.preferences
        values = preferences.settings_by_tracker.get(self.name, {})
        self.form: SettingsForm[Any] = SettingsForm(driver.settings_type, values, shown=2)
        self.latency = SettingsForm(
            Latency, dict(preferences.latency_by_tracker.get(self.name, {}))
        )
        why = label(
            "Until both are given, delays are marked as including them.", "muted", wrap=True
        )
        latency = folded("Latency", holder(column(self.latency, why)))
        forms, layout = holder(column(self.form, latency)), self.layout()
        assert layout is not None
        layout.replaceWidget(self._forms, forms)
        self._forms.hide()
        self._forms.deleteLater()
        self._forms = forms
        latency.setVisible(driver.origin == "measured")
        self.search.setVisible(driver.discover.__qualname__ != Driver.discover.__qualname__)
        self.found.hide()
        for form in (self.form, self.latency):
            form.edited.connect(self.edited)
        self.edited.emit()

    def _search(self) -> None:
        name = self.name

        def offer(devices: dict[str, dict[str, str]] | None) -> None:
            self.search.setEnabled(True)
            self.found.clear()
            if not devices:
                self._workspace.noticed.emit("No device was found. Check its cable and its power.")
            elif name == self.name:
                for device, settings in devices.items():
                    self.found.addItem(device, settings)
                self.found.show()
                self.form.enter(self.found.currentData())

        def fail(error: Exception) -> None:
            self.search.setEnabled(True)
            self._workspace.notice(error)

        self.search.setEnabled(False)
        self._workspace.in_background(TRACKERS[name].discover, offer, fail)
