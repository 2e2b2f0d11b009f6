"""Step 3: place the head, calibrate, and see whether the tracker can be trusted."""

import math
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from pursuitlab.app.charts.validation import error_vectors
from pursuitlab.app.live.attempt import Attempt, best_of
from pursuitlab.app.live.calibrator import CalibratorState
from pursuitlab.app.live.setup import CalibrationSettings
from pursuitlab.app.live.state import Phase
from pursuitlab.app.window.calibrate.attempt_panel import AttemptPanel
from pursuitlab.app.window.calibrate.head_view import HeadView
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.dialogs import ask_for_reason
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    card,
    choice,
    column,
    guarded,
    holder,
    label,
    on_key,
    row,
    scrolled,
    set_role,
    title_row,
)
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.protocols.design import FIELD_DEG
from pursuitlab.protocols.targets import Point, place_of

_IDLE = CalibratorState((), "", awaits_key=False, can_redo=False)


class CalibratePage(QWidget):
    """The latest attempt is shown as it comes; any earlier one can be chosen and used."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._lab = workspace, workspace.lab
        self._shown = _IDLE
        self.headline, self.head = ElidedLabel(role="title"), HeadView(workspace)
        self.charts, self.panel = ChartView(), AttemptPanel()
        self.attempts, self.points = choice(), choice()
        self.attempts.activated.connect(self._show_attempt)
        self.form = SettingsForm(CalibrationSettings, dict(workspace.preferences.calibration), 3)
        self.form.edited.connect(self._configure)
        top = title_row(self.headline, *self._make_buttons())
        redo = row(self.points, self.redo, grow=self.points)
        side = column(
            label("Method", "heading"), self.form, self.panel, redo, STRETCH, self.override
        )
        centre = card(row(self.attempts, self.best, grow=self.attempts), self.charts)
        body = row(
            card(self.head, width=290), centre, card(scrolled(holder(side)), width=300), grow=centre
        )
        self.setLayout(column(top, body, grow=body))
        workspace.ticked.connect(self._refresh)
        workspace.subject_changed.connect(self._forget_eye)
        self._list_attempts(_IDLE)

    @guarded
    def showEvent(self, _event: object) -> None:
        """Hold the focus, or it would pass from each button that is disabled to End session."""
        self.setFocus()

    def _make_buttons(self) -> list[QWidget]:
        self.go = button("", self._go)
        self.go.setMinimumWidth(190)
        self.cancel = button("Cancel (Esc)", partial(self._lab.command, "pause"))
        self.end = button("End session", partial(self._lab.command, "stop"))
        self.use = button("Use it (Enter)", self._accept, "primary")
        self.redo = button("Redo this point", self._redo)
        self.best = button("Show the best", self._choose_best)
        self.override = button("Record without a pass…", self._ask_to_override, "link")
        for key, widget in {"Space": self.go, "Escape": self.cancel, "Return": self.use}.items():
            on_key(self, key, widget.click)
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return [self.go, self.use, self.cancel, self.end]

    @property
    def _attempt(self) -> Attempt | None:
        return self._shown.attempts[self.attempts.currentIndex()] if self._shown.attempts else None

    @property
    def _field_deg(self) -> float:
        return self._workspace.state.plan.protocol.field_deg if self._workspace.state else FIELD_DEG

    def _go(self) -> None:
        state = self._workspace.state
        if not self._workspace.is_recording:
            self._workspace.begin_session()
        elif self._shown.activity or (state and state.trouble and not state.has_drifted):
            self._lab.command("start")
        elif self._workspace.phase is Phase.CALIBRATING:
            self._configure()
            self._lab.calibrate(lambda calibrator: calibrator.begin())
        else:
            self._lab.command("calibrate")

    def _configure(self) -> None:
        if settings := self.form.settings():
            self._workspace.remember(calibration=settings.model_copy(update={"eye": "both"}))
            self._lab.calibrate(lambda calibrator: calibrator.configure(settings))

    def _forget_eye(self) -> None:
        eye = self.form.fields["eye"]
        assert isinstance(eye, QComboBox)
        eye.setCurrentIndex(0)

    def _accept(self, override: str | None = None) -> None:
        self._lab.command(
            "accept", self.attempts.currentIndex() if self._attempt else None, override
        )

    def _ask_to_override(self) -> None:
        hint = "Trials will be marked as recorded without a passed calibration, with this reason."
        ask_for_reason(self, "Record without a pass", hint, self._accept)

    def _redo(self) -> None:
        point_deg = self._shown.attempts[-1].points_deg[self.points.currentIndex()]
        self._lab.calibrate(lambda calibrator: calibrator.redo(point_deg))

    def _choose_best(self) -> None:
        self.attempts.setCurrentIndex(best_of(self._shown.attempts))
        self._show_attempt()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        state, phase = self._workspace.state, self._workspace.phase
        now = (state.calibrator if state and phase is not Phase.STOPPED else None) or _IDLE
        if now.attempts != self._shown.attempts:
            self._list_attempts(now)
        self._shown, attempt = now, self._attempt
        headline, action = self._words(now)
        self.headline.setText(headline)
        self.go.setText(f"{action or 'Calibrate'} (Space)")
        is_deciding = phase is Phase.CALIBRATING and not now.activity
        is_latest = self.attempts.currentIndex() == len(now.attempts) - 1
        for widget, is_enabled in {
            self.go: action is not None,
            self.cancel: bool(now.activity),
            self.end: self._workspace.is_recording,
            self.use: is_deciding and attempt is not None and not attempt.faults,
            self.override: is_deciding and (attempt is None or bool(attempt.faults)),
            self.redo: is_deciding and now.can_redo and is_latest,
            self.points: is_deciding and now.can_redo and is_latest,
            self.form: is_deciding or not self._workspace.is_recording,
        }.items():
            widget.setEnabled(is_enabled)
        set_role(self.go, "" if self.use.isEnabled() else "primary")

    def _words(self, now: CalibratorState) -> tuple[str, str | None]:
        """Return the headline, and what the first button does now, if anything."""
        state, setup = self._workspace.state, self._workspace.setup
        if state is None or not state.is_active:
            needs_none = setup is not None and setup.calibrated_by is None
            return "This tracker needs no calibration" if needs_none else "Calibrate", "Connect"
        if state.trouble and not state.has_drifted and state.phase is Phase.PAUSED:
            return "The session is paused", "Connect again"
        if state.phase is Phase.OPENING or state.calibrator is None:
            return (
                "This tracker needs no calibration" if self._lab.rig.ready else "Connecting…",
                None,
            )
        if now.activity:
            return now.activity, "Take the point" if now.awaits_key else None
        if state.phase is Phase.CALIBRATING:
            if attempt := self._attempt:
                headline = (
                    "Not passed: try again" if attempt.faults else "Passed: use it, or try again"
                )
                return headline, "Calibrate again"
            return "Place the head, then calibrate", "Calibrate"
        is_between_trials = state.phase in (Phase.READY, Phase.PAUSED)
        return "Calibrated", "Calibrate again" if is_between_trials else None

    def _list_attempts(self, now: CalibratorState) -> None:
        same_ones = len(now.attempts) == len(self._shown.attempts)
        index = self.attempts.currentIndex() if same_ones else len(now.attempts) - 1
        self._shown, best = now, best_of(now.attempts) if len(now.attempts) > 1 else None
        self.attempts.clear()
        for number, attempt in enumerate(now.attempts):
            self.attempts.addItem(
                f"Attempt {number + 1}: {attempt.outcome}" + " (best)" * (number == best)
            )
        self.attempts.setCurrentIndex(index)
        self.attempts.setVisible(bool(now.attempts))
        self.best.setVisible(best is not None)
        self._show_attempt()

    def _show_attempt(self) -> None:
        attempt = self._attempt
        self.panel.show_attempt(attempt)
        empty = "Nothing to draw" if attempt else "The errors appear here after a calibration."
        self.charts.draw(error_vectors(attempt, self._field_deg, empty))
        points_deg = list(attempt.points_deg) if attempt else []
        self.points.clear()
        self.points.addItems([place_of(point_deg, self._field_deg) for point_deg in points_deg])
        for widget in (self.points, self.redo):
            widget.setVisible(bool(points_deg))
        if attempt and points_deg:
            suspect_deg = _suspect_deg(attempt)
            nearest_deg = min(points_deg, key=partial(math.dist, suspect_deg))
            self.points.setCurrentIndex(points_deg.index(nearest_deg))


def _suspect_deg(attempt: Attempt) -> Point:
    """Return a point that was missed, or else the place of the largest error."""
    points = [point for eye in attempt.eyes_in_use.values() for point in eye.points]
    worst = sorted(points, key=lambda p: (not math.isnan(p.accuracy_deg), -p.accuracy_deg))
    return [*attempt.missed_deg, *(point.point_deg for point in worst), (0.0, 0.0)][0]
