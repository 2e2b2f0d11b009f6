import numpy as np
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier

from pursuitlab.analysis.events import EventSettings, detect, following_confidence
from pursuitlab.analysis.events.shape_features import Bounds, Windows, binary
from pursuitlab.analysis.events.shape_training import mrmr, mutual_information, neighbours_of
from pursuitlab.records.recording import Recording


def test_the_measures_are_those_of_the_papers_table():
    gaze_deg = np.random.default_rng(0).normal(5, 2, (16, 2))
    time_s = np.arange(16) / 100

    def seven(signal):
        shifted = signal - signal[0]
        return np.array(
            [
                np.polyfit(time_s, signal, 1)[0],
                signal.max() - signal.min(),
                np.mean(np.diff(signal) / np.diff(time_s)),
                np.cov(signal),
                time_s[-1] * (shifted[0] + shifted[-1]) / 2,
                shifted @ shifted,
                np.abs(np.diff(signal)).sum(),
            ]
        )

    x, y, both = (seven(each) for each in (*gaze_deg.T, np.linalg.norm(gaze_deg, axis=1)))
    both[[0, 4, 5]] = (x + y)[[0, 4, 5]]
    np.testing.assert_allclose(Windows(100, 0.16).measures(gaze_deg), [[*x, *y, *both]])


def test_a_feature_needs_a_whole_run_of_windows_within_the_bounds():
    measures = np.tile(np.array([10.9, 9.1, 10, 10, 10, 11.1, 10])[:, None], 21)
    features = binary(Bounds(np.full(21, 10.0), np.full(21, 2.0), 0.5).margins(measures))
    assert features.shape[1] == 63
    rows = [np.flatnonzero(column).tolist() for column in features[:, ::21].T]
    assert rows == [[2, 3, 4], [3, 4], [4]]


def test_mrmr_passes_over_a_copy_of_its_first_choice():
    random = np.random.default_rng(1)
    classes = random.random(2000) < 0.4
    best, weaker = (classes ^ (random.random(2000) < wrong) for wrong in (0.1, 0.2))
    features = np.column_stack((best, best, weaker))
    assert mrmr(features, classes).tolist() == [0, 2, 1]
    assert mutual_information(features)[0, 2] == pytest.approx(mutual_info_score(best, weaker))


def test_the_neighbours_vote_as_scikit_learns_where_no_tie_decides():
    random = np.random.default_rng(2)
    known, asked = random.random((2, 150, 63)) < 0.5
    pursuit = random.random(150) < 0.5
    peer = KNeighborsClassifier(3, metric="hamming").fit(known, pursuit)
    clear = np.diff(peer.kneighbors(asked, 4)[0])[:, 2] > 0
    found = neighbours_of(known, pursuit, np.arange(63)).pursuit(asked)
    assert clear.sum() > 30
    np.testing.assert_array_equal(found[clear], peer.predict(asked)[clear])


def stream(rate_hz, path):
    time_s = np.arange(4 * rate_hz) / rate_hz
    noise_deg = np.random.default_rng(3).normal(0, 0.1, (len(time_s), 2))
    return 5000 + time_s, np.column_stack((path(time_s), path(time_s + 0.8))) + noise_deg


def gliding(time_s):
    return 8 * np.sin(2 * time_s)


@pytest.mark.parametrize("rate_hz", [25, 60, 1200])
def test_the_live_indicator_tells_following_from_staring_and_from_stepping(rate_hz):
    assert following_confidence(*stream(rate_hz, gliding)) > 0.75
    assert following_confidence(*stream(rate_hz, lambda time_s: 0 * time_s + 3)) < 0.3
    assert following_confidence(*stream(rate_hz, lambda time_s: gliding(time_s // 0.4 * 0.4))) < 0.4


def test_the_live_indicator_forgets_and_says_nothing_without_gaze():
    time_s, gaze_deg = stream(60, lambda time_s: gliding(np.minimum(time_s, 2)))
    assert following_confidence(time_s, gaze_deg) < 0.3
    for count in (0, 1, 20):
        assert following_confidence(time_s[:count], gaze_deg[:count]) is None
    gaze_deg[-100:] = np.nan
    assert following_confidence(time_s, gaze_deg) is None


def test_a_recording_gets_pursuit_with_a_confidence():
    time_s, gaze_deg = stream(120, lambda time_s: gliding(np.maximum(time_s, 2.8)))
    events = detect(Recording("", time_s, {"gaze": gaze_deg}), EventSettings(method="shape"))
    assert set(events.labels[:200]) == {"other"}
    assert np.mean(events.labels[280:] == "pursuit") > 0.4
    assert events.confidence[:200].max() < 0.5 < events.confidence[280:].mean()
