import numpy as np
import pytest

from pursuitlab.analysis.measures import measure
from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.records.recording import Recording, Target


@pytest.mark.parametrize("every", [3, 4, 5])
def test_slow_flips_that_ripple_the_targets_velocity_leave_the_latency_alone(every):
    due_s = np.arange(1560) / 60
    flipped_s = due_s + 0.008 * (np.arange(1560) % every == 0)
    target = Target(flipped_s, design(PRESETS["thesis-slow"]).position_deg(due_s))
    time_s = np.arange(26 * 300) / 300
    noise_deg = np.random.default_rng(0).normal(0, 0.05, (len(time_s), 2))
    gaze_deg = 0.65 * target.at(time_s - 0.2) + noise_deg
    for axis in measure(Recording("made", time_s, {"gaze": gaze_deg}, target)).axes.values():
        assert axis.pursuit_latency_s == pytest.approx(0.2, abs=0.01)
