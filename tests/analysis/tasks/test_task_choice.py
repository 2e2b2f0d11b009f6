"""Which task a recording is, its gates, and which blocks go together."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from task_blocks import drawn, measured, performed, task_of

from pursuitlab.analysis import AnalysisSettings, analyse
from pursuitlab.analysis.tasks.pooling import pool
from pursuitlab.analysis.tasks.recognition import recognise, script_of
from pursuitlab.analysis.tasks.table import TASKS
from pursuitlab.analysis.tasks.wave import find_wave
from pursuitlab.app.charts.tasks import task_sheet
from pursuitlab.app.charts.traces import View
from pursuitlab.records.recording import Target

TIME_S = np.arange(1200) / 60
WITH_A_TARGET = [name for name in TASKS if name != "fluency"]
FEW = {"count": 6}
SHORT = {"sine": {"cycles": 3}, "fixation": {"duration_s": 12}, "gaze_holding": {"hold_s": 6}}


def short(name, **eye):
    return performed(name, SHORT.get(name, FEW), **eye).recording


@pytest.mark.parametrize("name", WITH_A_TARGET)
def test_each_task_is_recognised_from_its_target(name):
    assert recognise(short(name)) == name.replace("anti", "pro")


@pytest.mark.parametrize(
    "path_deg",
    [
        10 * np.abs(TIME_S % 4 - 2),
        5 * np.sin(TIME_S) + 5 * np.sin(2.7 * TIME_S),
        10 * np.sin(TIME_S + 0.1 * TIME_S**2),
        np.sin(TIME_S) * TIME_S,
        np.maximum(TIME_S - 1, 0),
    ],
    ids=["triangle", "two sinusoids", "sweep", "growing", "ramp without a step"],
)
def test_other_paths_are_plain_pursuit(path_deg):
    assert recognise(drawn(TIME_S, path_deg, path_deg)) == "pursuit"


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(0.15, 2), st.floats(2, 20), st.floats(0, 6.3), st.floats(-5, 5))
def test_a_sinusoid_in_whole_pixels_has_its_frequency(frequency_hz, size_deg, start, middle_deg):
    path_deg = np.round(40 * size_deg * np.sin(2 * np.pi * frequency_hz * TIME_S + start)) / 40
    wave = find_wave(script_of(drawn(TIME_S, path_deg + middle_deg, path_deg)))
    assert wave.frequency_hz == pytest.approx(frequency_hz, rel=0.003)
    assert size_deg * np.sin(wave.angle(TIME_S)) == pytest.approx(path_deg, abs=0.04 * size_deg)


def test_a_jump_happens_at_the_later_flip_and_returns_do_not_count():
    path_deg = 8.0 * (np.arange(len(TIME_S)) % 300 >= 180)
    steps = script_of(drawn(TIME_S, path_deg, path_deg)).steps
    assert [step.hold.start_s for step in steps] == pytest.approx([3, 8, 13, 18])


def test_the_setting_does_not_rename_a_trial_that_names_its_task():
    assert task_of(short("sine"), task="antisaccade")["name"] == "sine"


def test_other_tasks_neither_get_models_nor_judge_them():
    quick = AnalysisSettings(models="gain_delay")
    others = [short("prosaccade"), short("step_ramp")]
    axis = analyse(short("sine"), quick, others=others, validate=others[:1]).summary()["axes"]["x"]
    assert axis["held_out"].startswith("each half")
    assert axis["models"]["gain_delay"]["validation_rmse_deg"] is None
    assert analyse(others[0], quick).axes["x"].fits == {}


def test_a_pooled_measure_rests_only_on_blocks_that_pass_its_gate():
    fast, slow = (measured(short("prosaccade", rate_hz=hz)).summary for hz in (300, 60))
    [task] = pool([fast, slow])
    key = "horizontal_peak_velocity_deg_s"
    assert task["measures"][key] == fast["task"]["measures"][key] is not None
    assert task["trials"] == 12


def test_people_origins_conditions_and_excluded_trials_are_kept_apart():
    one = measured(short("sine")).summary
    faster = measured(performed("sine", {"frequency_hz": 0.8}).recording).summary
    others = [one | {"subject": "B"}, one | {"origin": "measured"}, one | {"excluded": "slept"}]
    others.append(one | {"status": "interrupted"})
    assert [task["blocks"] for task in pool([one, faster, one, *others])] == [2, 1, 1, 1]


@pytest.mark.parametrize("name", WITH_A_TARGET)
def test_a_very_noisy_tracker_supports_no_measure(name):
    assert set(task_of(short(name, noise_deg=1.5, rate_hz=60))["measures"].values()) == {None}


def spoilt(recording):
    gaze_deg, time_s, target = recording.gaze_deg, recording.time_s, recording.target
    patchy_deg = np.where((time_s % 0.5 < 0.3)[:, None], np.nan, gaze_deg)
    for eye_deg in (gaze_deg * np.nan, gaze_deg * 0, gaze_deg * [np.nan, 1], patchy_deg):
        yield replace(recording, eyes_deg={"gaze": eye_deg})
    for kept in (slice(0), slice(1), slice(3), slice(600), slice(-900, None), slice(0, None, 40)):
        yield replace(recording, time_s=time_s[kept], eyes_deg={"gaze": gaze_deg[kept]})
    yield replace(recording, target=None)
    yield replace(recording, target=Target(target.time_s + 1e4, target.position_deg))
    for other in ("sine", "prosaccade", "fixation"):
        yield replace(recording, target=short(other).target)


@pytest.mark.parametrize("name", WITH_A_TARGET)
def test_spoilt_recordings_give_strict_json_with_reasons_and_a_sheet(name):
    for recording in spoilt(short(name)):
        result = measured(recording)
        task = json.loads(json.dumps(result.summary["task"], allow_nan=False))
        assert {key for key, value in task["measures"].items() if value is None} == {
            key for key, reason in task["withheld"].items() if reason
        }
        charts = [chart for row in task_sheet(View(recording, result)) for chart in row]
        assert all(chart.lines or chart.empty for chart in charts)


def test_the_table_loads_no_numerical_library_and_pooling_no_heavy_one():
    code = """import sys, pursuitlab.analysis.tasks.table
assert "numpy" not in sys.modules
import pursuitlab.analysis.tasks.pooling
assert not {"scipy", "numba", "pandas"} & set(sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
