"""What the list of trials says of each: as a table's cells, or as three lines."""

from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QStyledItemDelegate

from pursuitlab.analysis.tasks.table import title
from pursuitlab.app.readout import Summary, measured_axes, number
from pursuitlab.app.shelf import Item
from pursuitlab.app.window.parts.tables import Index, Rows
from pursuitlab.app.window.parts.theme import shade
from pursuitlab.app.window.parts.widgets import guarded

Key = tuple[Path, int]
#: Each figure's decimals and scale.
_FIGURES = {"Loss (%)": (1, 100), "Gain H": (2, 1), "Gain V": (2, 1), "Latency (ms)": (0, 1000)}
#: The first column holds the three lines, and is all that the narrow list shows.
HEADS = ["", "Trial", "Subject", "Task", "Quality", *_FIGURES, "Marks"]
#: From worst to best, with their colours.
_VERDICTS = {"repeat": "bad", "doubtful": "warn", "good": "good"}
LINE_PX = 17


class Digest(NamedTuple):
    """What the list shows of a result."""

    verdict: str
    task: str = ""
    figures: tuple[float | None, ...] = (None,) * len(_FIGURES)


def digest_of(summary: Summary) -> Digest:
    """Return the digest of a result."""
    x, y = (measured_axes(summary).get(axis, {}) for axis in ("x", "y"))
    figures = x.get("pursuit_gain"), y.get("pursuit_gain"), x.get("pursuit_latency_s")
    task, quality = summary["task"], summary["quality"]
    name = title(task) if task["name"] else "No target"
    return Digest(quality["verdict"], name, (quality["data_loss"], *figures))


class TrialRows(Rows[Item]):
    """A row shows more once its result's digest is known."""

    def __init__(self) -> None:
        super().__init__(HEADS)
        self.digests: dict[Key, Digest] = {}

    def cells(self, item: Item) -> list[str]:
        """Return a trial's texts."""
        verdict, task, figures = self.digest(item)
        texts = (
            number(value, *how) * bool(verdict)
            for value, how in zip(figures, _FIGURES.values(), strict=True)
        )
        marks = ", ".join(reversed(item.marks.lower().split(" · ")))
        return ["", str(item.entry.id), item.group, task, verdict or "no result", *texts, marks]

    @guarded
    def data(self, index: Index, role: int = 0) -> object:
        """Colour the verdict, and grey an excluded trial."""
        item = self.items[index.row()]
        if role == Qt.ItemDataRole.ForegroundRole and item.entry.excluded:
            return shade("muted")
        if role == Qt.ItemDataRole.ForegroundRole and HEADS[index.column()] == "Quality":
            return shade(_VERDICTS.get(self.digest(item).verdict, "muted"))
        return super().data(index, role)

    def rank(self, item: Item, place: int) -> tuple[bool, object]:
        """Return what a column sorts a trial by. Trials without a value come last."""
        verdict, task, figures = self.digest(item)
        quality = list(_VERDICTS).index(verdict) if verdict else None
        group, marks = item.group.casefold(), item.marks
        value = [item.key, item.key, group, task, quality, *figures, marks][place]
        return value is None, 0 if value is None else value

    def digest(self, item: Item) -> Digest:
        """Return what is known of a trial. Only a file's task is left to the analysis to name."""
        entry = item.entry
        known = self.digests.get(item.key) or Digest(entry.verdict or "")
        is_named = entry.subject is not None and not entry.is_from_file
        return known._replace(task=entry.label if is_named else known.task or entry.label)


class ThreeLines(QStyledItemDelegate):
    """Paints a trial's number and verdict, its task, and whose it is."""

    def __init__(self, rows: TrialRows) -> None:
        super().__init__(rows)
        self._rows = rows

    @guarded
    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        """Paint over the empty cell, with its selection."""
        super().paint(painter, option, index)
        item = self._rows.items[index.row()]
        _, trial, group, task, verdict, *_, marks = self._rows.cells(item)
        day = "" if item.entry.is_from_file else (item.entry.started_at or "")[:10]
        left, right = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
        painter.save()
        for line, text, side, ink in [
            (0, f"Trial {trial}", left, "ink"),
            (0, verdict, right, _VERDICTS.get(verdict, "muted")),
            (1, task, left, "ink"),
            (2, " · ".join(filter(None, [group, marks or day])), left, "muted"),
        ]:
            font, room = QFont(option.font), option.rect.adjusted(5, 4 + line * LINE_PX, -5, 0)
            font.setPixelSize(12)
            font.setBold((line, side) == (0, left))
            font.setStrikeOut(bool(item.entry.excluded) and line < 2)
            painter.setFont(font)
            painter.setPen(shade(ink))
            cut = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            painter.drawText(room, side, cut)
        painter.setPen(shade("edge"))
        painter.drawLine(option.rect.bottomLeft(), option.rect.bottomRight())
        painter.restore()
