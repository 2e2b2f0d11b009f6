from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.analysis.corrections import corrected_spans_s
from pursuitlab.analysis.events import detect
from pursuitlab.analysis.measures import measure
from pursuitlab.records.recording import Correction, Recording, Target

TIME_S = np.arange(4000) / 200
TARGET_DEG = np.column_stack([8 * np.sin(2 * TIME_S), 0 * TIME_S])


def recording_of(gaze_deg, *corrections):
    noise_deg = np.random.default_rng(0).normal(0, 0.02, gaze_deg.shape)
    eyes = {"gaze": gaze_deg + noise_deg}
    return Recording("made", TIME_S, eyes, Target(TIME_S, TARGET_DEG), corrections=corrections)


@given(
    st.lists(
        st.tuples(st.integers(0, 20), st.integers(1, 8), st.sampled_from(["saccade", "blink"]))
    )
)
def test_the_latest_correction_holds_at_every_instant(made):
    painted = np.full(30, "", dtype=object)
    for start, length, label in made:
        painted[start : start + length] = label
    spans = corrected_spans_s([Correction(s, s + n, label) for s, n, label in made], ["blink"])
    assert [any(a < t + 0.5 < b for a, b in spans) for t in range(30)] == list(painted == "blink")


def test_excluding_a_lapse_gives_back_the_gain_of_the_rest():
    gain = np.interp(TIME_S, [7, 8, 19, 20], [0.9, 0.4, 0.4, 0.4])[:, None]
    lapsed = recording_of(gain * TARGET_DEG)
    corrected = replace(lapsed, corrections=(Correction(6.9, 20, "excluded"),))
    assert measure(lapsed).axes["x"].pursuit_gain < 0.7
    assert measure(corrected).axes["x"].pursuit_gain == pytest.approx(0.9, abs=0.01)
    assert set(detect(corrected).labels[TIME_S > 7]) == {"other"}


def test_a_saccade_can_be_added_and_taken_away():
    gaze_deg = 0.9 * TARGET_DEG + np.clip((TIME_S[:, None] - 5) / 0.03, 0, 1) * [2, 0]
    assert measure(recording_of(gaze_deg)).saccades_s[:, 0] == pytest.approx([5], abs=0.02)
    moved = recording_of(gaze_deg, Correction(4.9, 5.1, "pursuit"), Correction(9, 9.05, "saccade"))
    measures = measure(moved)
    assert measures.saccades_s.tolist() == [[9, 9.05]]
    smooth = np.isfinite(measures.track.smooth_velocity_deg_s[:, 0])
    assert smooth[np.searchsorted(measures.track.time_s, [5.01, 9.02])].tolist() == [True, False]


def test_excluding_everything_withholds_everything():
    summary = measure(recording_of(TARGET_DEG, Correction(-1, 99, "excluded"))).summary()
    assert summary["axes"]["x"]["pursuit_gain"] is None


@pytest.mark.parametrize("span_s", [(4.69, 4.74), (4.65, 4.78)])
def test_a_marked_saccade_is_as_large_as_a_detected_one(span_s):
    gaze_deg = 0.9 * TARGET_DEG + np.clip((TIME_S[:, None] - 4.7) / 0.03, 0, 1) * [-2, 0]
    found = measure(recording_of(gaze_deg, Correction(*span_s, "saccade"))).saccades
    assert (found.count, found.median_amplitude_deg) == (1, pytest.approx(2, abs=0.15))
