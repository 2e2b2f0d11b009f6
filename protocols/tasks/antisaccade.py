"""Anti-saccades, with the timing of Antoniades et al. (2013), Vision Research 84:1."""

from typing import Literal

from pursuitlab.protocols.tasks.prosaccade import Jumps


class Antisaccade(Jumps):
    """The eyes go to the mirror image of the target."""

    title = "Anti-saccades"
    usual_instruction = (
        "Look at the white circle.\nWhen it jumps, look the OTHER way,\n"
        "just as far and as fast as you can.\nIf you go wrong, correct yourself."
    )
    look = -1.0

    task: Literal["antisaccade"] = "antisaccade"
