import shutil
import sqlite3
import stat
import sys
from contextlib import closing

import numpy as np
import pytest

from pursuitlab.records.entries import TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME
from pursuitlab.records.study.safekeeping import back_up, verify
from pursuitlab.records.study.streams import readable

MARKED_S = 1234.56789


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path / "stüdy", writable=True) as opened:
        run = opened.start_run(opened.start_visit("S1"), {}, {}, 2)
        for time_s in (1.0, MARKED_S):
            trial = opened.start_trial(TrialStart(run, 0, "measured", "", "a", None, {}))
            gaze = blank(GAZE, 500)
            gaze["time_s"] = time_s
            opened.append(trial, {"gaze": gaze})
        yield opened


def problems_of(folder):
    with Study(folder) as reopened:
        return verify(reopened).problems


def test_a_backup_holds_one_moment_of_a_study_that_goes_on_recording(study, tmp_path, monkeypatch):
    def record(stage, _fraction):
        if stage == "Copying":
            study.append(2, {"gaze": blank(GAZE, 1)})

    monkeypatch.setattr("pursuitlab.records.study.checks._PAGES_PER_STEP", 10)
    with Study(study.path) as reader:
        found = back_up(reader, tmp_path / "copy", record)
    assert (found.trials, found.problems) == (2, [])
    [file] = (tmp_path / "copy").iterdir()
    assert sys.platform == "win32" or stat.S_IMODE(file.stat().st_mode) == 0o600
    with Study(tmp_path / "copy") as copy:
        assert len(copy.stream(2, "gaze")) == 500 < len(study.stream(2, "gaze")) - 1
    assert [copy.kind for copy in study.foresee_erasure("S1").copies] == ["backup"]


def test_a_backup_replaces_nothing_and_leaves_nothing_when_it_fails(study, tmp_path):
    for out, cause in [(study.path / "b", "outside"), (tmp_path, "exists already")]:
        with pytest.raises(PursuitLabError, match=cause):
            back_up(study, out)
    with pytest.raises(ZeroDivisionError):
        back_up(study, tmp_path / "copy", lambda *_: 1 / 0)
    assert list(tmp_path.iterdir()) == [study.path]


def test_one_changed_bit_of_a_sample_is_found(study):
    study.close()
    content = bytearray((study.path / FILE_NAME).read_bytes())
    content[content.rindex(np.float64(MARKED_S).tobytes())] ^= 1
    (study.path / FILE_NAME).write_bytes(content)
    [problem] = problems_of(study.path)
    assert "the samples of trial 2 are damaged" in problem
    with Study(study.path) as damaged:
        assert [trial for trial, _ in readable(damaged.recording, [1, 2])] == [1]


def test_a_copy_of_an_open_studys_file_holds_every_ended_trial(study, tmp_path):
    study.end_trial(2, None, [])
    (tmp_path / "copy").mkdir()
    shutil.copy(study.path / FILE_NAME, tmp_path / "copy")
    with Study(tmp_path / "copy") as copy:
        assert (copy.entry(2).status, len(copy.stream(2, "gaze"))) == ("complete", 500)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("DELETE FROM runs", "2 of the trials belong to runs that are missing"),
        ("UPDATE trials SET conditions = '{' WHERE id = 1", "trial 1 cannot be read"),
        ("INSERT INTO results VALUES (2, 'good', '', '{}', x'00')", "trial 2 cannot be read"),
        ("UPDATE visits SET notes = 'x'", "visits and trials cannot be read"),
    ],
)
def test_damaged_rows_are_named(study, damage, problem):
    study.close()
    with closing(sqlite3.connect(study.path / FILE_NAME)) as connection:
        connection.executescript(damage)
    assert problem in problems_of(study.path)[0]


def test_an_overwritten_page_is_found(study):
    study.close()
    with (study.path / FILE_NAME).open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)
    assert "damaged" in problems_of(study.path)[0]
