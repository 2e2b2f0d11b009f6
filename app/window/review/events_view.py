"""The Review step's events: the band, the table, the main sequence, and corrections."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from pursuitlab.analysis.events import METHOD_LABELS, EventSettings, detect
from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.events import EVENT_NAMES, labelled_traces, main_sequence
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.dialogs import SettingsDialog
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    button,
    choice,
    column,
    holder,
    label,
    on_key,
    row,
)
from pursuitlab.app.window.review.event_table import EventTable
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.recording import Recording
from pursuitlab.records.study import Study


@dataclass(frozen=True)
class _Found:
    traces: Sheet
    rows: list[dict[Any, Any]]
    main_sequence: Sheet


def _find(recording: Recording, settings: EventSettings) -> _Found:
    events = detect(recording, settings)
    table = events.table()
    return _Found(
        labelled_traces(events), table.to_dict("records"), main_sequence(table, recording.rate_hz)
    )


class EventsView(QWidget):
    """Labels the trial that is shown. Only a study's trials can keep corrections."""

    corrected = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._settings = workspace, EventSettings()
        self._recording: Recording | None = None
        self.traces, self.table, self.sequence = ChartView(), EventTable(), ChartView()
        self.table.chosen.connect(self._select)
        self.looks, self._stack = choice(), QStackedWidget()
        self.looks.addItems(["Traces and labels", "Table of events", "Main sequence"])
        self.looks.setMinimumWidth(170)
        for view in (self.traces, self.table, self.sequence):
            self._stack.addWidget(view)
        self.looks.currentIndexChanged.connect(self._stack.setCurrentIndex)
        self.detector = button("", self._ask_for_detector)
        self._name_detector()
        self._needs_study = label("To correct this file, import it into a study.", "muted")
        self._tools = self._make_tools()
        top = row(self.looks, STRETCH, self.detector)
        self.setLayout(column(top, self._stack, self._tools, self._needs_study))

    @property
    def sheet(self) -> Sheet:
        """The charts that are showing, or the traces in place of the table."""
        return (
            self.sequence if self._stack.currentWidget() is self.sequence else self.traces
        ).sheet

    def show_recording(self, recording: Recording, *, anew: bool = False) -> None:
        """Label a recording, unless it is the one that is shown."""
        if recording is self._recording and not anew:
            return
        is_same = self._recording is not None and self._recording.name == recording.name
        self._recording, settings = recording, self._settings
        self._tools.setVisible(self._study is not None)
        self._needs_study.setVisible(self._study is None)
        self.undo.setEnabled(bool(recording.corrections))
        self._unselect()
        if not is_same:
            self._show(_Found([], [], []), keep_zoom=False)

        def show(found: _Found) -> None:
            if recording is self._recording and settings is self._settings:
                self._show(found, keep_zoom=is_same)

        self._workspace.in_background(lambda: _find(recording, settings), show)

    def _show(self, found: _Found, *, keep_zoom: bool) -> None:
        self.traces.draw(found.traces, keep_zoom=keep_zoom)
        self.table.list_events(found.rows)
        self.sequence.draw(found.main_sequence)

    def _make_tools(self) -> QWidget:
        self.select = button("Select a stretch", self._select)
        self.labels = choice()
        self.labels.setMinimumWidth(120)
        for name, text in {"excluded": "Exclude it", **EVENT_NAMES}.items():
            self.labels.addItem(text, name)
        self.apply = button("Correct", self._correct)
        self.undo = button("Undo", lambda: self._change(Study.undo_correction))
        self.undo.setToolTip("Ctrl+Z")
        on_key(self, "Ctrl+Z", self.undo.click)
        return holder(row(self.select, self.labels, self.apply, STRETCH, self.undo))

    @property
    def _study(self) -> Study | None:
        study, recording = self._workspace.study, self._recording
        return study if study and recording and Path(recording.source) == study.path else None

    def _select(self, *span_s: float) -> None:
        if self._study and self.traces.sheet:
            self.looks.setCurrentIndex(0)
            self.traces.select(*span_s)
            self.apply.setEnabled(True)

    def _unselect(self) -> None:
        self.traces.unselect()
        self.apply.setEnabled(False)

    def _correct(self) -> None:
        (start_s, end_s), name = self.traces.selection, self.labels.currentData()
        self._change(lambda study, trial: study.add_correction(trial, start_s, end_s, name))

    def _change(self, change: Callable[[Study, int], object]) -> None:
        if (study := self._study) and self._recording and (trial := self._recording.trial):
            self._workspace.in_background(
                lambda: change(study, int(trial)), lambda _: self.corrected.emit()
            )

    def _ask_for_detector(self) -> None:
        def use(settings: EventSettings) -> None:
            self._settings = settings
            self._name_detector()
            if self._recording:
                self.show_recording(self._recording, anew=True)

        SettingsDialog(self, "Detect", SettingsForm(EventSettings, dict(self._settings)), use)

    def _name_detector(self) -> None:
        self.detector.setText(f"Detector: {METHOD_LABELS[self._settings.method]}…")
