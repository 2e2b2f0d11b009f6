import sqlite3
import stat
import sys
from contextlib import closing

import numpy as np
import pytest

from pursuitlab.records.entries import Subject, TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.result import Result
from pursuitlab.records.samples import FRAME, GAZE, blank
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME, StorageError
from pursuitlab.records.version import VERSION


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path / "my stüdy #1%", writable=True) as opened:
        yield opened


def add_trial(study, run, identity="a", origin="measured", *, complete=True):
    trial = study.start_trial(TrialStart(run, 0, origin, "path", identity, None, {}))
    gaze, frames = blank(GAZE, 300), blank(FRAME, 121)
    gaze["time_s"] = 49.5 + np.arange(300) / 100
    gaze["left_deg"], gaze["right_deg"][::2] = (1, 2), (3, 4)
    frames["stimulus_time_s"] = np.arange(-30, 91) / 60
    frames["time_s"] = 50 + frames["stimulus_time_s"]
    frames["target_deg"] = frames["stimulus_time_s"][:, None]
    study.append(trial, {"gaze": gaze[:100], "frames": frames})
    study.append(trial, {"gaze": gaze[100:]})
    if complete:
        study.end_trial(trial, None, [])
    return trial


def new_run(study, code="S1"):
    return study.start_run(study.start_visit(code), {"name": "p"}, {}, 2)


def test_a_recording_runs_from_the_start_of_the_movement_to_the_last_frame(study):
    recording = study.recording(add_trial(study, new_run(study)))
    assert recording.time_s[[0, -1]] == pytest.approx([0, 1.5])
    assert recording.gaze_deg[:2].tolist() == [[2, 3], [1, 2]]
    assert recording.target.at(np.array([0.7])) == pytest.approx(0.7)
    assert (recording.subject, recording.status) == ("S1", "complete")


def test_a_trial_that_was_never_ended_is_interrupted(study):
    trial = add_trial(study, new_run(study), complete=False)
    with Study(study.path) as reader:
        assert reader.recording(trial).status == "interrupted"
        assert reader.runs("S1")[0].remaining_steps == [0, 1]


def test_exposures_are_counted_per_subject_and_stimulus_across_visits(study):
    for code, identity in [("S1", "a"), ("S1", "b"), ("S2", "a"), ("S1", "a")]:
        add_trial(study, new_run(study, code), identity)
    assert [entry.exposure for entry in study.trials()] == [1, 1, 1, 2]


def test_companions_are_the_whole_included_trials_of_one_visit_and_origin(study):
    run = new_run(study)
    first, second, excluded = (add_trial(study, run) for _ in range(3))
    add_trial(study, run, complete=False)
    add_trial(study, run, origin="simulated")
    add_trial(study, new_run(study))
    study.exclude(excluded, "sneezed")
    assert study.companions(first) == [second]
    study.exclude(excluded, None)
    assert study.companions(first) == [second, excluded]


def test_a_result_goes_stale_when_its_visit_gains_a_trial(study):
    run = new_run(study)
    trial = add_trial(study, run)
    summary = {"quality": {"verdict": "good"}, "version": VERSION, "excluded": None}
    study.save_result(trial, Result(summary, {"x/a": np.array([1.0, np.nan])}), [])
    np.testing.assert_array_equal(study.result(trial).curves["x/a"], [1.0, np.nan])
    assert study.has_current_result(trial)
    study.exclude(trial, "dozed")
    assert study.summary(trial)["excluded"] == "dozed"
    add_trial(study, run)
    assert not study.has_current_result(trial)


@pytest.mark.parametrize(
    "code", ["'; DROP TABLE trials; --", "../../x", "<b>é</b>", "007", "被験者"]
)
def test_a_code_is_only_text(study, code):
    study.save_subject(Subject(code=code, birth_year=1950, group="=1+1"))
    add_trial(study, new_run(study, code))
    assert study.subjects() == [Subject(code=code, birth_year=1950, group="=1+1")]
    assert study.trials()[0].subject == code


@pytest.mark.parametrize("code", ["", "  ", "a\nb", "a\x00"])
def test_an_empty_or_unprintable_code_is_refused(code):
    with pytest.raises(PursuitLabError, match="code"):
        parse_settings(Subject, {"code": code}, "subject")


def test_a_second_writer_is_refused_until_the_first_closes(study):
    add_trial(study, new_run(study))
    with pytest.raises(StorageError, match="open in another PursuitLab"):
        Study(study.path, writable=True)
    add_trial(study, new_run(study))
    study.close()
    with Study(study.path, writable=True) as second:
        assert len(second.trials()) == 2


def test_raw_samples_cannot_be_rewritten(study):
    add_trial(study, new_run(study))
    with (
        closing(sqlite3.connect(study.path / FILE_NAME)) as connection,
        pytest.raises(sqlite3.IntegrityError, match="never rewritten"),
    ):
        connection.execute("UPDATE batches SET content = x''")


@pytest.mark.parametrize("writable", [False, True])
@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 2", "newer"), ("PRAGMA application_id = 5", "not a PursuitLab")],
)
def test_a_newer_or_foreign_file_is_refused_untouched(study, writable, change, message):
    study.close()
    with closing(sqlite3.connect(study.path / FILE_NAME)) as connection:
        connection.execute(change)
    before = {path: path.read_bytes() for path in study.path.iterdir()}
    with pytest.raises(StorageError, match=message):
        Study(study.path, writable=writable)
    assert {path: path.read_bytes() for path in study.path.iterdir()} == before


def test_a_damaged_file_an_empty_folder_and_a_plain_file_are_named(tmp_path):
    with pytest.raises(StorageError, match="holds no study"):
        Study(tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / FILE_NAME).write_text("not a database " * 99)
    with pytest.raises(StorageError, match="damaged"):
        Study(tmp_path, writable=True)
    with pytest.raises(StorageError, match="not a folder"):
        Study(tmp_path / FILE_NAME, writable=True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_only_the_owner_can_read_a_study(study):
    add_trial(study, new_run(study))
    for path in [study.path, *study.path.iterdir()]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path
