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
    stimuli = [step.stimulus for step in load_protocol(name).steps()]
    if any(stimulus.board for stimulus in stimuli):
        raise PursuitLabError(f"{name}: design fluency has no target to give to a recording")
    paths = {stimulus: _packed(stimulus) for stimulus in set(stimuli)}
    return tuple(paths.values() if len(paths) == 1 else map(paths.__getitem__, stimuli))


def _packed(stimulus: Stimulus) -> bytes:
    count = round(stimulus.duration_s * RATE_HZ) + 1
    time_s = np.asarray(np.linspace(0, stimulus.duration_s, count), dtype=float)
    return pack_target(Target(time_s, stimulus.position_deg(time_s)))
