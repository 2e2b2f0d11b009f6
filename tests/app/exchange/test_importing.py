import gzip
import json
import shutil
import sqlite3
from concurrent.futures import CancelledError
from contextlib import closing

import numpy as np
import pytest
from exchange_files import SCREEN, assert_same, contents, record_trial, write_follower

from pursuitlab.app.compare.selection import age_at
from pursuitlab.app.exchange.importing import import_sources
from pursuitlab.app.live.plan import resumable_run
from pursuitlab.records.entries import Subject
from pursuitlab.records.reading import Reading
from pursuitlab.records.sources import read_recordings
from pursuitlab.records.study import Study
from pursuitlab.records.visit import VisitNotes


@pytest.fixture
def files(tmp_path):
    return [write_follower(tmp_path / f"{name}.csv", seed) for seed, name in enumerate("abc")]


def rows_of(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as connection:
        return list(connection.iterdump())


def test_an_imported_trial_gives_the_results_of_its_file(command, files, tmp_path):
    new = tmp_path / "new" / "study"
    status, out, _ = command("import", *files[:2], "--study", new, "--subject", "S1")
    assert (status, out.count("imported as trial")) == (0, 2)
    quick = ("--json", "--set", "models=gain_delay,linear")
    stored, direct = (json.loads(command("analyse", *s, *quick)[1]) for s in ([new], files[:2]))
    names = dict.fromkeys(["source", "trial", "subject"])
    assert [found | names for found in stored] == [found | names for found in direct]
    listed = command("trials", new)[1].splitlines()
    assert [line.split()[:4] for line in listed[1:]] == [[n, "S1", "1", "imported"] for n in "12"]
    assert "b.csv" in listed[2]
    assert "None" not in listed[2]


def test_a_long_trial_keeps_its_samples_messages_and_status(study, tmp_path):
    rows = "".join(f"{n},{n % 7},{n % 5 or ''},3.5,{'go' * (n == 3)}\n" for n in range(210_000))
    path = tmp_path / "cut.csv"
    path.write_text(f"time_ms,left_x_deg,right_x_deg,left_pupil_mm,message\n{rows}210000,1")
    fractions = []
    import_sources(path, study, "S1", progress=lambda *told: fractions.append(told))
    assert_same(study.recording(1), read_recordings(path)[0])
    assert (study.entry(1).status, study.recording(1).messages) == ("interrupted", [(0.003, "go")])
    stored = [fraction for stage, fraction in fractions if stage == "Storing cut.csv"]
    assert (stored, stored[-1], len(stored) > 5) == (sorted(stored), 1, True)


def test_a_file_is_known_again_when_renamed_gzipped_or_saved_anew(study, files, tmp_path):
    packed, resaved = tmp_path / "other.csv.gz", tmp_path / "resaved.csv"
    packed.write_bytes(gzip.compress(files[0].read_bytes()))
    resaved.write_text(files[0].read_text().replace(",", ";").replace(".", ","))
    outcomes = import_sources([files[0], files[0], packed, resaved], study, "S1")
    assert [(o.added, o.known) for o in outcomes] == [((1,), ())] + [((), (1,))] * 3
    assert len(study.runs("S1", imports=True)) == 1


def test_a_recording_under_another_subject_is_refused_until_the_first_is_excluded(study, files):
    import_sources(files[0], study, "S1")
    (refused,) = import_sources(files[0], study, "S2")
    assert "as trial 1, under the subject S1" in refused.error
    assert [subject.code for subject in study.subjects()] == ["S1"]
    study.exclude(1, "wrong subject")
    assert import_sources(files[0], study, "S2")[0].added == (2,)


def test_a_file_read_with_another_geometry_is_not_a_new_recording(study, tmp_path):
    path = tmp_path / "px.csv"
    path.write_text("time_s,gaze_x_px\n0,100\n0.01,200\n")
    import_sources(path, study, "S1", Reading(geometry=SCREEN))
    (again,) = import_sources(path, study, "S1", Reading(geometry=SCREEN | {"distance_cm": 70}))
    assert "another geometry" in again.error
    assert len(study.trials()) == 1


def test_one_bad_file_stops_no_other_and_alone_makes_no_study(command, files, tmp_path):
    bad, new = tmp_path / "bad.csv", tmp_path / "new" / "study"
    bad.write_text("time_s,gaze_x_deg\n0,1\n1,oops\n")
    status, _, errors = command("import", bad, "--study", new, "--subject", "S1")
    assert (status, "bad.csv, line 3" in errors, new.parent.exists()) == (1, True, False)
    assert command("import", bad, files[0], "--study", new, "--subject", "S1")[0] == 1
    before = contents(new)
    assert command("import", bad, "--study", new, "--subject", "S2")[0] == 1
    assert (contents(new), len(read_recordings(new))) == (before, 1)


@pytest.mark.parametrize("is_new", [True, False])
def test_an_import_that_stops_halfway_leaves_nothing(files, tmp_path, is_new):
    def stop(stage, fraction):
        if stage.startswith("Storing") and fraction > 0.5:
            raise CancelledError

    folder = tmp_path / "new" / "study"
    before = is_new or (import_sources(files[1], folder, "S1") and rows_of(folder))
    with pytest.raises(CancelledError):
        import_sources(files[0], folder, "S2", progress=stop)
    assert not folder.parent.exists() if is_new else rows_of(folder) == before


def test_a_file_with_one_contradicting_trial_adds_none(study, tmp_path):
    first, both = tmp_path / "first.csv", tmp_path / "both.csv"
    first.write_text("time_s,gaze_x_deg\n0,1\n1,2\n")
    both.write_text("trial,time_s,gaze_x_deg\na,0,5\na,1,6\nb,0,1\nb,1,2\n")
    import_sources(first, study, "S1")
    assert "trial b" in import_sources(both, study, "S2")[0].error
    assert len(study.trials()) == len(study.subjects()) == 1


def test_a_study_is_copied_with_its_visits_marks_and_subjects(study, tmp_path):
    study.save_subject(Subject(code="S1", birth_year=1970, group="control"))
    visit = study.start_visit("S1", VisitNotes(medication="off"))
    for seed, interruption in enumerate([None, None, "the tracker stopped"]):
        record_trial(study, visit, seed, interruption=interruption)
    record_trial(study, study.start_visit("S2"), 3, "measured")
    study.exclude(4, "dozed")
    study.add_correction(1, 1.0, 1.2, "saccade")
    assert import_sources(study.path, tmp_path / "copy")[0].added == (1, 2, 3, 4)
    assert import_sources(study.path, tmp_path / "copy")[0].known == (1, 2, 3, 4)
    with Study(tmp_path / "copy") as copy:
        assert copy.visit(1).notes.medication == "off"
        assert copy.subjects() == study.subjects()
        for trial in range(1, 5):
            assert_same(copy.recording(trial), study.recording(trial))
            assert copy.companions(trial) == study.companions(trial)
        assert copy.entry(3).interruption == "the tracker stopped"
        assert np.all(copy.recording(1).eye_positions_mm["right"] == (30, 5, 600))


def test_several_people_never_become_one_subject(study, files, tmp_path):
    for seed, code in enumerate(["S1", "S2"]):
        record_trial(study, study.start_visit(code), seed)
    copy = tmp_path / "copy"
    assert "2 subjects (S1, S2)" in import_sources(study.path, copy, "X")[0].error
    assert "whose recording" in import_sources(files[0], copy)[0].error
    assert not copy.exists()
    import_sources(study.path, copy, "S2")
    assert [recording.subject for recording in read_recordings(copy)] == ["S2"]
    assert "into itself" in import_sources(study.path, study)[0].error


def test_one_participant_is_taken_from_an_export_of_several(command, tmp_path):
    header = "Recording timestamp [ms],Participant name,Recording name,"
    header += "Gaze point X [DACS px],Gaze point Y [DACS px]\n"
    rows = [
        f"{10 * n},{who},R1,{x + n},500\n" for who, x in (("P1", 9), ("P2", 960)) for n in range(9)
    ]
    (path := tmp_path / "export.csv").write_text(header + "".join(rows))
    words = ["import", path, "--study", tmp_path / "s", "--subject", "S1", "--screen", "53x30"]
    words += ["--resolution", "1920x1080", "--distance", "60"]
    assert "2 subjects (P1, P2)" in command(*words)[2]
    assert "it has no P3" in command(*words, "--person", "P3")[2]
    assert command(*words, "--person", "P2")[0] == 0
    assert [(r.subject, r.gaze_deg[0, 0]) for r in read_recordings(tmp_path / "s")] == [("S1", 0)]


def test_a_participants_name_stays_out_of_the_study(command, tmp_path):
    header = "Recording timestamp [ms],Participant name,Recording name,"
    header += "Gaze point X [DACS px],Gaze point Y [DACS px]\n"
    rows = [f"{10 * n},{who},R1,{9 + n},500\n" for who in ("Zq One", "Zq Two") for n in range(9)]
    (path := tmp_path / "export.csv").write_text(header + "".join(rows))
    words = ["import", path, "--study", tmp_path / "s", "--subject", "S1", "--person", "Zq Two"]
    words += ["--screen", "53x30", "--resolution", "1920x1080", "--distance", "60"]
    assert command(*words)[0] == 0
    assert not any(b"Zq T" in file.read_bytes() for file in (tmp_path / "s").iterdir())
    assert "R1" in command("trials", tmp_path / "s")[1]


def test_an_import_hides_no_unfinished_run_and_outlives_its_file(study, files):
    run = study.start_run(study.start_visit("S1"), {}, {}, 3)
    expected = read_recordings(files[0])[0]
    import_sources(files[0], study, "S1")
    shutil.move(files[0], files[1])
    assert resumable_run(study, "S1").id == run
    assert_same(study.recording(1), expected)


def test_a_code_in_another_case_makes_no_second_subject(study, files):
    import_sources(files[0], study, "S1")
    assert "did you mean S1" in import_sources(files[1], study, "s1")[0].error
    assert [subject.code for subject in study.subjects()] == ["S1"]


def test_the_year_of_an_import_gives_no_age(study, files):
    import_sources(files[0], study, "S1")
    assert age_at(study.trials()[0], Subject(code="S1", birth_year=1950)) is None
