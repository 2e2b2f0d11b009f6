"""One calibration attempt in figures: accuracy, precision and loss, and why it does not pass."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pursuitlab.app.charts.validation import EYE_LABELS
from pursuitlab.app.live.attempt import Attempt
from pursuitlab.app.readout import number
from pursuitlab.app.window.parts.result_panel import figures_table
from pursuitlab.app.window.parts.widgets import STRETCH, column, label, row, show_text


class AttemptPanel(QWidget):
    """Shows the attempt that is chosen."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict, self._figures, self.words = label(), label(), label(wrap=True)
        self._figures.setTextFormat(Qt.TextFormat.RichText)
        top = row(label("Validation", "heading"), STRETCH, self.verdict)
        self.setLayout(column(top, self._figures, self.words))
        self.show_attempt(None)

    def show_attempt(self, attempt: Attempt | None) -> None:
        """Show an attempt, or that there is none."""
        if attempt is None:
            show_text(self.verdict, "")
            show_text(self._figures, "")
            show_text(self.words, "Each calibration is judged on six points of its own.", "muted")
            return
        eyes = attempt.eyes.values()
        rows = [
            ["Accuracy (°)", *(number(eye.mean("accuracy_deg"), 2) for eye in eyes)],
            ["Worst point (°)", *(number(eye.worst_deg, 2) for eye in eyes)],
            ["Precision, RMS (°)", *(number(eye.mean("rms_s2s_deg"), 2) for eye in eyes)],
            ["Precision, SD (°)", *(number(eye.mean("std_deg"), 2) for eye in eyes)],
            ["Data loss (%)", *(number(eye.mean("data_loss"), 1, 100) for eye in eyes)],
        ]
        heads = [EYE_LABELS[eye].split()[0] for eye in attempt.eyes]
        show_text(self._figures, figures_table(heads, rows) if heads else "")
        show_text(
            self.verdict, *(("not passed", "repeat") if attempt.faults else ("passed", "good"))
        )
        show_text(
            self.words,
            " ".join([*attempt.faults, *attempt.remarks]),
            "error" if attempt.faults else "muted",
        )
