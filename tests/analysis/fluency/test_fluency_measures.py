import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hand import board_of, drawing_of, performed

from pursuitlab.analysis import analyse
from pursuitlab.analysis.fluency.eye_features import eye_events
from pursuitlab.analysis.fluency.tracking import tracking_ratio, why_excluded
from pursuitlab.analysis.tasks.pooling import pool_blocks
from pursuitlab.analysis.tasks.table import TASKS
from pursuitlab.records.recording import Recording


def task_of(recording):
    return json.loads(json.dumps(analyse(recording).summary(), allow_nan=False))["task"]


@pytest.fixture(scope="module")
def part():
    return performed(seed=3, blinks_per_min=12)


def test_the_simulated_persons_designs_and_eyes_are_recovered(part):
    recording, truth, paths = part
    found = task_of(recording)["measures"]
    assert found.keys() == TASKS["fluency"].measures.keys()
    unique = {frozenset(map(frozenset, pairwise(p))) for p in paths}
    assert (found["designs"], found["unique_designs"]) == (len(paths), len(unique))
    sizes_deg = np.array([each.amplitude_deg for each in truth.saccades])
    assert found["large_saccades"] == pytest.approx((sizes_deg > 10).sum(), rel=0.15)
    assert found["saccades"] == pytest.approx((sizes_deg > 0.5).sum(), rel=0.15)
    assert found["saccade_amplitude_max_deg"] == pytest.approx(sizes_deg.max(), rel=0.1)
    assert found["blinks"] == pytest.approx(len(truth.blinks), abs=1)
    assert 45 < found["fixations"] * found["fixation_duration_mean_s"] < 60


def test_a_curved_saccade_is_measured_along_its_path_and_a_pupil_from_its_start():
    time_s = np.arange(900) / 300
    angle = np.pi * np.clip((time_s - 1) / 0.1, 0, 1)
    noise_deg = np.random.default_rng(0).normal(0, 0.005, (900, 2))
    gaze_deg = 4 * np.column_stack((np.cos(angle), np.sin(angle))) + noise_deg
    pupils_mm = {"left": 4 + 0.6 * (time_s >= 2)}
    task = task_of(Recording("arc", time_s, {"gaze": gaze_deg}, None, pupils_mm, task="fluency"))
    assert task["rows"][0]["saccade_amplitude"]["max"] == pytest.approx(4 * np.pi, rel=0.02)
    found = task["measures"]
    assert (found["fixations"], found["small_saccades"], found["large_saccades"]) == (2, 0, 1)
    pupil_mm = [found[f"left_pupil_change_{kind}_mm"] for kind in ("mean", "sd", "max")]
    assert pupil_mm == pytest.approx([0.2, 0.6 * np.sqrt(2 / 9), 0.6], rel=1e-3)
    assert "baseline" in task["withheld"]["right_pupil_change_mean_mm"]
    assert "no log" in task["withheld"]["designs"]


def test_scores_need_no_gaze_and_repeats_count_within_a_part():
    drawing = drawing_of(board_of("dice"), "02 N 04 42 N 13 N 20 N 01 N")
    blind = Recording("blind", np.empty(0), {}, task="fluency", drawing=drawing)
    task = task_of(blind)
    assert task["withheld"]["fixations"] == "There is no usable gaze."
    keys = ("unique_designs", "perseverations", "errors_per_unique_design", "error_fraction")
    assert [task["measures"][key] for key in keys] == [3, 2, 2 / 3, 2 / 5]
    cut = task_of(replace(blind, status="interrupted"))
    assert set(cut["measures"].values()) == {None}
    pooled = pool_blocks([task, cut, task])["measures"]
    assert [pooled[key] for key in ("parts", *keys)] == [2, 6, 4, 2 / 3, 2 / 5]


def test_without_a_design_there_is_no_error_ratio(part):
    found = task_of(replace(part[0], drawing=drawing_of(board_of(), "01")))["measures"]
    assert (found["designs"], found["error_fraction"], found["drawing_s"]) == (0, None, None)


def test_pooled_spreads_are_those_of_all_events(part):
    recordings = [part[0], performed("dice", 4, 10)[0]]
    found = pool_blocks([task_of(each) for each in recordings])["measures"]
    lengths_s = np.concatenate([eye_events(each).fixations_s for each in recordings])
    assert [found[f"fixation_duration_{kind}_s"] for kind in ("mean", "sd", "max")] == (
        pytest.approx([lengths_s.mean(), lengths_s.std(ddof=1), lengths_s.max()])
    )


@pytest.mark.parametrize(("lost", "absent"), [(600, 0), (601, 0), (0, 1200), (300, 400)])
def test_the_tracking_ratio_counts_lost_and_absent_samples(part, lost, absent):
    gaze_deg = np.zeros((6000 - absent, 2))
    gaze_deg[:lost] = np.nan
    time_s = np.arange(len(gaze_deg)) / 100
    recording = Recording("", time_s, {"gaze": gaze_deg}, drawing=part[0].drawing)
    assert tracking_ratio(recording) == pytest.approx(1 - (lost + absent) / 6000)
    assert (why_excluded(recording) is None) == (lost + absent <= 600)
