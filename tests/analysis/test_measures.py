from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from closed_form_eye import recording_of, wavy_deg
from shared_data import DATA, needs_data

from pursuitlab.analysis.measures import measure
from pursuitlab.analysis.series import runs
from pursuitlab.drivers.eye import PROFILES, EyeSettings, simulate
from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.records.reading import read_file
from pursuitlab.records.recording import Target
from pursuitlab.records.screen import Screen

SCREEN = Screen(width_cm=53, height_cm=30, width_px=1920, height_px=1080, distance_cm=60)


@pytest.fixture(scope="module", params=PRESETS)
def thesis_target(request):
    frames_s = np.arange(26 * 60 + 1) / 60
    return Target(frames_s, design(PRESETS[request.param]).position_deg(frames_s))


def sine(hz):
    return lambda time_s: np.outer(np.sin(2 * np.pi * hz * time_s), [2 / hz, 0.0])


@pytest.mark.parametrize("rate_hz", [60, 600])
@pytest.mark.parametrize(("profile", "gain"), list(zip(PROFILES, [1.0, 0.75, 0.5], strict=True)))
def test_recovers_the_simulated_eye(thesis_target, rate_hz, profile, gain):
    settings = EyeSettings(profile=profile, rate_hz=rate_hz, pursuit_gain=gain, seed=11)
    simulation = simulate(thesis_target, settings)
    measures, truth = measure(simulation.recording), simulation.truth
    for axis in measures.axes.values():
        assert axis.pursuit_gain == pytest.approx(gain, abs=0.03)
        assert axis.pursuit_latency_s == pytest.approx(truth.parameters.pursuit_latency_s, abs=0.01)
    assert measures.quality.verdict == "good"
    assert measures.quality.noise_deg == pytest.approx(truth.parameters.noise_deg / 2**0.5, rel=0.4)
    assert measures.quality.blinks == pytest.approx(len(truth.blinks), abs=1)
    assert measures.saccades.rate_hz == pytest.approx(len(truth.saccades) / 26, rel=0.15)
    true_deg = np.median([saccade.amplitude_deg for saccade in truth.saccades])
    assert measures.saccades.median_amplitude_deg == pytest.approx(true_deg, rel=0.1)


@pytest.mark.parametrize("missing", [[], [200, *range(500, 512)]])
def test_times_rounded_to_hundredths_change_no_measure(missing):
    exact = recording_of(rate_hz=60, path=lambda time_s: wavy_deg(2 * time_s))
    time_s = np.delete(exact.time_s, missing)
    rounded = replace(
        exact,
        time_s=time_s.round(2),
        eyes_deg={"gaze": np.delete(exact.gaze_deg, missing, axis=0)},
        target=Target(time_s.round(2), exact.target.at(time_s)),
    )
    for axis in measure(rounded).axes.values():
        assert axis.pursuit_gain == pytest.approx(0.8, abs=0.01)
        assert axis.pursuit_latency_s == pytest.approx(0.13, abs=0.003)


def test_a_target_given_only_on_the_rows_of_its_frames_is_enough():
    recording = recording_of(rate_hz=300)
    target_deg = wavy_deg(recording.time_s)
    target_deg[np.arange(len(target_deg)) % 5 != 2] = np.nan
    measures = measure(replace(recording, target=Target(recording.time_s, target_deg)))
    assert measures.quality.verdict == "good"
    for axis in measures.axes.values():
        assert axis.pursuit_gain == pytest.approx(0.8, abs=0.01)
        assert axis.pursuit_latency_s == pytest.approx(0.13, abs=0.003)


@pytest.mark.parametrize(("rate_hz", "noise_deg"), [(60, 0.3), (60, 0.5), (60, 1.0), (30, 0.3)])
def test_noisy_gaze_gives_the_right_gain_or_none(thesis_target, rate_hz, noise_deg):
    settings = EyeSettings(rate_hz=rate_hz, noise_deg=noise_deg, pursuit_gain=0.5)
    for axis in measure(simulate(thesis_target, settings).recording).axes.values():
        if axis.pursuit_gain is None:
            assert (rate_hz, noise_deg) != (60, 0.3)
            assert "noisy" in axis.withheld["pursuit_gain"]
        else:
            assert axis.pursuit_gain == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("rate_hz", [30, 50, 60, 90, 250, 1200])
@pytest.mark.parametrize(("gain", "latency_s"), [(0.5, 0.207), (0.95, 0.0), (1.1, -0.04)])
def test_recovers_a_closed_form_eye(rate_hz, gain, latency_s):
    for axis in measure(recording_of(gain, latency_s, rate_hz=rate_hz)).axes.values():
        # At a gain of 0.95 the saccades are under 0.25 deg, and some pass for pursuit at 60 Hz.
        slack = 2 if gain == 0.95 else 1
        assert axis.pursuit_gain == pytest.approx(gain, abs=0.015 * slack)
        assert axis.pursuit_latency_s == pytest.approx(latency_s, abs=0.005 * slack)


def test_slow_saccades_do_not_pass_for_pursuit(thesis_target):
    settings = EyeSettings(profile="parkinsonian", pursuit_gain=0.4, saccade_speed_deg_s=80)
    for axis in measure(simulate(thesis_target, settings).recording).axes.values():
        assert axis.pursuit_gain == pytest.approx(0.4, abs=0.03)


def test_fast_pursuit_is_no_saccade():
    recording = recording_of(0.6, every_s=None, path=lambda time_s: 4 * wavy_deg(time_s))
    assert measure(recording).saccades.count == 0
    assert measure(replace(recording, target=None)).saccades.count == 0


def test_following_by_saccades_alone_is_a_finding_and_no_fault():
    measures = measure(recording_of(0.0, every_s=0.3))
    assert measures.quality.verdict == "good"
    assert measures.unfit_reason(0) is None
    assert measures.axes["x"].pursuit_gain == pytest.approx(0, abs=0.02)
    assert measures.axes["x"].pursuit_latency_s is None


@pytest.mark.parametrize("hz", [0.2, 1.0, 2.0])
def test_a_sinusoid_gives_the_latency_nearest_to_the_usual(hz):
    measures = measure(recording_of(0.9, 0.05, path=sine(hz), every_s=None))
    assert measures.axes["x"].pursuit_latency_s == pytest.approx(0.05, abs=0.003)
    assert "did not move" in measures.axes["y"].withheld["pursuit_gain"]
    assert measures.quality.verdict == "good"


def test_a_known_latency_is_taken_off_the_delay_but_not_off_the_events():
    recording = recording_of(latency_s=0.15)
    unknown, known = measure(recording), measure(replace(recording, latency_s=0.04))
    assert unknown.delays_include_latency
    assert not known.delays_include_latency
    assert known.axes["x"].pursuit_latency_s == pytest.approx(0.11, abs=0.002)
    onsets_s = known.curves()["saccades_s"][:, 0]
    assert len(onsets_s) > 45
    assert np.abs((onsets_s - 0.305 + 0.2) % 0.4 - 0.2).max() < 0.012


@needs_data
@pytest.mark.parametrize(
    ("name", "low", "high"), [("saccadic", 0.77, 0.84), ("smooth", 0.99, 1.02)]
)
def test_real_sines_have_their_known_gains(name, low, high):
    (recording,) = read_file(DATA / "sine" / f"{name}.csv", SCREEN)
    for eyes_deg in (recording.eyes_deg, *({eye: deg} for eye, deg in recording.eyes_deg.items())):
        measures = measure(replace(recording, eyes_deg=eyes_deg))
        assert low - 0.015 < measures.axes["x"].pursuit_gain < high + 0.015
        assert list(measures.axes) == ["x"]


@needs_data
def test_real_random_walks_are_followed_by_saccades():
    recordings = [read_file(path, SCREEN)[0] for path in (DATA / "random-walk").glob("*.csv")]
    assert recordings
    for measures in map(measure, recordings):
        assert measures.quality.verdict == "good"
        assert 3 < measures.saccades.rate_hz < 5
        assert all(0 < axis.pursuit_gain < 0.3 for axis in measures.axes.values())
        assert np.abs(measures.track.target_deg[0]).max() < 1
        assert np.abs(measures.track.target_velocity_deg_s).max() < 60


@needs_data
def test_real_step_ramps_give_a_plausible_gain_or_a_reason():
    axes = [measure(each).axes["x"] for each in read_file(DATA / "step-ramp/trials.csv.gz", SCREEN)]
    gains = [axis.pursuit_gain for axis in axes if "pursuit_gain" not in axis.withheld]
    assert len(gains) >= len(axes) / 3
    assert all(0.4 < gain < 1.1 for gain in gains)
    assert all("pursuit_latency_s" in axis.withheld for axis in axes)


@needs_data
def test_saccades_without_a_target_agree_with_an_expert_coder():
    found, real = [], []
    for path in (DATA / "lund2013").glob("*.csv.gz"):
        (recording,), labels = read_file(path, SCREEN), pd.read_csv(path)
        measures = measure(recording)
        if "label_RA" in labels and not measures.saccades.withheld:
            coded_s = recording.time_s[runs(labels["label_RA"].to_numpy() == "saccade") - [0, 1]]
            ours_s = measures.saccades_s
            overlap = (coded_s[:, :1] <= ours_s[:, 1]) & (coded_s[:, 1:] >= ours_s[:, 0])
            found.extend(overlap.any(axis=1))
            real.extend(overlap.any(axis=0))
    assert np.mean(found) > 0.93
    assert np.mean(real) > 0.75
