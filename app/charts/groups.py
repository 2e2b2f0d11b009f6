"""Parameter regions (the thesis's Fig. 3.3), mixtures, scores and trends."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pursuitlab.analysis.norms.change import Trend
from pursuitlab.analysis.norms.comparison import Comparison
from pursuitlab.analysis.norms.groups import Roc, association, measure_roc
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.profile import TooFewError
from pursuitlab.app.charts.chart import Chart, Line, dots
from pursuitlab.app.charts.profile import padded, region_chart
from pursuitlab.app.compare import wording
from pursuitlab.app.readout import Measure
from pursuitlab.records.arrays import Bools, Floats

if TYPE_CHECKING:  # The mixtures import the models, which the window starts without.
    from pursuitlab.analysis.norms.mixtures import Partition


def parameter_region(
    comparison: Comparison, others: Sequence[Observation], names: tuple[str, str]
) -> Chart:
    """Return the controls' cloud and region, with this trial and the subject's others."""
    forms = [wording.shown(name) for name in names]
    labels, scales = [form.label for form in forms], np.array([form.scale for form in forms])
    trials = [comparison.observation, *others]
    points = np.array([[trial.measures.get(name, np.nan) for name in names] for trial in trials])
    cloud = comparison.reference.cloud(*names)
    grid, scores = cloud.surface()
    title = "This trial lacks one of these measures"
    if np.isfinite(points[0]).all() and not comparison.observation.fault:
        title = (
            f"This trial lies {'outside' if cloud.is_outlier(points[0]) else 'inside'} the region"
        )
        if len(np.unique(cloud.units)) >= cloud.settings.needed:
            title += f" (p {wording.p_text(cloud.p_value(points[0]))})"
    controls, points = cloud.points * scales, points * scales
    return region_chart(title, labels, grid * scales[:, None], scores, controls, points)


def posteriors(found: "Partition", subject: str | None) -> Chart:
    """Return Paper V's Fig. 2, with a column for each person and the controls first."""
    trials, is_case = found.kernels.trials, found.is_case
    keys = [(bool(case), trial.subject or "") for case, trial in zip(is_case, trials, strict=True)]
    places = {key: place for place, key in enumerate(sorted(set(keys)), 1)}
    x, y = np.array([places[key] for key in keys], float), found.left_out_posteriors
    lines = _by_group(x, y, is_case, np.array([trial.subject == subject for trial in trials]))
    title, y_label = "Each person left out", "Posterior of component 2"
    return Chart(title, "Person", y_label, lines, y_range=(-0.05, 1.05), counts_x=True)


def kernel_norms(found: "Partition", subject: str | None) -> Chart:
    """Return each trial's two kernel norms."""
    is_own = np.array([trial.subject == subject for trial in found.kernels.trials])
    first, second = found.kernels.norms.T
    lines = _by_group(first, 1000 * second, found.is_case, is_own)
    return Chart("Kernel norms", "First kernel", "Second kernel (× 1000)", lines)


def _by_group(x: Floats, y: Floats, is_case: Bools, is_own: Bools) -> list[Line]:
    points = np.column_stack([x, y])
    return [
        *dots("Controls", "control", points[~is_case]),
        *dots("Others", "case", points[is_case]),
        *dots("This subject", "gaze", points[is_own], "spots"),
    ]


def roc_curve(curve: Roc, what: str) -> Chart:
    """Return a ROC curve over the diagonal of chance."""
    ends = np.array([0.0, 1.0])
    lines = [
        Line("", "guide", ends, ends, "dashed"),
        Line("", "case", curve.false_positive_rate, curve.true_positive_rate),
    ]
    x_label, y_label = f"Share of {curve.controls} controls", f"Share of {curve.cases} others"
    return Chart(f"{what}: ROC area {curve.area:.2f}", x_label, y_label, lines)


def measure_charts(trials: Sequence[Observation], measure: str, control_group: str) -> list[Chart]:
    """Return how a measure separates the groups, and how it goes with the clinical score."""
    form, score_label = wording.shown(measure), "MDS-UPDRS III score"
    try:
        curve, side = measure_roc(trials, measure, control_group), "Higher"
        if curve.area < 0.5:
            rates = 1 - curve.false_positive_rate, 1 - curve.true_positive_rate
            curve, side = Roc(*rates, 1 - curve.area, curve.controls, curve.cases), "Lower"
        separation = roc_curve(curve, f"{side} in the others")
    except TooFewError as error:
        separation = Chart("Separation", "", "", empty=str(error))
    try:
        link = association(trials, measure)
    except TooFewError as error:
        return [separation, Chart("Association", score_label, form.label, empty=str(error))]
    lines = [Line("A person's mean", "case", link.scores, link.values * form.scale, "dots")]
    return [separation, Chart(wording.association_text(link), score_label, form.label, lines)]


def trend_chart(trend: Trend, form: Measure) -> Chart:
    """Return each visit's trials by medication state, inside the first visit's noise."""
    visits, x_label = trend.visits, "Visit"
    if not visits:
        return Chart(form.label, x_label, "", empty="No usable trial has this measure")
    x = np.arange(1, len(visits) + 1, dtype=float)
    means = np.array([visit.mean for visit in visits]) * form.scale
    lines = [Line("Mean", "gaze", x, means)]
    limits = np.array([visit.detectable for visit in visits], float) * form.scale
    if np.isfinite(limits).any():
        edges = np.repeat(x, 2) + np.tile([-0.5, 0.5], len(x))
        label = "Noise around the first visit"
        lines += [
            Line(label, "guide", edges, means[0] + k * np.repeat(limits, 2), "dashed")
            for k in (-1, 1)
        ]
    for state in dict.fromkeys(visit.medication for visit in visits):
        pairs = [
            (n, value * form.scale)
            for n, v in enumerate(visits, 1)
            if v.medication == state
            for value in v.values
        ]
        meaning = {"on": "control", "off": "case"}.get((state or "").split(",")[0], "gaze")
        label = f"Medication: {state}" if state else "Trials"
        lines += dots(label, meaning, pairs)
    y_range = padded(np.concatenate([line.y for line in lines]))
    x_range = (0.5, len(visits) + 0.5)
    return Chart(
        "From visit to visit",
        x_label,
        form.label,
        lines,
        x_range=x_range,
        y_range=y_range,
        counts_x=True,
    )
