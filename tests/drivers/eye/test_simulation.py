import numpy as np
import pytest
from driver_bench import drawn, waves_deg
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.drivers.eye import PROFILES, EyeSettings, simulate
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Target

CLEAN = {"motor_noise_deg_s": 0, "noise_deg": 0, "offset_deg": 0, "blinks_per_min": 0}
SMOOTH = CLEAN | {"saccade_threshold_deg": 1000, "anticipations_per_min": 0}


def horizontal(path_deg):
    return lambda time_s: np.column_stack([path_deg(time_s), 0 * time_s])


def sine(frequency_hz, amplitude_deg=5):
    return horizontal(lambda time_s: amplitude_deg * np.sin(2 * np.pi * frequency_hz * time_s))


def steps_between_saccades(simulation):
    time_s = simulation.recording.time_s
    smooth = np.ones(len(time_s) - 1, bool)
    for saccade in simulation.truth.saccades:
        end_s = saccade.onset_s + saccade.duration_s
        smooth &= (time_s[1:] <= saccade.onset_s) | (time_s[:-1] >= end_s)
    return smooth


@given(st.floats(0.5, 1), st.floats(0, 0.5), st.sampled_from([25, 60, 600, 2000]))
def test_between_saccades_the_eye_moves_as_the_target_did_a_latency_ago(gain, latency_s, rate_hz):
    settings = EyeSettings(pursuit_gain=gain, pursuit_latency_s=latency_s, rate_hz=rate_hz, **CLEAN)
    simulation = simulate(drawn(duration_s=4, refresh_hz=500), settings)
    recording, smooth = simulation.recording, steps_between_saccades(simulation)
    expected_deg_s = gain * np.diff(waves_deg(recording.time_s - latency_s), axis=0) * rate_hz
    measured_deg_s = np.diff(recording.gaze_deg, axis=0) * rate_hz
    assert smooth.mean() > 0.6
    np.testing.assert_allclose(measured_deg_s[smooth], expected_deg_s[smooth], atol=0.15)


def test_the_true_smooth_velocity_is_that_of_the_true_position():
    simulation = simulate(drawn(duration_s=10), EyeSettings(rate_hz=1000))
    truth, smooth = simulation.truth, steps_between_saccades(simulation)
    slope_deg_s = np.diff(truth.position_deg, axis=0) * 1000
    errors_deg_s = np.abs(truth.smooth_velocity_deg_s[:-1] - slope_deg_s)[smooth]
    assert errors_deg_s.max() < 1e-6


@pytest.mark.parametrize("rate_hz", [25, 60, 600])
def test_the_movement_is_the_same_at_every_rate(rate_hz):
    fast, slow = (
        simulate(drawn(), EyeSettings(profile="parkinsonian", rate_hz=rate, seed=3)).truth
        for rate in (1200, rate_hz)
    )
    np.testing.assert_allclose(slow.position_deg, fast.position_deg[:: 1200 // rate_hz], atol=1e-8)
    assert slow.blinks == fast.blinks


def test_a_seed_repeats_and_another_differs():
    first, again, other = (simulate(drawn(), EyeSettings(seed=seed)) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.recording.gaze_deg, again.recording.gaze_deg)
    assert np.abs(first.truth.position_deg - other.truth.position_deg).max() > 0.5


def test_everything_is_on_the_targets_clock():
    target = drawn()
    early = simulate(target, EyeSettings())
    late = simulate(Target(target.time_s + 5000, target.position_deg), EyeSettings())
    np.testing.assert_allclose(late.recording.time_s, 5000 + np.arange(7801) / 300, rtol=1e-14)
    assert late.truth.saccades[3].onset_s == pytest.approx(early.truth.saccades[3].onset_s + 5000)
    assert late.truth.blinks[0].onset_s == pytest.approx(early.truth.blinks[0].onset_s + 5000)
    assert (late.recording.origin, late.recording.latency_s) == ("simulated", 0)


def test_the_profiles_make_saccades_at_human_rates_and_more_as_gain_falls():
    target = drawn(sine(0.2, 8), duration_s=120)
    truths = [simulate(target, EyeSettings(profile=name)).truth for name in PROFILES]
    per_s = [len(truth.saccades) / 120 for truth in truths]
    assert 0.5 < per_s[0] < per_s[1] < per_s[2] < 2.5
    for truth in truths:
        kinds = [saccade.kind for saccade in truth.saccades]
        assert kinds.count("catch_up") > 0.6 * len(kinds)
        assert 0.5 < np.median([saccade.amplitude_deg for saccade in truth.saccades]) < 2
        pauses_s = np.diff([saccade.onset_s for saccade in truth.saccades])
        assert pauses_s.min() > 0.12


def test_anticipatory_saccades_go_with_the_target_and_end_ahead_of_it():
    ramp = horizontal(lambda time_s: 8 * time_s - 80)
    simulation = simulate(drawn(ramp, 20), EyeSettings(anticipations_per_min=40, rate_hz=1000))
    ahead = [s for s in simulation.truth.saccades if s.kind == "anticipatory" and s.onset_s < 19]
    ends_s = np.array([saccade.onset_s + saccade.duration_s for saccade in ahead])
    eye_deg = np.interp(ends_s, simulation.recording.time_s, simulation.truth.position_deg[:, 0])
    assert len(ahead) > 5
    assert (eye_deg > ramp(ends_s)[:, 0]).all()


@pytest.mark.parametrize(
    ("size_deg", "mean_deg_s", "sd_deg_s"), [(5, 213, 29), (15, 352, 50), (30, 455, 67)]
)
def test_a_jump_draws_a_saccade_of_human_latency_and_speed(size_deg, mean_deg_s, sd_deg_s):
    jumps = horizontal(lambda time_s: size_deg * (np.floor(time_s + 1e-9) % 2 - 0.5))
    simulation = simulate(drawn(jumps, 40.9), EyeSettings(rate_hz=1000, **CLEAN))
    answers = [saccade for saccade in simulation.truth.saccades if saccade.kind == "jump"]
    speed_deg_s = np.hypot(*np.diff(simulation.recording.gaze_deg, axis=0).T) * 1000
    peaks_deg_s = speed_deg_s[1000:40000].reshape(39, 1000).max(axis=1)
    assert [int(saccade.onset_s) for saccade in answers] == list(range(1, 41))
    assert np.median([saccade.onset_s % 1 for saccade in answers]) == pytest.approx(0.19, abs=0.015)
    assert peaks_deg_s.mean() == pytest.approx(mean_deg_s, abs=2 * sd_deg_s)
    np.testing.assert_allclose(peaks_deg_s, [s.peak_speed_deg_s for s in answers[:39]], rtol=0.01)
    assert not simulation.truth.smooth_velocity_deg_s.any()


@pytest.mark.parametrize("refresh_hz", [30, 60, 240])
def test_the_step_of_a_step_ramp_stays_out_of_the_pursuit(refresh_hz):
    step_ramp = horizontal(lambda time_s: np.where(time_s > 1, 10 * (time_s - 1) - 2, 0))
    truth = simulate(drawn(step_ramp, 2, refresh_hz), EyeSettings(**CLEAN)).truth
    assert truth.smooth_velocity_deg_s[:, 0].min() == 0
    assert truth.smooth_velocity_deg_s[-1, 0] == pytest.approx(9.2)


def test_a_late_frame_of_a_fast_target_is_no_jump():
    time_s = np.delete(np.arange(61) / 60, 30)
    position_deg = horizontal(lambda time_s: 70 * time_s)(time_s)
    position_deg[30, 0] -= 70 / 60
    simulation = simulate(Target(time_s, position_deg), EyeSettings(pursuit_gain=1, **SMOOTH))
    assert simulation.truth.smooth_velocity_deg_s.max() == pytest.approx(140)


def test_without_a_target_the_eye_returns_to_the_centre_by_saccades():
    vanishing = horizontal(lambda time_s: np.where(time_s < 1, 10, np.nan))
    truth = simulate(drawn(vanishing, 3), EyeSettings(**CLEAN)).truth
    assert truth.position_deg[300, 0] == 10
    assert np.hypot(*truth.position_deg[-1]) < 1
    assert not truth.smooth_velocity_deg_s.any()


def test_each_eye_has_its_own_offset_and_noise():
    simulation = simulate(drawn(), EyeSettings(noise_deg=0.2, offset_deg=1, blinks_per_min=0))
    truth, eyes_deg = simulation.truth, simulation.recording.eyes_deg
    left_deg, right_deg = (
        eyes_deg[side] - truth.position_deg - truth.offsets_deg[side] for side in ("left", "right")
    )
    errors_deg = np.hstack([left_deg, right_deg])
    np.testing.assert_allclose(errors_deg.T @ errors_deg / 7801, 0.04 * np.eye(4), atol=0.003)
    assert np.abs(truth.offsets_deg["left"] - truth.offsets_deg["right"]).min() > 0


def test_a_blink_loses_gaze_and_pupil_and_drags_its_edges_down():
    settings = EyeSettings(**CLEAN | {"blinks_per_min": 30})
    simulation = simulate(drawn(duration_s=200), settings)
    recording, blinks = simulation.recording, simulation.truth.blinks
    hidden = np.zeros(len(recording.time_s), bool)
    for blink in blinks:
        hidden |= np.abs(recording.time_s - blink.onset_s - blink.duration_s / 2) < (
            blink.duration_s / 2
        )
    edges = ~hidden & (np.roll(hidden, 1) | np.roll(hidden, -1))
    assert 80 < len(blinks) < 120
    np.testing.assert_array_equal(np.isnan(recording.gaze_deg[:, 0]), hidden)
    np.testing.assert_array_equal(np.isnan(recording.pupils_mm["right"]), hidden)
    assert (recording.gaze_deg - simulation.truth.position_deg)[edges, 1].max() < -3
    assert recording.pupils_mm["left"][edges].max() < 3.5
    assert np.nanmedian(recording.pupils_mm["left"]) == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("frequency_hz", [0.5, 1.5, 3])
def test_the_second_order_lag_has_its_closed_form_response(frequency_hz):
    settings = EyeSettings(resonance_hz=1.5, damping=0.4, **SMOOTH)
    recording = simulate(drawn(sine(frequency_hz, 2), 12, 1000), settings).recording
    time_s, gaze_deg = recording.time_s[1200:-1], recording.gaze_deg[1200:-1, 0]
    measured = 1j * np.mean(gaze_deg * np.exp(-2j * np.pi * frequency_hz * time_s))
    ratio = frequency_hz / 1.5
    expected = 0.92 * np.exp(-2j * np.pi * frequency_hz * 0.12) / (1 - ratio**2 + 0.8j * ratio)
    assert measured == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("dynamics", "target_deg_s", "eye_deg_s"),
    [
        ({"saturation_deg_s": 20}, 40, [20 * np.tanh(2), 0]),
        ({"asymmetry": 0.2}, 10, [12, 0]),
        ({"asymmetry": 0.2}, -10, [-8, 0]),
        ({"cross_coupling": 0.1}, 10, [10, 1]),
    ],
)
def test_richer_dynamics_on_a_ramp(dynamics, target_deg_s, eye_deg_s):
    ramp = drawn(horizontal(lambda time_s: target_deg_s * time_s), 1)
    truth = simulate(ramp, EyeSettings(pursuit_gain=1, **SMOOTH, **dynamics)).truth
    np.testing.assert_allclose(truth.smooth_velocity_deg_s[-1], eye_deg_s, atol=1e-6)


@given(
    st.lists(
        st.tuples(st.floats(1e-4, 0.5), st.floats(-40, 40) | st.just(np.nan)),
        min_size=1,
        max_size=30,
    )
)
def test_any_log_gives_a_finite_eye(frames):
    intervals_s, x_deg = np.array(frames).T
    target = Target(np.cumsum(intervals_s), np.column_stack([x_deg, x_deg[::-1]]))
    simulation = simulate(target, EyeSettings())
    assert np.isfinite(simulation.truth.position_deg).all()
    assert simulation.recording.time_s[-1] == pytest.approx(target.time_s[-1], abs=1 / 300)


@pytest.mark.parametrize(
    ("time_s", "x_deg", "cause"),
    [
        ([], 0, "increasing"),
        ([1, 1], 0, "increasing"),
        ([0, 1e9], 0, "7200"),
        ([0], 960, "degrees"),
    ],
)
def test_an_impossible_target_is_refused(time_s, x_deg, cause):
    target = Target(np.array(time_s, float), np.full((len(time_s), 2), float(x_deg)))
    with pytest.raises(PursuitLabError, match=cause):
        simulate(target, EyeSettings())
