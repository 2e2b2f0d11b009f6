"""What is known of the table of a PursuitLab study, whether it was exported or not."""

import re

import numpy as np

from pursuitlab.analysis.cohort.settings import Question
from pursuitlab.analysis.cohort.table import Categories, TrialTable, listed
from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.visit import VisitNotes

#: These tell apart trackers, visits, ages and clinical scores rather than eyes.
CIRCUMSTANCE = re.compile(
    "birth_year|exposure|samples|rate_hz|duration_s|jointly|version|stimulus.*|task_.*|fluency_(parts|tracking_ratio)|"
    "data_loss|noise_deg|longest_gap_s|gaps|late_frames|.*_(low|high)|"
    + "|".join(VisitNotes.model_fields)
)
COEFFICIENT = re.compile(f"([xy]_({'|'.join(MODEL_LABELS)})|coupling)_.*")
#: The design-fluency scores, which follow from each other: one is no evidence about another.
DRAWING_SCORE = re.compile(
    "fluency_(.*design.*|perseverations|error.*|.*(rotation|enumeration).*|drawing_s|pausing_s)"
)
_TASK_COLUMNS = ("task_name", "task_condition")


def is_ours(table: TrialTable) -> bool:
    """Tell whether a table has the columns of a study's."""
    return {"origin", "stimulus_id"} <= table.columns.keys()


def tasks_of(table: TrialTable, question: Question) -> Categories | None:
    """Return each row's task and condition, if there are several and they are not the classes."""
    if not (is_ours(table) and set(_TASK_COLUMNS) <= table.columns.keys()):
        return None
    if any(name.startswith(("task_", "stimulus")) for name in question.target):
        return None
    parts = [table.categories(name) for name in _TASK_COLUMNS]
    kinds, index = np.unique([part.index for part in parts], axis=1, return_inverse=True)
    names = [
        ", ".join(p.names[i] for p, i in zip(parts, kind, strict=True) if i >= 0) or "no task"
        for kind in kinds.T
    ]
    if len(names) < 2:
        return None
    if question.split != "column" and not all(map(CIRCUMSTANCE.fullmatch, question.target)):
        differing = _TASK_COLUMNS[len(parts[0].names) < 2]
        raise PursuitLabError(
            f"{question.target[0]} comes from several tasks ({listed(names, 4)}), and would only "
            f"sort those. Keep the rows of one, as with --only {differing}=VALUE."
        )
    return Categories(names, index.ravel())


def by_task(name: str, values: Floats, tasks: Categories | None) -> dict[str, Floats]:
    """Make a column for each task that has a measure: a gain at 0.2 Hz is not one at 0.8 Hz."""
    if tasks is None or len(present := np.unique(tasks.index[~np.isnan(values)])) < 2:
        return {name: values}
    return {
        f"{name} [{tasks.names[task]}]": np.where(tasks.index == task, values, np.nan)
        for task in present
    }
