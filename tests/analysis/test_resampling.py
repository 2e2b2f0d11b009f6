from dataclasses import replace

import numpy as np
import pytest
from closed_form_eye import between, recording_of, wavy_deg

from pursuitlab.analysis.measures import measure
from pursuitlab.records.recording import Target


@pytest.mark.parametrize("rate_hz", [59.9, 75, 90, 120, 500, 1200])
def test_the_grid_shifts_nothing_in_time(rate_hz):
    track = measure(recording_of(1, 0, rate_hz=rate_hz, noise_deg=0, every_s=None)).track
    assert np.diff(track.time_s) == pytest.approx(1 / 60)
    assert np.isfinite(track.gaze_deg[1:-2]).all()
    assert np.nanmax(np.abs(track.gaze_deg - wavy_deg(track.time_s))) < 0.005
    assert np.abs(track.target_deg - wavy_deg(track.time_s)).max() < 0.005
    assert np.nanmax(np.abs(track.smooth_velocity_deg_s - track.target_velocity_deg_s)[2:]) < 0.05


def test_samples_at_60_hz_pass_unchanged_and_a_lost_one_stays_one():
    recording = recording_of(rate_hz=60, noise_deg=0.1)
    recording.eyes_deg["gaze"][500] = np.nan
    track = measure(replace(recording, time_s=np.round(recording.time_s + 0.004, 6))).track
    np.testing.assert_allclose(track.gaze_deg[:1200], recording.eyes_deg["gaze"], atol=1e-3)


def test_hum_does_not_alias_onto_pursuit():
    recording = recording_of(1, 0, rate_hz=1000, noise_deg=0, every_s=None)
    recording.eyes_deg["gaze"][:, 0] += 0.5 * np.sin(2 * np.pi * 59 * recording.time_s)
    track = measure(recording).track
    assert np.nanmax(np.abs(track.gaze_deg - wavy_deg(track.time_s))) < 0.02


def test_a_gap_neither_spreads_nor_bends_its_neighbours():
    recording = recording_of(1, 0, rate_hz=600, noise_deg=0, every_s=None)
    recording.eyes_deg["gaze"][between(recording, 5.0, 5.03)] = np.nan
    track = measure(recording).track
    assert np.isnan(track.gaze_deg[1:-1, 0]).sum() == 3
    assert np.nanmax(np.abs(track.gaze_deg - wavy_deg(track.time_s))) < 0.005


@pytest.mark.parametrize("frame_hz", [30, 60, 75, 120])
def test_a_target_held_between_frames_has_no_jumps(frame_hz):
    recording = recording_of(rate_hz=1000, path=lambda time_s: 2 * wavy_deg(time_s))
    shown_s = (np.floor(recording.time_s * frame_hz + 1e-6) + 0.5) / frame_hz
    measures = measure(replace(recording, target=Target(recording.time_s, 2 * wavy_deg(shown_s))))
    assert measures.axes["x"].pursuit_gain == pytest.approx(0.8, abs=0.01)
    assert measures.axes["x"].pursuit_latency_s == pytest.approx(0.13, abs=0.002)
    assert np.isfinite(measures.track.smooth_velocity_deg_s).mean() > 0.6


def test_jumps_stay_in_the_target_but_not_in_its_velocity():
    plain = recording_of()
    jumps_deg = 5.0 * (plain.target.time_s // 2.01 % 2)[:, None]
    target = Target(plain.target.time_s, plain.target.position_deg + jumps_deg)
    track = measure(replace(plain, target=target)).track
    np.testing.assert_allclose(track.target_deg, target.position_deg, atol=1e-9)
    plain_deg_s = measure(plain).track.target_velocity_deg_s
    assert np.abs(track.target_velocity_deg_s - plain_deg_s).max() < 0.5
    assert np.isnan(track.smooth_velocity_deg_s[120:122]).all()


def test_a_left_over_first_frame_is_dropped():
    recording = recording_of()
    recording.target.position_deg[0] = -24, 14
    assert np.abs(measure(recording).track.target_deg[0]).max() < 1


def test_gaze_is_left_out_while_the_target_is_unknown():
    recording = recording_of()
    recording.target.position_deg[300:420] = np.nan
    measures = measure(recording)
    assert np.isfinite(measures.track.target_deg).all()
    assert np.isnan(measures.track.gaze_deg[300:420]).all()
    assert measures.axes["x"].pursuit_gain == pytest.approx(0.8, abs=0.005)


@pytest.mark.parametrize(("rows", "jump_s"), [(slice(-100, None), 1e9), (slice(1), -1e18)])
def test_the_grid_does_not_follow_a_jump_in_time(rows, jump_s):
    recording = recording_of()
    target = Target(recording.time_s, wavy_deg(recording.time_s))
    recording.time_s[rows] += jump_s
    measures = measure(replace(recording, target=target))
    assert len(measures.track.time_s) < 31 * 60
    assert measures.quality.verdict == "repeat"
    assert measures.axes["x"].pursuit_gain == pytest.approx(0.8, abs=0.01)
