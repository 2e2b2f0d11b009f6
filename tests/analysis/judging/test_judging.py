import known_models as known
import numpy as np
import pytest
from scipy.signal import freqz

from pursuitlab.analysis.judging import responses
from pursuitlab.analysis.judging.frequency_response import measured_response
from pursuitlab.analysis.judging.held_out import Halves, best_model
from pursuitlab.analysis.models.gain_delay import GainDelay
from pursuitlab.analysis.models.interface import Series
from pursuitlab.analysis.models.volterra import Volterra

TARGET = known.multisine()
NOISE = known.noise(1500, 0)


@pytest.mark.parametrize(
    ("linear", "volterra", "best"),
    [
        pytest.param(0.97 * NOISE, 0.96 * NOISE, "gain_delay", id="slightly better"),
        pytest.param(0.8 * NOISE, 0.74 * NOISE, "linear", id="the simpler of two better"),
        pytest.param(0.8 * NOISE, 0.6 * NOISE, "volterra", id="better again"),
        pytest.param(NOISE, NOISE * (np.arange(1500) > 250), "gain_delay", id="one lucky stretch"),
    ],
)
def test_a_richer_model_must_be_clearly_better(linear, volterra, best):
    assert best_model({"gain_delay": [NOISE], "linear": [linear], "volterra": [volterra]}) == best


def test_matching_a_calibration_error_by_luck_is_not_better():
    assert best_model({"gain_delay": [NOISE + 1], "arx": [NOISE]}) == "gain_delay"


def test_each_half_is_predicted_by_a_fit_that_never_saw_it():
    gain = np.where(np.arange(1560) < 810, 1.0, 0.5)
    [errors] = Halves(known.problem(TARGET, gain * TARGET)).errors("gain_delay")
    assert errors == pytest.approx(((2 * gain - 1.5) * TARGET)[60:], abs=1e-4)


@pytest.mark.parametrize("signal", ["position", "smooth_velocity"])
def test_the_fundamental_of_a_first_order_kernel_is_its_transfer_function(signal):
    model = Volterra(np.array([3.0, 0.2, 0.004]), np.array([0, 1, 3]), 0.6, 1)
    gain, phase_deg = responses.bode(model, signal)
    exact = freqz(0.2 * known.laguerre_function(0, 0.6), 1, responses.FREQUENCY_HZ, fs=60)[1]
    assert gain == pytest.approx(np.tile(np.abs(exact), (2, 1)))
    assert phase_deg == pytest.approx(np.tile(np.angle(exact, deg=True), (2, 1)))


@pytest.mark.parametrize("signal", ["position", "smooth_velocity"])
def test_the_step_response_of_gain_and_delay(signal):
    velocity_deg_s = responses.step_velocity(GainDelay(np.array([0.8, 0.2, 0])), signal)
    expected = np.interp(responses.STEP_TIME_S, [11 / 60, 13 / 60], [0, 8])
    assert velocity_deg_s == pytest.approx(expected, abs=1e-9)


def test_the_measured_response_is_the_systems_despite_blinks():
    gaze = known.linear(TARGET) + known.noise(1560, 0, sd=0.1) + 2
    for start in range(100, 1500, 290):
        gaze[start : start + 15] = np.nan
    found = measured_response(Series(TARGET, gaze))
    exact = freqz([0, 0, 0, 0, known.LINEAR["b"]], known.DENOMINATOR, found["frequency_hz"], fs=60)
    assert len(found["gain"]) >= 8
    assert found["frequency_hz"].max() < 1.5
    assert found["gain"] == pytest.approx(np.abs(exact[1]), abs=0.06)
    assert found["phase_deg"] == pytest.approx(np.angle(exact[1], deg=True), abs=6)
    assert np.median(found["coherence"]) > 0.95


def test_one_sinusoid_is_measured_at_its_own_frequency_alone():
    phase = 2 * np.pi * 0.4 * np.arange(1560) / 60
    found = measured_response(Series(10 * np.sin(phase), 8 * np.sin(phase - 0.3)))
    point = [found[key].item() for key in ("frequency_hz", "gain", "phase_deg")]
    assert point == pytest.approx([0.4, 0.8, -np.degrees(0.3)], rel=0.01)


def test_unrelated_gaze_is_incoherent_and_a_short_trial_is_not_measured():
    assert np.median(measured_response(Series(TARGET, known.noise(1560, 1)))["coherence"]) < 0.4
    assert measured_response(Series(TARGET[:300], TARGET[:300])) == {}
