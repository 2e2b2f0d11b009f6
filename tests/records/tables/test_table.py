import gzip
import math
import subprocess
import sys

import numpy as np
import pytest
from exchange_files import read_content
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from shared_data import DATA, needs_data

from pursuitlab.records.errors import GeometryNeededError, PursuitLabError
from pursuitlab.records.formats import rows
from pursuitlab.records.reading import read_file
from pursuitlab.records.screen import Screen
from pursuitlab.records.tables import document
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.recording_table import write_table

SCREEN = Screen(width_cm=53, height_cm=30, width_px=1920, height_px=1080, distance_cm=60)
HEADER = "time_s,target_x_deg,gaze_x_deg\n"
CLEAN = HEADER + "10.5,1.25,-1.5\n11,2,\n11.5,3,2.125\n"
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "a.csv"


def read(path, content, screen=None):
    return read_content(path, content, screen)


def with_notes(*notes):
    lines = CLEAN.splitlines()
    return "".join(f"{line},{note}\n" for line, note in zip(lines, ("note", *notes), strict=True))


SPELLINGS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace("2,\n", "2,NA\n").replace(",", " "),
    "quoted decimal commas": HEADER + '"10,5","1,25","-1,5"\n11,2,\n"11,5",3,"2,125"\n',
    "padded": CLEAN.replace(",", " , "),
    "typographic minus": CLEAN.replace("-", "−"),
    "spelled header": CLEAN.replace(HEADER, "Time (s),TARGET_X_DEG,Gaze X [deg]\n"),
    "title": "Visit 2\n\n# columns: time_s and gaze_x_deg\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n  \n# paused\n"),
    "milliseconds": "time_ms;target_x_deg;gaze_x_deg\n10.500;1,25;-1,5\n11 000;2;\n11500;3;2,125\n",
    "grouped": 'time_ms,target_x_deg,gaze_x_deg\n"10,500",1.25,-1.5\n11000,2,\n11500,3,2.125\n',
    "latin-1 note": with_notes("öga", "", "").encode("latin-1") + b"# \xe5\n",
    "note of two lines": with_notes('"one,\ntwo"', '5" off', ""),
} | {f"missing as {w}": CLEAN.replace("2,\n", f"2,{w}\n") for w in ("NaN", "#N/A", "Null", ".")}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_recording(path, content):
    (recording,) = read(path, content)
    assert (recording.source, recording.trial, recording.status) == (str(path), None, "complete")
    assert_array_equal(recording.time_s, [10.5, 11, 11.5])
    assert_array_equal(recording.gaze_deg.T, [[-1.5, np.nan, 2.125], [np.nan] * 3])
    assert_array_equal(recording.target.position_deg.T, [[1.25, 2, 3], [np.nan] * 3])


FAULTS = {
    "empty": ("", "not a recording table"),
    "binary": (bytes(range(256)), "not a recording table"),
    "header only": (HEADER, "no samples"),
    "header only, with trials": ("trial;time_s;gaze_x_deg", "no samples"),
    "no time unit": ("time,gaze_x_deg\n0,1\n", "time needs a known unit: time_s or time_ms"),
    "no unit": ("time_s,gaze_x_deg,target_x\n0,1,2\n", "target_x needs a known unit"),
    "other unit": ("time_s,gaze_x_rad\n0,1\n", "gaze_x_rad needs a known unit"),
    "two columns": ("time_s,gaze_x_deg,Gaze_X_deg\n0,1,2\n", "more than one column gaze_x_deg"),
    "word": ("Title\n" + HEADER + "\n# c\n0,1,1\n1,1,blink\n", "line 6: gaze_x_deg is 'blink'"),
    "mixed marks": ("time_s;gaze_x_deg\n0;0.5\n1;1,25\n", "line 3: .*decimal"),
    "comma or thousands": ("time_ms\tgaze_x_px\n0\t960\n4\t1,020\n", "line 3: .*'1,020'.*decimal"),
    "point or thousands": ("time_ms;gaze_x_px\n0;960\n4;1.020\n", "line 3: .*'1.020'.*decimal"),
    "unquoted decimal commas": (HEADER + "0,5,1,5,2,5\n", "line 2: 6 cells"),
    "short row": (HEADER + "0,1\n1,1,1\n", "line 2: 2 cells"),
    "repeated time": (CLEAN + "\n11.5,1,1\n", "line 6: the time repeats that of line 4"),
    "backward time": (CLEAN + "0,1,1\n", "line 5: the time is earlier.*trial column"),
    "no time": (CLEAN + ",1,1\n", "line 5: the time is missing"),
    "no trial": ("trial,time_s,gaze_x_deg\n1,0,1\n,1,1\n", "line 3: the trial is missing"),
    "infinity": (CLEAN + "inf,1,1\n", "line 5: time_s is inf"),
    "pixels as degrees": (CLEAN + "12,1,960\n", "line 5: gaze_x_deg is 960, outside ±90"),
    "open quote": (with_notes('"a', "", ""), "line 2: a quotation mark"),
    "two stray quotes": (with_notes('"a', 'b"', ""), "line 2: a quotation mark"),
    "endless row": (CLEAN + "1" * 5_000_000 + "\n", "longer than 2 MB"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-10], "damaged or cut short"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_with_its_file(path, content, message):
    with pytest.raises(PursuitLabError, match=rf"a\.csv.*{message}"):
        read(path, content, SCREEN)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PursuitLabError, match=r"b\.csv: cannot be read"):
        read_file(tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("limit", "pack"),
    [
        ("MAX_BYTES", bytes),
        ("MAX_BYTES", gzip.compress),
        ("MAX_LINES", bytes),
        ("MAX_TRIALS", bytes),
    ],
)
def test_limits_are_enforced(path, monkeypatch, limit, pack):
    monkeypatch.setattr(
        rows if limit == "MAX_TRIALS" else document, limit, 200 if limit == "MAX_BYTES" else 2
    )
    with pytest.raises(PursuitLabError, match="Split the file"):
        read(path, pack(b"trial,time_s,gaze_x_deg\n1,0,0\n2,0,0\n3,0,0\n" + b"\n" * 1000))


def test_pixels_run_from_the_top_left_and_centimetres_from_the_centre(path):
    (recording,) = read(path, "time_s,gaze_x_px,gaze_y_px,target_y_cm\n0,1920,0,-60\n", SCREEN)
    corner_deg = [math.degrees(math.atan(cm / 60)) for cm in (26.5, 15)]
    assert_allclose(recording.gaze_deg, [corner_deg])
    assert_allclose(recording.target.position_deg, [[np.nan, -45]])


@pytest.mark.parametrize("unit", ["px", "cm"])
def test_geometry_is_asked_for_and_never_assumed(path, unit):
    with pytest.raises(GeometryNeededError, match="--distance 60"):
        read(path, f"time_s,gaze_x_{unit}\n0,1\n")


def test_degrees_are_preferred_and_need_no_geometry(path):
    (recording,) = read(path, "time_s,gaze_x_px,gaze_x_deg\n0,1,2\n")
    assert recording.gaze_deg[0, 0] == 2
    assert recording.target is None


@pytest.mark.parametrize(
    ("gaze", "eyes", "x_deg"), [("", ["left", "right"], 2), ("7", ["gaze"], 7)]
)
def test_the_two_eyes_stand_in_for_an_empty_gaze(path, gaze, eyes, x_deg):
    (recording,) = read(path, f"time_s,left_x_deg,right_x_deg,gaze_x_deg\n0,1,3,{gaze}\n")
    assert (list(recording.eyes_deg), recording.gaze_deg[0, 0]) == (eyes, x_deg)


def test_trials_keep_their_names_and_order_and_only_the_cut_one_is_interrupted(path):
    recordings = read(path, "trial,time_s,gaze_x_deg\nb,0,1\nb ,1,2\n\n2.0,0,3\n2,1,4\n2,2")
    assert [(r.trial, r.gaze_deg[:, 0].tolist(), r.status) for r in recordings] == [
        ("b", [1, 2], "complete"),
        ("2", [3, 4], "interrupted"),
    ]


@pytest.mark.parametrize("mark", [".", ","])
def test_trials_and_lines_hold_across_the_parsers_blocks(path, mark):
    rows = "".join(f"{i // 50_000};{i}{mark}5;{i % 80}\n" for i in range(150_000))
    recordings = read(path, "trial;time_s;gaze_x_deg\n" + rows)
    assert [(r.trial, r.time_s[0]) for r in recordings] == [
        (str(i), i * 5e4 + 0.5) for i in range(3)
    ]
    with pytest.raises(PursuitLabError, match="line 150003: gaze_x_deg is 'x'"):
        read(path, "trial;time_s;gaze_x_deg\n" + rows + "# c\n3;0;x\n")


@given(
    arrays(float, (3, 9, 2), elements=st.floats(-90, 90) | st.just(np.nan)),
    st.floats(-1e9, 2e9),
    st.sampled_from(["w.csv", "w.csv.gz"]),
)
def test_a_written_table_reads_back_exactly(path, points_deg, start_s, name):
    time_s, (target_deg, left_deg, right_deg) = start_s + np.arange(9) / 600, points_deg
    target_deg[0] = 0
    eyes_deg = {"left": left_deg, "right": right_deg}
    write_table(path.with_name(name), time_s, target_deg=target_deg, eyes_deg=eyes_deg)
    (recording,) = read_file(path.with_name(name))
    assert_array_equal(recording.time_s, time_s)
    assert_array_equal([recording.target.position_deg, *recording.eyes_deg.values()], points_deg)


@given(st.text('0123456789.,;-e"# \t\r\nx\0é', max_size=40), st.sampled_from(",;\t"))
def test_any_rows_give_recordings_or_a_message(path, rows, separator):
    try:
        recordings = read(path, separator.join(["trial", "time_s", "gaze_x_deg\n"]) + rows)
    except PursuitLabError:
        return
    assert all((np.diff(recording.time_s) > 0).all() for recording in recordings)


def test_a_stimulus_is_a_table_without_gaze(path):
    write_table(path, np.array([0, 0.5]), target_deg=np.array([[1, np.nan], [2.5, 3]]))
    assert path.read_text() == "time_s,target_x_deg,target_y_deg\n0,1,\n0.5,2.5,3\n"
    assert read_file(path)[0].eyes_deg == {}


@pytest.mark.parametrize("name", ["", "absent/a.csv"])
def test_an_unwritable_place_is_named(tmp_path, name):
    with pytest.raises(PursuitLabError, match="cannot be written"):
        write_table(tmp_path / name, np.zeros(1), target_deg=np.zeros((1, 2)))


def test_reading_does_not_import_pandas(path):
    path.write_text("trial,time_s,gaze_x_deg\n1,0,\n")
    script = (
        "import sys, pathlib; from pursuitlab.records.reading import read_file;"
        "read_file(pathlib.Path(sys.argv[1])); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 0


@needs_data
@pytest.mark.parametrize("folder", ["random-walk", "sine", "step-ramp"])
def test_real_recordings_agree_with_pandas(folder):
    import pandas as pd

    for file in sorted((DATA / folder).glob("*.csv*")):
        recordings, expected = read_file(file, SCREEN), pd.read_csv(file)
        assert_allclose(np.concatenate([r.time_s for r in recordings]), expected["time_s"])
        eye = "left" if folder == "sine" else "gaze"
        x_deg = np.concatenate([r.eyes_deg[eye][:, 0] for r in recordings])
        if folder == "sine":
            assert_allclose(960 + np.tan(np.radians(x_deg)) * 60 * 1920 / 53, expected["left_x_px"])
        else:
            assert_allclose(x_deg, expected["gaze_x_deg"])
    assert len(recordings) == (30 if folder == "step-ramp" else 1)


def test_an_eyes_column_in_another_unit_is_ignored_beside_the_gaze(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,gaze_x_deg,left_x_mm,right_x\n0,1,-31,9\n1,2,-32,9\n")
    [recording] = read_file(tmp_path / "a.csv")
    assert recording.gaze_deg[:, 0].tolist() == [1, 2]


@pytest.mark.parametrize("size", range(5, 12))
def test_text_is_the_same_wherever_its_pieces_part(tmp_path, monkeypatch, size):
    monkeypatch.setattr("pursuitlab.records.tables.document.BLOCK_BYTES", size)
    (tmp_path / "a").write_bytes("\ufeffab\ncd\r\nef\ngh\rij\nå€\nkl\nmn\r\nop\n".encode())
    text = b"".join(block for _, block in Document(tmp_path / "a").blocks())
    assert text.decode() == "ab\ncd\nef\ngh\nij\nå€\nkl\nmn\nop\n"
