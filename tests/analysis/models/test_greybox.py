import known_models as known
import numpy as np
import pytest
from scipy.signal import lsim

from pursuitlab.analysis import AnalysisSettings
from pursuitlab.analysis.judging import responses
from pursuitlab.analysis.models.greybox import Greybox
from pursuitlab.analysis.models.interface import UnfitError

TARGET = known.multisine(12, cutoff_hz=1.0)
PAPER = [(0.0038, 0.1874), (0.0041, 0.1164), (0.0, 0.2270)]


def greybox(mk, mm, **settings):
    return Greybox(np.array([mk, np.log(mm), 0]), AnalysisSettings(**settings))


@pytest.fixture(scope="module")
def by_lsoda():
    return known.greybox(TARGET)


@pytest.mark.parametrize(("substeps", "tolerance_deg"), [(16, 0.04), (64, 0.012)])
def test_the_integrator_agrees_with_lsoda(by_lsoda, substeps, tolerance_deg):
    output = greybox(*PAPER[0], greybox_substeps=substeps).simulate(TARGET)
    assert np.abs(output - by_lsoda).max() < tolerance_deg


@pytest.mark.parametrize("gains", PAPER)
def test_the_step_gain_is_the_papers(gains):
    velocity_deg_s = responses.step_velocity(greybox(*gains), "position")
    settled = velocity_deg_s[(responses.STEP_TIME_S >= 0.5) & (responses.STEP_TIME_S <= 1)]
    assert ((settled > 8) & (settled < 9)).all()


def test_a_large_sinusoid_loses_gain_sooner_than_a_small_one():
    gain, _ = responses.bode(greybox(*PAPER[0], greybox_substeps=64), "position")
    at_2_hz = gain[:, responses.FREQUENCY_HZ == 2].ravel()
    assert at_2_hz == pytest.approx([0.85, 0.52], abs=0.03)


def test_the_gains_are_recovered_and_the_constants_stored(by_lsoda):
    fit = known.fitted("greybox", TARGET, by_lsoda + known.noise(len(TARGET), 0, sd=0.05))
    assert fit.parameters["Mk"] == pytest.approx(0.0038, abs=0.0003)
    assert fit.parameters["Mm"] == pytest.approx(0.1874, abs=0.005)
    assert fit.parameters["initial_position_deg"] == pytest.approx(0, abs=0.05)
    assert fit.details["constants"]["bg"] == 0.158


def test_a_users_constants_change_the_fit(by_lsoda):
    fit = known.fitted("greybox", TARGET, by_lsoda, greybox_constants={"fmax": 120})
    assert fit.parameters["Mm"] == pytest.approx(0.158, abs=0.008)
    assert fit.details["constants"]["fmax"] == 120


def test_the_delayed_variant_finds_the_delay(by_lsoda):
    late = np.concatenate([np.zeros(7), by_lsoda[:-7]])
    fit = known.fitted("greybox", TARGET, late, greybox_variant="delayed")
    assert fit.parameters["delay_s"] == pytest.approx(7 / 60, abs=0.002)


def test_the_static_variant_has_no_mk():
    gaze = known.greybox(TARGET[:480], *PAPER[2])
    fit = known.fitted("greybox", TARGET[:480], gaze, greybox_variant="static_gain")
    assert fit.parameters == pytest.approx({"Mm": 0.227, "initial_position_deg": 0}, abs=0.01)


def test_the_first_order_variant_is_a_second_order_loop():
    loop_gain = 0.06 * 100 / 0.79
    gaze = lsim(([loop_gain], [0.2, 1, loop_gain]), TARGET, np.arange(len(TARGET)) / 60)[1]
    fit = known.fitted("greybox", TARGET, gaze, greybox_variant="first_order")
    assert fit.parameters["Mm"] == pytest.approx(0.06, rel=0.03)
    assert np.std(fit.simulate(TARGET) - gaze) < 0.05


def test_constants_that_cannot_move_the_eye_give_no_numbers(by_lsoda):
    with pytest.raises(UnfitError):
        known.fitted("greybox", TARGET, by_lsoda, greybox_constants={"kg": 1e9})
