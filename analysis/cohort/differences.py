"""Tests of whether the groups differ in each measure. Every person counts once."""

import warnings
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

from pursuitlab.analysis.cohort.people import cell_means, trial_counts
from pursuitlab.analysis.cohort.settings import Method
from pursuitlab.records.arrays import Floats, Ints

FEWEST_PEOPLE = 3
#: With this share of the people in every group, the groups are conditions within people.
_CROSSED = 0.8
_CHECK_LEVEL = 0.05
#: Shapiro and Wilk's p-value is not accurate for more.
_MOST_CHECKED = 5000
_Found = dict[str, Any]


def is_within_people(people: Ints, groups: Ints) -> bool:
    """Tell whether nearly everybody has trials in every group."""
    return bool(trial_counts(people, groups).all(axis=1).mean() >= _CROSSED)


def person_samples(values: Floats, people: Ints, groups: Ints) -> Iterator[list[Floats]]:
    """Yield, for each measure, each group's people's means.

    Conditions within people give paired samples. Otherwise a person with trials in several groups
    stands in the one that has most of them, by the mean of those.
    """
    counts = trial_counts(people, groups)
    cells = cell_means(values, people, groups)
    is_paired = is_within_people(people, groups)
    # Ties go to each group in turn.
    turns = (np.arange(counts.shape[1]) + np.arange(len(counts))[:, None]) % counts.shape[1]
    homes = np.argmax(counts + turns / counts.shape[1], axis=1)
    for means in cells.means.T:
        grid = np.full(counts.shape, np.nan)
        grid[cells.people, cells.groups] = means
        if is_paired:
            yield list(grid[~np.isnan(grid).any(axis=1)].T)
        else:
            own = [column[homes == group] for group, column in enumerate(grid.T)]
            yield [sample[~np.isnan(sample)] for sample in own]


def compare(samples: list[Floats], names: list[str], tests: str, *, paired: bool) -> _Found:
    """Test one measure, or say under ``withheld`` why it cannot be."""
    found: _Found = {"groups": [_describe(n, s) for n, s in zip(names, samples, strict=True)]}
    if min(map(len, samples)) < FEWEST_PEOPLE:
        return found | {"withheld": f"a group has fewer than {FEWEST_PEOPLE} people of its own"}
    everyone = np.concatenate(samples)
    spread = np.ptp(samples, axis=0).max() if paired else np.ptp(everyone)
    if spread <= 1e-12 * np.abs(everyone).max():
        return found | {"withheld": "the people's means do not differ"}
    # No test depends on the unit, but SciPy's guards against rounding do.
    scaled = [(sample - everyone.mean()) / everyone.std() for sample in samples]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About ties and constant groups, which go to ranks.
        outcome, pair_p = (_within if paired else _between)(scaled, tests)
    pairs = [
        {"groups": [names[a], names[b]], "difference": samples[b].mean() - samples[a].mean()}
        | {"hedges_g": _hedges_g(scaled[a], scaled[b]), "p_value": p_value}
        for (a, b), p_value in zip(combinations(range(len(names)), 2), pair_p, strict=True)
    ]
    return found | outcome | {"pairs": pairs}


def corrected(findings: list[_Found], method: Method) -> list[_Found]:
    """Add ``p_adjusted`` over all the measures tested, and put the smallest first."""
    tested = sorted((f for f in findings if "p_value" in f), key=lambda f: f["p_value"])
    adjusted = _adjusted([f["p_value"] for f in tested], method.correction) if tested else []
    ranked = [found | {"p_adjusted": p} for found, p in zip(tested, adjusted, strict=True)]
    return ranked + [found for found in findings if "p_value" not in found]


def _adjusted(p_values: list[float], correction: str = "holm") -> list[float]:
    name = {"holm": "holm", "fdr": "fdr_bh"}[correction]
    return list(multipletests(p_values, method=name)[1]) if len(p_values) > 1 else p_values


def _describe(name: str, sample: Floats) -> _Found:
    found: _Found = {"name": name, "people": len(sample), "mean": None, "sd": None, "median": None}
    if len(sample) > 1:
        found |= {"mean": sample.mean(), "sd": sample.std(ddof=1), "median": np.median(sample)}
    return found


def _is_normal(samples: list[Floats], tests: str) -> bool:
    """Check the residuals, each group's in its own SD, by Shapiro and Wilk (1965)."""
    if tests == "ranks" or min(map(np.ptp, samples)) < 1e-9:
        return False
    residuals = np.concatenate([(sample - sample.mean()) / sample.std() for sample in samples])
    checked = residuals[:: 1 + len(residuals) // _MOST_CHECKED]
    return tests == "anova" or bool(stats.shapiro(checked).pvalue >= _CHECK_LEVEL)


def _between(samples: list[Floats], tests: str) -> tuple[_Found, list[float]]:
    count, people = len(samples), sum(map(len, samples))
    if not _is_normal(samples, tests):
        statistic, p_value = stats.kruskal(*samples)
        effect = ("epsilon squared", statistic / (people - 1))
        outcome = _outcome("Kruskal-Wallis", statistic, [count - 1], p_value, effect)
        return outcome, _each_pair(samples, stats.mannwhitneyu, p_value)
    statistic, p_value = stats.f_oneway(*samples)
    freedom = [count - 1, people - count]
    effect = ("eta squared", statistic * freedom[0] / (statistic * freedom[0] + freedom[1]))
    if tests == "anova" or stats.levene(*samples).pvalue >= _CHECK_LEVEL:
        return _outcome("ANOVA", statistic, freedom, p_value, effect), _scheffe(samples)
    from statsmodels.stats.oneway import anova_oneway  # Takes 0.3 s, and is seldom needed.

    welch = anova_oneway(samples, use_var="unequal")
    outcome = _outcome("Welch's ANOVA", welch.statistic, list(welch.df), welch.pvalue, effect)
    welch_t = lambda a, b: stats.ttest_ind(a, b, equal_var=False)  # noqa: E731
    return outcome, _each_pair(samples, welch_t, welch.pvalue)


def _within(samples: list[Floats], tests: str) -> tuple[_Found, list[float]]:
    count, people = len(samples), len(samples[0])
    if count > 2:
        statistic, p_value = stats.friedmanchisquare(*samples)
        effect = ("Kendall's W", statistic / (people * (count - 1)))
        outcome = _outcome("Friedman", statistic, [count - 1], p_value, effect)
        return outcome, _each_pair(samples, _signed_ranks, p_value)
    change = samples[1] - samples[0]
    if _is_normal([change], tests):
        statistic, p_value = stats.ttest_rel(*samples[::-1])
        effect = ("partial eta squared", statistic**2 / (statistic**2 + people - 1))
        return _outcome("paired t", statistic, [people - 1], p_value, effect), [p_value]
    statistic, p_value = _signed_ranks(*samples)
    moved = np.count_nonzero(change.round(10))
    effect = ("rank-biserial r", 1 - 4 * statistic / max(moved * (moved + 1), 1))
    return _outcome("Wilcoxon", statistic, [], p_value, effect), [p_value]


def _signed_ranks(first: Floats, second: Floats) -> Any:
    # Rounding keeps equal changes tied.
    change = (second - first).round(10)
    return stats.wilcoxon(change) if change.any() else (0.0, 1.0)


def _outcome(
    test: str, statistic: float, freedom: list[Any], p_value: float, effect: tuple[str, float]
) -> _Found:
    found = {"test": test, "statistic": statistic, "degrees_of_freedom": freedom}
    return found | {"p_value": p_value, "effect": effect[0], "effect_size": effect[1]}


def _scheffe(samples: list[Floats]) -> list[float]:
    """Return each pair's p-value by Scheffé (1953): its F over k - 1, against the ANOVA's F."""
    between, within = len(samples) - 1, sum(map(len, samples)) - len(samples)
    error = sum(len(sample) * sample.var() for sample in samples) / within
    ratios = [
        (a.mean() - b.mean()) ** 2 / (error * (1 / len(a) + 1 / len(b)) * between)
        for a, b in combinations(samples, 2)
    ]
    return list(stats.f.sf(ratios, between, within))


def _each_pair(
    samples: list[Floats], test: Callable[[Floats, Floats], Any], overall_p: float
) -> list[float]:
    if len(samples) == 2:
        return [overall_p]
    return _adjusted([np.nan_to_num(test(a, b)[1], nan=1) for a, b in combinations(samples, 2)])


def _hedges_g(first: Floats, second: Floats) -> float | None:
    """Return the difference in pooled SDs, with Hedges' (1981) correction for small samples."""
    freedom = len(first) + len(second) - 2
    pooled = np.sqrt((len(first) * first.var() + len(second) * second.var()) / freedom)
    if pooled < 1e-9:
        return None
    return float((second.mean() - first.mean()) / pooled * (1 - 3 / (4 * freedom - 1)))
