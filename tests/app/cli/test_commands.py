import json
import subprocess
import sys

import numpy as np
import pytest
from exchange_files import record_trial
from shared_data import DATA, needs_data
from simulated_files import write_simulated
from stepped_rig import short_protocol

from pursuitlab.analysis import AnalysisSettings, analyse
from pursuitlab.analysis.measures import measure
from pursuitlab.app.analysing.jobs import Job, run_job
from pursuitlab.app.live.state import Phase
from pursuitlab.records.sources import read_recordings

FEW = ("--set", "models=linear")


@pytest.fixture
def table(tmp_path):
    return write_simulated(tmp_path / "a $b$.csv", pursuit_gain=0.7)


@pytest.fixture
def recorded(bench, study):
    """A closed study with two whole trials and an interrupted one."""
    session = bench.begin(short_protocol(3, wait_for_key=False, rest_s=0.1))
    while len(bench.saved) < 2:
        bench.step()
    bench.run_for(2)
    session.stop()
    bench.run_until(Phase.STOPPED)
    study.close()
    return study.path


def test_analyse_prints_what_the_python_api_returns(command, table):
    status, out, _ = command("analyse", table, "--json")
    [printed] = json.loads(out)
    assert status == 0
    assert printed == json.loads(json.dumps(analyse(read_recordings(table)[0]).summary()))
    assert printed["axes"]["x"]["pursuit_gain"] == pytest.approx(0.7, abs=0.03)


def test_the_readable_table_gives_the_gain_and_each_error(command, table, tmp_path):
    other = write_simulated(tmp_path / "other.csv", seed=1)
    _, out, _ = command("analyse", table, "--validate", other, *FEW)
    [gains] = [line.split()[2:] for line in out.splitlines() if "Pursuit gain" in line]
    assert list(map(float, gains)) == pytest.approx([0.7, 0.7], abs=0.03)
    assert "Fitted  Held out  Validation" in out


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.PDF", b"%PDF")])
def test_analyse_draws_a_plot(command, table, tmp_path, name, start):
    assert command("analyse", table, "--plot", tmp_path / name, *FEW)[0] == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_name_with_dollar_signs_stays_text_in_a_plot(command, tmp_path):
    table = write_simulated(tmp_path / "a $b_$.csv")
    assert command("analyse", table, "--plot", tmp_path / "p.png", *FEW)[0] == 0


def test_a_validation_that_cannot_be_made_is_explained(command, table, tmp_path):
    (tmp_path / "gaze.csv").write_text("time_s,gaze_x_deg\n0,1\n1,2\n")
    for other, is_told in ((tmp_path / "gaze.csv", True), (table, False)):
        _, _, err = command("analyse", table, "--validate", other, *FEW)
        assert ("Nothing was validated" in err) == is_told


def test_a_folder_of_tables_is_refused_with_what_to_do(command, table):
    assert "name the files" in command("analyse", table.parent)[2]


def test_one_bad_file_does_not_stop_the_others(command, table, tmp_path):
    (tmp_path / "bad.csv").write_text("time_s,gaze_x_deg\n0,1\nsoon,2\n")
    status, out, err = command("analyse", tmp_path / "bad.csv", "absent.csv", table, "--json", *FEW)
    assert status == 1
    assert [trial["source"] for trial in json.loads(out)] == [str(table)]
    assert [("bad.csv" in line, "absent.csv" in line) for line in err.splitlines()] == [
        (True, False),
        (False, True),
    ]


def test_a_study_lists_its_interrupted_trial_and_judges_on_the_others(command, recorded):
    trials = json.loads(command("analyse", recorded, "--json", *FEW)[1])
    assert [(t["interrupted"], t["simulated"]) for t in trials] == [(False, True)] * 2 + [
        (True, True)
    ]
    assert "1 other trial" in trials[0]["axes"]["x"]["held_out"]


def test_trials_that_validate_never_choose_the_best_model(command, recorded):
    trials = json.loads(command("analyse", recorded, "--validate", recorded, "--json", *FEW)[1])
    assert "other trial" not in trials[0]["axes"]["x"]["held_out"]


def test_reanalyse_stores_results_and_an_exclusion_can_be_undone(command, recorded):
    assert command("reanalyse", recorded, *FEW)[:2] == (0, "Stored the results of 3 of 3 trials.\n")
    assert "EXCLUDED · looked away" in command("trials", recorded, "--exclude", 1, "looked away")[1]
    listed = json.loads(command("trials", recorded, "--include", 1, "--json")[1])
    assert [(t["excluded"], t["verdict"] is not None) for t in listed] == [(None, True)] * 3


def test_many_trials_come_back_in_order_from_the_workers(command, tmp_path):
    gains = [0.5, 1.0, 0.6, 0.9, 0.7, 0.8, 0.55, 0.95]
    files = [write_simulated(tmp_path / f"{gain}.csv", pursuit_gain=gain) for gain in gains]
    trials = json.loads(command("analyse", *files, "--json", "--set", "models=gain_delay")[1])
    assert [t["axes"]["x"]["pursuit_gain"] for t in trials] == pytest.approx(gains, abs=0.03)


def test_design_writes_a_stimulus_but_never_over_a_recording(command, table, tmp_path):
    out = tmp_path / "stimulus.csv"
    for seed in (1, 2):
        assert command("design", "--duration", 20, "--seed", seed, "--out", out)[0] == 0
    time_s, *position_deg = np.loadtxt(out, delimiter=",", skiprows=1).T
    assert len(time_s) == 1200
    assert np.hypot(*np.diff(position_deg)).max() * 60 <= 70
    before = table.read_bytes()
    assert command("design", "--out", table)[0] == 1
    assert table.read_bytes() == before


def test_check_reports_the_rate(command):
    words = ("--tracker", "simulated", "--set", "rate_hz=600", "--seconds", 0.3, "--json")
    heard = json.loads(command("check", *words)[1])
    assert (heard["rate_hz"], heard["lost"]) == (pytest.approx(600), 0)


RUN = ("run", "quick", "--study", "s", "--subject", "A", "--tracker")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("anlyse", "a.csv"), "did you mean 'analyse'"),
        (("analyse", "a.csv", "--screen", "53"), "WIDTHxHEIGHT"),
        (("analyse", "a.csv", "--set", "modles=arx"), "modles: no such setting"),
        (("analyse", "a.csv", "--stimulus", "clinic", "--target-start", "0"), "drawn anew"),
        (("design", "--cutoff", "-1", "--out", "x.csv"), "cutoff_hz"),
        (("design", "--out", "nowhere/x.csv"), "nowhere"),
        (("trials", "s"), "holds no study"),
        (("reanalyse", "s"), "holds no study"),
        ((*RUN, "eyeball"), "no tracker 'eyeball'"),
        ((*RUN, "simulated", "--set", "rate_hz=5"), "rate_hz"),
        ((*RUN, "simulated", "--screen", "34x19"), "Add --field 21.5"),
        ((*RUN, "simulated", "--resume"), "holds no study"),
        ((*RUN, "replay", "--set", "file=absent.csv"), "absent.csv"),
    ],
)
def test_bad_input_gets_its_cause_and_leaves_nothing(command, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    status, out, err = command(*words)
    assert status != 0
    assert cause in err.splitlines()[-1]
    assert (out, list(tmp_path.iterdir())) == ("", [])


def test_analysing_loads_neither_qt_nor_psychopy(table):
    script = (
        "import sys; from pursuitlab.app.cli.main import main;"
        f"main(['analyse', {str(table)!r}, '--set', 'models=gain_delay']);"
        "sys.exit(bool({'PySide6', 'PyQt6', 'psychopy'} & sys.modules.keys()))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, b"Pursuit gain" in done.stdout) == (0, True)


@needs_data
def test_the_sine_files_give_their_gains_with_the_geometry_options(command):
    files = [DATA / "sine" / f"{name}.csv" for name in ("saccadic", "smooth")]
    assert "--screen" in command("analyse", *files)[2]
    geometry = ("--screen", "53x30", "--resolution", "1920x1080", "--distance", 60)
    saccadic, smooth = json.loads(command("analyse", *files, *geometry, "--json")[1])
    assert 0.77 <= saccadic["axes"]["x"]["pursuit_gain"] <= 0.84
    assert 0.99 <= smooth["axes"]["x"]["pursuit_gain"] <= 1.02


def test_a_correction_changes_the_result_until_it_is_undone(command, recorded):
    def saccades():
        return json.loads(command("analyse", recorded, "--json", *FEW)[1])[0]["saccades"]["count"]

    before = saccades()
    assert "label" in command("trials", recorded, "--correct", 1, 0, 2, "wink")[2]
    assert command("trials", recorded, "--correct", 1, 0, 2.5, "pursuit")[0] == 0
    assert saccades() < before
    command("trials", recorded, "--undo", 1)
    assert saccades() == before


def test_a_visits_jobs_measure_each_trial_once_until_it_changes(study, monkeypatch):
    visit, measured = study.start_visit("S1"), []
    trials = [record_trial(study, visit, seed) for seed in range(3)]
    monkeypatch.setattr(
        "pursuitlab.analysis.trial.measure", lambda r: measured.append(r.trial) or measure(r)
    )
    settings = AnalysisSettings(models="gain_delay")
    for number in trials:
        list(run_job(Job(study.path, number, settings)))
    study.add_correction(2, 1.0, 4.0, "excluded")
    [done] = run_job(Job(study.path, 2, settings))
    assert sorted(measured) == ["1", "2", "2", "3"]
    assert np.isnan(done.result.curves["x/gaze_deg"][70:230]).all()
    [second, *others] = map(study.recording, (2, 1, 3))
    assert done.result.summary == analyse(second, settings, others=others).summary()
