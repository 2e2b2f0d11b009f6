import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import CancelledError
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exchange_files import DELAY_S, GAIN, assert_same, contents, record_trial, write_follower

from pursuitlab.analysis.tasks.table import TASKS
from pursuitlab.app import api
from pursuitlab.app.exchange.data_dictionary import UNDESCRIBED
from pursuitlab.app.exchange.exporting import export_study
from pursuitlab.app.exchange.importing import import_sources
from pursuitlab.app.exchange.results_table import tabulate
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.sources import RecordingFile, read_recordings
from pursuitlab.records.study import Study
from pursuitlab.records.tables.recording_table import write_table
from pursuitlab.records.visit import VisitNotes

FORMULA, EPOCH_S = "=1+1;@A1/../é", 1_700_000_000
OUTS = {"table": "out.csv", "samples": "out", "bids": "out"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Two simulated trials, and a real tracker's file with a name, a note and a date in it."""
    folder = tmp_path_factory.mktemp("Secret home")
    file = write_follower(folder / "Secret person.csv", 5, start_s=EPOCH_S)
    lines = file.read_text().splitlines()
    file.write_text(
        "".join(f"{t},{'Secret word' if n else 'message'}\n" for n, t in enumerate(lines))
    )
    with Study(folder / "study", writable=True) as study:
        study.save_subject(Subject(code=FORMULA, birth_year=1970, sex="female", group="-x"))
        visit = study.start_visit(FORMULA, VisitNotes(dbs="on", text="Secret visit"))
        record_trial(study, visit, 1)
        record_trial(study, visit, 2, interruption="Secret cause")
        study.exclude(2, "Secret reason")
        study.add_correction(1, 1.0, 1.2, "saccade")
        import_sources(file, study, "S2")
    export_study(folder / "study", "table", folder / "first.csv")
    return folder / "study"


@pytest.fixture(scope="module")
def bids(source, tmp_path_factory):
    out = tmp_path_factory.mktemp("bids") / "set"
    return export_study(source, "bids", out, notes=True, dates=True).path


def text_of(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    unpacked = [
        gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
    ]
    return b"\n".join([*unpacked, *(p.name.encode() for p in files)]).decode()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_has_a_described_row_for_each_trial(command, source, tmp_path, suffix):
    out = tmp_path / f"results.{suffix}"
    assert (
        command("export", source, "--format", "table", "--out", out, "--notes", "--dates")[0] == 0
    )
    table = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[suffix](out)
    is_book, apart = suffix == "xlsx", next(tmp_path.glob("results.*dictionary.csv"), None)
    dictionary = pd.read_excel(out, "dictionary") if is_book else pd.read_csv(apart)
    assert list(dictionary["column"]) == list(table)
    assert not dictionary["description"].str.contains(UNDESCRIBED, case=False).any()
    assert list(table["dbs"][:2]) == ["on", "on"]
    assert list(table["origin"]) == ["simulated", "simulated", "measured"]
    assert list(table["excluded"]) == [False, True, False]
    assert list(table["x_position_gain"]) == pytest.approx([GAIN] * 3, abs=0.02)
    assert table["y_delay_s"][2] == pytest.approx(DELAY_S, abs=0.003)
    with Study(source) as study:
        low, high = study.summary(3)["axes"]["y"]["models"]["gain_delay"]["intervals"]["gain"]
    ends = table.loc[2, ["y_gain_delay_gain_low", "y_gain_delay_gain_high"]]
    assert list(ends) == pytest.approx([low, high], rel=1e-12)


def test_each_task_has_columns_of_its_own_in_the_stored_unit(source):
    with Study(source) as study:
        summary = study.summary(1)
    trials = [
        ({}, summary | {"task": summary["task"] | {"name": name, "measures": measures}})
        for name, task in TASKS.items()
        if (measures := dict.fromkeys(task.measures, 0.5))
    ]
    results, dictionary = tabulate(trials)
    units = {row["column"]: row["unit"] for row in dictionary.rows}
    assert [r.get("prosaccade_horizontal_latency_s") for r in results.rows].count(0.5) == 1
    assert units["prosaccade_horizontal_latency_s"] == "s"
    assert not {"ms", "%"} & set(units.values())


def test_no_cell_can_become_a_formula(source, bids, tmp_path):
    for name in ("t.csv", "t.xlsx", "t.parquet"):
        export_study(source, "table", tmp_path / name)
    for path in (tmp_path / "t.csv", bids / "participants.tsv", *bids.rglob("results.tsv")):
        for separator in ",;\t":
            rows = csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=separator)
            assert not [cell for row in rows for cell in row if re.match(r"[=@+]|-x", cell)]
    cell = openpyxl.load_workbook(tmp_path / "t.xlsx")["results"]["B2"]
    assert (cell.value, cell.data_type, cell.quotePrefix) == (FORMULA, "s", True)


@pytest.mark.parametrize("kind", OUTS)
def test_notes_and_dates_are_left_out_unless_asked_for(source, tmp_path, kind):
    texts = {}
    for wish in ("nothing", "notes", "dates"):
        (tmp_path / wish).mkdir()
        options = {"notes": wish == "notes", "dates": wish == "dates"}
        export_study(source, kind, tmp_path / wish / OUTS[kind], **options)
        texts[wish] = text_of(tmp_path / wish)
    dated = re.compile(rf"{date.today().year}-\d\d-|(?<![\d.]){EPOCH_S // 10}\d")
    assert ["Secret" in text for text in texts.values()] == [False, True, False]
    assert [bool(dated.search(text)) for text in texts.values()] == [False, False, True]
    if sys.platform != "win32":
        assert not [p for p in (tmp_path / "notes").rglob("*") if p.stat().st_mode & 0o077]


def test_samples_and_bids_read_back_to_the_very_same_recordings(source, bids, tmp_path):
    export_study(source, "samples", tmp_path, notes=True, dates=True)
    tables = [read_recordings(path)[0] for path in tmp_path.glob("*.csv")]
    originals = read_recordings(source)
    for copies in (tables, read_recordings(bids)):
        copies.sort(key=lambda r: (r.subject != FORMULA, r.status))
        for copy, original in zip(copies, originals, strict=True):
            assert_same(copy, original)
            assert copy.subject == original.subject


def test_an_export_is_known_to_its_study_and_stays_simulated_in_another(source, tmp_path):
    home = shutil.copytree(source, tmp_path / "home")
    export_study(home, "bids", tmp_path / "bids")
    assert sorted(import_sources(tmp_path / "bids", home)[0].known) == [1, 2, 3]
    with Study(home) as study:
        assert str(tmp_path / "bids") in str(study.foresee_erasure("S2").leftovers)
    import_sources(tmp_path / "bids", tmp_path / "away")
    with Study(tmp_path / "away") as away:
        listed = sorted((e.subject, e.origin, bool(e.excluded)) for e in away.trials())
    assert listed == [
        (FORMULA, "simulated", False),
        (FORMULA, "simulated", True),
        ("S2", "measured", False),
    ]


def test_a_table_keeps_its_marks_without_its_sidecar_and_its_edits_with_it(source, tmp_path):
    export_study(source, "samples", tmp_path)
    (path,) = tmp_path.glob("*trial-002*.csv")
    table = pd.read_csv(path)
    table.assign(target_x_deg=1.0).to_csv(path, index=False)
    table.to_csv(tmp_path / "moved.csv", sep=";", decimal=",", index=False)
    assert np.all(read_recordings(path)[0].target.position_deg[:, 0] == 1)
    (moved,) = read_recordings(tmp_path / "moved.csv")
    assert (moved.origin, moved.status) == ("simulated", "interrupted")


def test_a_users_own_origin_and_status_columns_are_no_marks(tmp_path):
    rows = [f"{time_s},1,not simulated,uninterrupted\n" for time_s in range(3)]
    (tmp_path / "own.csv").write_text("".join(["time_s,gaze_x_deg,origin,status\n", *rows]))
    [recording] = read_recordings(tmp_path / "own.csv")
    assert (recording.origin, recording.status) == ("measured", "complete")


def test_bids_passes_the_official_validator(bids, tmp_path):
    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    words, home = (
        [validator, bids, "--json"],
        {"DENO_DIR": str(tmp_path), "DENO_NO_UPDATE_CHECK": "1"},
    )
    ran = subprocess.run(words, capture_output=True, env=os.environ | home, check=False)
    report = json.loads(ran.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert (ran.returncode, len(report["summary"]["subjects"])) == (0, 2)


def test_bids_has_the_keys_and_the_regular_rate_that_the_validator_overlooks(bids):
    (path,) = bids.glob("sub-*/*/beh/*_acq-simulated_run-001_recording-eye2_physio.json")
    keys = json.loads(path.read_text())
    assert (keys["PhysioType"], keys["RecordedEye"]) == ("eyetrack", "right")
    assert keys["x_coordinate"]["Units"] == keys["y_coordinate"]["Units"] == "deg"
    shown = json.loads(next(path.parent.glob("*run-001_events.json")).read_text())
    screen = [
        shown["StimulusPresentation"][f"Screen{k}"] for k in ("Size", "Resolution", "Distance")
    ]
    assert screen == [[0.53, 0.3], [1920, 1080], 0.6]
    samples = pd.read_csv(path.with_suffix(".tsv.gz"), sep="\t", names=keys["Columns"])
    assert np.diff(samples["timestamp"]) == pytest.approx(1 / keys["SamplingFrequency"])
    assert samples["x_coordinate"].isna().sum() == 40 + 5
    events = pd.read_csv(str(path).replace(".json", "events.tsv.gz"), sep="\t", header=None)
    onset_s, duration_s = events[events[2] == "blink"].to_numpy()[0, :2]
    assert (onset_s, duration_s) == pytest.approx((2.0, 0.16), abs=0.15)
    assert len(list(bids.glob("derivatives/pursuitlab/sub-*/*/beh/*_desc-fits_physio.tsv.gz"))) == 3


@pytest.mark.parametrize("kind", OUTS)
def test_nothing_is_overwritten_and_nothing_is_left_half_written(command, source, tmp_path, kind):
    def cancel(stage, fraction):
        if stage == "Writing" and fraction > 0.5:
            raise CancelledError

    out = tmp_path / OUTS[kind]
    with pytest.raises(CancelledError):
        export_study(source, kind, out, progress=cancel)
    assert not list(tmp_path.iterdir())
    theirs = out if kind == "table" else out / "theirs.txt"
    theirs.parent.mkdir(exist_ok=True)
    theirs.write_text("keep")
    before, words = contents(tmp_path), ("export", source, "--format", kind, "--out", out)
    status, _, errors = command(*words)
    assert (status, "exists" in errors, contents(tmp_path)) == (1, True, before)
    command(*words, "--overwrite")
    assert (theirs.read_text("utf-8") == "keep") == (kind != "table")


def test_results_are_computed_while_another_program_holds_the_study(study, tmp_path):
    with pytest.raises(PursuitLabError, match="no trials"):
        api.study_frame(study)
    record_trial(study, study.start_visit("S1"), 1)
    assert api.study_frame(study.path)["x_position_gain"][0] == pytest.approx(GAIN, abs=0.02)
    assert study.summary(1) is None


def test_a_folder_of_samples_is_a_source_with_its_subjects_and_visits(source, command, tmp_path):
    folder = export_study(source, "samples", tmp_path / "samples").path
    status, out, _ = command("analyse", folder, "--json", "--set", "models=gain_delay")
    found = {trial["trial"][-13:]: trial for trial in json.loads(out)}
    assert (status, len(found)) == (0, 3)
    assert found["-02_trial-003"]["subject"] == "S2"
    assert found["-02_trial-003"]["axes"]["x"]["delay_s"] == pytest.approx(DELAY_S, abs=0.005)
    assert sorted(entry.visit for entry in RecordingFile(folder).trials()) == [1, 1, 2]
    assert import_sources(folder, tmp_path / "again")[0].added == (1, 2, 3)
    with Study(tmp_path / "again") as again:
        assert sorted(visit.subject for visit in again.visits()) == [FORMULA, "S2"]


def test_the_times_of_a_tasks_rows_give_no_date_away(tmp_path):
    time_s = np.arange(720) / 120
    sine_deg = np.column_stack([10 * np.sin(0.8 * np.pi * time_s), 0 * time_s])
    file = tmp_path / "sine.csv"
    write_table(file, EPOCH_S + time_s, target_deg=sine_deg, eyes_deg={"gaze": 0.9 * sine_deg})
    import_sources(file, tmp_path / "study", "S1")
    out = export_study(tmp_path / "study", "bids", tmp_path / "bids").path
    rows = json.loads(next(out.rglob("*fits_beh.json")).read_text())["task"]["rows"]
    assert 0 < rows[0]["time_s"] < rows[0]["end_s"] < 6
    assert not re.search(rf"(?<![\d.]){EPOCH_S // 10}\d", text_of(out))
