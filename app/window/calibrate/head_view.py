"""Where the head is and which eyes are seen, with the check of the equipment below."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from pursuitlab.app.live.readiness import check_equipment, head_hint
from pursuitlab.app.live.watch import Glimpse, glimpse
from pursuitlab.app.window.parts.theme import ink_of, shade
from pursuitlab.app.window.parts.widgets import STRETCH, column, guarded, label, show_text
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.arrays import Floats
from pursuitlab.records.clock import now_s

_SPAN_S = 3.0


class HeadBox(QWidget):
    """The head as in a mirror, larger when nearer. It belongs inside the dashed outline."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(170)
        self.recent: Glimpse | None = None

    @guarded
    def paintEvent(self, _event: QPaintEvent) -> None:
        """Paint the ideal place, and the head with an open or a crossed-out eye on each side."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), shade("ground"))
            painter.setPen(QPen(shade("faint"), 1.5, Qt.PenStyle.DashLine))
            painter.drawEllipse(self._head(np.full(3, 0.5)))
            if self.recent is None or not self.recent.eyes_found:
                return
            head = self._head(np.nan_to_num(self.recent.head_in_box, nan=0.5))
            painter.setPen(QPen(shade("ink"), 2))
            painter.drawEllipse(head)
            for eye, side in (("left", -1), ("right", 1)):
                centre = head.center() + QPointF(0.2 * side * head.width(), -0.08 * head.height())
                seen = self.recent.eyes_seen
                self._paint_eye(
                    painter,
                    centre,
                    eye if eye in seen else "gaze" if seen in ([], ["gaze"]) else None,
                )

    def _head(self, in_box: Floats) -> QRectF:
        right, up, away = np.clip(in_box, 0, 1)
        height_px = self.height() * (1.0 - 0.7 * away)
        head = QRectF(0, 0, 0.78 * height_px, height_px)
        head.moveCenter(QPointF(right * self.width(), (1 - up) * self.height()))
        return head

    @staticmethod
    def _paint_eye(painter: QPainter, centre: QPointF, meaning: str | None) -> None:
        painter.setPen(QPen(ink_of(meaning or "warning"), 2))
        if meaning:
            painter.setBrush(ink_of(meaning))
            painter.drawEllipse(centre, 6, 6)
        else:
            for slope in (-6, 6):
                painter.drawLine(centre + QPointF(-6, slope), centre + QPointF(6, -slope))


class HeadView(QWidget):
    """Live, while the tracker is connected."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._box, self.hint = HeadBox(), label(wrap=True)
        self.hint.setMinimumHeight(64)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._eyes = label(role="muted")
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        self.findings: dict[str, QLabel] = {}
        self._waiting = label("It runs as soon as the tracker is connected.", "muted", wrap=True)
        head = label("Head position", "heading"), self._box, self._eyes, self.hint
        check = label("Equipment check", "heading"), self._waiting, self._grid
        self.setLayout(column(*head, *check, STRETCH))
        workspace.ticked.connect(self._refresh)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        state, study, rig = self._workspace.state, self._workspace.study, self._workspace.lab.rig
        opened = rig.opened if rig.ready else None
        self._box.recent = recent = (
            glimpse(rig.gaze, rig.frames, now_s(), _SPAN_S) if opened else None
        )
        self._box.update()
        self._waiting.setVisible(recent is None)
        if not (state and study and opened and recent):
            show_text(self.hint, "The tracker is not connected.", "muted")
            for widget in (self._eyes, *self.findings.values()):
                widget.setText("")
            return
        hint, is_good = head_hint(recent, state.plan.setup)
        show_text(self.hint, hint, "" if is_good else "error")
        self._eyes.setText(_eye_words(recent))
        for finding in check_equipment(recent, opened, state.tracker_problem, study):
            if finding.name not in self.findings:
                place = len(self.findings)
                self.findings[finding.name] = label(wrap=True)
                self._grid.addWidget(
                    label(finding.name, "strong"), place, 0, Qt.AlignmentFlag.AlignTop
                )
                self._grid.addWidget(self.findings[finding.name], place, 1)
            sign, role = ("✓", "") if finding.is_fine else ("✗", "error")
            show_text(self.findings[finding.name], f"{sign} {finding.text}", role)


def _eye_words(recent: Glimpse) -> str:
    seen, distance_cm = recent.eyes_seen, recent.distance_cm
    words = [f"{eye} {'seen' if eye in seen else 'lost'}" for eye in ("left", "right")]
    words *= bool({"left", "right"} & set(seen))
    return " · ".join([*words, *([f"{distance_cm:.0f} cm"] if distance_cm else [])]).capitalize()
