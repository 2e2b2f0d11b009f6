"""The tasks, by their names in a protocol file. docs/protocols.md tells how to add one."""

from pursuitlab.protocols.tasks.antisaccade import Antisaccade
from pursuitlab.protocols.tasks.block import Block
from pursuitlab.protocols.tasks.fixation import Fixation
from pursuitlab.protocols.tasks.fluency import Fluency
from pursuitlab.protocols.tasks.gaze_holding import GazeHolding
from pursuitlab.protocols.tasks.prosaccade import Prosaccade
from pursuitlab.protocols.tasks.pursuit import Pursuit
from pursuitlab.protocols.tasks.sine import Sine
from pursuitlab.protocols.tasks.step_ramp import StepRamp

TASKS: dict[str, type[Block]] = {
    "pursuit": Pursuit,
    "sine": Sine,
    "step_ramp": StepRamp,
    "prosaccade": Prosaccade,
    "antisaccade": Antisaccade,
    "fixation": Fixation,
    "gaze_holding": GazeHolding,
    "fluency": Fluency,
}
