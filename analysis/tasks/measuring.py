"""One recording's clinical task, measured."""

from dataclasses import dataclass

from pursuitlab.analysis.following import Unfit
from pursuitlab.analysis.measures import Measures
from pursuitlab.analysis.quality import DIRECTIONS
from pursuitlab.analysis.tasks.block import Block, Findings
from pursuitlab.analysis.tasks.fluency import find_part
from pursuitlab.analysis.tasks.methods import METHODS
from pursuitlab.analysis.tasks.pooling import pool_blocks
from pursuitlab.analysis.tasks.recognition import script_of
from pursuitlab.analysis.tasks.table import TASKS, Signal, TaskSummary
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording

#: No eye follows a gliding target like this, so every measure would be the equipment's.
_NOT_THE_EYE = (Unfit.FROZEN_GAZE, Unfit.MIRRORED, Unfit.OVERSCALED)


@dataclass(frozen=True, eq=False)
class TaskAnalysis:
    """A result's ``task``, and the curves that go with it."""

    summary: TaskSummary
    curves: dict[str, Floats]


def measure_task(recording: Recording, measures: Measures, *, recognised: bool) -> TaskAnalysis:
    """Measure the task that the recording names. Any other than a clinical one has no measures."""
    found, objection = Findings([]), None
    if recording.task in TASKS:
        found, objection = _findings(recording, measures)
    summary: TaskSummary = {
        "name": recording.task,
        "condition": found.condition,
        "recognised": recognised,
        "measures": {},
        "withheld": {},
        "objection": objection,
        "blocks": 1,
        "trials": 0,
        "valid_trials": 0,
        "signal": _signal(measures),
        "rows": found.rows,
    }
    curves = {f"task/{name}": values for name, values in found.curves.items()}
    return TaskAnalysis(pool_blocks([summary]) if recording.task in TASKS else summary, curves)


def _findings(recording: Recording, measures: Measures) -> tuple[Findings, str | None]:
    """Return the block's rows, and if there are none, why."""
    if (find := METHODS[recording.task].find) is None:
        return find_part(recording, measures), None
    if (script := script_of(recording)) is None:
        return Findings([]), "The recording has no target."
    if measures.gaze is None or measures.found is None:
        return Findings([]), "There is no usable gaze."
    block = Block(recording, measures, script, measures.gaze, measures.found)
    found = find(block)
    for axis, why in measures.unfit.items():
        if why in _NOT_THE_EYE:
            return Findings([], found.condition), why.on(f"the {DIRECTIONS[axis]} axis")
    missing = f"The target's path has no {TASKS[recording.task].rows} that can be measured."
    return found, None if found.rows else missing


def _signal(measures: Measures) -> Signal | None:
    if measures.gaze is None or measures.found is None:
        return None
    return {
        "rate_hz": measures.gaze.rate_hz,
        "noise_deg": measures.gaze.noise_deg,
        "smallest_saccade_deg": measures.found.threshold_deg,
    }
