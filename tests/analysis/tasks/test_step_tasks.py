"""Pro- and anti-saccades."""

import gzip
from dataclasses import replace

import numpy as np
import pytest
from shared_data import DATA, needs_data
from task_blocks import drawn, measured, performed, saccade, task_of

from pursuitlab.analysis.tasks.pooling import pool
from pursuitlab.records.reading import Geometry, Reading, TargetSource, read_file

TIME_S = np.arange(1500) / 500
SIZES = {"count": 16, "sizes": 4, "amplitude_deg": 20}


def answer(*movements, lost_s=(0, 0), task="antisaccade"):
    """Return the row of one step of 10° at 1 s, which the eye answers with these saccades."""
    gaze_deg = sum((saccade(TIME_S, *each) for each in movements), 0 * TIME_S)
    gaze_deg[slice(*np.searchsorted(TIME_S, lost_s))] = np.nan
    [row] = task_of(drawn(TIME_S, 10.0 * (TIME_S >= 1), gaze_deg, task=task))["rows"]
    return row


def test_a_saccade_of_known_shape_has_its_latency_gain_and_peak():
    row = answer((1.2, 9, 0.045))
    assert row["latency_s"] == pytest.approx(0.2, abs=0.002)
    assert row["gain"] == pytest.approx(0.9, abs=0.005)
    assert row["peak_velocity_deg_s"] == pytest.approx(2 * 9 / 0.045, rel=0.02)


def test_a_very_slow_saccade_is_measured_as_slow():
    row = answer((1.25, 8, 0.2))
    assert row["latency_s"] == pytest.approx(0.25, abs=0.01)
    assert row["peak_velocity_deg_s"] == pytest.approx(80, rel=0.05)


@pytest.mark.parametrize("pause_s", [0.0, 0.02, 0.15])
def test_an_error_stays_an_error_however_soon_it_is_corrected(pause_s):
    row = answer((1.2, 5), (1.24 + pause_s, -15, 0.055))
    assert (row["towards"], row["reversed"]) == (True, True)
    assert row["latency_s"] == pytest.approx(0.2, abs=0.004)
    assert row["reversal_s"] == pytest.approx(0.04 + pause_s, abs=0.025)


def test_only_the_first_stair_of_a_staircase_counts():
    row = answer((1.2, 4), (1.268, 6))
    assert row["gain"] == pytest.approx(0.4, abs=0.05)
    assert row["latency_s"] == pytest.approx(0.2, abs=0.004)


def test_a_small_saccade_of_fixation_is_no_answer():
    assert answer((1.1, 0.8), (1.3, -10))["latency_s"] == pytest.approx(0.3, abs=0.003)


@pytest.mark.parametrize(
    ("movements", "lost_s", "fault"),
    [
        ([(1.03, 10)], (0, 0), "too early"),
        ([], (0, 0), "did not answer"),
        ([(1.2, 10), (1.6, -20)], (1.15, 1.35), "not seen"),
        ([(0.5, -8), (1.2, 18)], (0, 0), "not on the target"),
    ],
    ids=["guess", "none", "hidden by a blink", "from elsewhere"],
)
def test_a_step_without_a_clear_answer_is_not_scored(movements, lost_s, fault):
    assert fault in answer(*movements, lost_s=lost_s)["fault"]


def test_an_error_followed_by_a_loss_is_neither_corrected_nor_uncorrected():
    assert answer((1.2, 10))["reversed"] is False
    assert answer((1.2, 10), lost_s=(1.6, 3))["reversed"] is None


@pytest.mark.parametrize("rate_hz", [60, 300])
def test_prosaccades_match_the_simulated_eye(rate_hz):
    simulation = performed("prosaccade", SIZES, rate_hz=rate_hz, blinks_per_min=0)
    task = task_of(simulation.recording)
    outward = [s for s in simulation.truth.saccades if s.kind == "jump"][::2]
    found = task["measures"]
    assert task["valid_trials"] == len(outward) == 16
    assert not any(key.startswith("vertical") for key in found)
    true_s = np.median([each.latency_s for each in outward])
    assert found["horizontal_latency_s"] == pytest.approx(true_s, abs=max(0.005, 1 / rate_hz))
    assert found["horizontal_gain"] == pytest.approx(0.95, abs=0.03)
    if rate_hz == 60:
        assert found["horizontal_velocity_at_10_deg_s"] is None
        assert "200 Hz" in task["withheld"]["horizontal_peak_velocity_deg_s"]
        assert {row["peak_velocity_deg_s"] for row in task["rows"]} == {None}
    else:
        assert found["horizontal_velocity_at_10_deg_s"] == pytest.approx(380, rel=0.03)
        assert found["horizontal_velocity_limit_deg_s"] == pytest.approx(500, rel=0.05)


def test_gaze_at_the_wrong_scale_gives_no_prosaccades():
    recording = performed("prosaccade", {"count": 6}).recording
    eyes_deg = {eye: 2.5 * gaze_deg for eye, gaze_deg in recording.eyes_deg.items()}
    summary = measured(replace(recording, eyes_deg=eyes_deg)).summary
    assert set(summary["task"]["measures"].values()) == {None}
    assert "check its scale" in summary["quality"]["reason"]


def test_the_known_latency_of_the_equipment_is_taken_off():
    recording = performed("prosaccade", SIZES, rate_hz=300, blinks_per_min=0).recording
    late = replace(recording, time_s=recording.time_s + 0.03)
    prompt, unknown, known = (
        task_of(each)["measures"]["horizontal_latency_s"]
        for each in (recording, replace(late, latency_s=None), replace(late, latency_s=0.03))
    )
    assert (unknown, known) == pytest.approx((prompt + 0.03, prompt), abs=1e-4)


def test_saccades_of_one_size_give_no_velocity_limit():
    task = task_of(performed("prosaccade", {"count": 10, "amplitude_deg": 4}).recording)
    assert "say little about one of 10°" in task["withheld"]["horizontal_velocity_at_10_deg_s"]
    assert "levels off" in task["withheld"]["horizontal_velocity_limit_deg_s"]


def test_antisaccades_match_the_simulated_eye_and_are_good():
    simulation = performed("antisaccade", anti_error_share=0.4, blinks_per_min=0)
    summary = measured(simulation.recording).summary
    kinds = [each.kind for each in simulation.truth.saccades]
    found = summary["task"]["measures"]
    assert summary["quality"]["verdict"] == "good"
    assert found["error_fraction"] == kinds.count("error") / 20
    assert found["corrected_fraction"] == kinds.count("correction") / kinds.count("error")
    for key, kind in {"latency_s": "anti", "error_latency_s": "error"}.items():
        true_s = np.median([s.latency_s for s in simulation.truth.saccades if s.kind == kind])
        assert found[key] == pytest.approx(true_s, abs=0.005)


@pytest.mark.parametrize("errors", [0.1, 1.0])
def test_unnamed_antisaccades_are_never_given_as_prosaccades(errors):
    recording = replace(performed("antisaccade", anti_error_share=errors).recording, task=None)
    summary = measured(recording).summary
    assert set(summary["task"]["measures"].values()) == {None}
    assert summary["quality"]["verdict"] == "doubtful"
    assert "anti-saccades" in summary["quality"]["reason"]
    stated = task_of(recording, task="Anti-saccades")
    assert stated["measures"]["error_fraction"] == pytest.approx(errors, abs=0.15)


@needs_data
def test_real_onsets_and_peaks_agree_with_the_eyelink_s_own():
    path = DATA / "vendor/eyelink-bino1000.asc.gz"
    source = TargetSource(position=("TRIAL_VAR t_x {x_px}",), on="Target_display")
    geometry = Geometry(width_cm=30, height_cm=22.5, distance_cm=60)
    recordings = read_file(path, Reading(geometry=geometry, target=source))
    [task] = pool(measured(recording).summary for recording in recordings)
    with gzip.open(path, "rt") as lines:
        ends = [line.split() for line in lines if line.startswith("ESACC")]
    onsets_s, peaks_deg_s = np.array([(int(e[2]) / 1000, e[10]) for e in ends], dtype=float).T
    assert (task["name"], task["valid_trials"]) == ("prosaccade", 4)
    for row in task["rows"]:
        apart_s = np.abs(onsets_s - row["time_s"] - row["latency_s"])
        assert apart_s.min() < 0.005
        assert row["peak_velocity_deg_s"] == pytest.approx(peaks_deg_s[apart_s.argmin()], rel=0.15)
