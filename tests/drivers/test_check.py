from unittest.mock import Mock

import numpy as np
import pytest
from driver_bench import Bench
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.drivers.check import listen
from pursuitlab.drivers.eye import EyeSettings
from pursuitlab.drivers.simulated import SimulatedDriver
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.samples import GAZE, blank


def heard(stamps_s, seconds=0.005, problem=None, **fields):
    """Listen to a device that delivers everything in one burst."""
    samples = blank(GAZE, len(stamps_s))
    samples["device_time_s"] = stamps_s
    for name, value in fields.items():
        samples[name] = value
    bench = Bench(0.0)
    driver = Mock(read=Mock(side_effect=[samples[:0], samples]), problem=problem)
    return listen(driver, seconds, bench.surroundings.clock, bench.sleep)


def test_the_simulated_eye_is_heard_at_its_rate():
    bench = Bench(screen=None)
    driver = SimulatedDriver(EyeSettings(rate_hz=1200, blinks_per_min=0), bench.surroundings)
    result = listen(driver, 1, bench.surroundings.clock, bench.sleep)
    assert result == pytest.approx(
        {"samples": 1201, "rate_hz": 1200, "lost": 0, "valid_fraction": 1}
    )


@given(st.sampled_from([60, 300, 1200]), st.sets(st.integers(1, 598), max_size=80))
def test_missing_frames_are_counted_from_the_stamps(rate_hz, missing):
    result = heard(np.delete(np.arange(600), list(missing)) / rate_hz)
    assert result["lost"] == len(missing)
    assert result["rate_hz"] == pytest.approx(rate_hz)


def test_rounded_stamps_and_a_clock_set_back_are_no_loss():
    assert heard(np.round(np.arange(600) / 600, 3))["lost"] == 0
    assert heard(np.r_[100:200, 0:100] / 60)["lost"] == 0


def test_silence_has_no_rate():
    assert heard([]) == {"samples": 0, "rate_hz": None, "lost": 0, "valid_fraction": None}


@pytest.mark.parametrize("seconds", [0, -1, np.nan, 1e9])
def test_an_impossible_duration_is_refused(seconds):
    with pytest.raises(PursuitLabError, match="at most 3600 s"):
        heard([], seconds)


def test_the_problem_is_the_message_only_if_nothing_usable_came():
    with pytest.raises(PursuitLabError, match=r"^No cable\.$") as raised:
        heard([0, 0.01], problem="No cable.")
    assert raised.value.heard["samples"] == 2
    assert heard([0, 0.01], problem="No cable.", left_deg=1)["valid_fraction"] == 1
    assert heard([0, 0.01], problem="No cable.", eog_uv=1)["valid_fraction"] == 1
