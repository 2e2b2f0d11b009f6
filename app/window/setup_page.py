"""Step 2: the tracker, the subject's screen and the protocol."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFileDialog, QWidget

from pursuitlab.app.failures import explain
from pursuitlab.app.live.plan import steps_of
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.window.monitors import likely_monitor
from pursuitlab.app.window.screen_form import ScreenForm
from pursuitlab.app.window.settings_form import SettingsDialog, SettingsForm
from pursuitlab.app.window.stimulus_view import StimulusView
from pursuitlab.app.window.widgets import (
    STRETCH,
    button,
    card,
    choice,
    column,
    holder,
    label,
    row,
    scrolled,
    show_text,
)
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.protocols.design import StimulusSettings
from pursuitlab.protocols.protocol import (
    Protocol,
    Step,
    TrialSettings,
    load_protocol,
    shipped_protocols,
)
from pursuitlab.records.errors import PursuitLabError


class SetupPage(QWidget):
    """Keeps the workspace's ``setup`` and ``protocol`` as its forms have them."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._previewed: object = None
        self._designed = StimulusSettings()
        self.screen_form = ScreenForm(
            workspace.preferences.monitor or likely_monitor(self.screen())
        )
        self.screen_form.edited.connect(self._apply)
        self.stimulus = StimulusView(workspace)
        self.next = button(
            "Go to Record ›", lambda: workspace.step_wanted.emit("Record"), "primary"
        )
        screen = card(label("Subject's screen", "heading"), self.screen_form)
        forms = scrolled(
            holder(column(self._tracker_card(), screen, self._protocol_card(), STRETCH))
        )
        forms.setFixedWidth(370)
        body = row(forms, preview := card(self.stimulus), grow=preview)
        self.setLayout(column(row(label("Set-up", "title"), STRETCH, self.next), body, grow=body))
        workspace.ticked.connect(lambda: forms.setEnabled(not workspace.is_recording))
        self._change_tracker()

    def showEvent(self, _event: object) -> None:
        """Design the stimuli, which can wait until somebody looks."""
        self._apply()

    def hideEvent(self, _event: object) -> None:
        """Take in a field that was left without being confirmed."""
        self._apply()

    def _tracker_card(self) -> QWidget:
        self.trackers = choice()
        for name, driver in TRACKERS.items():
            self.trackers.addItem(driver.label, name)
        remembered = self.trackers.findData(self._workspace.preferences.tracker)
        self.trackers.setCurrentIndex(max(remembered, 0))
        self.trackers.activated.connect(self._change_tracker)
        self._tracker_slot = column()
        self.tracker_form: SettingsForm[Any] | None = None
        return card(label("Tracker", "heading"), self.trackers, self._tracker_slot)

    def _protocol_card(self) -> QWidget:
        self.protocols = choice()
        self._protocols: dict[str, Protocol] = {}
        self._about = label(role="muted", wrap=True)
        for name in shipped_protocols():
            self._add_protocol(name, load_protocol(name))
        remembered = self._workspace.preferences.protocol
        try:
            self._add_protocol(remembered, load_protocol(remembered))
        except PursuitLabError:  # The file is gone, or it was a stimulus designed on the spot.
            self.protocols.setCurrentIndex(0)
        self.protocols.activated.connect(self._apply)
        self.design = button("Design a stimulus…", self._ask_for_design)
        self.open = button("Open a file…", self._ask_for_file)
        buttons = row(self.open, self.design)
        return card(label("Protocol", "heading"), self.protocols, self._about, buttons)

    def _change_tracker(self) -> None:
        name = self.trackers.currentData()
        if self.tracker_form:
            self.tracker_form.hide()
            self.tracker_form.deleteLater()
        values = self._workspace.preferences.settings_by_tracker.get(name, {})
        self.tracker_form = SettingsForm(TRACKERS[name].settings_type, values, shown=2)
        self.tracker_form.edited.connect(self._apply)
        self._tracker_slot.addWidget(self.tracker_form)
        self._apply()

    def _add_protocol(self, key: str, protocol: Protocol) -> None:
        if key not in self._protocols:
            self.protocols.addItem(protocol.name, key)
        self._protocols[key] = protocol
        self.protocols.setCurrentIndex(self.protocols.findData(key))

    def _ask_for_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a protocol", "", "TOML (*.toml)")[0]:
            self._add_protocol(str(Path(name)), load_protocol(name))
            self._apply()

    def _ask_for_design(self) -> None:
        def use(settings: StimulusSettings) -> None:
            self._designed = settings
            trial = TrialSettings(stimulus=settings)
            self._add_protocol("", Protocol(name="own design", trial=(trial,)))
            self._apply()

        SettingsDialog(self, "Design", SettingsForm(StimulusSettings, dict(self._designed)), use)

    def _apply(self) -> None:
        assert self.tracker_form is not None
        workspace, name, key = (
            self._workspace,
            self.trackers.currentData(),
            self.protocols.currentData(),
        )
        settings = self.tracker_form.settings()
        screen = self.screen_form.read(self._protocols[key].field_deg)
        workspace.setup = workspace.protocol = None
        self.next.setEnabled(False)
        if settings is None or screen is None:
            return
        values = settings.model_dump(mode="json", exclude_defaults=True)
        setup = workspace.setup = Setup(tracker=name, tracker_settings=values, monitor=screen[0])
        protocol = workspace.protocol = self._protocols[key].with_field(screen[1])
        self.next.setEnabled(not setup.monitor.misfit(protocol.field_deg))
        if self.isVisible():
            by_tracker = workspace.preferences.settings_by_tracker | {name: values}
            workspace.remember(
                tracker=name, settings_by_tracker=by_tracker, monitor=setup.monitor, protocol=key
            )
            self._preview(protocol, setup)

    def _preview(self, protocol: Protocol, setup: Setup) -> None:
        wanted = (protocol, setup.tracker, setup.tracker_settings)
        if wanted == self._previewed:
            return
        self._previewed = wanted

        def show(steps: list[Step]) -> None:
            if wanted == self._previewed:
                minutes = sum(step.stimulus.duration_s for step in steps) / 60
                trials = (
                    f"{len(steps)} trial{'s' * (len(steps) != 1)}, {minutes:.1f} min of tracking."
                )
                show_text(self._about, f"{protocol.description} {trials}".strip(), "muted")
                self.stimulus.offer([step.stimulus for step in steps])

        self._workspace.in_background(
            lambda: steps_of(protocol, setup),
            show,
            lambda error: show_text(self._about, explain(error), "error"),
        )
