import gzip
import re

import numpy as np
import pytest
from exchange_files import read_content
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from shared_data import DATA, needs_data
from vendor_samples import DEG, SCREEN, asc, openbci, pro_lab, sdk_dump, smart_eye, studio_2

from pursuitlab.records.eog.conversion import Amplifier, EogScale
from pursuitlab.records.errors import GeometryNeededError, PursuitLabError
from pursuitlab.records.reading import EogChannels, Geometry, Reading, read_file
from pursuitlab.records.tables import document

SCALE = EogScale(amplifier=Amplifier(), deg_per_uv=((0.1, 0), None))
READING = Reading(geometry=SCREEN, eog=EogChannels(horizontal=2, scale=SCALE))
FILES = {
    "asc": (asc(), 500),
    "asc, both eyes": (asc("LEFT\tRIGHT", 1000), 1000),
    "asc, 2000 Hz": (asc(rate_hz=2000), 2000),
    "asc, remote": (asc(rate_hz=250, tail="... \t 4717.0\t 2908.0\t  611.2 ......"), 250),
    "asc, ragged": (asc().replace("\t...\n", "\t127.0\t...\n", 2), 500),
    "asc, spaces": (asc().replace("\t", " "), 500),
    "asc, numbers for lost": (asc().replace("   .\t", "-32768.0\t"), 500),
    "pro lab": (pro_lab(), 120),
    "pro lab, named unit": (pro_lab(unit=" [μs]"), 120),
    "pro lab, ms": (pro_lab(per_s=1e3), 120),
    "pro lab, ms at 1200 Hz": (pro_lab(1200, 1e3, " [ms]"), 1200),
    "pro lab, ms alone at 1200 Hz": (pro_lab(1200, 1e3, device=False), 1200),
    "pro lab, decimal commas": (pro_lab().replace(".", ","), 120),
    "studio 2": (studio_2(), 50),
    "sdk": (sdk_dump(), 100),
    "smart eye": (smart_eye(), 100),
}
PACKINGS = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("vendors") / "export"


def read(path, content, reading=READING):
    return read_content(path, content, reading)


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
@pytest.mark.parametrize(("content", "rate_hz"), FILES.values(), ids=FILES)
def test_each_format_gives_the_gaze_that_was_written(path, content, rate_hz, pack):
    (recording,) = read(path, pack(content))
    assert_allclose(recording.gaze_deg, DEG, atol=1e-6)
    assert_allclose(np.diff(recording.time_s), 1 / rate_hz, rtol=0.01)
    assert recording.status == "complete"


@pytest.mark.parametrize("name", FILES)
def test_the_size_of_blocks_changes_nothing(path, monkeypatch, name):
    monkeypatch.setattr(document, "BLOCK_BYTES", 400)
    assert_allclose(read(path, FILES[name][0])[0].gaze_deg, DEG, atol=1e-6)


@pytest.mark.parametrize("content", [pro_lab(), sdk_dump()], ids=["pro lab", "sdk"])
def test_tobii_files_give_their_own_screen_and_eye_positions(path, content):
    (recording,) = read(path, content, None)
    assert_allclose(recording.gaze_deg, DEG, atol=1e-6)
    assert_allclose(recording.eye_positions_mm["left"][0], [-30, 100, 600], atol=1e-6)
    (nearer,) = read(path, content, Reading(geometry=Geometry(distance_cm=30)))
    assert_allclose(np.tan(np.radians(nearer.gaze_deg)), 2 * np.tan(np.radians(DEG)), atol=1e-6)


def test_two_samples_in_one_millisecond_both_count(path):
    (recording,) = read(path, studio_2().replace("\n40\t", "\n20\t"))
    assert_allclose(recording.time_s[:4], [0, 0.02, 0.0205, 0.06])


def test_only_the_missing_geometry_is_asked_for(path):
    with pytest.raises(GeometryNeededError, match="Give --screen 53x30 --distance 60") as caught:
        read(path, asc(), None)
    assert caught.value.known == {"width_px": 1920, "height_px": 1080}


def test_an_export_of_several_recordings_keeps_their_events_apart(path):
    second = pro_lab(recording="R2").partition("\n")[2].replace("dot", "ring")
    recordings = read(path, pro_lab() + second)
    assert [(r.trial, r.messages, r.pupils_mm["left"][0]) for r in recordings] == [
        ("R1", [(0, "Stimulus dot")], 3.25),
        ("R2", [(0, "Stimulus ring")], 3.25),
    ]


def test_each_block_has_its_own_eye_name_and_messages(path):
    first = "MSG\t990 TRIALID a\n" + asc(inside="MSG\t1018 -14 On") + "MSG\t1100 After\n"
    cut = "MSG\t1990 TRIALID b\n" + asc("RIGHT", start_ms=2000).rpartition("\t  900.0")[0]
    one, other = read(path, first + cut)
    assert [(r.trial, *r.eyes_deg, len(r.time_s), r.status) for r in (one, other)] == [
        ("a", "left", 30, "complete"),
        ("b", "right", 29, "interrupted"),
    ]
    assert one.messages[-2:] == [(1.032, "On"), (1.1, "After")]


@pytest.mark.parametrize("has_header", [True, False])
def test_openbci_microvolts_get_the_users_scale_and_the_counters_time(path, has_header):
    channel_uv = 5000 + 100 * (np.arange(1500) // 250 % 2) + np.random.default_rng(0).random(1500)
    (recording,) = read(path, openbci(channel_uv, has_header, dropped=[255, 256]))
    x_deg = recording.gaze_deg[:, 0]
    assert (recording.rate_hz, len(x_deg)) == (pytest.approx(250), 1500)
    assert np.isnan(x_deg[255:257]).all()
    assert x_deg[770:790].mean() - x_deg[710:730].mean() == pytest.approx(10, abs=0.3)


FAULTS = {
    "head-referenced": (asc().replace("SAMPLES\tGAZE", "SAMPLES\tHREF"), "line 3: .*HREF"),
    "events only": (re.sub(r"(?m)^\d.*\n", "", asc()), "no samples"),
    "repeated stamp": (asc().replace("\n1030\t", "\n1028\t"), "line 21: the time repeats"),
    "garbled sample": (asc().replace(" 1000.0", " 10x0.0"), "line 22: left_x is '10x0.0'"),
    "backward time": (pro_lab().replace("\n25000\t", "\n5\t"), "line 6: the time is earlier"),
    "metres": (smart_eye(4000), "not in pixels"),
    "microvolts": (openbci([1, 2]), "microvolts, not degrees"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named(path, content, message):
    with pytest.raises(PursuitLabError, match=f"export.*{message}"):
        read(path, content, SCREEN)


SCRAPS = st.text('0123456789.,-e"( \t\n', max_size=4) | st.sampled_from(["inf", "1e99", "\nEND\n"])


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from([*(content for content, _ in FILES.values()), openbci(range(30))]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9) | st.just(9999), SCRAPS), max_size=4),
)
def test_a_damaged_file_gives_recordings_or_a_message(path, content, damage):
    for where, length, scrap in damage:
        start = int(where * len(content))
        content = content[:start] + scrap + content[start + length :]
    try:
        recordings = read(path, content)
    except PursuitLabError:
        return
    for recording in recordings:
        assert (np.diff(recording.time_s) > 0).all()
        assert {len(eye_deg) for eye_deg in recording.eyes_deg.values()} == {len(recording.time_s)}


def counted_plainly(file):
    """Return whether each sample is lost, and the rate, by other means than the readers'."""
    import pandas as pd

    if "eyelink" in file.name:
        text = gzip.decompress(file.read_bytes()).decode()
        rows = [row.split() for row in re.findall(r"(?m)^\d+\t.*", text)]
        places = (1, 4) if "LEFT\tRIGHT" in text else (1,)
        rate_hz = float(re.search(r"\tRATE\s+(\S+)", text)[1])
        return [all(row[place] == "." for place in places) for row in rows], rate_hz
    if "sdk" in file.name:
        rows = pd.read_csv(file, sep=";").dropna(subset="device_time_stamp")
        return (rows.left_gaze_point_validity + rows.right_gaze_point_validity == 0).tolist(), 90
    if "pro-lab" in file.name:
        rows = pd.read_csv(file, dtype=str).query("Sensor == 'Eye Tracker'")
        return (rows[["Validity left", "Validity right"]] != "Valid").all(axis=1).tolist(), 120
    is_old = "studio-2" in file.name
    rows = pd.read_csv(file, sep="\t", skiprows=22 * is_old, usecols=lambda n: "Validity" in n)
    return (rows.dropna().min(axis=1) > 1).tolist(), 60 if is_old else 120


@needs_data
def test_real_files_have_the_samples_loss_and_rate_of_a_plain_count():
    files = sorted((DATA / "vendor").iterdir())
    assert files
    for file in files:
        recordings = read_file(file, Reading(geometry=Geometry(**dict(SCREEN))))
        lost, rate_hz = counted_plainly(file)
        assert np.concatenate([np.isnan(r.gaze_deg[:, 0]) for r in recordings]).tolist() == lost
        assert recordings[0].rate_hz == pytest.approx(rate_hz, rel=0.01)
