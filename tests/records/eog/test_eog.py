import numpy as np
import pytest
from driver_bench import drawn, waves_deg
from eog_bench import UV_PER_DEG, amplified, true_scale
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.records.eog.conversion import Amplifier, EogScale
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import GAZE, blank

WAVES = drawn(lambda time_s: waves_deg(time_s - 1), 21)
TIME_S = np.arange(0, 21, 1 / 250)
EYE_DEG = 0.8 * WAVES.at(TIME_S - 0.12)


def error_deg(gaze_deg, eye_deg=EYE_DEG):
    return np.sqrt(np.nanmean((gaze_deg - eye_deg) ** 2))


@pytest.mark.parametrize(
    ("rate_hz", "mains_hz"), [(250, 50), (250, 60), (83.3, 50), (75, 60), (100, 50), (2000, 50)]
)
def test_hum_goes_and_a_saccade_keeps_its_time_and_shape(rate_hz, mains_hz):
    time_s = np.arange(0, 6, 1 / rate_hz)
    eye_deg = np.outer(5 * np.tanh((time_s - 3) / 0.02), [1, 0])
    # At half the sampling rate, hum off its frequency beats, and can only be thinned.
    true_hz = mains_hz + (0.2 if rate_hz != 100 else 0)
    quiet, humming = (
        amplified(time_s, eye_deg, noise_uv=0, hum_uv=uv, mains_hz=true_hz) for uv in (0, 500)
    )
    kept = np.random.default_rng(0).random(len(time_s)) > 0.02
    left_uv = Amplifier(mains_hz=mains_hz).clean_uv(humming[kept]).T - quiet["eog_uv"][kept]
    assert np.sqrt(np.mean(left_uv**2)) < 0.03 * 500 / np.sqrt(2)


@pytest.mark.parametrize("gain", [0.0, 0.5, 1.0, 1.3, -1.0])
@pytest.mark.parametrize("seconds", [10, 40])
def test_slow_pursuit_keeps_its_gain_whatever_that_is(gain, seconds):
    def sine_deg(time_s):
        return np.outer(10 * np.sin(0.2 * np.pi * np.maximum(time_s - 1, 0)), [1, 0])

    time_s = np.arange(0, seconds + 1, 1 / 250)
    eye_deg = gain * sine_deg(time_s - 0.13)
    samples = amplified(time_s, eye_deg, drift_uv_s=10)
    gaze_deg = true_scale().gaze_deg(samples, drawn(sine_deg, seconds + 1))
    assert np.polyfit(sine_deg(time_s - 0.13)[:, 0], gaze_deg[:, 0], 1)[0] == pytest.approx(
        gain, abs=0.01
    )
    assert error_deg(gaze_deg, eye_deg) < 0.25


def test_catching_up_on_a_ramp_is_not_taken_for_drift():
    time_s = np.arange(0, 2.2, 1 / 250)
    ramp = drawn(lambda t: np.outer(10 * np.maximum(t - 1, 0), [1, 0]), 2.2)
    eye_deg = 0.6 * ramp.at(time_s - 0.15) + np.outer(time_s > 1.7, [3.5, 0])
    gaze_deg = true_scale().gaze_deg(amplified(time_s, eye_deg, drift_uv_s=0), ramp)
    gliding = (time_s > 1.2) & (time_s < 1.65)
    assert np.polyfit(time_s[gliding], gaze_deg[gliding, 0], 1)[0] == pytest.approx(6, abs=0.25)


@pytest.mark.parametrize(("corner_hz", "poles"), [(0.05, 1), (0.5, 1), (0.16, 2)])
def test_a_declared_highpass_is_undone(corner_hz, poles):
    samples = amplified(TIME_S, EYE_DEG, highpass_hz=corner_hz, poles=poles)
    scale = true_scale(highpass_hz=corner_hz, highpass_poles=poles)
    assert error_deg(scale.gaze_deg(samples, WAVES)) < 0.25
    assert error_deg(true_scale().gaze_deg(samples, WAVES)) > 0.4


@pytest.mark.parametrize(("height_uv", "length_s"), [(100, 0.15), (250, 0.25), (500, 0.4)])
def test_blinks_are_missing_on_both_axes_and_nothing_else_is(height_uv, length_s):
    samples, share = amplified(TIME_S, EYE_DEG), np.clip((TIME_S - 8) / length_s, 0, 1)
    lid_uv = height_uv * np.sin(np.pi * share**0.7) ** 2
    samples["eog_uv"][:, 1] += lid_uv
    missing = np.isnan(true_scale().gaze_deg(samples, WAVES))
    assert missing[lid_uv > 12].all()
    assert not missing[np.abs(TIME_S - 8.2) > 0.4].any()


@pytest.mark.parametrize("declared", [20_060, None])
def test_saturation_is_missing_whether_or_not_the_limit_is_declared(declared):
    samples = amplified(TIME_S, EYE_DEG, hum_uv=10, drift_uv_s=0)
    clipped = samples["eog_uv"][:, 0] > 20_060
    samples["eog_uv"][clipped, 0] = 20_060
    samples["eog_uv"] -= [19_000, -7_000]
    gaze_deg = true_scale(full_scale_uv=declared and declared - 19_000).gaze_deg(samples, WAVES)
    assert np.isnan(gaze_deg[clipped]).all()
    assert np.isnan(gaze_deg).mean() < 2 * clipped.mean()
    assert error_deg(gaze_deg) < 0.25


def test_a_lost_digit_costs_one_sample_and_does_not_ring():
    samples = amplified(TIME_S, EYE_DEG)
    samples["eog_uv"][2000, 0] /= 10
    gaze_deg = true_scale().gaze_deg(samples, WAVES)
    assert np.flatnonzero(np.isnan(gaze_deg[:, 0])).tolist() == [2000]
    assert error_deg(gaze_deg[1900:2100], EYE_DEG[1900:2100]) < 0.25


def test_the_baseline_may_jump_in_a_hole():
    samples, kept = amplified(TIME_S, EYE_DEG), (TIME_S < 9) | (TIME_S > 11)
    samples["eog_uv"][TIME_S > 10] += 3000
    assert error_deg(true_scale().gaze_deg(samples[kept], WAVES), EYE_DEG[kept]) < 0.25


def test_one_channel_gives_one_axis():
    samples = amplified(TIME_S, EYE_DEG * [1, 0])
    samples["eog_uv"][:, 1] = np.nan
    scale = EogScale(amplifier=Amplifier(), deg_per_uv=((1 / UV_PER_DEG[0, 0], 0), None))
    assert EogScale.model_validate_json(scale.model_dump_json()) == scale
    gaze_deg = scale.rescaled(2).gaze_deg(samples, WAVES)
    assert error_deg(gaze_deg[:, 0], EYE_DEG[:, 0] / 2) < 0.1
    assert np.isnan(gaze_deg[:, 1]).all()


@given(
    st.lists(
        st.tuples(
            st.sampled_from([1e-6, 0.004, 0.004, 0.3, 1000.0]),
            st.floats(-1e6, 1e6) | st.sampled_from([np.nan, np.inf, 0.0]),
        ),
        max_size=40,
    ),
    st.sampled_from([None, WAVES, Target(np.empty(0), np.empty((0, 2)))]),
    st.sampled_from([0.0, 0.16]),
)
def test_any_rows_give_one_gaze_each_and_stay_raw(rows, target, corner_hz):
    samples, table = blank(GAZE, len(rows)), np.array(rows).reshape(-1, 2)
    samples["time_s"], samples["eog_uv"] = np.cumsum(table[:, 0]), table[:, [1]]
    before = samples.tobytes()
    gaze_deg = true_scale(highpass_hz=corner_hz).gaze_deg(samples, target)
    assert gaze_deg.shape == (len(rows), 2)
    assert np.isnan(gaze_deg[~np.isfinite(table[:, 1])]).all()
    assert samples.tobytes() == before
