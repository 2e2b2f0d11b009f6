"""Each clinical task's own sheet of charts, for the window, ``analyse --plot`` and the report."""

from collections.abc import Callable, Sequence

from pursuitlab.analysis.tasks.pooling import pool_blocks
from pursuitlab.app.charts import task_fluency, task_holds, task_pursuit, task_steps
from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.task_view import TaskView
from pursuitlab.app.charts.traces import View, traces
from pursuitlab.records.result import Result

_SHEETS: dict[str | None, Callable[[TaskView], Sheet]] = {
    "sine": task_pursuit.sine,
    "step_ramp": task_pursuit.step_ramp,
    "prosaccade": task_steps.prosaccades,
    "antisaccade": task_steps.antisaccades,
    "fixation": task_holds.fixation,
    "gaze_holding": task_holds.gaze_holding,
    "fluency": task_fluency.fluency,
}


def task_sheet(view: View, pooled: Sequence[Result] = ()) -> Sheet:
    """Return a trial's task in two rows of two charts, or its traces if it has no clinical task.

    ``pooled`` are the results to draw together, the trial's own among them. Charts against the
    trial's time still show that trial alone.
    """
    if view.result is None or view.result.summary["task"]["name"] not in _SHEETS:
        return traces(view)
    results = pooled or [view.result]
    task = pool_blocks([result.summary["task"] for result in results])
    return _SHEETS[task["name"]](TaskView(view, results, task))
