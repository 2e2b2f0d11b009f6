"""A task's measures over several blocks."""

from collections.abc import Iterable, Mapping
from typing import Any

from pursuitlab.analysis.tasks.table import TASKS, TaskSummary


def pool(summaries: Iterable[Mapping[str, Any]]) -> list[TaskSummary]:
    """Return one result for each task and condition among one person's trial summaries.

    Each has the shape of a trial's own ``task``. Excluded trials are left out.
    """
    firsts: dict[tuple[str, str], TaskSummary] = {}
    for summary in summaries:
        task = summary["task"]
        if task["name"] in TASKS and not summary["excluded"]:
            firsts.setdefault((task["name"], task["condition"]), task)
    return list(firsts.values())
