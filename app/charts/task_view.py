"""What the tasks' charts are drawn from, and the charts that several tasks share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pursuitlab.analysis.tasks.block import ALIGNED_S
from pursuitlab.analysis.tasks.estimates import valid
from pursuitlab.analysis.tasks.table import Row, TaskSummary
from pursuitlab.app.charts.chart import Chart, Line, dots
from pursuitlab.app.charts.traces import View, trace
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import AXES
from pursuitlab.records.result import Result

ALIGNED_MS = 1000 * ALIGNED_S


@dataclass(frozen=True, eq=False)
class TaskView:
    """One trial, and the blocks that are drawn with it, whose rows ``task`` holds in order."""

    trial: View
    results: Sequence[Result]
    task: TaskSummary

    @property
    def own_rows(self) -> list[Row]:
        """The valid rows of the trial itself."""
        return valid(self.trial.result.summary["task"]["rows"]) if self.trial.result else []

    @property
    def rows(self) -> list[Row]:
        """The valid rows of all blocks."""
        return valid(self.task["rows"])

    @property
    def axis(self) -> str:
        """The axis along which the target goes farthest."""
        target = self.trial.recording.target
        if target is None or len(target.time_s) == 0:
            return self.trial.axes[0]
        ranges_deg = np.ptp(np.nan_to_num(target.position_deg), axis=0)
        return AXES[int(ranges_deg.argmax())] if ranges_deg.any() else self.trial.axes[0]

    def stacked(self, name: str, width: int) -> Floats:
        """Return one of the task's curves from every block, one below the other."""
        found = (result.curves.get(f"task/{name}") for result in self.results)
        return np.vstack([np.empty((0, width)), *(each for each in found if each is not None)])

    def course(self, axis: str | None = None) -> Chart:
        """Return the trial's target and gaze against time."""
        chart = trace(self.trial, axis or self.axis)
        return replace(chart, title=chart.title + ", this trial" * (len(self.results) > 1))

    def why(self, key: str) -> str:
        """Return what a chart says while a measure is withheld, or else nothing."""
        return self.task["withheld"].get(key, "")

    def aligned(self, label: str, meaning: str, taken: Sequence[bool]) -> list[Line]:
        """Return the chosen rows' aligned traces as one broken line."""
        traces_deg = self.stacked("traces_deg", len(ALIGNED_S))[np.array(taken, dtype=bool)]
        broken_deg = np.column_stack((traces_deg, np.full(len(traces_deg), np.nan))).ravel()
        time_ms = np.tile(np.append(ALIGNED_MS, ALIGNED_MS[-1]), len(traces_deg))
        return [Line(label, meaning, time_ms, broken_deg)] if np.isfinite(broken_deg).any() else []


def from_zero(lines: Sequence[Line], coordinate: str, least: float) -> tuple[float, float]:
    """Return a range of ``x`` or ``y`` that holds zero and the lines, and reaches to ``least``."""
    values = np.concatenate([[0, least], *(getattr(line, coordinate) for line in lines)])
    return 1.1 * float(np.nanmin(values)), 1.1 * float(np.nanmax(values))


def gains(view: TaskView, title: str, x_label: str) -> Chart:
    """Return each row's gain in turn, beside a gain of one."""
    rows = view.task["rows"]
    lines = dots("", "gaze", [(number, row.get("gain")) for number, row in enumerate(rows, 1)])
    ends = np.array([0.0, len(rows) + 1])
    unity = Line("", "guide", ends, np.ones(2), "dashed")
    shown = [unity, *lines] if lines and not view.why("gain") else []
    y_range = from_zero(lines, "y", 1.1)
    return Chart(
        title, x_label, "Gain", shown, y_range=y_range, counts_x=True, empty=view.why("gain")
    )
