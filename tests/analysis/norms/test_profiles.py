import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known_people import gaze
from scipy import special, stats

from pursuitlab.analysis.norms.cloud import Cloud
from pursuitlab.analysis.norms.densities import estimate
from pursuitlab.analysis.norms.normality import non_normal_shares, quantile_pairs
from pursuitlab.analysis.norms.profile import TooFewError, build_profile
from pursuitlab.analysis.norms.regions import grid_of, outlier_level
from pursuitlab.analysis.norms.settings import NormSettings

DENSITIES = ("kde", "osa", "normal")
TIME_S = np.arange(200) / 10


def published(name, points):
    return estimate(
        points, np.ones(len(points)), NormSettings(density=name, thresholds="published")
    )


def cohort(random, count, **eye):
    return np.array([gaze(random, TIME_S, **eye) for _ in range(count)])


def profile_of(traces, **choices):
    return build_profile(traces, np.arange(len(traces)), NormSettings(**choices))


def test_densities_follow_the_papers_equations():
    points = np.random.default_rng(0).normal(size=(12, 2)) @ [[1, 0.4], [0, 0.5]]
    at, sd = np.array([0.3, -0.2]), points.std(axis=0, ddof=1)

    def hermite(n, point):
        z = (point - points.mean(axis=0)) * 2 / sd
        heights = [2**k * math.factorial(k) * np.sqrt(np.pi) for k in n]
        return (special.eval_hermite(n, z) * np.exp(-(z**2) / 2) * np.sqrt(2 / sd / heights)).prod(
            -1
        )

    expected = {
        "normal": stats.multivariate_normal(points.mean(axis=0), np.cov(points.T)).pdf(at),
        "kde": stats.multivariate_normal(at, (0.5 * sd.max()) ** 2).pdf(points).mean(),
        "osa": sum(hermite(n, points).mean() * hermite(n, at) for n in np.ndindex(5, 5)),
    }
    for name, value in expected.items():
        found = np.exp(published(name, points[:, None]).log_at(at[None]))
        assert found == pytest.approx([value], rel=1e-5), name


@pytest.mark.parametrize("name", DENSITIES)
@pytest.mark.parametrize("dimensions", [1, 2])
def test_a_grid_holds_the_same_values_and_all_the_mass(name, dimensions):
    density = published(name, np.random.default_rng(1).normal(size=(15, 3, dimensions)) * [2.0])
    grid = grid_of(density)
    values = density.on_grid(grid, slice(None))
    places = (31, 35)[:dimensions]
    at = np.column_stack([grid[d, :, place] for d, place in enumerate(places)])
    assert values[(slice(None), *places)] == pytest.approx(np.exp(density.log_at(at)), rel=1e-3)
    mass = values.reshape(3, -1).sum(axis=1) * (grid[..., 1] - grid[..., 0]).prod(axis=0)
    assert mass == pytest.approx(1, abs=0.25 if name == "osa" else 0.001)


def test_the_numerical_region_of_a_normal_density_is_the_chi_squared_ellipse():
    steps = np.linspace(-6, 6, 400)
    values = np.outer(stats.norm.pdf(steps), stats.norm.pdf(steps))
    [level] = outlier_level(values[None], (steps[1] - steps[0]) ** 2, 0.01)
    assert -2 * np.log(2 * np.pi * level) == pytest.approx(stats.chi2.ppf(0.99, 2), rel=0.005)


@pytest.mark.parametrize(("name", "rate"), [("normal", 0.074), ("kde", 0.073), ("osa", 0.48)])
def test_published_thresholds_reject_their_own_distribution_too_often(name, rate):
    points = np.random.default_rng(2).normal(size=(40, 250, 2))
    profile = profile_of(points[:10], density=name, thresholds="published")
    assert np.mean([profile.test(t).fraction for t in points[10:]]) == pytest.approx(rate, rel=0.2)


@pytest.mark.parametrize("name", DENSITIES)
@pytest.mark.parametrize("skewed", [False, True])
def test_calibrated_thresholds_keep_their_level_and_find_a_slow_eye(name, skewed):
    random, healthy, slow = np.random.default_rng(3), [], []
    for _ in range(6):
        profile = profile_of(cohort(random, 12, skewed=skewed), density=name)
        healthy += [profile.test(t).fraction for t in cohort(random, 15, skewed=skewed)]
        impaired = cohort(random, 3, skewed=skewed, gain=0.85, delay_s=0.19)
        slow += [profile.test(t).fraction for t in impaired]
    assert 0.005 < np.mean(healthy) < 0.02
    assert np.mean(slow) > (0.1 if skewed else 0.15)


def test_repeats_do_not_make_a_person_count_twice():
    random = np.random.default_rng(4)
    traces, fresh = cohort(random, 20), cohort(random, 30)
    units = np.repeat(np.arange(20), 3)
    repeated = traces[units] + random.normal(0, 0.01, (60, len(TIME_S), 2))
    profile = build_profile(repeated, units, NormSettings())
    assert np.mean([profile.test(t).fraction for t in fresh]) < 0.02
    assert profile.p_value(1.0) == pytest.approx(1 / 21)
    assert profile.p_value(0.0) == pytest.approx(1)


def test_too_few_controls_say_how_many_are_needed():
    traces = cohort(np.random.default_rng(5), 19)
    assert profile_of(traces).p_value(1.0) == pytest.approx(0.05)
    with pytest.raises(TooFewError, match="there are 18, and 19 are needed"):
        profile_of(traces[:18]).p_value(1.0)
    with pytest.raises(TooFewError, match="at least 3"):
        profile_of(traces[:2])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from(DENSITIES), st.integers(0, 99), st.floats(0.1, 30), st.floats(-20, 20))
def test_missing_gaze_is_not_judged_and_units_do_not_matter(name, seed, scale, offset):
    random = np.random.default_rng(seed)
    traces = cohort(random, 9)
    traces[random.random(traces.shape[:2]) < 0.1] = np.nan
    traces[1:, :5] = np.nan
    traces[0] += 0.7
    found = profile_of(traces[1:], density=name).test(traces[0])
    moved = traces * scale + offset
    again = profile_of(moved[1:], density=name).test(moved[0])
    unjudged = np.isnan(traces[0, :, 0]) | (np.arange(len(TIME_S)) < 5)
    assert not (found.judged | found.outlying)[unjudged].any()
    assert found.fraction == found.outlying.sum() / found.judged.sum()
    assert (found.outlying != again.outlying).sum() <= 1


def test_lilliefors_tells_skewed_gaze_from_normal():
    random = np.random.default_rng(6)
    points = np.stack([random.normal(size=(40, 100)), random.exponential(size=(40, 100))], axis=2)
    profile = profile_of(points, density="normal")
    normal, skewed = non_normal_shares(profile)
    assert normal < 0.12
    assert skewed > 0.8
    expected, values = quantile_pairs(profile, 0, 0)
    assert expected == pytest.approx(stats.probplot(values)[0][0], abs=0.05)


@pytest.mark.parametrize("name", DENSITIES)
def test_a_parameter_region_is_where_its_p_value_reaches_the_level(name):
    random = np.random.default_rng(7)
    points = random.normal([0.9, 0.12], [0.05, 0.01], (140, 2))
    cloud = Cloud(points[:40], np.arange(40), NormSettings(density=name))
    assert [cloud.is_outlier(p) for p in points] == [cloud.p_value(p) <= 0.05 for p in points]
    assert np.mean([cloud.is_outlier(p) for p in points[40:]]) < 0.2
    assert cloud.is_outlier(np.array([0.9, 0.19]))
    grid, scores = cloud.surface(12)
    drawn = [[cloud.is_outlier(np.array([x, y])) for y in grid[1]] for x in grid[0]]
    assert (drawn == (scores < 0)).all()
