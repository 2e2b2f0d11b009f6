"""Step 2: the tracker, the subject's screen and the protocol."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from pursuitlab.app.failures import explain
from pursuitlab.app.live.lettering import lacking_font
from pursuitlab.app.live.plan import steps_of
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.window.parts.dialogs import SettingsDialog
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    button,
    card,
    choice,
    column,
    guarded,
    holder,
    label,
    row,
    scrolled,
    show_text,
    title_row,
)
from pursuitlab.app.window.setup.monitors import likely_monitor
from pursuitlab.app.window.setup.protocol_editor import ProtocolEditor
from pursuitlab.app.window.setup.screen_form import ScreenForm
from pursuitlab.app.window.setup.stimulus_view import StimulusView
from pursuitlab.app.window.setup.tracker_form import TrackerForm
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.protocols.design import StimulusSettings
from pursuitlab.protocols.protocol import Protocol, load_protocol, shipped_protocols
from pursuitlab.protocols.steps import Step, reductions
from pursuitlab.protocols.tasks.pursuit import Pursuit
from pursuitlab.records.errors import PursuitLabError


class SetupPage(QWidget):
    """Keeps the workspace's ``setup`` and ``protocol`` as its forms have them."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._previewed: object = None
        self._designed = StimulusSettings()
        monitor = workspace.preferences.monitor or likely_monitor(self.screen())
        self.tracker_form, self.screen_form = TrackerForm(workspace), ScreenForm(workspace, monitor)
        self.stimulus = StimulusView(workspace)
        self.notes = label(role="doubtful", wrap=True)
        self.notes.hide()
        self.next = button("", self._go_on, "primary")
        tracker = card(label("Tracker", "heading"), self.tracker_form)
        screen = card(label("Subject's screen", "heading"), self.screen_form)
        forms = scrolled(holder(column(tracker, screen, self._protocol_card(), STRETCH)))
        forms.setFixedWidth(380)
        body = row(
            forms, preview := card(self.notes, self.stimulus, grow=self.stimulus), grow=preview
        )
        self.setLayout(column(title_row(label("Set-up", "title"), self.next), body, grow=body))
        workspace.ticked.connect(lambda: forms.setEnabled(not workspace.is_recording))
        for form in (self.tracker_form, self.screen_form):
            form.edited.connect(self._apply)
        self._apply()

    @guarded
    def showEvent(self, _event: object) -> None:
        """Design the stimuli, which can wait until somebody looks."""
        self._apply()

    @guarded
    def hideEvent(self, _event: object) -> None:
        """Take in a field that was left without being confirmed."""
        self._apply()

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
            self.protocols.setCurrentIndex(self.protocols.findData("pursuit"))
        self.protocols.activated.connect(self._apply)
        self.design = button("Design a stimulus…", self._ask_for_design)
        self.open = button("Open a file…", self._ask_for_file)
        self.edit = button("Edit…", self._ask_for_edits)
        chosen, buttons = (
            row(self.protocols, self.edit, grow=self.protocols),
            row(self.open, self.design),
        )
        return card(label("Protocol", "heading"), chosen, self._about, buttons)

    def _add_protocol(self, key: str, protocol: Protocol) -> None:
        if key not in self._protocols:
            self.protocols.addItem("", key)
        self._protocols[key] = protocol
        self.protocols.setCurrentIndex(self.protocols.findData(key))
        name = protocol.name
        if key not in shipped_protocols():
            name += f" ({Path(key).name or 'not saved'})"
        self.protocols.setItemText(self.protocols.currentIndex(), name)

    def _ask_for_edits(self) -> None:
        def use(protocol: Protocol, path: Path | None) -> None:
            self._add_protocol(str(path or ""), protocol)
            self._apply()

        ProtocolEditor(self, self._protocols[self.protocols.currentData()], use)

    def _ask_for_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a protocol", "", "TOML (*.toml)")[0]:
            self._add_protocol(str(Path(name)), load_protocol(name))
            self._apply()

    def _ask_for_design(self) -> None:
        def use(settings: StimulusSettings) -> None:
            self._designed = settings
            trial = Pursuit(stimulus=settings)
            self._add_protocol("", Protocol(name="own design", trial=(trial,)))
            self._apply()

        SettingsDialog(self, "Design", SettingsForm(StimulusSettings, dict(self._designed)), use)

    def _go_on(self) -> None:
        setup = self._workspace.setup
        self._workspace.step_wanted.emit("Calibrate" if setup and setup.calibrated_by else "Record")

    def _apply(self) -> None:
        workspace, key = self._workspace, self.protocols.currentData()
        tracker = self.tracker_form.read()
        screen = self.screen_form.read(self._protocols[key].field_deg)
        workspace.setup = workspace.protocol = None
        self.next.setEnabled(False)
        if tracker is None or screen is None:
            return
        name, (values, latency), (monitor, field_deg) = self.tracker_form.name, tracker, screen
        setup = Setup(tracker=name, tracker_settings=values, latency=latency, monitor=monitor)
        workspace.setup, workspace.protocol = setup, self._protocols[key].with_field(field_deg)
        is_guessed = setup.origin == "measured" and not monitor.measured
        if is_guessed:
            show_text(self.screen_form.scale, "A real tracker needs this first.", "error")
        self.next.setText("Go to Calibrate ›" if setup.calibrated_by else "Go to Record ›")
        self.next.setEnabled(not is_guessed and not monitor.misfit(field_deg))
        if self.isVisible():
            self._remember(setup, key)
            self._preview(workspace.protocol, setup)

    def _remember(self, setup: Setup, protocol: str) -> None:
        before, name = self._workspace.preferences, setup.tracker
        self._workspace.remember(
            tracker=name,
            settings_by_tracker=before.settings_by_tracker | {name: setup.tracker_settings},
            latency_by_tracker=before.latency_by_tracker | {name: setup.latency},
            monitor=setup.monitor,
            protocol=protocol,
        )

    def _preview(self, protocol: Protocol, setup: Setup) -> None:
        wanted = (protocol, setup.tracker, setup.tracker_settings, setup.monitor.edge_deg)
        if wanted == self._previewed:
            return
        self._previewed = wanted

        def show(steps: list[Step]) -> None:
            if wanted == self._previewed:
                show_text(self._about, _about(protocol, steps), "muted")
                notes = [*reductions(steps), lacking_font(protocol.texts)]
                show_text(self.notes, "\n".join(filter(None, notes)))
                self.stimulus.offer([step.stimulus for step in steps])

        self._workspace.in_background(
            lambda: steps_of(protocol, setup),
            show,
            lambda error: show_text(self._about, explain(error), "error"),
        )


def _about(protocol: Protocol, steps: list[Step]) -> str:
    if steps[0].design:
        return f"{protocol.description} {protocol.summary}.".strip()
    minutes = sum(step.stimulus.duration_s for step in steps) / 60
    return f"The replayed file brings its own trials: {len(steps)}, {minutes:.1f} min in all."
