"""Fixation and gaze holding."""

from dataclasses import replace

import numpy as np
import pytest
from task_blocks import drawn, measured, performed, saccade, task_of

TIME_S = np.arange(21 * 250) / 250


def test_the_area_of_white_noise_is_its_closed_form():
    found = task_of(drawn(TIME_S, 0, 0 * TIME_S + 1, noise_deg=0.1))["measures"]
    area_deg2 = -2 * np.pi * np.log(0.32) * 0.1**2
    assert (found["bcea_deg2"], found["noise_bcea_deg2"]) == pytest.approx([area_deg2] * 2, rel=0.1)
    assert found["square_wave_jerks_per_min"] == 0


def test_only_prompt_returns_of_like_size_are_square_wave_jerks():
    jerks = [(2, 1.5, 0.2, -1.5), (5, -1, 0.3, 1), (8, 2, 0.9, -2), (12, 2, 0.2, -0.6)]
    jerks += [(14, -0.7, 0.2, -0.7), (17, 7, 0.2, -7)]
    gaze_deg = sum(
        saccade(TIME_S, at_s, out_deg) + saccade(TIME_S, at_s + later_s, back_deg)
        for at_s, out_deg, later_s, back_deg in jerks
    )
    task = task_of(drawn(TIME_S, 0, gaze_deg))
    assert [jerk["time_s"] for jerk in task["rows"][0]["jerks"]] == pytest.approx([2, 5], abs=0.02)
    assert task["measures"]["square_wave_jerks_per_min"] == pytest.approx(6, rel=0.02)
    assert task["measures"]["square_wave_jerk_amplitude_deg"] == pytest.approx(1.25, abs=0.05)


def test_nystagmus_gives_its_slow_phase_on_each_side_and_its_rebound():
    holds = [(1, 20, -4), (8, 0, 1.5), (11, -20, 2), (18, 0, -1.5)]
    target_deg, gaze_deg = 0 * TIME_S, 0 * TIME_S
    for (start_s, place_deg, drift_deg_s), end_s in zip(holds, (8, 11, 18, 21), strict=True):
        gaze_deg += saccade(TIME_S, start_s + 0.2, place_deg - target_deg[-1], 0.06)
        target_deg[start_s <= TIME_S] = place_deg
        gaze_deg += drift_deg_s * np.clip(TIME_S - start_s, 0, end_s - start_s)
        for beat_s in np.arange(start_s + 0.4, end_s, 0.5):
            gaze_deg += saccade(TIME_S, beat_s, -drift_deg_s / 2, 0.025)
    task = task_of(drawn(TIME_S, target_deg, gaze_deg))
    drifts = {key: value for key, value in task["measures"].items() if "drift" in key}
    assert task["name"] == "gaze_holding"
    assert drifts == pytest.approx(
        {"left_drift_deg_s": 2, "right_drift_deg_s": 4, "rebound_drift_deg_s": 1.5}, abs=0.1
    )


def test_fixation_matches_the_simulated_eye():
    simulation = performed("fixation", jerks_per_min=30, fixation_drift_deg_s=1, blinks_per_min=0)
    found, truth = task_of(simulation.recording)["measures"], simulation.truth
    jerks = sum(each.kind == "jerk" and each.onset_s > 1 for each in truth.saccades)
    assert found["square_wave_jerks_per_min"] == pytest.approx(60 * jerks / 29, abs=4.2)
    drift_deg_s = found["horizontal_drift_deg_s"], found["vertical_drift_deg_s"]
    assert drift_deg_s == pytest.approx(tuple(truth.fixation_drift_deg_s), abs=0.08)


@pytest.mark.parametrize("filler", [np.nan, 0.0])
def test_one_axis_has_no_area(filler):
    recording = drawn(TIME_S, 0, 0 * TIME_S)
    recording.eyes_deg["gaze"][:, 1] = filler
    task = task_of(recording)
    assert "one axis" in task["withheld"]["bcea_deg2"]
    assert task["measures"]["vertical_drift_deg_s"] is None
    assert task["measures"]["horizontal_sd_deg"] == pytest.approx(0.01, rel=0.1)


def test_an_eye_that_looks_elsewhere_is_not_called_steady():
    task = task_of(drawn(TIME_S, 0, 0 * TIME_S + 12))
    assert set(task["measures"].values()) == {None}


def test_gaze_that_stays_at_the_centre_is_no_good_gaze_holding():
    target_deg = np.array([0.0, 20, 0, -20, 0])[(TIME_S / TIME_S[-1] * 4.99).astype(int)]
    recording = replace(drawn(TIME_S, target_deg, 0 * TIME_S), task="gaze_holding")
    quality = measured(recording).summary["quality"]
    assert quality["verdict"] == "doubtful"
    assert "No hold at a side" in quality["reason"]
