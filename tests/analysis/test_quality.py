import json
from dataclasses import replace

import numpy as np
import pytest
from closed_form_eye import between, recording_of, wavy_deg
from hypothesis import given, settings
from hypothesis import strategies as st

from pursuitlab.analysis.measures import measure
from pursuitlab.records.reading import read_file
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.tables.recording_table import write_table


def rows_of(recording, kept):
    eyes_deg = {eye: eye_deg[kept] for eye, eye_deg in recording.eyes_deg.items()}
    return replace(recording, time_s=recording.time_s[kept], eyes_deg=eyes_deg)


def assert_unharmed(measures):
    for axis in measures.axes.values():
        assert axis.pursuit_gain == pytest.approx(0.8, abs=0.015)
        assert axis.pursuit_latency_s == pytest.approx(0.13, abs=0.004)


@pytest.mark.parametrize("rate_hz", [60, 600])
def test_one_eye_dropping_out_is_no_saccade(rate_hz):
    recording = recording_of(every_s=None, eyes=("left", "right"), rate_hz=rate_hz)
    recording.eyes_deg["left"][:] += 2.0
    recording.eyes_deg["left"][between(recording, 3, 6)] = np.nan
    recording.eyes_deg["right"][np.flatnonzero(between(recording, 9, 15))[::7]] = np.nan
    measures = measure(recording)
    assert (measures.saccades.count, measures.quality.data_loss) == (0, 0)
    assert_unharmed(measures)


def test_blinks_are_told_from_gaps_and_their_lids_are_no_saccades():
    recording = recording_of(every_s=None)
    gaze_deg = recording.eyes_deg["gaze"]
    gaze_deg[between(recording, 2.97, 3.22), 1] -= 3
    for span_s in [(3, 3.15), (6, 6.02), (9, 10)]:
        gaze_deg[between(recording, *span_s)] = np.nan
    measures = measure(rows_of(recording, ~between(recording, 14, 14.2)))
    curves = measures.curves()
    np.testing.assert_allclose(curves["blinks_s"], [[3, 3.15]], atol=0.004)
    np.testing.assert_allclose(curves["gaps_s"], [[6, 6.02], [9, 10], [14, 14.2]], atol=0.004)
    assert measures.quality.data_loss == pytest.approx(1.37 / 20)
    assert measures.quality.longest_gap_s == pytest.approx(1)
    assert (measures.saccades.count, measures.samples) == (0, 5940)
    assert_unharmed(measures)


@pytest.mark.parametrize("rate_hz", [60, 600])
@pytest.mark.parametrize("delivered", [True, False])
def test_scattered_losses_count_in_full(rate_hz, delivered):
    recording = recording_of(rate_hz=rate_hz)
    lost = np.random.default_rng(1).random(len(recording.time_s)) < 0.1
    recording.eyes_deg["gaze"][lost] = np.nan
    measures = measure(recording if delivered else rows_of(recording, ~lost))
    assert measures.quality.data_loss == pytest.approx(lost.mean(), abs=0.003)
    assert measures.saccades.rate_hz == pytest.approx(2.5, rel=0.15)
    assert_unharmed(measures)


@pytest.mark.parametrize("span_s", [(8, 20), (0, 12)])
def test_gaze_that_starts_late_or_stops_early_is_lost(span_s):
    recording = recording_of()
    quality = measure(rows_of(recording, between(recording, *span_s))).quality
    assert quality.data_loss == pytest.approx(0.4, abs=0.002)
    assert quality.verdict == "repeat"


@pytest.mark.parametrize(
    ("rate_hz", "jitter_s", "decimals"), [(60, 0.005, 9), (300, 0.001, 9), (600, 0, 3)]
)
def test_uneven_stamps_are_no_loss(rate_hz, jitter_s, decimals):
    recording = recording_of(rate_hz=rate_hz)
    jitter_s = np.random.default_rng(2).uniform(-jitter_s, jitter_s, len(recording.time_s))
    measures = measure(replace(recording, time_s=np.round(recording.time_s + jitter_s, decimals)))
    assert measures.quality.data_loss < 0.002
    assert measures.saccades.count == pytest.approx(50, abs=2)
    assert_unharmed(measures)


def test_outliers_are_lost_samples():
    recording = recording_of(every_s=None)
    gaze_deg = recording.eyes_deg["gaze"]
    gaze_deg[[500, 900, 901]] = -24, 14
    gaze_deg[2000:2010] = 1e308
    gaze_deg[3000] = np.inf
    gaze_deg[4000:4005] = gaze_deg[4050:4055] = -24, 14
    measures = measure(recording)
    assert measures.quality.data_loss == pytest.approx(24 / 6000)
    assert measures.saccades.count == 0
    assert np.nanmax(np.abs(measures.track.gaze_deg)) < 8


@pytest.mark.parametrize("count", [45, 1200, 4200])
def test_a_tracker_that_holds_its_last_value_has_lost_the_eye(count):
    recording = recording_of()
    recording.eyes_deg["gaze"][1000 : 1000 + count] = recording.eyes_deg["gaze"][999]
    measures = measure(recording)
    assert measures.quality.data_loss == pytest.approx(count / 6000)
    assert_unharmed(measures)


def test_an_eye_at_rest_without_noise_is_not_frozen():
    recording = recording_of(noise_deg=0, path=lambda time_s: wavy_deg(np.clip(time_s, 2, 18)))
    assert measure(recording).quality.data_loss == 0


@pytest.mark.parametrize("start", [1, 1000])
def test_one_frozen_eye_leaves_the_other(start):
    recording = recording_of(eyes=("left", "right"))
    recording.eyes_deg["left"][start:] = recording.eyes_deg["left"][start - 1]
    assert_unharmed(measure(recording))


def test_eyes_that_disagree_are_doubtful():
    recording = recording_of(eyes=("left", "right"))
    recording.eyes_deg["left"][:] *= 0.1
    quality = measure(recording).quality
    assert quality.verdict == "doubtful"
    assert "two eyes" in quality.reason


@pytest.mark.parametrize("step_deg", [1e-9, 0.03])
def test_gaze_polled_faster_than_it_arrives_is_no_train_of_saccades(step_deg):
    recording = rounded(recording_of(rate_hz=240), step_deg)
    polled_deg = np.repeat(recording.eyes_deg["gaze"][::4], 4, axis=0)
    measures = measure(replace(recording, eyes_deg={"gaze": polled_deg}))
    assert measures.saccades.count == pytest.approx(50, abs=2)
    assert_unharmed(measures)


def rounded(recording, step_deg):
    gaze_deg = np.round(recording.eyes_deg["gaze"] / step_deg) * step_deg
    return replace(recording, eyes_deg={"gaze": gaze_deg})


@pytest.mark.parametrize("rate_hz", [60, 300, 1200])
@pytest.mark.parametrize("step_deg", [0.1, 0.25, 0.35])
def test_the_steps_of_rounded_gaze_are_no_saccades(rate_hz, step_deg):
    smooth = measure(rounded(recording_of(rate_hz=rate_hz, noise_deg=0, every_s=None), step_deg))
    assert smooth.saccades.count == 0
    assert smooth.quality.noise_deg == pytest.approx(step_deg / 12**0.5, rel=0.2)
    assert_unharmed(smooth)
    measures = measure(rounded(recording_of(0.6, rate_hz=rate_hz, noise_deg=0.01), step_deg))
    assert measures.saccades.count == pytest.approx(49, abs=3)
    assert measures.axes["x"].pursuit_gain == pytest.approx(0.6, abs=0.015)


def test_gaze_rounded_to_whole_degrees_is_doubtful_and_gives_no_count():
    measures = measure(rounded(recording_of(), 1.0))
    assert (measures.quality.verdict, measures.saccades.count) == ("doubtful", None)
    assert "rounded to steps of 1.0" in measures.quality.reason


@pytest.mark.parametrize("rate_hz", [60, 90, 120, 300, 450, 600, 900, 970, 1000, 1200, 2000])
def test_a_table_in_whole_milliseconds_keeps_its_rate_and_loses_only_its_gap(rate_hz, tmp_path):
    whole = recording_of(rate_hz=rate_hz, duration_s=10)
    made = rows_of(whole, ~between(whole, 4, 4.2))
    target_deg = wavy_deg(made.time_s)
    write_table(
        tmp_path / "a.csv", made.time_s.round(3), target_deg=target_deg, eyes_deg=made.eyes_deg
    )
    measures = measure(read_file(tmp_path / "a.csv")[0])
    assert measures.rate_hz == pytest.approx(rate_hz, rel=0.001)
    assert measures.quality.data_loss == pytest.approx(0.02, abs=0.002)
    assert measures.saccades.count == pytest.approx(25, abs=1)
    assert_unharmed(measures)


def test_a_lag_beyond_any_pursuit_gives_no_gain():
    assert "clocks" in measure(recording_of(latency_s=0.7)).axes["x"].withheld["pursuit_gain"]


@pytest.mark.parametrize(
    ("changes", "verdict", "words"),
    [
        ({}, "good", "100%"),
        ({"target": None}, "good", "100%"),
        ({"late_frames": 5}, "good", "100%"),
        ({"late_frames": 120}, "doubtful", "late"),
        ({"late_frames": 600}, "repeat", "late"),
        ({"status": "interrupted", "late_frames": 120}, "repeat", "interrupted"),
        ({"eyes_deg": {}}, "repeat", "No usable gaze"),
    ],
)
def test_verdicts(changes, verdict, words):
    quality = measure(replace(recording_of(), **changes)).quality
    assert quality.verdict == verdict
    assert words in quality.reason


@pytest.mark.parametrize(
    ("gaze_at", "words"),
    [
        (lambda time_s: np.ones((len(time_s), 2)), "never changed"),
        (lambda time_s: np.full((len(time_s), 2), np.nan), "no usable gaze"),
        (lambda time_s: np.random.default_rng(0).normal(0, 0.1, (len(time_s), 2)), "not follow"),
        (lambda time_s: wavy_deg(1.37 * time_s), "not follow"),
        (lambda time_s: -wavy_deg(time_s - 0.1), "reversed"),
        (lambda time_s: 3 * wavy_deg(time_s - 0.1), "scale"),
    ],
)
def test_gaze_that_does_not_follow_gives_no_gain(gaze_at, words):
    recording = recording_of()
    measures = measure(replace(recording, eyes_deg={"gaze": gaze_at(recording.time_s)}))
    assert words in measures.unfit_reason(0)
    assert measures.axes["x"].pursuit_gain is None
    # An eye that fails to follow may be the patient's own, which a repeat would not cure.
    assert measures.quality.verdict == ("doubtful" if words == "not follow" else "repeat")


def test_one_axis_that_is_not_followed_is_only_doubtful():
    recording = recording_of()
    recording.eyes_deg["gaze"][:, 1] *= 0.02
    measures = measure(recording)
    assert (measures.quality.verdict, measures.unfit_reason(0)) == ("doubtful", None)
    assert "vertical" in measures.quality.reason


@pytest.mark.parametrize("count", [0, 1, 2, 5, 300])
def test_too_few_samples_give_reasons(count):
    summary = measure(rows_of(recording_of(), slice(count))).summary()
    assert (summary["samples"], summary["quality"]["verdict"]) == (count, "repeat")
    assert summary["saccades"]["count"] is None
    assert set(summary["axes"]["x"]["withheld"]) == {"pursuit_gain", "pursuit_latency_s"}


@st.composite
def odd_recordings(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))

    def series():
        count = random.choice([0, 1, 2, 3, 5, 40, 700, 700, 700, 700])
        steps_s = np.full(count, random.choice([1e-6, 0.002, 1 / 60, 1 / 60, 0.04, 0.5, 100]))
        steps_s[random.random(count) < random.choice([0, 0, 0.003, 0.3])] = random.choice([1, 1e5])
        time_s = np.cumsum(steps_s)
        deg = wavy_deg(time_s) * random.choice([0, 1, 1, 1, 5, 1e300], 2)
        deg += random.normal(0, random.choice([0, 0.1, 10]), deg.shape)
        deg[random.random(deg.shape) < random.choice([0, 0, 0, 0.2, 0.9, 1], 2)] = np.nan
        return time_s, deg

    time_s, deg = series()
    other_deg = np.where(random.random(deg.shape) < 0.5, deg + 1, np.nan)
    eyes_deg = [{"gaze": deg}, {"left": deg, "right": other_deg}][draw(st.booleans())]
    target = [None, Target(*series()), Target(time_s, wavy_deg(time_s))][draw(st.integers(0, 2))]
    return Recording("odd", time_s, eyes_deg, target, late_frames=draw(st.none() | st.just(3)))


@settings(max_examples=200)
@given(odd_recordings())
def test_any_recording_gives_strict_json_with_a_reason_for_each_null(recording):
    measures = measure(recording)
    summary = json.loads(json.dumps(measures.summary(), allow_nan=False))
    assert 0 <= summary["quality"]["data_loss"] <= 1
    for axis in summary["axes"].values():
        assert {key for key, value in axis.items() if value is None} == set(axis["withheld"])
    for spans_s in measures.curves().values():
        assert spans_s.shape[1:] == (2,)
        assert (spans_s[:, 1] > spans_s[:, 0]).all()
    for axis in range(2):
        if measures.unfit_reason(axis) is None:
            assert np.isfinite(measures.track.target_deg[:, axis]).all()
            assert np.isfinite(measures.track.gaze_deg[:, axis]).sum() >= 90
