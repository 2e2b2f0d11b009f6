"""Recording tables of the simulated eye, for tests that need a file."""

import numpy as np

from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.protocols.design import StimulusSettings, design
from pursuitlab.records.recording import Target
from pursuitlab.records.tables.recording_table import write_table


def write_simulated(path, seed=0, duration_s=10, **eye):
    time_s = np.arange(60 * duration_s + 1) / 60
    stimulus = design(StimulusSettings(duration_s=duration_s, seed=seed))
    target = Target(time_s, stimulus.position_deg(time_s))
    recording = simulate(target, EyeSettings(seed=seed, rate_hz=120, **eye)).recording
    target_deg = target.at(recording.time_s)
    write_table(path, recording.time_s, target_deg=target_deg, eyes_deg=recording.eyes_deg)
    return path
