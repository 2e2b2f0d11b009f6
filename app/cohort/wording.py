"""A cohort's result in words and in rows of text, for the window and the command line."""

from pursuitlab.analysis.cohort.table import listed
from pursuitlab.app.readout import WITHHELD, Summary, number

#: The level at which a difference, or an accuracy above chance, is spoken of.
LEVEL = 0.05
Rows = list[list[str]]

_SCORES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "mcc": "Matthews correlation",
    "kappa": "Cohen's kappa",
}
_PER_CLASS = ("sensitivity", "specificity", "precision")
_CLASSIFIERS = {"svm": "SVM", "knn": "Nearest neighbours", "trees": "Bagged trees"}
_SELECTORS = {
    "stepwise": "predictors chosen stepwise inside each",
    "chi2": "predictors chosen by chi-squared inside each",
    "none": "every predictor used",
}
_CORRECTIONS = {"holm": "Holm's correction", "fdr": "control of the false discovery rate"}
_SYMBOLS = {
    "eta squared": "η²",
    "partial eta squared": "partial η²",
    "epsilon squared": "ε²",
    "Kendall's W": "W",
    "rank-biserial r": "r",
}


def cohort_line(summary: Summary) -> str:
    """Say who was compared."""
    sizes = [f"{c['name']}: {c['people']} people, {c['trials']} trials" for c in summary["classes"]]
    return (
        "SIMULATED. " * bool(summary["simulated"]) + f"{summary['grouping']} ({'; '.join(sizes)})."
    )


def verdict(summary: Summary) -> str:
    """Say how well the groups of unseen people are told apart."""
    if reason := summary["withheld"]:
        return f"Not compared or classified: {reason}."
    if summary["accuracy"] is None:
        return differences_line(summary)
    text = f"Accuracy on unseen people {_with_interval(summary, 'accuracy')}"
    if not (baseline := summary["permutation"]):
        return f"{text}."
    if (baseline["count"] + 1) * LEVEL < 1:
        return f"{text}: too few permutations to judge it."
    judged = "above chance" if baseline["p_value"] <= LEVEL else "not shown to be above chance"
    return f"{text}: {judged} (p = {baseline['p_value']:.2g})."


def method_line(summary: Summary) -> str:
    """Say how the accuracy came about, and what it must beat."""
    method, baseline = summary["method"], summary["permutation"]
    parts = [
        f"{_CLASSIFIERS[method['classifier']]}, {summary['folds']} folds by person, "
        f"{_SELECTORS[method['selector']]}.",
        f"Always naming the largest class scores {_percent(summary['largest_class_share'])}.",
    ]
    if baseline:
        mean, high = (
            _percent(baseline[key])
            for key in ("mean_balanced_accuracy", "balanced_accuracy_95th_percentile")
        )
        parts.append(
            f"The balanced accuracy is {_percent(summary['balanced_accuracy'])}. With shuffled "
            f"groups its mean is {mean}, and 95% of {baseline['count']} reach at most {high}."
        )
    if summary["positive"] is None:
        return " ".join([*parts, "Sensitivity, specificity and precision average the classes."])
    return " ".join([*parts, f"The positive class is {summary['positive']}."])


def differences_line(summary: Summary) -> str:
    """Say how many measures differ."""
    tested = [test["p_adjusted"] for test in summary["tests"] if "p_adjusted" in test]
    if not tested:
        return "No measure was tested."
    return (
        f"The groups differ in {sum(p <= LEVEL for p in tested)} of {len(tested)} measures, "
        f"after {_CORRECTIONS[summary['method']['correction']]}. Each person counts once."
    )


def score_rows(summary: Summary) -> Rows:
    """Return the scores under their header."""
    rows = [
        [title, _score(key, summary[key]), _range(summary, key)] for key, title in _SCORES.items()
    ]
    return [["Score", "Value", "95% interval"], *rows]


def confusion_rows(summary: Summary) -> Rows:
    """Return the counts of trials, with each true class's own scores."""
    names = [each["name"] for each in summary["classes"]]
    parts = zip(names, summary["confusion_matrix"], summary["per_class"], strict=True)
    return [
        ["True class", *(f"Called {name}" for name in names), *(_SCORES[k] for k in _PER_CLASS)],
        *(
            [name, *map(str, counts), *(_with_interval(own, key) for key in _PER_CLASS)]
            for name, counts, own in parts
        ),
    ]


def selection_rows(summary: Summary) -> Rows:
    """Return how often each predictor was chosen."""
    rows = [[name, f"{n} of {summary['folds']}"] for name, n in summary["selected"].items()]
    return [["Predictor", "Chosen in folds"], *rows]


def difference_rows(summary: Summary) -> Rows:
    """Return each measure's means and test."""
    heads = [f"{each['name']}: mean (SD)" for each in summary["classes"]]
    rows = [["Measure", "Corrected p", "p", "Effect", "Test", *heads]]
    for test in summary["tests"]:
        means = [
            WITHHELD
            if group["mean"] is None
            else f"{_figure(group['mean'])} ({_figure(group['sd'])})"
            for group in test["groups"]
        ]
        if "withheld" in test:
            rows.append([test["measure"], *[WITHHELD] * 4, *means])
            continue
        effect = f"{_SYMBOLS[test['effect']]} {number(test['effect_size'], 2)}"
        p_values = _p(test["p_adjusted"]), _p(test["p_value"])
        rows.append([test["measure"], *p_values, effect, test["test"], *means])
    return rows


def pair_rows(test: Summary) -> Rows:
    """Return one measure's comparisons of each two groups."""
    head = "Scheffé's p" if test.get("test") == "ANOVA" else "p"
    rows = [
        [
            " − ".join(pair["groups"][::-1]),
            _figure(pair["difference"]),
            number(pair["hedges_g"], 2),
            _p(pair["p_value"]),
        ]
        for pair in test.get("pairs", [])
    ]
    return [[test["measure"], "Difference", "Hedges' g", head], *rows]


def notes(summary: Summary, most: int = 8) -> list[str]:
    """Return what was left out or filled in, naming up to ``most`` columns for each reason."""
    columns = [f"Not used ({why}): {listed(v, most)}." for why, v in summary["left_out"].items()]
    tests = [
        f"{t['measure']} is not tested: {t['withheld']}."
        for t in summary["tests"]
        if "withheld" in t
    ]
    return [*summary["notes"], *columns, *tests[:most]]


def _figure(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:#.3g}".rstrip(".")


def _percent(value: float) -> str:
    return f"{value:.0%}"


def _score(key: str, value: float | None) -> str:
    return number(value, 2) if value is None or key in ("mcc", "kappa") else _percent(value)


def _range(scores: Summary, key: str) -> str:
    return " to ".join(_score(key, end) for end in scores["intervals"][key] or ()) or WITHHELD


def _with_interval(scores: Summary, key: str) -> str:
    return (
        WITHHELD if scores[key] is None else f"{_score(key, scores[key])} ({_range(scores, key)})"
    )


def _p(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"
