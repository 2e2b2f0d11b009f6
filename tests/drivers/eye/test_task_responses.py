import numpy as np
import pytest
from driver_bench import Bench, frames_of

from pursuitlab.drivers.eye import PROFILES, EyeSettings, simulate
from pursuitlab.drivers.simulated import SimulatedDriver
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import Stage
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import task_code

CLEAN = {"motor_noise_deg_s": 0, "noise_deg": 0, "offset_deg": 0, "blinks_per_min": 0}


def performed(task, eye, **block):
    target = TASKS[task](**block).design(Stage(), seed=1).frames()
    return simulate(target, EyeSettings(rate_hz=1000, **CLEAN | eye), task)


def jumps_from_centre(target):
    x_deg = target.position_deg[:, 0]
    frames = np.flatnonzero((x_deg[:-1] == 0) & (x_deg[1:] != 0)) + 1
    return target.time_s[frames], x_deg[frames]


def of_kind(simulation, *kinds):
    return [saccade for saccade in simulation.truth.saccades if saccade.kind in kinds]


@pytest.mark.parametrize("profile", PROFILES)
def test_a_sinusoid_is_followed_with_the_stated_gain_lag_and_asymmetry(profile):
    simulation, eye = performed("sine", {"profile": profile}), PROFILES[profile]
    phase = 0.8 * np.pi * (simulation.recording.time_s - eye.sine_lag_s)
    wanted_deg_s = eye.pursuit_gain * 8 * np.pi * np.cos(phase)
    wanted_deg_s += eye.sine_asymmetry * np.abs(wanted_deg_s)
    errors_deg_s = (simulation.truth.smooth_velocity_deg_s[:, 0] - wanted_deg_s)[100:]
    assert np.abs(errors_deg_s).max() < 0.6
    assert len(of_kind(simulation, "catch_up")) > 2 * len(of_kind(simulation, "back_up"))


@pytest.mark.parametrize("profile", PROFILES)
def test_pursuit_of_a_step_ramp_starts_late_and_gathers_speed_without_a_saccade(profile):
    simulation = performed("step_ramp", {"profile": profile}, slow_deg_s=20, count=6)
    eye, x_deg = PROFILES[profile], simulation.recording.gaze_deg[:, 0]
    for step_s, step_deg in zip(*jumps_from_centre(simulation.recording.target), strict=True):
        start = round(1000 * (step_s + eye.pursuit_latency_s))
        moved_deg = -np.sign(step_deg) * (x_deg[start + np.array([-60, 80])] - x_deg[start])
        expected_deg = eye.ramp_acceleration_deg_s2 * 0.08**2 / 2
        np.testing.assert_allclose(moved_deg, [0, expected_deg], atol=0.015)
        steady_deg_s = simulation.truth.smooth_velocity_deg_s[round(1000 * step_s) + 600, 0]
        assert abs(steady_deg_s) == pytest.approx(20 * eye.pursuit_gain)


def test_each_jump_draws_a_saccade_with_its_own_true_latency():
    simulation = performed("prosaccade", {"profile": "older"}, count=40)
    answers = of_kind(simulation, "jump")[::2]
    jumps_s, jumps_deg = jumps_from_centre(simulation.recording.target)
    np.testing.assert_allclose([s.onset_s - s.latency_s for s in answers], jumps_s)
    assert np.median([s.latency_s for s in answers]) == pytest.approx(0.22, abs=0.02)
    gains = [s.displacement_deg[0] for s in answers] / jumps_deg
    assert np.median(gains) == pytest.approx(0.9, abs=0.03)


def test_anti_saccades_go_wrong_and_are_corrected_as_often_and_as_soon_as_stated():
    simulation = performed("antisaccade", {"profile": "parkinsonian"}, count=150)
    jumps_s, jumps_deg = jumps_from_centre(simulation.recording.target)
    answers, errors = of_kind(simulation, "anti", "error"), of_kind(simulation, "error")
    np.testing.assert_allclose([s.onset_s - s.latency_s for s in answers], jumps_s)
    towards = [s.displacement_deg[0] for s in answers] * jumps_deg > 0
    assert towards.tolist() == [s.kind == "error" for s in answers]
    assert towards.mean() == pytest.approx(0.45, abs=0.1)
    corrections = of_kind(simulation, "correction")
    assert len(corrections) / len(errors) == pytest.approx(0.8, abs=0.12)
    ends_deg = simulation.truth.position_deg[np.round(1000 * jumps_s).astype(int) + 990, 0]
    assert (ends_deg * jumps_deg > 0).sum() == len(errors) - len(corrections)
    for kind, latency_s in [("error", 0.24), ("anti", 0.38)]:
        latencies_s = [s.latency_s for s in of_kind(simulation, kind)]
        assert np.median(latencies_s) == pytest.approx(latency_s, abs=0.02)


def test_fixation_drifts_and_is_broken_by_square_wave_jerks():
    simulation = performed("fixation", {"jerks_per_min": 30}, duration_s=120)
    truth, jerks = simulation.truth, of_kind(simulation, "jerk")
    assert len(jerks) == pytest.approx(60, abs=16)
    for out, back in zip(jerks, of_kind(simulation, "jerk_return"), strict=False):
        assert 0.15 <= back.onset_s - out.onset_s - out.duration_s + 0.001 <= 0.26
        assert back.displacement_deg[0] == pytest.approx(-out.displacement_deg[0], rel=0.2)
    np.testing.assert_allclose(truth.smooth_velocity_deg_s[-1], truth.fixation_drift_deg_s)
    assert np.hypot(*truth.fixation_drift_deg_s) == pytest.approx(0.1)
    assert np.abs(truth.position_deg).max() < 3.5


def test_held_gaze_drifts_to_the_centre_and_beats_back():
    simulation = performed("gaze_holding", {"gaze_leak_per_s": 0.15})
    velocity_deg_s = simulation.truth.smooth_velocity_deg_s[[6000, 13000, 19000], 0]
    np.testing.assert_allclose(velocity_deg_s, [-3, 0, 3], atol=1e-6)
    beats = [s for s in of_kind(simulation, "corrective") if 2 < s.onset_s < 11]
    assert len(beats) > 15
    assert all(beat.displacement_deg[0] > 0 for beat in beats)


@pytest.mark.parametrize("task", ["sine", "step_ramp", "antisaccade", "gaze_holding"])
def test_the_live_eye_learns_its_task_from_the_frames(task):
    target = TASKS[task]().design(Stage(), seed=2).frames()
    # Half a second at the centre first, as in a session.
    frames = frames_of(Target(target.time_s[:360], target.at(target.time_s[:360] - 0.5)), 0.0)
    frames["task"] = task_code(task)
    settings, bench = EyeSettings(anti_error_share=0.5), Bench(0.0)
    driver = SimulatedDriver(settings, bench.surroundings)
    live = bench.run(driver, frames, np.arange(0.005, 5.8, 0.037))
    shown = Target(frames["time_s"], frames["target_deg"].astype(float))
    offline, untold = (simulate(shown, settings, told).recording for told in (task, None))
    np.testing.assert_allclose(live["left_deg"], offline.eyes_deg["left"][: len(live)], atol=1e-4)
    assert np.nanmax(np.abs(offline.gaze_deg - untold.gaze_deg)) > 0.3
