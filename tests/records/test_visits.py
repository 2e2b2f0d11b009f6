import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pursuitlab.records.calibration import Calibration
from pursuitlab.records.entries import Subject, TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.result import Result
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME, Database, StorageError
from pursuitlab.records.study.erasure import rescue_folder
from pursuitlab.records.visit import VisitNotes

CODE, SECRET, SAMPLE_S = "Withdrawn-Ω7", "tremor since 2019", 1234.56789
TRACES = [CODE.encode(), b"Withdrawn", SECRET.encode(), np.float64(SAMPLE_S).tobytes()]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "pursuitlab.records.study.erasure.user_data_path", lambda *_, **__: tmp_path
    )
    with Study(tmp_path / "study", writable=True) as opened:
        # Some builds of SQLite zero freed pages by themselves; erasure must not depend on it.
        opened._select("PRAGMA secure_delete = OFF")
        yield opened


def record(study, code, stimuli="a", notes=None, time_s=1.0):
    visit = study.start_visit(code, notes)
    run = study.start_run(visit, {"name": "p"}, {}, 1)
    calibration = study.add_calibration(visit, Calibration(), {}, notes and notes.text)
    gaze = blank(GAZE, 200)
    gaze["time_s"] = time_s
    for identity in stimuli:
        trial = study.start_trial(
            TrialStart(run, 0, "measured", "", identity, None, {}, calibration)
        )
        study.append(trial, {"gaze": gaze})
        study.end_trial(trial, None, [])
        study.save_result(trial, Result({"subject": code, "quality": {"verdict": "good"}}, {}), [])
    return visit


def traces_in(folder):
    content = b"".join(path.read_bytes() for path in folder.iterdir() if "lock" not in path.name)
    return [trace for trace in TRACES if trace in content]


def record_withdrawn(study):
    for other in ("A", "Z"):
        record(study, other)
        visit = record(study, CODE, "ab", VisitNotes(text=SECRET), SAMPLE_S)
    study.save_notes(visit, VisitNotes(text="rewritten"))
    assert traces_in(study.path) == TRACES


@pytest.mark.parametrize("typed", ["1.5", "1,5", " 1.5 h", "90 min", "90MIN", 1.5])
def test_the_time_since_a_dose_is_read_as_people_type_it(typed):
    assert parse_settings(VisitNotes, {"last_dose_h": typed}, "").last_dose_h == 1.5


@pytest.mark.parametrize(
    "wrong",
    [{"last_dose_h": "7:30"}, {"last_dose_h": "07.30"}, {"updrs_iii": 133}, {"medication": "yes"}],
)
def test_a_wrong_note_is_named(wrong):
    with pytest.raises(PursuitLabError, match=next(iter(wrong))):
        parse_settings(VisitNotes, wrong, "")


def test_a_score_of_zero_is_a_note():
    notes = VisitNotes(medication="OFF", last_dose_h=0, updrs_iii=0)
    assert notes.state == ["medication off", "last dose 0 h before", "MDS-UPDRS III 0"]


@settings(
    max_examples=8,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.booleans(), st.text("ab", max_size=2)), min_size=1, max_size=4))
def test_a_moved_visit_is_as_if_it_had_been_filed_rightly(tmp_path_factory, visits):
    def filed(study):
        return [(e.subject, e.exposure, study.summary(e.id)["subject"]) for e in study.trials()]

    with (
        Study(tmp_path_factory.mktemp("s"), writable=True) as right,
        Study(tmp_path_factory.mktemp("s"), writable=True) as wrong,
    ):
        wrong.save_subject(Subject(code="B"))
        for is_b, stimuli in visits:
            record(right, "AB"[is_b], stimuli)
            record(wrong, "A", stimuli)
        for visit, (is_b, _) in enumerate(visits, 1):
            if is_b:
                wrong.move_visit(visit, "B")
        assert filed(wrong) == filed(right)


def test_a_visit_is_not_moved_to_a_mistyped_code(study):
    record(study, "S1"), record(study, "S2")
    with pytest.raises(PursuitLabError, match="did you mean S2"):
        study.move_visit(1, "s2")


def test_erasure_leaves_no_byte_and_spares_the_others(study):
    record_withdrawn(study)
    study.log_copy("report", f"{CODE}.pdf", [CODE])
    study.log_copy("backup", f"before {CODE} left")
    study.choose_norm(study.path / f"{CODE}.norm")
    before = study.stream(1, "gaze").tobytes()
    erasure = study.erase_subject(CODE)
    assert traces_in(study.path) == []
    assert (erasure.extent, len(erasure.copies)) == ("2 visits, 4 trials", 2)
    assert [visit.subject for visit in study.visits()] == ["A", "Z"]
    assert study.stream(1, "gaze").tobytes() == before
    assert study.foresee_erasure("A").copies[0].path.endswith("before [erased] left")
    assert study.start_visit("B") == 5


def test_an_erasure_that_a_reader_holds_up_says_so(study):
    record_withdrawn(study)
    study._select("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(study.path / FILE_NAME)) as reader:
        reader.executescript("BEGIN; SELECT * FROM subjects;")
        with pytest.raises(StorageError, match="traces stay"):
            study.erase_subject(CODE)
    assert study.has_unfinished_erasure()


def test_an_erasure_that_was_cut_short_is_finished_on_opening(study, monkeypatch):
    record_withdrawn(study)
    with monkeypatch.context() as patch:
        patch.setattr(Database, "rewrite", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            study.erase_subject(CODE)
    study.close()
    assert traces_in(study.path)
    with Study(study.path, writable=True) as again:
        assert (traces_in(study.path), again.has_unfinished_erasure()) == ([], False)


def test_rescued_files_go_with_their_subject(study):
    record(study, "A"), record(study, "B")
    folders = [rescue_folder() / f"{study.visit_token(trial)}-x" for trial in (1, 2)]
    for folder in folders:
        folder.mkdir(parents=True)
    study.erase_subject("A")
    assert [folder.exists() for folder in folders] == [False, True]


def test_a_copy_is_listed_for_those_whose_data_it_holds(study):
    record(study, "A"), record(study, "B")
    with Study(study.path) as reader:
        reader.log_copy("norm", "controls.norm", ["A"])
        with pytest.raises(StorageError, match="read-only"):
            reader.save_notes(1, VisitNotes())
    record(study, "C", notes=VisitNotes(text="brother of b, not of Bob or AB"))
    assert [len(study.foresee_erasure(code).copies) for code in "ABC"] == [1, 0, 0]
    assert [study.foresee_erasure(code).mentions for code in "ABC"] == [[], [3], []]
    study.move_visit(1, "B")
    assert "controls.norm" in study.foresee_erasure("B").leftovers
