import gzip
import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from shared_data import DATA, needs_data
from vendor_samples import DEG, SCREEN, X_PX, Y_PX, asc, openbci

from pursuitlab.app.cli.options import reading_of
from pursuitlab.app.cli.parser import parse
from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.records.errors import MappingNeededError, PursuitLabError
from pursuitlab.records.reading import ColumnMapping, Reading, preview_columns, read_file
from pursuitlab.records.sources import read_recordings, study_folder
from pursuitlab.records.tables import document
from pursuitlab.records.tables.recording_table import write_table

GEOMETRY = ["--screen", "48x27", "--resolution", "1920x1080", "--distance", "60"]
COLUMNS = {"time": "Zeit", "time_unit": "us", "gaze_x": 'Blick "X"', "gaze_y": "Höhe", "lost": [-1]}
SCALES = {
    ("px", "top_left"): (X_PX, Y_PX),
    ("px", "centre_y_down"): (X_PX - 960, Y_PX - 540),
    ("fraction", "bottom_left"): (X_PX / 1920, 1 - Y_PX / 1080),
    ("mm", "top_left"): (X_PX / 4, Y_PX / 4),
    ("cm", "centre"): ((X_PX - 960) / 40, (540 - Y_PX) / 40),
    ("rad", "centre"): np.radians(DEG.T),
}


def frame(x, y):
    table = pd.DataFrame({"Zeit": 4000 * np.arange(30), 'Blick "X"': x, "Höhe": y, "Note": "a"})
    table.iloc[3, 1:3] = -1
    return table


def read_with(path, *options):
    return read_file(path, reading_of(parse(["analyse", str(path), *map(str, options)])))


@pytest.mark.parametrize(("unit", "origin"), SCALES)
def test_a_saved_mapping_reads_each_unit_and_origin(tmp_path, unit, origin):
    frame(*SCALES[unit, origin]).to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    ColumnMapping(**COLUMNS, unit=unit, origin=origin).save(tmp_path / "m.toml")
    (recording,) = read_with(tmp_path / "a.csv", "--mapping", tmp_path / "m.toml", *GEOMETRY)
    assert_allclose(recording.gaze_deg, DEG, atol=1e-9)
    assert recording.rate_hz == pytest.approx(250)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_an_unknown_table_offers_its_columns_and_is_read_by_them(tmp_path, kind):
    path, table = tmp_path / f"a.{kind}", frame(X_PX, Y_PX)
    getattr(table, f"to_{kind.replace('xlsx', 'excel')}")(path, index=False)
    with pytest.raises(MappingNeededError, match="--mapping") as caught:
        read_file(path)
    assert caught.value.columns == list(table)
    preview = preview_columns(path, rows=2)
    assert list(preview) == list(table)[:3]
    assert_array_equal(preview["Höhe"], Y_PX[:2])
    mapping, told = ColumnMapping(**COLUMNS, unit="px", origin="top_left"), []
    (recording,) = read_file(path, Reading(geometry=SCREEN, mapping=mapping), told.append)
    assert_allclose(recording.gaze_deg, DEG)
    assert (sorted(told), told[-1]) == (told, 1)


def test_a_table_without_a_header_has_numbered_columns_and_validity(tmp_path):
    (tmp_path / "a").write_text("0 1.5 0\n1 0 0\n2 9 4\n")
    names = {"time": "Column 1", "gaze_x": "column 2", "gaze_validity": "column 3"}
    mapping = ColumnMapping(**names, time_unit="s", unit="deg", origin="centre", valid="0, 1")
    (recording,) = read_file(tmp_path / "a", Reading(mapping=mapping))
    assert_array_equal(recording.gaze_deg[:, 0], [1.5, 0, np.nan])


def test_a_mapping_never_assumes_a_unit(tmp_path):
    (tmp_path / "m").write_text('time = "t"\ngaze_x = "x"')
    with pytest.raises(PursuitLabError, match=r"time_unit: .* unit: .* origin: "):
        ColumnMapping.load(tmp_path / "m")


def test_a_second_file_gives_the_target_from_a_message_on(tmp_path):
    (tmp_path / "a").write_text(asc(inside="MSG\t1020 go"))
    write_table(tmp_path / "t", np.array([0, 0.02]), target_deg=np.array([[0.0, 1], [4, 1]]))
    options = [tmp_path / "a", *GEOMETRY, "--target-file", tmp_path / "t"]
    (recording,) = read_with(*options, "--target-on", "go")
    assert_allclose(recording.target.at(np.array([1.01, 1.03, 1.05]))[:, 0], [np.nan, 2, np.nan])
    with pytest.raises(PursuitLabError, match="--target-start"):
        read_with(*options)


def test_a_stimulus_starts_when_told_and_its_reading_can_be_sent(tmp_path):
    time_s = 100 + np.arange(500) / 100
    write_table(tmp_path / "a", time_s, eyes_deg={"gaze": np.zeros((500, 2))})
    reading = reading_of(parse(["analyse", "a", "--stimulus=thesis-slow", "--target-start=-1"]))
    assert {reading: 1}[pickle.loads(pickle.dumps(reading))]
    (recording,) = read_recordings(tmp_path / "a", reading)
    shown_deg = design(PRESETS["thesis-slow"]).position_deg(time_s - 99)
    assert_allclose(recording.target.at(time_s), shown_deg, atol=0.005)


def test_logged_positions_are_frames_when_close_and_steps_when_apart(tmp_path):
    rows = {10: "POS (0; 0)", 11: "POS (2; -1)", 60: "POS (5; 5)", 80: "off"}
    lines = "".join(f"{i / 100},0,{rows.get(i, '')}\n" for i in range(100))
    (tmp_path / "a").write_text("time_s,gaze_x_deg,message\n" + lines)
    rule = ["--target-position", "POS ({x_deg}; {y_deg})", "--target-off", "off"]
    (recording,) = read_with(tmp_path / "a", *rule, "--target-rest", "centre")
    at_deg = recording.target.at(np.array([0, 0.105, 0.59, 0.7, 0.9]))
    assert_allclose(at_deg, [[0, 0], [1, -0.5], [2, -1], [5, 5], [0, 0]])
    with pytest.raises(PursuitLabError, match="same unit"):
        read_with(tmp_path / "a", "--target-position", "POS ({x}")


@needs_data
def test_real_eyes_land_on_the_target_that_the_messages_give():
    rule = ["--target-position", "TRIAL_VAR t_x {x_px}", "--target-on", "Target_display"]
    for r in read_with(DATA / "vendor/eyelink-mono500.asc.gz", *GEOMETRY[:2], *GEOMETRY[4:], *rule):
        (target_deg, _), (gaze_deg, _) = r.target.position_deg[-1], r.gaze_deg[-1]
        assert abs(target_deg) > 10
        assert gaze_deg == pytest.approx(target_deg, rel=0.2)


def test_eog_takes_its_scale_from_steps_between_known_points(tmp_path):
    time_s, points_deg = np.arange(4500) / 250, np.tile([0.0, 10, 0, -10], 3)
    eye_deg = points_deg[(np.maximum(time_s - 0.2, 0) / 1.5).astype(int)]
    noise_uv = np.random.default_rng(1).normal(0, 1, 4500)
    eye_deg = np.convolve(eye_deg, np.ones(9) / 9, "same")
    (tmp_path / "a").write_text(openbci(3000 - 15 * eye_deg + noise_uv))
    target_deg = np.column_stack([points_deg[(time_s / 1.5).astype(int)], 0 * time_s])
    write_table(tmp_path / "t", time_s, target_deg=target_deg)
    options = ["--eog-channels", "2", "--eog-calibration", tmp_path / "a", tmp_path / "t"]
    (recording,) = read_with(tmp_path / "a", *options, "--target-file", tmp_path / "t")
    assert np.nanmedian(np.abs(recording.gaze_deg[:, 0] - eye_deg)) < 0.3


def workbook_of(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", content)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, workbook_of])
def test_a_small_file_that_unpacks_to_far_more_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(document, "BLOCK_BYTES", 100_000)
    (tmp_path / "a").write_bytes(pack(b"time_s,gaze_x_deg\n" + b"0,0\n" * 10**6))
    with pytest.raises(PursuitLabError, match="200 times its size"):
        read_file(tmp_path / "a")


def test_a_bids_folder_is_no_study(tmp_path):
    assert study_folder(tmp_path) == tmp_path
    (tmp_path / "dataset_description.json").write_text("{}")
    assert study_folder(tmp_path) is None


def test_a_change_to_samples_that_were_read_is_not_read_again(tmp_path):
    write_table(path := tmp_path / "a.csv", np.arange(30) / 250, eyes_deg={"gaze": DEG})
    read_recordings(path)[0].eyes_deg["gaze"][:] = 0
    assert_array_equal(read_recordings(path)[0].gaze_deg, DEG)


def test_an_exported_table_stays_marked_when_its_times_are_made_milliseconds(tmp_path):
    (path := tmp_path / "a.csv").write_text("time_ms,gaze_x_deg,origin\n0,1,simulated\n4,2,\n")
    assert read_file(path)[0].origin == "simulated"
