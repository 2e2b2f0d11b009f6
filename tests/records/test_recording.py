import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.records.recording import Recording


@given(st.sampled_from([60, 120, 300, 600, 900]), st.integers(0, 99), st.booleans())
def test_the_rate_survives_lost_samples_and_late_or_rounded_stamps(rate_hz, seed, rounded):
    chance = np.random.default_rng(seed)
    late = np.arange(3000) % 20 == chance.integers(20)
    time_s = (np.arange(3000) + 0.7 * late * (not rounded)) / rate_hz
    time_s = np.delete(time_s.round(3) if rounded else time_s, np.r_[500:900, 1507:1510])
    assert Recording("made", time_s, {}).rate_hz == pytest.approx(rate_hz, rel=0.002)


@pytest.mark.parametrize("share", [0.01, 0.11, 0.2])
def test_samples_lost_at_1000_hz_are_not_taken_for_a_slower_rate_rounded(share):
    time_s = np.flatnonzero(np.random.default_rng(0).random(5000) > share) / 1000
    assert Recording("made", time_s, {}).rate_hz == pytest.approx(1000)


def test_gaze_is_the_mean_of_the_eyes_that_were_seen():
    left, right = (
        np.array([[1, 1], [np.nan] * 2, [np.nan] * 2]),
        np.array([[3, 5], [3, 5], [np.nan] * 2]),
    )
    recording = Recording("made", np.arange(3.0), {"left": left, "right": right})
    np.testing.assert_array_equal(recording.gaze_deg, [[2, 3], [3, 5], [np.nan] * 2])
