import gzip
import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pursuitlab.records.errors import GeometryNeededError, PursuitLabError
from pursuitlab.records.formats.bids_names import subject_labels
from pursuitlab.records.reading import Reading, read_file
from pursuitlab.records.sources import RecordingFile

#: 250 pixels are 10 cm, seen from 50 cm.
ANGLE_DEG = np.degrees(np.arctan(10 / 50))
SHOWN = {
    "ScreenDistance": 0.5,
    "ScreenOrigin": ["top", "left"],
    "ScreenResolution": [1000, 800],
    "ScreenSize": [0.4, 0.32],
}
KEYS = {
    "SamplingFrequency": 500,
    "StartTime": -1.0,
    "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
    "PhysioType": "eyetrack",
    "SampleCoordinateSystem": "gaze-on-screen",
    "x_coordinate": {"Units": "pixel"},
    "y_coordinate": {"Units": "pixel"},
    "pupil_size": {"Units": "a.u."},
}
ROWS = "7000\t750\t150\t900\n7002\tn/a\tn/a\t0\n7004\t500\t400\t910\n"
RUN = "sub-01/func/sub-01_task-dots"


def data_set(root, keys=(), shown=(), rows=ROWS, more=()):
    """Write what another program would: pixels, milliseconds, and sidecars that are inherited."""
    files = {
        "dataset_description.json": {},
        "task-dots_physio.json": KEYS | dict(keys),
        "task-dots_events.json": {"StimulusPresentation": SHOWN | dict(shown)},
        "task-other_events.json": {"StimulusPresentation": SHOWN | {"ScreenDistance": 2}},
        f"{RUN}_recording-eye1_physio.json": {"RecordedEye": "right"},
        f"{RUN}_recording-eye1_physio.tsv.gz": rows,
        f"{RUN}_recording-pulse_physio.json": {"PhysioType": "generic"},
        f"{RUN}_recording-pulse_physio.tsv.gz": "1\n2\n",
    }
    (root / RUN).parent.mkdir(parents=True, exist_ok=True)
    for name, content in (files | dict(more)).items():
        is_table = name.endswith(".gz")
        data = gzip.compress(content.encode()) if is_table else json.dumps(content).encode()
        (root / name).write_bytes(data)
    return root


def test_another_programs_data_set_becomes_degrees_and_seconds(tmp_path):
    more = {
        f"{RUN}_stim.json": {
            "SamplingFrequency": 250,
            "StartTime": -0.998,
            "Columns": ["target_x"],
        },
        f"{RUN}_stim.tsv.gz": "250\n500\n",
        "physioevents.json": {"Columns": ["onset", "message"], "OnsetSource": "timestamp"},
        f"{RUN}_recording-eye1_physioevents.tsv.gz": "7002\tgo\nn/a\tuntimed\n7003\tn/a\n",
    }
    root = data_set(tmp_path, more=more)
    for source in (root, root / f"{RUN}_recording-eye1_physio.tsv.gz"):
        (recording,) = read_file(source)
        assert (recording.subject, recording.messages) == ("01", [(7.002, "go")])
        assert recording.time_s == pytest.approx([7.0, 7.002, 7.004])
        expected_deg = [[ANGLE_DEG, ANGLE_DEG], [np.nan, np.nan], [0, 0]]
        np.testing.assert_allclose(recording.eyes_deg["right"], expected_deg)
        assert recording.target.time_s == pytest.approx([7.002, 7.006])
        assert recording.target.position_deg[:, 0] == pytest.approx([-ANGLE_DEG, 0])
        assert not recording.pupils_mm


def test_a_bottom_origin_turns_y_and_a_coarse_clock_keeps_both_samples(tmp_path):
    rows = "".join(f"{stamp}\t500\t150\t1\n" for stamp in np.arange(40) // 2)
    data_set(tmp_path, {"SamplingFrequency": 2000}, {"ScreenOrigin": ["bottom", "left"]}, rows)
    (recording,) = read_file(tmp_path)
    assert recording.time_s == pytest.approx(np.arange(40) / 2000)
    assert recording.gaze_deg[0] == pytest.approx([0, -ANGLE_DEG])


def test_only_the_geometry_that_is_missing_is_asked_for(tmp_path):
    data_set(tmp_path, shown={"ScreenDistance": "n/a"})
    with pytest.raises(GeometryNeededError, match=r"Give --distance 60 \(cm\)"):
        read_file(tmp_path)
    (recording,) = read_file(tmp_path, Reading(geometry={"distance_cm": 50}))
    assert recording.gaze_deg[0, 0] == pytest.approx(ANGLE_DEG)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"keys": {"x_coordinate": {}}}, "x_coordinate has no Units"),
        ({"keys": {"x_coordinate": {"Units": "deg"}}}, "cannot be in deg"),
        ({"keys": {"timestamp": {"Units": "s"}}}, "do not agree"),
        ({"keys": {"SampleCoordinateSystem": "eye-in-head"}}, "must be gaze-on-screen"),
        ({"keys": {"SamplingFrequency": None}}, "SamplingFrequency"),
        ({"shown": {"ScreenOrigin": []}}, "needs a ScreenOrigin"),
        ({"rows": ROWS + "7003\t1\t1\t1\n"}, "line 4: the time is earlier"),
        ({"rows": "timestamp\tx\ty\tp\n" + ROWS}, "line 1"),
        ({"more": {f"{RUN}_recording-eye1_physio.json": []}}, "keys and their values"),
        ({"more": {f"{RUN}_events.json": {"PursuitLab": {"origin": 1}}}}, "damaged"),
    ],
)
def test_a_data_set_that_would_need_a_guess_is_refused(tmp_path, changes, cause):
    with pytest.raises(PursuitLabError, match=cause):
        read_file(data_set(tmp_path, **changes))


_VALUES = st.recursive(
    st.none()
    | st.integers(-2, 10**6)
    | st.floats()
    | st.sampled_from([*KEYS["Columns"], "", "n/a"]),
    lambda inner: st.lists(inner, max_size=4) | st.fixed_dictionaries({"Units": inner}),
    max_leaves=5,
)
_CELLS = st.sampled_from(["7006", "7004", "0", "-1e300", "inf", "n/a", "", "x", '"'])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.dictionaries(st.sampled_from([*KEYS, "timestamp"]), _VALUES, max_size=1),
    st.dictionaries(st.sampled_from(list(SHOWN)), _VALUES, max_size=1),
    st.lists(st.lists(_CELLS, min_size=3, max_size=5).map("\t".join), max_size=1),
)
def test_a_damaged_data_set_is_read_or_refused_in_words(tmp_path_factory, keys, shown, rows):
    root = data_set(tmp_path_factory.getbasetemp() / "fuzz", keys, shown, ROWS + "\n".join(rows))
    with suppress(PursuitLabError):
        (recording,) = read_file(root)
        assert np.all(np.diff(recording.time_s) > 0)
        assert not np.any(np.abs(recording.gaze_deg) > 90)


@settings(derandomize=True)
@given(st.sets(st.text("aAé-_/. 1患", min_size=1, max_size=3), max_size=20))
def test_subject_labels_are_safe_and_distinct_in_any_case(codes):
    labels = subject_labels(codes)
    assert all(re.fullmatch("[A-Za-z0-9]{1,35}", label) for label in labels.values())
    assert len({label.lower() for label in labels.values()}) == len(codes)


def test_a_plain_code_is_its_own_label_unless_another_would_take_it():
    made = subject_labels(["S-1"])["S-1"]
    labels = subject_labels(["S1", "S-1", made])
    assert (labels["S1"], labels["S-1"], labels[made] != made) == ("S1", made, True)


@pytest.mark.parametrize("name", ["", f"{RUN}_recording-eye1_physio.tsv.gz"])
def test_a_source_is_read_again_once_its_sidecar_has_changed(tmp_path, name):
    before_deg = RecordingFile(data_set(tmp_path) / name).recording(1).gaze_deg[0, 0]
    sidecar = {"StimulusPresentation": SHOWN | {"ScreenDistance": 2}}
    (tmp_path / "task-dots_events.json").write_text(json.dumps(sidecar))
    assert RecordingFile(tmp_path / name).recording(1).gaze_deg[0, 0] < before_deg / 2
