"""What a person was asked to do in a trial, which the target's path alone does not say."""

from typing import Literal, TypeAlias

#: ``pursuit`` is the following of a designed, unpredictable path.
Task: TypeAlias = Literal[
    "pursuit",
    "sine",
    "step_ramp",
    "prosaccade",
    "antisaccade",
    "fixation",
    "gaze_holding",
    "fluency",
]
