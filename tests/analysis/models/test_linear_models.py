import known_models as known
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.signal import freqz, lfilter, lfilter_zi

from pursuitlab.analysis.models import all_pole, solver
from pursuitlab.analysis.models.gain_delay import GainDelay
from pursuitlab.analysis.models.interface import UnfitError
from pursuitlab.analysis.models.linear import Linear
from pursuitlab.analysis.models.sections import Sectioned
from pursuitlab.analysis.models.wiener import Wiener
from pursuitlab.records.errors import PursuitLabError

TARGET = known.multisine(seed=4)
MOMENTS = all_pole.moments_of(known.DENOMINATOR)
LINEAR = Linear(np.array([0.9, 0.5, *MOMENTS]), 4)


def noisy(output, seed=0, **noise):
    return output + known.noise(len(output), seed, **noise)


@given(st.floats(0.3, 1.3), st.floats(-0.2, 0.5), st.floats(-3, 3))
def test_gain_and_delay_are_recovered_between_samples(gain, delay_s, offset_deg):
    gaze = gain * known.multisine(seed=4, delay_s=delay_s) + offset_deg
    gaze[-30:] = np.nan
    expected = {"gain": gain, "delay_s": delay_s, "offset_deg": offset_deg}
    assert known.fitted("gain_delay", TARGET, gaze).parameters == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("frequency_hz", [0.2, 1.0, 2.0])
def test_a_sinusoid_gives_the_delay_and_not_one_a_period_later(frequency_hz):
    time_s = np.arange(1200) / 60
    target, gaze = (8 * np.sin(2 * np.pi * frequency_hz * t) for t in (time_s, time_s - 0.13))
    fit = known.fitted("gain_delay", target, noisy(gaze, sd=0.1))
    assert fit.parameters["delay_s"] == pytest.approx(0.13, abs=0.003)


def test_a_ramp_cannot_tell_delay_from_offset():
    ramp = np.linspace(-10, 10, 600)
    with pytest.raises(UnfitError):
        known.fitted("gain_delay", ramp, noisy(ramp - 0.2))


def test_the_block_is_the_thesis_filter_started_at_rest():
    target, numerator = TARGET + 5, [0, 0, 0, 0, known.LINEAR["b"]]
    rest = lfilter_zi(numerator, known.DENOMINATOR) * target[0]
    expected = lfilter(numerator, known.DENOMINATOR, target, zi=rest)[0] + 0.5
    assert LINEAR.simulate(target) == pytest.approx(expected, abs=1e-9)
    frequency_hz = np.array([0.1, 1.0, 3.0])
    response = freqz(numerator, known.DENOMINATOR, frequency_hz, fs=60)[1]
    assert LINEAR.transfer(frequency_hz) == pytest.approx(response)


@pytest.mark.parametrize(
    "model",
    [
        GainDelay(np.array([0.9, 0.123, 1.0])),
        LINEAR,
        Sectioned(np.array([0.9, 0.5, 3, 4, 2, 1, 0.5]), LINEAR, 5),
        Wiener(np.array([*known.CURVE_DEG, *MOMENTS]), known.KNOTS_DEG / 2, 4),
        Wiener(np.array([*known.CURVE_DEG, *MOMENTS]), known.KNOTS_DEG / 2, 4, False),
    ],
    ids=["gain and delay", "linear", "sections", "wiener", "wiener with its mean slope"],
)
def test_derivatives_match_differences(model):
    target = TARGET + 0.3
    output, slopes = model.linearise(target)
    for step, slope in zip(1e-7 * np.eye(len(slopes)), slopes, strict=True):
        difference = (model.at(model.theta + step).simulate(target) - output) / 1e-7
        assert difference == pytest.approx(slope, abs=1e-3)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_sections_within_their_bounds_are_stable(shares):
    stand_in = Sectioned(np.zeros(2 + len(shares)), LINEAR, len(shares))
    lowest, highest = (bound[2:] for bound in stand_in.bounds())
    theta = np.array([1, 0, *(lowest + np.array(shares) ** 4 * (highest - lowest))])
    assert np.abs(np.roots(all_pole.denominator(stand_in.at(theta).model.theta[2:]))).max() < 1


def test_output_error_recovers_coefficients_and_delay():
    fit = known.fitted("linear", TARGET, noisy(known.linear(TARGET), sd=0.003))
    assert fit.details["delay_samples"] == 4
    assert {name: fit.parameters[name] for name in known.LINEAR} == pytest.approx(
        known.LINEAR, rel=0.02
    )


def test_the_optimum_is_as_good_as_scipys():
    gaze = noisy(known.linear(TARGET))

    def residuals(theta):
        return (gaze - lfilter([0, 0, 0, 0, theta[0]], [1, *theta[1:4]], TARGET) - theta[4])[60:]

    start = [known.LINEAR["b"], *known.DENOMINATOR[1:], 0]
    least = 2 * least_squares(residuals, start, x_scale="jac").cost
    fit = known.fitted("linear", TARGET, gaze, linear_delay_samples=4)
    assert ((gaze - fit.simulate(TARGET))[60:] ** 2).sum() == pytest.approx(least, rel=1e-4)


def test_arx_is_exact_without_noise_and_measures_the_noise_with_it():
    clean = known.linear(TARGET)
    assert known.fitted("arx", TARGET, clean).parameters == pytest.approx(known.LINEAR, rel=1e-5)
    assert known.fitted("arx", TARGET, noisy(clean)).parameters["a1"] > -0.5


def test_arx_does_not_regress_across_gaps():
    gaze = known.linear(TARGET)
    gaze[::7] = np.nan
    assert known.fitted("arx", TARGET, gaze).parameters == pytest.approx(known.LINEAR, rel=1e-5)
    gaze[::4] = np.nan
    with pytest.raises(UnfitError, match="gaps"):
        known.fitted("arx", TARGET, gaze)


@pytest.mark.parametrize(
    "poles", [[0.85], [0.85 + 0.15j, 0.85 - 0.15j], [0.8, 0.85 + 0.15j, 0.85 - 0.15j]]
)
def test_description_length_finds_the_order(poles):
    target = known.multisine(cutoff_hz=3.0)
    gaze = noisy(known.linear(target, np.poly(poles).real), sd=0.05)
    assert known.fitted("linear", target, gaze, linear_mdl=True).details["order"] == len(poles)


def test_a_fit_that_runs_out_of_steps_gives_no_numbers(monkeypatch):
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 1)
    with pytest.raises(UnfitError, match="converge"):
        known.fitted("linear", TARGET, known.linear(TARGET))


@pytest.mark.parametrize("target", [[0.0], [0.0, np.nan], [[0.0, 1.0]] * 2])
def test_a_fit_refuses_a_target_it_cannot_simulate(target):
    with pytest.raises(PursuitLabError, match="finite"):
        known.fitted("gain_delay", TARGET, TARGET).simulate(target)
