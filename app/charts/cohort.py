"""A cohort's groups, one measure's spread in each, and the accuracy beside chance."""

import numpy as np

from pursuitlab.app.charts.chart import GROUP_COLOURS, Chart, Line, Sheet
from pursuitlab.records.result import Result

#: More dots than this only hide each other, and take long to draw.
_MOST_DOTS = 3000
_BARS = 25


def overview(result: Result) -> Sheet:
    """Return every chart, with the measure that differs most clearly."""
    tests = result.summary["tests"]
    charts = groups(result)[0]
    charts += [spread(result, test["measure"]) for test in tests[: 3 - len(charts)]]
    if result.summary.get("permutation"):
        charts.append(chance(result))
    return [charts[:2], charts[2:]] if len(charts) == 4 else [charts]


def groups(result: Result) -> Sheet:
    """Return the trials by their principal components and, for clusters, the dendrogram."""
    return [[_components(result), *([_dendrogram(result)] if "tree/x" in result.curves else [])]]


def spread(result: Result, measure: str) -> Chart:
    """Return the cumulative distribution of people's means in each group."""
    lines = []
    for group, (label, meaning) in enumerate(_marks(result)):
        means = np.sort(result.curves[f"means/{group}/{measure}"])
        if len(means):
            shares = np.linspace(0, 100, len(means) + 1, dtype=np.float64)
            lines.append(Line(label, meaning, means.repeat(2), shares.repeat(2)[1:-1]))
    return Chart("People's means", measure, "People up to it (%)", lines, y_range=(-2, 102))


def chance(result: Result) -> Chart:
    """Return the accuracies with shuffled groups as a histogram, and the true one."""
    title, labels = "Accuracy beside chance", ("Balanced accuracy (%)", "Shuffles")
    shuffled = 100 * result.curves["shuffled_balanced_accuracy"]
    if not len(shuffled):
        return Chart(title, *labels, empty="No permutations were asked for")
    counts, edges = np.histogram(shuffled, _BARS, (0, 100))
    top, accuracy = 1.1 * counts.max(), 100 * result.summary["balanced_accuracy"]
    lines = [
        Line("Shuffled groups", "guide", edges.repeat(2), np.r_[0.0, counts.repeat(2), 0.0]),
        Line("True groups", "target", np.full(2, accuracy), np.array([0, top]), "dashed"),
    ]
    return Chart(title, *labels, lines, x_range=(-1, 101), y_range=(0, top))


def _marks(result: Result) -> list[tuple[str, str]]:
    classes = result.summary["classes"]
    return [
        (f"{c['name']} ({c['people']})", m) for c, m in zip(classes, GROUP_COLOURS, strict=False)
    ]


def _components(result: Result) -> Chart:
    shown = np.random.default_rng(0).permutation(len(result.curves["groups"]))[:_MOST_DOTS]
    points, groups = result.curves["components"][shown], result.curves["groups"][shown]
    shares = result.summary["explained_variance"]
    labels = [f"Component {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]
    heights = points[:, 1] if len(shares) > 1 else shown + 1.0
    lines = [
        Line(label, meaning, points[groups == group, 0], heights[groups == group], "dots")
        for group, (label, meaning) in enumerate(_marks(result))
    ]
    which = "clustered columns" if "tree/x" in result.curves else "predictors"
    sample = f" ({_MOST_DOTS} trials drawn)" * (len(shown) < result.summary["trials"])
    title = f"Principal components of the {which}{sample}"
    return Chart(title, labels[0], [*labels, "Trial"][1], lines)


def _dendrogram(result: Result) -> Chart:
    x, heights = result.curves["tree/x"], result.curves["tree/y"]
    across, cut = np.array([0, np.nanmax(x) + 1]), np.full(2, result.curves["tree/cut"].mean())
    lines = [Line("", "target", x, heights), Line("Cut", "warning", across, cut, "dashed")]
    return Chart("Dendrogram", "Branches", "Ward's distance", lines)
