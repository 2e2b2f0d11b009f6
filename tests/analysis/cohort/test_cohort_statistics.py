"""Each statistic against another implementation, a closed form or a published example."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import datasets, metrics
from sklearn.svm import SVC
from statsmodels.formula.api import ols
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.anova import anova_lm

from pursuitlab.analysis.cohort import differences, held_out, selection
from pursuitlab.analysis.cohort.classifiers import fitted
from pursuitlab.analysis.cohort.grouping import principal_components
from pursuitlab.analysis.cohort.people import cell_means, trial_counts
from pursuitlab.analysis.cohort.scores import score
from pursuitlab.analysis.cohort.settings import Method

IRIS, SPECIES = datasets.load_iris(return_X_y=True)
# R's PlantGrowth (Dobson, 1983).
PLANTS = [
    np.array([4.17, 5.58, 5.18, 6.11, 4.50, 4.61, 5.17, 4.53, 5.33, 5.14]),
    np.array([4.81, 4.17, 4.41, 3.59, 5.87, 3.83, 6.03, 4.89, 4.32, 4.69]),
    np.array([6.31, 5.12, 5.54, 5.50, 5.37, 5.29, 4.92, 6.15, 5.80, 5.26]),
]
# Student's (1908) hours of sleep gained.
SLEEP = [
    np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]),
    np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]),
]


def compare(samples, tests="auto", paired=False):
    return differences.compare(samples, list("abc")[: len(samples)], tests, paired=paired)


def plant_model(values):
    return ols("y ~ C(g)", pd.DataFrame({"y": values, "g": np.repeat([0, 1, 2], 10)})).fit()


def test_anova_and_scheffe_agree_with_a_linear_model():
    found = compare(PLANTS)
    model = plant_model(np.concatenate(PLANTS))
    assert (found["test"], found["degrees_of_freedom"]) == ("ANOVA", [2, 27])
    assert found["statistic"] == pytest.approx(4.846, abs=5e-4)
    assert found["p_value"] == pytest.approx(anova_lm(model)["PR(>F)"].iloc[0])
    assert found["effect_size"] == pytest.approx(model.rsquared)
    for pair, contrast in zip(found["pairs"], [[0, 1, 0], [0, 0, 1], [0, -1, 1]], strict=True):
        assert pair["p_value"] == pytest.approx(
            stats.f.sf(model.f_test(contrast).fvalue / 2, 2, 27)
        )
        assert pair["difference"] == pytest.approx(model.params @ contrast)


def test_kruskal_wallis_gives_the_published_value_and_takes_over_for_skewed_data():
    found = compare(PLANTS, "ranks")
    assert (found["statistic"], found["p_value"]) == pytest.approx((7.9882, 0.01842), abs=5e-5)
    ranks = stats.rankdata(np.concatenate(PLANTS))
    on_ranks = plant_model(ranks)
    assert found["effect_size"] == pytest.approx(on_ranks.rsquared)
    assert compare([np.exp(3 * sample) for sample in PLANTS])["test"] == "Kruskal-Wallis"


def test_unequal_variances_get_welchs_test():
    random = np.random.default_rng(1)
    samples = [random.normal(0, 1, 40), random.normal(0, 5, 12)]
    found = compare(samples)
    assert found["test"] == "Welch's ANOVA"
    assert found["p_value"] == pytest.approx(stats.ttest_ind(*samples, equal_var=False).pvalue)


def test_paired_tests_and_hedges_g():
    found = compare(SLEEP, "anova", paired=True)
    assert (found["statistic"], found["p_value"]) == pytest.approx((4.0621, 0.002833), rel=1e-3)
    d = stats.ttest_ind(*SLEEP[::-1]).statistic * np.sqrt(2 / 10)
    assert found["pairs"][0]["hedges_g"] == pytest.approx(d * 0.9577, rel=1e-3)
    ranked = compare(SLEEP, "ranks", paired=True)  # Nine changes, all upwards.
    assert (ranked["p_value"], ranked["effect_size"]) == pytest.approx((2 / 2**9, 1))
    agreed = compare([SLEEP[0], SLEEP[0] + 1, SLEEP[0] + 2], paired=True)
    assert (agreed["test"], agreed["effect_size"]) == ("Friedman", pytest.approx(1))


@pytest.mark.parametrize(
    ("correction", "expected"), [("holm", [0.03, 0.06, 0.06]), ("fdr", [0.03, 0.04, 0.04])]
)
def test_corrections(correction, expected):
    findings = [{"p_value": 0.04}, {"withheld": "why"}, {"p_value": 0.01}, {"p_value": 0.03}]
    found = differences.corrected(findings, Method(correction=correction))
    assert [f["p_adjusted"] for f in found[:3]] == pytest.approx(expected)


def test_stepwise_follows_manova_on_fishers_irises():
    steps = selection.stepwise(IRIS, SPECIES, Method(tolerance=0.001))
    assert [step.column for step in steps] == [2, 1, 3, 0]
    assert steps[-1].statistic == pytest.approx(0.02343863, rel=1e-6)
    members = np.column_stack([np.ones(150), SPECIES == 1, SPECIES == 2])
    tested = MANOVA(IRIS[:, [2, 1]], members).mv_test([("species", np.eye(3)[1:])])
    assert steps[1].statistic == pytest.approx(tested.results["species"]["stat"].iloc[0, 0])
    # F to enter is the analysis of covariance, given the columns that are in.
    data = pd.DataFrame(IRIS, columns=list("abcd")).assign(g=SPECIES)
    table = anova_lm(ols("a ~ b + c + d + C(g)", data).fit(), typ=2)
    assert steps[3].p_value == pytest.approx(table["PR(>F)"]["C(g)"])


def test_stepwise_passes_over_a_column_below_the_tolerance():
    twin = IRIS[:, 2] + 0.02 * IRIS[:, 1]
    values = np.column_stack([IRIS[:, 2], twin])
    assert len(selection.stepwise(values, SPECIES, Method())) == 1
    assert len(selection.stepwise(values, SPECIES, Method(tolerance=1e-5))) == 2


def test_chi_squared_agrees_with_scipy():
    values = np.column_stack([IRIS, IRIS[:, 0] > 5])  # The last is mostly ones.
    steps = selection.chi_squared(values, SPECIES, Method(min_predictors=5))
    assert len(steps) == 5
    for step in steps:
        column = values[:, step.column]
        bins = column if step.column == 4 else pd.qcut(column, 4)
        expected = stats.chi2_contingency(pd.crosstab(bins, SPECIES), correction=False)
        assert (step.statistic, step.p_value) == pytest.approx(expected[:2], abs=0)


def test_the_papers_kernel_scale_divides_the_predictors():
    ours = fitted(Method(preset="borys-svm-1"), IRIS, SPECIES).decision_function(IRIS)
    direct = SVC(C=3, kernel="linear").fit(IRIS / 4, SPECIES).decision_function(IRIS / 4)
    np.testing.assert_allclose(ours, direct, atol=0.01)


def test_principal_components_are_those_of_the_correlations():
    points, shares = principal_components(IRIS)
    roots = np.linalg.eigvalsh(np.corrcoef(IRIS.T))[::-1]
    assert shares == pytest.approx(roots[:2] / 4)
    assert points.var(axis=0) == pytest.approx(roots[:2])


@pytest.mark.parametrize("classes", [2, 4])
def test_scores_agree_with_scikit_learn(classes):
    random = np.random.default_rng(classes)
    true = random.integers(classes, size=200)
    called = np.where(random.random(200) < 0.5, true, random.integers(classes, size=200))
    found = score(true, called, np.arange(200) // 2, 1 if classes == 2 else None, 0)
    average = "binary" if classes == 2 else "macro"
    rejections = [metrics.recall_score(true != c, called != c) for c in range(classes)]
    expected = {
        "accuracy": metrics.accuracy_score(true, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(true, called),
        "sensitivity": metrics.recall_score(true, called, average=average),
        "specificity": rejections[1] if classes == 2 else np.mean(rejections),
        "precision": metrics.precision_score(true, called, average=average),
        "mcc": metrics.matthews_corrcoef(true, called),
        "kappa": metrics.cohen_kappa_score(true, called),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert found["confusion_matrix"] == metrics.confusion_matrix(true, called).tolist()


def test_intervals_are_jeffreys_over_people_however_many_repeats():
    true = np.repeat([0, 1], 30)
    called = np.r_[np.zeros(36, int), np.ones(24, int)]
    for repeats in (1, 10):
        arrays = (np.repeat(a, repeats) for a in (true, called, np.arange(60)))
        found = score(*arrays, 1, 0)["intervals"]
        widened = stats.beta(24.5 / 2, 6.5 / 2).ppf([0.025, 0.975])
        assert found["sensitivity"] == pytest.approx(widened, abs=0.02)
        assert found["specificity"][0] < 0.95  # Though none of the 30 was missed.


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(9, 30), st.booleans())
def test_folds_and_shuffles_keep_people_whole(seed, count, is_pure):
    random = np.random.default_rng(seed)
    people = random.permutation(np.arange(count).repeat(random.integers(1, 4, count)))
    groups = people % 3
    if not is_pure:
        groups = np.where((people > 8) & (random.random(len(people)) < 0.4), 0, groups)
    folds = held_out.folds_by_person(people, groups, Method(seed=seed))
    assert np.all(np.count_nonzero(trial_counts(people, folds), axis=1) == 1)

    def make_up(labels):
        counts = trial_counts(people, labels)
        return sorted(map(tuple, counts > 0 if is_pure else np.sign(counts)))

    for shuffled in islice(held_out.shuffles(groups, people, folds, seed), 3):
        assert make_up(shuffled) == make_up(groups)
    values = np.where(random.random((len(people), 2)) < 0.2, np.nan, people[:, None] * 0.5)
    expected = pd.DataFrame(values).groupby([people, groups]).mean()
    np.testing.assert_allclose(cell_means(values, people, groups).means, expected)


def test_nothing_of_the_held_out_people_reaches_the_training():
    people, folds = np.arange(150), np.arange(150) % 5
    spoilt = np.where((folds == 0)[:, None], 1e6 * IRIS[::-1], IRIS)
    clean, other = (held_out.prepare(values, folds)[0] for values in (IRIS, spoilt))
    np.testing.assert_array_equal(clean.training, other.training)
    relabelled = np.where(folds == 0, 0, SPECIES)
    one, two = (held_out.predict_fold(clean, g, people, Method()) for g in (SPECIES, relabelled))
    assert (one[0].tolist(), one[1]) == (two[0].tolist(), two[1])
