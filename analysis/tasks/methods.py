"""How each task is measured: a block gives rows, and any number of rows give estimates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pursuitlab.analysis.tasks import (
    antisaccade,
    fixation,
    fluency,
    gaze_holding,
    prosaccade,
    sine,
    step_ramp,
)
from pursuitlab.analysis.tasks.block import Block, Findings
from pursuitlab.analysis.tasks.estimates import Estimate
from pursuitlab.analysis.tasks.responses import find_responses
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.records.task import Task


@dataclass(frozen=True)
class Method:
    """The two halves of a task's analysis."""

    #: ``None`` for design fluency, which has no target to make a ``Block`` of.
    find: Callable[[Block], Findings] | None
    estimates: Callable[[Sequence[Row]], dict[str, Estimate]]
    #: Returns why rows cannot be this task's at all, if they cannot.
    objection: Callable[[Sequence[Row]], str | None] = lambda _: None


METHODS: dict[Task | None, Method] = {
    "sine": Method(sine.find_half_cycles, sine.estimates),
    "step_ramp": Method(step_ramp.find_ramps, step_ramp.estimates),
    "prosaccade": Method(find_responses, prosaccade.estimates, prosaccade.objection),
    "antisaccade": Method(find_responses, antisaccade.estimates),
    "fixation": Method(fixation.find_holds, fixation.estimates),
    "gaze_holding": Method(gaze_holding.find_holds, gaze_holding.estimates, gaze_holding.objection),
    "fluency": Method(None, fluency.estimates),
}
