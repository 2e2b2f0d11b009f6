import shutil

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data
from simulated_files import write_simulated
from stepped_rig import short_protocol

from pursuitlab.analysis.events import EventSettings, detect, shape_training, training
from pursuitlab.app import event_training
from pursuitlab.records.sources import read_recordings


@pytest.fixture
def table(tmp_path):
    return write_simulated(tmp_path / "p1.5.csv.gz", pursuit_gain=0.6)


@pytest.mark.parametrize("method", ["learned", "ivt", "shape"])
def test_writes_what_the_python_api_returns(command, table, tmp_path, method):
    assert command("events", table, "--method", method, "--out", tmp_path / "new" / "out")[0] == 0
    [recording] = read_recordings(table)
    events = detect(recording, EventSettings(method=method))
    written = pd.read_csv(tmp_path / "new/out/p1.5.csv", float_precision="round_trip")
    assert written.to_dict("list") == {"time_s": [*recording.time_s], "label": [*events.labels]}
    listed = pd.read_csv(tmp_path / "new/out/p1.5.events.tsv", sep="\t")
    np.testing.assert_allclose(listed.amplitude_deg, events.table().amplitude_deg, atol=1e-3)


def test_trials_share_one_file_in_the_order_of_its_rows(command, tmp_path):
    trials = ["=9"] * 30 + ["10"] * 30 + ["=9"] * 30
    time_s = np.concatenate([np.arange(30), np.arange(30), 30 + np.arange(30)]) / 50
    x_deg = np.where(np.array(trials) == "10", np.nan, 1.0)
    pd.DataFrame({"trial": trials, "time_s": time_s, "gaze_x_deg": x_deg}).to_csv(
        tmp_path / "a.csv"
    )
    assert command("events", tmp_path / "a.csv", "--out", tmp_path / "out")[0] == 0
    written = pd.read_csv(tmp_path / "out/a.csv")
    assert written.time_s.tolist() == time_s.tolist()
    assert written.label.tolist() == ["fixation"] * 30 + ["other"] * 30 + ["fixation"] * 30
    assert pd.read_csv(tmp_path / "out/a.events.tsv", sep="\t").trial.tolist() == ["'=9", "10"]


def test_names_never_collide_and_a_bad_file_stops_nothing(command, table, tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "bad.csv").write_text("nothing")
    copies = [shutil.copy(table, tmp_path / "b" / n) for n in ("P1.5.csv.gz", "p1.5-2.csv.gz")]
    status, _, err = command(
        "events", tmp_path / "bad.csv", table, *copies, "--out", tmp_path / "o"
    )
    assert (status, err.count("pursuitlab:"), "bad.csv" in err) == (1, 1, True)
    assert {p.name for p in tmp_path.glob("o/*.csv")} == {"p1.5.csv", "P1.5-3.csv", "p1.5-2.csv"}


def test_a_recording_is_never_overwritten_but_an_earlier_result_is(command, tmp_path):
    source = write_simulated(tmp_path / "a.csv")
    before = source.read_bytes()
    status, _, err = command("events", source, "--out", tmp_path)
    assert (status, "another folder" in err, source.read_bytes()) == (1, True, before)
    assert [command("events", source, "--out", tmp_path / "o")[0] for _ in range(2)] == [0, 0]


def test_a_study_gives_a_file_for_each_trial(command, bench, study, tmp_path):
    session = bench.begin(short_protocol(2, wait_for_key=False, rest_s=0.1))
    while len(bench.saved) < 2:
        bench.step()
    session.stop()
    assert command("events", study.path, "--out", tmp_path / "o")[0] == 0
    for trial, recording in enumerate(read_recordings(study.path), 1):
        name = f"{study.path.name}_trial-{trial}"
        assert len(pd.read_csv(tmp_path / "o" / f"{name}.csv")) == len(recording.time_s)
        assert "\tsimulated\n" in (tmp_path / "o" / f"{name}.events.tsv").read_text()


@needs_data
@pytest.mark.parametrize("method", ["learned", "shape"])
def test_a_retrained_model_follows_the_users_labels(command, tmp_path, monkeypatch, method):
    monkeypatch.setattr(event_training, "SIMULATED_TRIALS", 0)
    for module in (training, shape_training):
        monkeypatch.setattr(module, "COPIES", 1)
    rows = pd.read_csv(DATA / "lund2013" / "s27_video_triple-jump_UL27.csv.gz")
    rows["Mine"] = rows.label_RA.replace({"fixation": "Pursuit", "pursuit": "fixation"})
    rows.to_csv(source := tmp_path / "own.csv", sep=";", decimal=",")
    chosen, model = ("--method", method), tmp_path / "own.npz"
    assert command("train-events", source, "--labels", "Mine", *chosen, "--out", model)[0] == 0
    command("events", source, *chosen, "--set", f"model_file={model}", "--out", tmp_path / "o")
    pursuit = pd.read_csv(tmp_path / "o/own.csv").label == "pursuit"
    # The shipped models find most of the coder's pursuit, and this one must do the opposite.
    assert (
        pursuit[rows.label_RA == "fixation"].mean() > 2 * pursuit[rows.label_RA == "pursuit"].mean()
    )


@pytest.mark.parametrize(
    ("heading", "label", "cause"),
    [
        ("coder", "pso", "--labels"),
        ("label", "glide", "line 2: 'glide'"),
        ("label", "", "labelled"),
    ],
)
def test_training_names_what_is_wrong_with_the_labels(command, tmp_path, heading, label, cause):
    rows = "".join(f"{row / 50},1,{label}\n" for row in range(50))
    (tmp_path / "a.csv").write_text(f"time_s,gaze_x_deg,{heading}\n{rows}")
    status, _, err = command("train-events", tmp_path / "a.csv", "--out", tmp_path / "a.npz")
    assert (status, cause in err, (tmp_path / "a.npz").exists()) == (1, True, False)
