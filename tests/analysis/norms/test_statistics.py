import numpy as np
import pytest
from known_people import observation, path
from scipy import stats
from statsmodels.regression.linear_model import OLS

from pursuitlab.analysis.norms.change import reliability, trend
from pursuitlab.analysis.norms.groups import association, measure_roc
from pursuitlab.analysis.norms.intervals import reference_interval
from pursuitlab.analysis.norms.mixtures import Kernels, fit_kernels, partition
from pursuitlab.analysis.norms.profile import TooFewError
from pursuitlab.analysis.norms.settings import MixtureSettings


def measured(person, value, **facts):
    return observation(str(person), measures={"m": float(value)}, **facts)


def test_an_interval_is_the_regressions_prediction_interval():
    random = np.random.default_rng(0)
    ages = random.uniform(40, 80, 30)
    values, units = 0.01 * (ages - 60) + random.normal(0, 0.05, 30), np.arange(30)
    fit = OLS(values, np.column_stack([np.ones(30), ages])).fit()
    found = reference_interval(values, units, ages, 75, 0.05)
    assert [found.low, found.high] == pytest.approx(
        fit.get_prediction([1, 75]).conf_int(obs=True)[0]
    )
    assert (found.count, found.age_adjusted) == (30, True)
    thrice = reference_interval(*(np.repeat(a, 3) for a in (values, units, ages)), 75, 0.05)
    assert (thrice.high, thrice.count) == (pytest.approx(found.high), 30)
    assert not reference_interval(values, units, ages, None, 0.05).age_adjusted
    with pytest.raises(TooFewError, match="there are 9, and 10 are needed"):
        reference_interval(values[:9], units[:9], ages[:9], 60, 0.05)


def test_a_skewed_measure_gets_a_skewed_interval():
    values = np.random.default_rng(1).lognormal(0, 0.8, 500)
    found = reference_interval(values, np.arange(500), np.full(500, np.nan), None, 0.05)
    assert [found.low, found.high] == pytest.approx(stats.lognorm.interval(0.95, 0.8), rel=0.15)


def test_a_rare_event_is_not_flagged_nor_a_rate_negative():
    random, flagged = np.random.default_rng(6), []
    for _ in range(30):
        values, fresh = random.poisson(0.15, (2, 40)) * 3.0
        found = reference_interval(values, np.arange(40), np.full(40, np.nan), None, 0.05)
        assert found.low == 0
        flagged.append(fresh > found.high)
    assert np.mean(flagged) < 0.05


def test_the_icc_is_that_of_shrout_and_fleiss():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    trials = [measured(p, v, visit=n) for p, row in enumerate(ratings) for n, v in enumerate(row)]
    found = reliability(trials, "m")
    assert found.icc == pytest.approx(0.17, abs=0.005)  # Their Table 4.
    assert found.detectable() == pytest.approx(stats.t.ppf(0.975, 18) * np.sqrt(2 * 6.26), rel=1e-3)


def test_change_is_judged_against_day_to_day_noise_in_one_state():
    random = np.random.default_rng(2)
    trials = [
        measured(person, mean + random.normal(0, 0.1), visit=visit, medication=state)
        for person, own in enumerate(random.normal(0, 1, 300))
        for visit, state in enumerate(("off", "on", "off"))
        for mean in [own + random.normal(0, 0.3) + 3 * (state == "on")] * 2
    ]
    noise = reliability(trials, "m")
    assert (noise.day_variance, noise.trial_variance) == pytest.approx((0.09, 0.01), rel=0.2)
    assert noise.icc == pytest.approx(1 / 1.1, abs=0.03)
    assert [v.exceeds_noise for v in trend(trials, "0", "m").visits] == [None, True, False]
    unrepeated = trend([t for t in trials if t.visit < 2], "0", "m")
    assert unrepeated.visits[1].exceeds_noise is None
    assert "day to day" in unrepeated.withheld


def test_separation_and_association_count_people_not_trials():
    random = np.random.default_rng(3)
    values, scores = random.normal(size=20), random.normal(size=20)
    trials = [
        measured(n, values[n], score=scores[n], group="ab"[n >= 12])
        for n in range(20)
        for _ in range(1 + n % 3)
    ]
    wins = stats.mannwhitneyu(values[12:], values[:12]).statistic
    assert measure_roc(trials, "m", "a").area == pytest.approx(wins / (12 * 8))
    found = association(trials, "m")
    assert (found.rho, found.p_value) == pytest.approx(tuple(stats.spearmanr(values, scores)))
    with pytest.raises(TooFewError, match="8 are needed"):
        association(trials[:6], "m")


def test_a_nonlinearity_separates_by_the_second_kernel():
    random, time_s = np.random.default_rng(4), np.arange(600) / 60
    target = sum(path(speed * time_s) for speed in (1, 2.3, 3.7)) / 2
    seen = np.roll(target, 6, axis=0)

    def trial(n):
        gaze_deg = 0.9 * seen + 0.02 * (n % 2) * seen**2 + random.normal(0, 0.2, seen.shape)
        facts = {"group": "ab"[n % 2], "measures": {"x_position_gain": 0.9}}
        return observation(str(n), target, gaze_deg, **facts)

    kernels = fit_kernels([trial(n) for n in range(12)], MixtureSettings())
    found = partition(kernels, "a", MixtureSettings())
    assert found.roc.area == 1
    assert ((found.posteriors > 0.5) == found.is_case).all()
    norms = kernels.norms_by_group()
    assert norms["b"]["mean"][1] > 3 * norms["a"]["mean"][1]
    assert norms["b"]["mean"][0] == pytest.approx(norms["a"]["mean"][0], rel=0.3)


def test_left_out_posteriors_do_not_know_the_person():
    random = np.random.default_rng(5)
    features = np.repeat(random.normal(size=(20, 15)), 4, axis=0) + random.normal(0, 0.05, (80, 15))

    def with_first_person_in(group):
        trials = [
            measured(n // 4, 0, group="ab"[n // 4 % 2] if n > 3 else group) for n in range(80)
        ]
        return partition(Kernels(trials, features, np.ones((80, 2))), "a", MixtureSettings())

    control, case = with_first_person_in("a"), with_first_person_in("b")
    assert (control.left_out_posteriors[:4] == case.left_out_posteriors[:4]).all()
    assert (control.posteriors[:4] < case.posteriors[:4]).all()
