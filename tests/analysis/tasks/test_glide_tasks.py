"""Sinusoidal and step-ramp pursuit."""

from dataclasses import replace

import numpy as np
import pytest
from shared_data import DATA, needs_data
from task_blocks import drawn, measured, performed, saccade, task_of

from pursuitlab.analysis.tasks.pooling import pool
from pursuitlab.records.screen import Screen
from pursuitlab.records.sources import read_recordings

TIME_S = np.arange(3000) / 200
SINE_DEG = 10 * np.sin(2 * np.pi * 0.4 * TIME_S)


def test_a_scaled_and_delayed_sinusoid_has_its_gain_phase_and_error():
    gaze_deg = 8 * np.sin(2 * np.pi * 0.4 * TIME_S - np.radians(9)) + 1.5
    task = task_of(drawn(TIME_S, SINE_DEG, gaze_deg))
    found = task["measures"]
    assert (task["name"], task["condition"]) == ("sine", "horizontal, 0.4 Hz")
    assert (found["gain"], found["asymmetry"]) == pytest.approx((0.8, 0), abs=0.003)
    assert found["phase_deg"] == pytest.approx(-9, abs=0.2)
    error_deg = abs(10 - 8 * np.exp(1j * np.radians(9))) / np.sqrt(2)
    assert found["position_error_deg"] == pytest.approx(error_deg, rel=0.02)
    assert found["saccade_rate_hz"] == 0


def test_a_leap_ahead_and_its_return_are_classed_and_leave_the_gain_alone():
    leaps_deg = sum(
        saccade(TIME_S, at_s, 4) + saccade(TIME_S, at_s + 0.3, -4) for at_s in (2.3, 4.8, 7.3)
    )
    task = task_of(drawn(TIME_S, SINE_DEG, SINE_DEG + leaps_deg))
    found, seen_s = task["measures"], 1.25 * task["valid_trials"]
    assert found["gain"] == pytest.approx(1, abs=0.005)
    for kind, count in {"anticipatory": 3, "back_up": 3, "catch_up": 0}.items():
        assert found[f"{kind}_rate_hz"] == pytest.approx(count / seen_s, rel=0.01)
    assert found["anticipatory_amplitude_deg"] == pytest.approx(4, abs=0.1)


def test_an_eye_that_does_not_follow_has_no_gain():
    task = task_of(drawn(TIME_S, SINE_DEG, 0 * TIME_S))
    assert "did not follow" in task["withheld"]["gain"]
    assert task["measures"]["phase_deg"] is None


@pytest.mark.parametrize(("axis", "rate_hz"), [("horizontal", 60), ("vertical", 300)])
def test_a_sinusoid_matches_the_simulated_eye(axis, rate_hz):
    eye = {"pursuit_gain": 0.7, "sine_lag_s": 0.05, "sine_asymmetry": -0.1, "rate_hz": rate_hz}
    found = task_of(performed("sine", {"axis": axis}, **eye).recording)["measures"]
    assert (found["gain"], found["asymmetry"]) == pytest.approx((0.7, -0.1), abs=0.02)
    assert found["phase_deg"] == pytest.approx(-360 * 0.4 * 0.05, abs=0.7)


@pytest.mark.parametrize(("rate_hz", "within_s"), [(60, 1 / 60), (600, 0.008)])
def test_step_ramps_match_the_simulated_eye(rate_hz, within_s):
    eye = {"pursuit_gain": 0.8, "pursuit_latency_s": 0.16, "ramp_acceleration_deg_s2": 100}
    found = task_of(performed("step_ramp", rate_hz=rate_hz, **eye).recording)["measures"]
    assert found["latency_s"] == pytest.approx(0.16, abs=within_s)
    assert found["acceleration_deg_s2"] == pytest.approx(100, rel=0.15)
    assert found["gain"] == pytest.approx(0.8, abs=0.03)


def test_without_smooth_pursuit_there_is_no_onset():
    task = task_of(performed("step_ramp", pursuit_gain=0).recording)
    assert task["measures"]["latency_s"] is task["measures"]["acceleration_deg_s2"] is None
    assert task["measures"]["gain"] == pytest.approx(0, abs=0.03)


def test_blocks_pool_to_what_one_block_of_all_their_ramps_gives():
    whole = performed("step_ramp", blinks_per_min=0).recording
    cut_s, parts = task_of(whole)["rows"][8]["time_s"] - 0.7, []
    for side in (np.less, np.greater):
        samples, frames = side(whole.time_s, cut_s), side(whole.target.time_s, cut_s)
        target = replace(
            whole.target,
            time_s=whole.target.time_s[frames],
            position_deg=whole.target.position_deg[frames],
        )
        eyes_deg = {eye: each[samples] for eye, each in whole.eyes_deg.items()}
        parts.append(replace(whole, time_s=whole.time_s[samples], eyes_deg=eyes_deg, target=target))
    [pooled] = pool(measured(part).summary for part in parts)
    assert (pooled["blocks"], pooled["valid_trials"]) == (2, 16)
    assert pooled["measures"] == pytest.approx(task_of(whole)["measures"], rel=0.03)


@needs_data
def test_real_step_ramps_are_withheld_alone_and_timed_together():
    summaries = [measured(r).summary for r in read_recordings(DATA / "step-ramp/trials.csv.gz")]
    assert all(set(each["task"]["measures"].values()) == {None} for each in summaries)
    [task] = pool(summaries)
    assert (task["name"], task["valid_trials"]) == ("step_ramp", 30)
    assert 0.09 < task["measures"]["latency_s"] < 0.15
    assert 0.7 < task["measures"]["gain"] < 0.95


@needs_data
@pytest.mark.parametrize(("name", "gains"), [("saccadic", (0.77, 0.84)), ("smooth", (0.98, 1.02))])
def test_real_sinusoids_have_their_published_frequency(name, gains):
    screen = Screen(width_cm=53, height_cm=30, width_px=1920, height_px=1080, distance_cm=60)
    task = task_of(read_recordings(DATA / f"sine/{name}.csv", screen)[0])
    assert task["condition"] == "horizontal, 0.2 Hz"
    assert gains[0] < task["measures"]["gain"] < gains[1]


@pytest.mark.parametrize("name", ["sine", "step_ramp"])
@pytest.mark.parametrize(("scale", "why"), [(0, "never changed"), (-1, "reversed"), (2.5, "scale")])
def test_gaze_that_no_eye_made_is_neither_measured_nor_pooled(name, scale, why):
    sound = performed(name).recording
    faulty = measured(replace(sound, eyes_deg={"gaze": scale * sound.gaze_deg})).summary
    assert set(faulty["task"]["measures"].values()) == {None}
    assert why in faulty["task"]["withheld"]["gain"]
    assert (faulty["saccades"]["count"] is None) == (scale == 0)
    alone = measured(sound).summary
    [pooled] = pool([faulty, alone])
    assert pooled["measures"] == alone["task"]["measures"]
