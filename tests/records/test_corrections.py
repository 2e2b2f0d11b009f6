import math

import pytest

from pursuitlab.records.entries import TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Correction
from pursuitlab.records.result import Result
from pursuitlab.records.study import Study
from pursuitlab.records.version import VERSION

RESULT = Result({"quality": {"verdict": "good"}, "version": VERSION}, {})


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path, writable=True) as opened:
        run = opened.start_run(opened.start_visit("S1"), {}, {}, 2)
        for step in range(2):
            trial = opened.start_trial(TrialStart(run, step, "measured", "walk", "a", None, {}))
            opened.end_trial(trial, None, [])
        yield opened


def test_corrections_are_kept_in_order_and_undone_from_the_latest(study):
    study.add_correction(1, 3.0, 3.5, "excluded")
    study.add_correction(1, 1.0, 1.1, "saccade")
    study.add_correction(2, 0.0, 1.0, "blink")
    first, second = Correction(3.0, 3.5, "excluded"), Correction(1.0, 1.1, "saccade")
    assert study.recording(1).corrections == (first, second)
    assert [study.undo_correction(1) for _ in range(3)] == [second, first, None]
    assert len(study.corrections(2)) == 1


@pytest.mark.parametrize("corrected", [1, 2], ids=["the trial", "its companion"])
def test_a_result_is_stale_while_the_corrections_differ(study, corrected):
    study.save_result(1, RESULT, [2])
    study.add_correction(corrected, 1, 2, "pursuit")
    assert not study.has_current_result(1)
    study.undo_correction(corrected)
    assert study.has_current_result(1)


def test_a_correction_made_during_the_analysis_leaves_its_result_stale(study):
    seen = study.corrections(1)
    study.add_correction(1, 1, 2, "pursuit")
    study.save_result(1, RESULT, [2], seen)
    assert not study.has_current_result(1)


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        ((1, 2, 1, "blink"), "must end after"),
        ((1, math.nan, 1, "blink"), "must end after"),
        ((1, 0, 1, "nap"), "one of fixation"),
        ((9, 0, 1, "blink"), "no trial 9"),
    ],
)
def test_a_wrong_correction_is_refused(study, correction, cause):
    with pytest.raises(PursuitLabError, match=cause):
        study.add_correction(*correction)
    assert study.corrections(1) == ()
