"""One trial's verdict, measures and models in plain words, with coefficients one click deeper."""

import html
import textwrap

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QWidget

from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.analysis.tasks.table import TaskSummary
from pursuitlab.analysis.tasks.table import title as task_title
from pursuitlab.app import readout
from pursuitlab.app.readout import Summary
from pursuitlab.app.window.parts.theme import shade
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    ElidedLabel,
    column,
    holder,
    label,
    row,
    show_text,
)

_VALUE_WIDTH_PX = 58
_MARKS_WIDTH = 30


class ResultPanel(QWidget):
    """Shows a summary. If models are ``selectable``, the user ticks those to be drawn."""

    models_changed = Signal()

    def __init__(self, comparison: QWidget, *, selectable: bool) -> None:
        super().__init__()
        self.summary: Summary | None = None
        #: The ticked models, or ``None`` for each axis's best until the user ticks any.
        self.models: set[str] | None = None
        self.title, self.verdict = ElidedLabel(role="heading"), label()
        self._marks, self._reason = label(role="mark"), label(role="muted", wrap=True)
        self._measures, self.notes = label(), label(role="muted", wrap=True)
        self.task, self.pooled = label(wrap=True), label(wrap=True)
        for table in (self.task, self.pooled, self._measures):
            table.setTextFormat(Qt.TextFormat.RichText)
        self._models_title, self._judged = label(role="strong"), label(role="muted", wrap=True)
        self._grid = QGridLayout()
        self._grid.setSpacing(3)
        self._grid.setColumnStretch(0, 1)
        self.rows = {name: self._model_row(name, selectable) for name in MODEL_LABELS}
        self._body = holder(
            column(
                self.task,
                self.pooled,
                self._measures,
                comparison,
                self._models_title,
                self._grid,
                self._judged,
                self.notes,
            )
        )
        top = row(self.title, self.verdict, grow=self.title)
        marks = row(self._marks, STRETCH)
        self.setLayout(column(top, marks, self._reason, self._body, STRETCH))

    def show_message(self, title: str, message: str, marks: str = "") -> None:
        """Say why there is no result."""
        self.summary = None
        self._show_head(title, "", message, marks)
        self._body.hide()

    def show_summary(self, title: str, summary: Summary, interruption: str | None = None) -> None:
        """Show a result, finished or not."""
        quality = summary["quality"]
        marks = readout.marks(summary["origin"], summary["status"], summary["excluded"])
        reason = quality["reason"] + (f" Cause: {interruption}." if interruption else "")
        self._show_head(title, quality["verdict"], reason, " · ".join(marks))
        self.summary = summary
        task = summary["task"]
        show_text(
            self.task, _task_table(task_title(task), task) if readout.is_clinical(summary) else ""
        )
        self._measures.setText(_measures_table(summary))
        show_text(self.notes, "\n\n".join(readout.notes(summary)))
        self._show_models(summary)
        self._body.show()

    def show_pooled(self, task: TaskSummary | None, waiting: int = 0) -> None:
        """Add the measures of all blocks of the trial's task, or how many are still awaited."""
        pending = _small(f"To pool the task, analysing other trials: {waiting} to go…") * bool(
            waiting
        )
        show_text(
            self.pooled,
            _task_table(f"All {task['blocks']} trials of this task", task) if task else pending,
        )

    def _show_head(self, title: str, verdict: str, message: str, marks: str) -> None:
        self.title.setText(title)
        show_text(self.verdict, verdict, verdict)
        show_text(self._marks, textwrap.fill(marks, _MARKS_WIDTH))
        show_text(self._reason, message)
        self.show_pooled(None)

    def _model_row(self, name: str, selectable: bool) -> tuple[QWidget, list[QLabel]]:
        heading: QWidget = label(MODEL_LABELS[name])
        if selectable:
            heading = box = QCheckBox(MODEL_LABELS[name])
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(self._tick)
        cells = [label(), label()]
        for cell in cells:
            cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            cell.setFixedWidth(_VALUE_WIDTH_PX - 3)
        for place, widget in enumerate([heading, *cells]):
            self._grid.addWidget(widget, list(MODEL_LABELS).index(name), place)
        return heading, cells

    def _tick(self) -> None:
        boxes = {name: box for name, (box, _) in self.rows.items() if isinstance(box, QCheckBox)}
        self.models = {name for name, box in boxes.items() if box.isChecked()}
        self.models_changed.emit()

    def _show_models(self, summary: Summary) -> None:
        axes = summary["axes"]
        ranking = [name for name in readout.ranked_models(summary) if _is_fitted(summary, name)]
        best = {axis: found.get("best_model") for axis, found in axes.items()}
        title = f"Held-out error ({readout.error_unit(summary)[1]})"
        show_text(self._models_title, title * bool(ranking))
        show_text(self._judged, _judgement(summary))
        for name, (heading, cells) in self.rows.items():
            texts = [_error_text(summary, axis, name) for axis in axes]
            for cell, text in zip(cells, [*texts, "", ""], strict=False):
                show_text(cell, text * (name in ranking))
            heading.setVisible(name in ranking)
            if isinstance(heading, QCheckBox):
                heading.setChecked(name in (best.values() if self.models is None else self.models))
        for position, name in enumerate(ranking):
            for place, widget in enumerate([self.rows[name][0], *self.rows[name][1]]):
                self._grid.removeWidget(widget)
                self._grid.addWidget(widget, position, place)


def _is_fitted(summary: Summary, name: str) -> bool:
    fits = (found.get("models", {}).get(name) for found in summary["axes"].values())
    return any(fit and not fit["withheld"] for fit in fits)


def _error_text(summary: Summary, axis: str, name: str) -> str:
    error = readout.model_error(summary, axis, name, "held_out_rmse")
    is_best = summary["axes"][axis].get("best_model") == name and error != readout.WITHHELD
    return "★ " * is_best + error


def _judgement(summary: Summary) -> str:
    """Say on which data the models were judged."""
    axes = readout.pursuit_axes(summary)
    if axes and not summary["finished"]:
        return "Fitting the models…"
    for axis, found in axes.items():
        if best := found.get("best_model"):
            legend = "★ marks the best model. " * ("★" in _error_text(summary, axis, best))
            return f"{legend}Held out: {found['held_out']}."
    return ""


def _measures_table(summary: Summary) -> str:
    heads = [{"x": "Horiz.", "y": "Vert."}[axis] for axis in readout.measured_axes(summary)]
    rows = [*readout.measure_rows(summary), *readout.trial_rows(summary)]
    return "<b>Over the whole trial</b>" * readout.is_clinical(summary) + figures_table(heads, rows)


def _task_table(heading: str, task: TaskSummary) -> str:
    """Return markup for a task's measures, with each reason in place of those that it withholds."""
    rows = readout.task_rows(task)
    return "".join(
        [
            f"<b>{html.escape(heading)}</b><br>{_small(readout.task_basis(task))}",
            figures_table([], [[row.label, row.value] for row in rows if not row.reason]),
            *(
                f'<p style="margin: 3px 1px">{html.escape(row.label)}<br>{_small(row.reason)}</p>'
                for row in rows
                if row.reason
            ),
        ]
    )


def _small(text: str) -> str:
    style = f"color: {shade('muted').name()}; font-size: 12px"
    return f'<span style="{style}">{html.escape(text)}</span>'


def figures_table(heads: list[str], rows: list[list[str]]) -> str:
    """Return markup for rows of a label and its values, under the values' heads."""

    def cells(texts: list[str], style: str) -> str:
        start = f'<td align="right" width="{_VALUE_WIDTH_PX}" style="{style}">'
        return "".join(f"{start}{html.escape(text)}</td>" for text in texts)

    muted = f"color: {shade('muted').name()}; font-size: 11px"
    lines = [f"<tr><td></td>{cells(heads, muted)}</tr>"] * bool(heads)
    for name, *values in rows:
        lines.append(f"<tr><td>{html.escape(name)}</td>{cells(values, 'font-weight: 600')}</tr>")
    return f'<table width="100%" cellspacing="0" cellpadding="1">{"".join(lines)}</table>'
