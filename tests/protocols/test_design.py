import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, signal, stats

from pursuitlab.protocols import spectrum
from pursuitlab.protocols.design import FIELD_DEG, PRESETS, StimulusSettings, design
from pursuitlab.protocols.preview import preview
from pursuitlab.protocols.stimulus import recorded_stimulus
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Target
from pursuitlab.records.settings import parse_settings

SEEDS = st.integers(0, 2**32 - 1)


def sampled(stimulus, rate_hz=60):
    return stimulus.position_deg(np.arange(round(stimulus.duration_s * rate_hz)) / rate_hz)


def speeds_deg_s(stimulus, rate_hz=500):
    return np.linalg.norm(np.diff(sampled(stimulus, rate_hz), axis=0), axis=1) * rate_hz


def distance_from_uniform(axis_deg, low_deg, high_deg):
    return stats.ks_1samp(
        axis_deg, stats.uniform.cdf, (low_deg, high_deg - low_deg), method="asymp"
    )[0]


def share_above(position_deg, cutoff_hz, window):
    frequency_hz, power = signal.periodogram(position_deg, 60, window, axis=0)
    return (power[frequency_hz > cutoff_hz].sum(axis=0) / power.sum(axis=0)).max()


def assert_within_limits(settings):
    stimulus = design(settings)
    position_deg = sampled(stimulus)
    for window in ("boxcar", "hann", "hamming", "blackman"):
        assert share_above(position_deg, settings.cutoff_hz, window) < 0.01
    for axis_deg in position_deg.T:
        reach_deg = np.abs(axis_deg).max()
        assert distance_from_uniform(axis_deg, axis_deg.min(), axis_deg.max()) < 0.14
        assert distance_from_uniform(axis_deg, -reach_deg, reach_deg) < 0.14
        assert min(-axis_deg.min(), axis_deg.max()) >= 4
        assert reach_deg + 0.3 <= FIELD_DEG / 2
    speed_deg_s = speeds_deg_s(stimulus)
    assert speed_deg_s.max() <= 70
    assert max(speed_deg_s[0], speed_deg_s[-1]) < 0.05
    assert np.abs(position_deg[0]).max() < 1e-9


@given(SEEDS)
def test_the_defaults_keep_their_limits_for_any_seed(seed):
    assert_within_limits(StimulusSettings(seed=seed))


@given(SEEDS, st.floats(13, 45), st.floats(0.5, 2))
def test_the_limits_hold_at_other_durations_and_cutoffs(seed, duration_s, cutoff_hz):
    assert_within_limits(StimulusSettings(seed=seed, duration_s=duration_s, cutoff_hz=cutoff_hz))


PINNED = {
    "thesis-slow": ("6619b7a7f229", [[-6.7076, -11.66926], [-4.94247, 9.29946]]),
    "thesis-fast": ("5be6b34a1010", [[7.28853, 6.76132], [-0.8019, 2.48199]]),
}


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_never_changes_because_norms_depend_on_it(name):
    identity, position_deg = PINNED[name]
    stimulus = design(PRESETS[name])
    assert_allclose(stimulus.position_deg(np.array([3.0, 20.0])), position_deg, atol=1e-5)
    assert stimulus.identity == identity
    assert_within_limits(PRESETS[name])


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_survives_another_machines_rounding(name, monkeypatch):
    exact, noise = spectrum.nearest_vector, np.random.default_rng(0)

    def rounded_otherwise(signals, bound):
        return exact(signals, bound) + noise.normal(0, 1e-13, signals.shape)

    monkeypatch.setattr(spectrum, "nearest_vector", rounded_otherwise)
    assert design(PRESETS[name]).identity == PINNED[name][0]


@pytest.mark.parametrize("name", PRESETS)
def test_the_spectrum_is_flat_and_the_axes_are_unrelated(name):
    position_deg = sampled(design(PRESETS[name]))
    power = signal.periodogram(position_deg, axis=0)[1][1 : int(26 * PRESETS[name].cutoff_hz)]
    assert_allclose(power / power.mean(axis=0), 1, atol=0.05)
    assert abs(np.corrcoef(position_deg.T)[0, 1]) < 0.2


def test_the_published_bound_constrains_nothing():
    published = design(StimulusSettings(published_peak_ratio=True))
    assert published.identity == design(StimulusSettings(max_peak_ratio=1000)).identity
    assert preview(published).peak_ratio > 6


@pytest.mark.parametrize("bound", [1.5, 3, 12])
def test_the_nearest_vector_agrees_with_a_general_solver(bound):
    wanted = np.random.default_rng(1).normal(size=12) ** 3
    solved = optimize.minimize(
        lambda s: ((s - wanted) ** 2).sum(),
        np.sign(wanted),
        bounds=[(-(bound**0.5), bound**0.5)] * 12,
        constraints={"type": "eq", "fun": lambda s: s @ s - 12},
        tol=1e-12,
    )
    assert_allclose(spectrum.nearest_vector(wanted[None], bound)[0], solved.x, atol=1e-4)


def test_a_path_is_its_sum_of_cosines_between_frames_too():
    stimulus, time_s = design(StimulusSettings()), np.random.default_rng(0).uniform(0, 26, 5000)
    expected_deg = sum(
        np.abs(c) * np.cos(2 * np.pi * k * time_s[:, None] / 26 + np.angle(c))
        for k, c in enumerate(stimulus.path.coefficients_deg, 1)
    )
    assert_allclose(stimulus.position_deg(time_s), expected_deg, atol=1e-10)


@given(SEEDS)
def test_a_bouncing_path_keeps_its_walls_and_speed_and_has_white_acceleration(seed):
    stimulus = design(StimulusSettings(method="bouncing", seed=seed), field_deg=20.6)
    assert 69 < speeds_deg_s(stimulus).max() <= 70 + 1e-6
    assert 9.8 < np.abs(sampled(stimulus, 500)).max() <= 10
    x_deg = sampled(stimulus, 120)[:, 0]
    acceleration = np.diff(x_deg, 2)[::2][np.abs(x_deg[1:-1:2]) < 9]
    assert abs(np.corrcoef(acceleration[1:], acceleration[:-1])[0, 1]) < 0.15
    assert abs(stats.kurtosis(acceleration)) < 1


@pytest.mark.parametrize("method", ["spectrum", "bouncing"])
def test_a_stimulus_is_held_outside_its_time_and_travels_between_processes(method):
    stimulus = design(StimulusSettings(method=method))
    copy = pickle.loads(pickle.dumps(stimulus))
    before, end, after = copy.position_deg(np.array([-3, 26, 99]))
    assert_allclose([before, after], [[0, 0], end], atol=1e-9)
    assert_array_equal(sampled(copy), sampled(stimulus))
    assert json.loads(json.dumps(copy.description, allow_nan=False))["method"] == method


def test_a_field_changes_only_a_path_that_would_not_fit():
    fast, slow = PRESETS["thesis-fast"], PRESETS["thesis-slow"]
    assert design(fast, 23).identity == design(fast).identity
    assert design(slow, 60).identity == design(slow).identity != design(slow, 23).identity
    assert_allclose(sampled(design(slow, 15, 2)), sampled(design(slow)) / 2, atol=1e-9)
    with pytest.raises(PursuitLabError, match="no room"):
        design(fast, 0.5)


def test_identity_follows_the_path_and_not_the_settings():
    def identity(**changes):
        return design(StimulusSettings(**changes)).identity

    assert identity() == identity(cutoff_hz=1.301)
    assert (
        len({identity(), identity(seed=2), identity(duration_s=26.1), identity(max_speed_deg_s=69)})
        == 4
    )


def test_too_few_cycles_are_refused_with_the_duration_needed():
    with pytest.raises(PursuitLabError, match="duration_s must be at least 10 "):
        parse_settings(StimulusSettings, {"duration_s": 9, "cutoff_hz": 0.5}, "design")
    assert (
        preview(design(StimulusSettings(duration_s=10, cutoff_hz=0.5))).kolmogorov_distance < 0.14
    )


def test_the_preview_agrees_with_scipy():
    stimulus = design(StimulusSettings(duration_s=20.01))
    shown, position_deg = preview(stimulus), sampled(stimulus)
    assert_allclose(shown.power, signal.periodogram(position_deg, 60, axis=0)[1], atol=1e-9)
    distances = [distance_from_uniform(a, a.min(), a.max()) for a in position_deg.T]
    assert shown.kolmogorov_distance == pytest.approx(max(distances))
    assert shown.power_above_cutoff == pytest.approx(
        share_above(position_deg, 1.3, "hann"), abs=1e-6
    )
    assert_allclose(shown.histogram.sum(axis=0), 1)


def test_the_preview_of_a_recorded_sine_has_its_closed_forms():
    time_s = np.arange(20_001) / 1000
    target = Target(time_s + 7, np.column_stack([10 * np.sin(np.pi * time_s), time_s * np.nan]))
    shown = preview(recorded_stimulus(target, 7, 20, "sine"))
    assert_allclose(shown.range_deg, [[-10, 10], [np.nan, np.nan]])
    figures = [shown.mean_speed_deg_s, shown.peak_speed_deg_s, shown.peak_ratio]
    assert_allclose(figures, [20, 10 * np.pi, 2], rtol=2e-3)
    assert shown.frequency_hz[shown.power[:, 0].argmax()] == 0.5
    assert shown.power_above_cutoff is None


def test_a_recorded_stimulus_starts_where_asked_and_keeps_an_absent_axis():
    time_s, position_deg = np.arange(4.0), np.array([[x, np.nan] for x in (0, 2, 8, 0)])
    stimulus = recorded_stimulus(Target(time_s + 100, position_deg), 100.5, 1.5, "a.csv")
    shown_deg = pickle.loads(pickle.dumps(stimulus)).position_deg(np.array([-1, 0, 1, 9]))
    assert_array_equal(shown_deg.T, [[1, 1, 5, 8], [np.nan] * 4])
    target = Target(time_s, position_deg)
    assert recorded_stimulus(target, 0.5, 1.5, "b.csv").identity == stimulus.identity
    assert recorded_stimulus(target, 0.6, 1.5, "a.csv").identity != stimulus.identity


def test_the_window_can_import_protocols_without_scipy():
    script = (
        "import sys, pursuitlab.protocols.protocol, pursuitlab.protocols.preview;"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
