import numpy as np
import pytest

from pursuitlab.analysis.events import Events
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording, Target

ONSET_S, DURATION_S = 1.0, 0.04


def one_saccade(rate_hz=500, jump=6j, start=0j, glide=0.0, target=None, noise_deg=0.0, lost=None):
    """A minimum-jerk saccade on a steady glide, labelled from the truth. Points are x + iy."""
    time_s = np.arange(2 * rate_hz) / rate_hz
    part = np.clip((time_s - ONSET_S) / DURATION_S, 0, 1)
    gaze = start + glide * (time_s - ONSET_S) + jump * part**3 * (10 - 15 * part + 6 * part**2)
    gaze_deg = np.column_stack((gaze.real, gaze.imag))
    gaze_deg += np.random.default_rng(0).normal(0, noise_deg, gaze_deg.shape)
    labels = np.where((part > 1e-9) & (part < 1 - 1e-9), "saccade", "pursuit")
    if lost:
        gaze_deg[lost], labels[lost] = np.nan, "other"
    path = target and Target(time_s, np.column_stack((target(time_s - ONSET_S), 0 * time_s)))
    return Events.from_labels(Recording("made", time_s, {"gaze": gaze_deg}, path), labels)


@pytest.mark.parametrize("rate_hz", [200, 300, 500, 2000])
def test_a_saccade_matches_its_closed_form(rate_hz):
    saccade = one_saccade(rate_hz, noise_deg=0.01).table().iloc[1]
    assert saccade.onset_s == pytest.approx(ONSET_S, abs=1.01 / rate_hz)
    assert saccade.duration_s == pytest.approx(DURATION_S, abs=1.01 / rate_hz)
    assert saccade.amplitude_deg == pytest.approx(6, abs=0.05)
    assert saccade.direction_deg == pytest.approx(90, abs=1)
    assert saccade.peak_velocity_deg_s == pytest.approx(1.875 * 6 / DURATION_S, rel=0.05)


@pytest.mark.parametrize("changes", [{"rate_hz": 120}, {"noise_deg": 0.3, "jump": 2}])
def test_peak_velocity_is_withheld_where_it_would_be_wrong(changes):
    saccade = one_saccade(**changes).table().iloc[1]
    assert np.isnan(saccade.peak_velocity_deg_s)
    assert saccade.amplitude_deg > 0


def test_a_saccade_does_not_leak_into_the_pursuit_beside_it():
    before, _, after = one_saccade(60, glide=-10).table().itertuples()
    assert [before.peak_velocity_deg_s, after.peak_velocity_deg_s] == pytest.approx([10, 10])
    assert before.direction_deg == pytest.approx(180)


def test_a_saccade_cut_by_a_loss_has_no_size():
    table = one_saccade(lost=slice(510, 600)).table()
    assert table.label.tolist() == ["pursuit", "saccade", "other", "pursuit"]
    assert table.loc[1:2, ["amplitude_deg", "peak_velocity_deg_s"]].isna().all(axis=None)


def test_a_dropout_does_not_end_an_event_but_a_pause_does():
    events = one_saccade(lost=slice(100, 105))
    assert len(events.spans("pursuit")) == 2
    assert set(events.labels[100:105]) == {"other"}
    time_s = np.array([0, 0.01, 0.02, 5, 5.01, 5.02])
    paused = Events.from_labels(Recording("", time_s, {"gaze": np.ones((6, 2))}), ["pursuit"] * 6)
    np.testing.assert_allclose(paused.spans("pursuit"), [[0, 0.03], [5, 5.03]])


@pytest.mark.parametrize(
    ("start", "jump", "expected"),
    [
        (-2, 2, "catch-up"),
        (-0.3, 0.8, "catch-up"),
        (2, -2, "back-up"),
        (0, 4, "anticipatory"),
        (0, -3, "intrusive"),
        (0, 3j, "intrusive"),
    ],
)
def test_saccades_are_classed_against_a_moving_target(start, jump, expected):
    events = one_saccade(start=start, jump=jump, glide=10, target=lambda time_s: 10 * time_s)
    assert events.table().saccade_class.tolist() == ["", expected, ""]


def test_a_saccade_to_a_still_target_is_intrusive_unless_the_target_has_just_jumped():
    stepped = one_saccade(jump=5, target=lambda time_s: 5.0 * (time_s > -0.2))
    returning = one_saccade(start=1, jump=-1, target=lambda time_s: 0 * time_s)
    classes = [each.table().saccade_class[1] for each in (stepped, returning, one_saccade())]
    assert classes == ["catch-up", "intrusive", ""]


def test_a_correction_leaves_the_original_as_it_was():
    events = one_saccade()
    corrected = events.relabelled(0.2, 0.5, "fixation")
    np.testing.assert_allclose(corrected.spans("fixation"), [[0.2, 0.5]])
    assert events.spans("fixation").shape == (0, 2)
    with pytest.raises(PursuitLabError, match="'glide' is not a label"):
        events.relabelled(0, 1, "glide")
    with pytest.raises(PursuitLabError, match="1 labels for 1000 samples"):
        Events.from_labels(events.recording, ["pso"])
