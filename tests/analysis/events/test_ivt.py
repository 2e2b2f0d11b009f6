import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_data import DATA, needs_data

from pursuitlab.analysis.events import EventSettings, detect, pupil_change_mm
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import read_recordings

RATE_HZ = 100


def eye(x_deg):
    return np.column_stack((x_deg, np.asarray(x_deg) * 0))


def recorded(eyes_deg, **more):
    count = len(next(iter(eyes_deg.values())))
    return Recording("made", np.arange(count) / RATE_HZ, eyes_deg, **more)


def ivt(recording, **values):
    if not isinstance(recording, Recording):
        recording = recorded({"gaze": eye(np.concatenate(recording))})
    return detect(recording, EventSettings(method="ivt", **values))


def kinds(events):
    return events.table()["label"].tolist()


def still(x_deg, count=20):
    return np.full(count, x_deg, dtype=float)


@pytest.mark.parametrize(("speed_deg_s", "label"), [(29.5, "fixation"), (30.5, "saccade")])
def test_the_threshold_is_an_angular_speed(speed_deg_s, label):
    assert kinds(ivt([np.arange(100) / RATE_HZ * speed_deg_s])) == [label]


def test_the_angle_is_seen_from_where_the_eye_is():
    # The head is at 600 mm, then at 400, where the same path subtends half as much again.
    place_mm = np.zeros((90, 3)) + np.array([0, 0, 600])
    place_mm[60:, 2] = 400
    gaze_deg = eye((np.arange(90) - 60) / RATE_HZ * 25)
    labels = ivt(recorded({"left": gaze_deg}, eye_positions_mm={"left": place_mm})).labels
    assert set(labels[:55]) == {"fixation"}
    assert set(labels[65:]) == {"saccade"}


def test_near_fixations_merge_and_short_ones_are_discarded():
    out_and_back = [still(0), still(3, 2), still(0.2)]
    assert kinds(ivt(out_and_back)) == ["fixation"]
    assert kinds(ivt(out_and_back, merge_deg=0.1)) == ["fixation", "saccade", "fixation"]
    assert kinds(ivt([still(0), still(5, 7), still(10)]))[1:4] == ["saccade", "other", "saccade"]
    assert kinds(ivt([still(0), still(5, 8), still(10)]))[2] == "fixation"


def test_the_median_removes_a_spike_that_the_mean_spreads():
    spike = [still(0), [5], still(0)]
    assert "saccade" not in kinds(ivt(spike, merge_s=0))
    assert "saccade" in kinds(ivt(spike, merge_s=0, preset="borys"))
    assert "saccade" not in kinds(ivt([still(0), [5, 5], still(0)], merge_s=0, noise_samples=5))


@pytest.mark.parametrize(("lost", "filled"), [(6, True), (7, False)])
def test_borys_preset_fills_gaps_under_75_ms(lost, filled):
    labels = ivt([still(0), still(np.nan, lost), still(6)], preset="borys").labels
    assert set(labels[20 : 20 + lost]) == {"saccade" if filled else "other"}


def test_a_blink_is_a_loss_between_two_saccades():
    closing, shut = -np.arange(1.0, 5), still(np.nan, 15)
    assert kinds(ivt([still(0), closing, shut, closing[::-1], still(0)]))[2] == "blink"
    assert kinds(ivt([still(0), shut, still(0)])) == ["fixation", "other", "fixation"]
    assert "blink" not in kinds(ivt([still(0), closing, [np.nan], closing[::-1], still(0)]))


def test_losing_one_eye_makes_no_saccade():
    right_deg = eye(np.concatenate([still(4), still(np.nan), still(4)]))
    recording = recorded({"left": eye(still(0, 60)), "right": right_deg})
    assert kinds(ivt(recording)) == kinds(ivt(recording, eye="left")) == ["fixation"]
    assert kinds(ivt(recording, eye="strict_average")) == ["fixation", "other", "fixation"]
    with pytest.raises(PursuitLabError, match="needs the left eye"):
        ivt([still(0)], eye="left")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0, 0.2, 0.7, 3, np.nan]), min_size=2, max_size=30))
def test_agrees_with_a_loop_over_the_samples(x_deg):
    expected = []
    for row in range(len(x_deg)):
        fitting = [
            first
            for first in (row - 1, row, row - 2)
            if 0 <= first <= len(x_deg) - 3 and np.isfinite(x_deg[first : first + 3]).all()
        ]
        fast = fitting and abs(x_deg[fitting[0] + 2] - x_deg[fitting[0]]) / 0.02 >= 30
        expected.append("saccade" if fast else "fixation" if fitting else "other")
    labels = ivt([x_deg], noise_filter="none", merge_s=0, shortest_fixation_s=0).labels
    assert [label.replace("blink", "other") for label in labels] == expected


@needs_data
@pytest.mark.parametrize("number", [1, 2, 3])
def test_agrees_with_pro_labs_own_labels(number):
    path = DATA / "vendor" / f"tobii-pro-lab-{number}.csv"
    rows = pd.read_csv(path, usecols=["Sensor", "Eye movement type"])
    theirs = rows["Eye movement type"][rows.Sensor == "Eye Tracker"].str.lower().to_numpy()
    ours = np.concatenate([ivt(recording).labels for recording in read_recordings(path)])
    classed = np.isin(theirs, ["fixation", "saccade"])
    agreement = np.mean((ours == theirs)[classed])
    assert agreement > 0.97
    assert np.isin(ours[~classed], ["blink", "other"]).mean() > 0.95
    print(f"{path.name}: {agreement:.1%} of {classed.sum()} samples")


def test_pupil_change_is_from_the_first_100_ms():
    left_mm = np.concatenate([[np.nan, 0], still(4, 8), still(5, 10)])
    pupils_mm = {"left": left_mm, "right": np.where(left_mm == 5, 5, np.nan)}
    change_mm = pupil_change_mm(recorded({"gaze": eye(still(0))}, pupils_mm=pupils_mm))
    np.testing.assert_array_equal(change_mm["left"], [np.nan] * 2 + [0] * 8 + [1] * 10)
    assert np.isnan(change_mm["right"]).all()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"threshold_deg_s": "40"}, "only to the method ivt"),
        ({"method": "ivt", "noise_samples": "4"}, "must be odd"),
        ({"method": "ivt", "model_file": "a.npz"}, "no model_file"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(values, cause):
    with pytest.raises(PursuitLabError, match=cause):
        parse_settings(EventSettings, values, "--set")
