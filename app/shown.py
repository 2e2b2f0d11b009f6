"""Our own stimuli as the target of a file that another program recorded."""

import numpy as np

from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.protocols.protocol import load_protocol
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import pack_target
from pursuitlab.records.recording import Target

RATE_HZ = 240


def packed_stimuli(name: str) -> tuple[bytes, ...]:
    """Return a preset's path, or those of a protocol's trials, for ``TargetSource.stimuli``."""
    if name in PRESETS:
        return (_packed(design(PRESETS[name])),)
    steps = load_protocol(name).steps()
    stimuli = [step.stimulus for step in steps]
    if any(stimulus.board for stimulus in stimuli):
        raise PursuitLabError(f"{name}: design fluency has no target to give to a recording")
    for step in steps:
        if step.design and step.design(1).identity != step.stimulus.identity:
            raise PursuitLabError(
                f"{name}: '{step.stimulus.label}' is drawn anew at each showing, so the protocol "
                "cannot say where its target was"
            )
    paths = {stimulus: _packed(stimulus) for stimulus in set(stimuli)}
    return tuple(paths.values() if len(paths) == 1 else map(paths.__getitem__, stimuli))


def _packed(stimulus: Stimulus) -> bytes:
    count = round(stimulus.duration_s * RATE_HZ) + 1
    time_s = np.asarray(np.linspace(0, stimulus.duration_s, count), dtype=float)
    return pack_target(Target(time_s, stimulus.position_deg(time_s)))
