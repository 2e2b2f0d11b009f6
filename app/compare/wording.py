"""Comparisons in plain words and units, the same in the window, the report and the commands."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pursuitlab.analysis.norms.change import Reliability, Trend
from pursuitlab.analysis.norms.comparison import Comparison
from pursuitlab.analysis.norms.groups import Association
from pursuitlab.analysis.norms.norm import Norm, Reference
from pursuitlab.analysis.norms.normality import non_normal_shares
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.profile import Profile
from pursuitlab.analysis.norms.settings import DENSITY_LABELS
from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.analysis.tasks.table import TASKS
from pursuitlab.app.readout import (
    AXIS_NAMES,
    MEASURES,
    ORIGIN_MARKS,
    WITHHELD,
    Measure,
    lowered,
    number,
)
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import AXES

MEASURE_HEADINGS = ("Measure", "Value", "Reference interval", "Controls", "")
TREND_HEADINGS = ("Visit", "Medication", "Trials", "Mean", "Change", "Noise", "")
_CLINICAL = {
    f"{task}_{key}": Measure(measure.heading, measure.scale, measure.decimals)
    for task, entry in TASKS.items()
    for key, measure in entry.measures.items()
}
_OTHERS = {
    "saccades_rate_hz": Measure("Saccades per second", 1, 1),
    "saccades_median_amplitude_deg": Measure("Median saccade (°)", 1, 1),
    "gain_delay_rmse_deg": Measure("Unexplained movement (°)", 1, 2),
}


def shown(name: str) -> Measure:
    """Return how a column of the table of trials is labelled and rounded."""
    if name in _CLINICAL:
        return _CLINICAL[name]
    axis, _, key = name.partition("_")
    if axis not in AXIS_NAMES:
        return _OTHERS.get(name, Measure(name, 1, 3))
    if plain := (MEASURES | _OTHERS).get(key):
        return Measure(f"{AXIS_NAMES[axis]} {plain.label.lower()}", plain.scale, plain.decimals)
    model = next((model for model in MODEL_LABELS if key.startswith(f"{model}_")), "")
    label = f"{MODEL_LABELS[model]}: {key.removeprefix(f'{model}_')}" if model else key
    return Measure(f"{AXIS_NAMES[axis]} {label}", 1, 4)


def measure_names(trials: Iterable[Observation]) -> list[str]:
    """List the measures that any of the trials has, a clinical task's own first."""
    names = dict.fromkeys(name for trial in trials for name in trial.measures)
    return sorted(names, key=lambda name: (name not in _CLINICAL, name[1] != "_"))


def require_measures(wanted: Sequence[str], trials: Sequence[Observation]) -> None:
    """Refuse a measure that no trial has, naming those like it."""
    known = measure_names(trials)
    for name in (name for name in wanted if name not in known):
        like = ", ".join(difflib.get_close_matches(name, known, 3, 0.3) or known[:3])
        raise PursuitLabError(f"no trial has a measure called {name!r} (such as: {like})")


def p_text(p_value: float | None) -> str:
    """Return a p-value without a false zero."""
    if p_value is None:
        return WITHHELD
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def controls_text(reference: Reference) -> str:
    """Say how many people and trials are behind a part of a norm."""
    trials, ages = len(reference.people), reference.age_range
    if reference.is_personal:
        return f"{trials} trials of one person"
    aged = f" aged {ages[0]} to {ages[1]}" if ages else ""
    return f"{reference.people_count} controls{aged} ({trials} trials)"


def norm_lines(norm: Norm) -> list[str]:
    """Describe a norm: how it was built, then each stimulus."""
    method = f"{DENSITY_LABELS[norm.settings.density]}, {norm.settings.thresholds} thresholds"
    lines = [" · ".join(filter(None, [ORIGIN_MARKS.get(norm.origin), method]))]
    for reference in norm.references:
        known = reference.conditions
        equipment = [*known.trackers, *(f"{rate} Hz" for rate in known.rates_hz[:4])]
        equipment += sorted({f"at {screen.distance_cm:g} cm" for screen in known.screens})
        lines.append(f"{known.stimulus}: {controls_text(reference)}; {', '.join(equipment)}.")
        if (count := len(set(reference.units))) < norm.settings.needed:
            lines.append(
                f"Too few for a p-value: there are {count}, and {norm.settings.needed} are needed."
            )
    return lines


def non_normal_text(profile: Profile, axes: Sequence[int]) -> str:
    """Give the share of the instants at which the controls' gaze is not normal."""
    shares = zip(axes, non_normal_shares(profile), strict=True)
    parts = (f"{AXIS_NAMES[AXES[axis]].lower()} {number(share, 0, 100)}%" for axis, share in shares)
    return f"{' and '.join(parts)} of the instants"


def verdict(comparison: Comparison) -> str:
    """Return a few words for the whole trial."""
    whom = "the profile" if comparison.reference.is_personal else "the controls"
    if comparison.flagged is None:
        return "No p-value" if comparison.gaze else "Measures only"
    return f"Path differs from {whom}" if comparison.flagged else f"Path is like {whom}"


def badge(comparison: Comparison) -> tuple[str, str]:
    """Return the verdict, and the role of the label that shows it in the window."""
    return verdict(comparison), "doubtful" if comparison.flagged else "mark"


def sentence(comparison: Comparison) -> str:
    """Say how much of the trial deviates, and what that means."""
    if (fraction := comparison.outlier_fraction) is None:
        return f"{comparison.withheld} The norm has {controls_text(comparison.reference)}."
    settings = comparison.reference.settings
    usual = f"; {settings.instant_level * 100:g}% is usual" * (settings.thresholds == "calibrated")
    p_value = p_text(comparison.p_value)
    chance = comparison.withheld or f"p {p_value if '<' in p_value else f'= {p_value}'}."
    return (
        f"{fraction:.1%} of the instants lie outside the profile of "
        f"{controls_text(comparison.reference)}{usual}. {chance}"
    )


def measure_rows(comparison: Comparison) -> list[list[str]]:
    """Return a row under ``MEASURE_HEADINGS`` for each measure."""
    rows, results = [], comparison.measures()
    for name in (name for name in measure_names([comparison.observation]) if name in results):
        result, form = results[name], shown(name)
        cells = ["too few", "", ""]
        if interval := result.interval:
            if _text(result.value, form) in (_text(interval.low, form), _text(interval.high, form)):
                form = replace(form, decimals=form.decimals + 1)  # Else 1.03 lies below 1.03.
            limits = f"{_text(interval.low, form)} to {_text(interval.high, form)}"
            cells = [limits, str(interval.count), str(result.position).replace("within", "")]
        rows.append([form.label, _text(result.value, form), *cells])
    return rows


def outside_lines(comparison: Comparison) -> list[str]:
    """Sum the measures up: which lie below and which above their reference intervals."""
    positions = {name: result.position for name, result in comparison.measures().items()}
    lines = [
        f"{side.title()} the reference interval: {', '.join(labels)}."
        for side in ("below", "above")
        if (labels := [_in_sentence(name) for name in positions if positions[name] == side])
    ]
    judged = sum(position is not None for position in positions.values())
    if lines or not positions:
        return lines
    return [
        f"All {judged} measures lie within their intervals."
        if judged
        else "Too few controls for reference intervals."
    ]


def _in_sentence(name: str) -> str:
    return lowered(shown(name).label.split(" (")[0])


def measure_notes(comparison: Comparison) -> list[str]:
    """Say what the intervals are, and why any is missing."""
    results = comparison.measures().values()
    notes = list(dict.fromkeys(result.withheld for result in results if result.withheld))
    if adjusted := [result.interval.age_adjusted for result in results if result.interval]:
        share = 100 * (1 - comparison.reference.settings.level)
        age = f"at the age of {comparison.observation.age}"
        age = age if all(adjusted) else f"{age} where enough ages are known"
        notes.append(
            f"Each interval holds {share:g}% of the controls' trials, "
            f"{age if any(adjusted) else 'not adjusted for age'}. "
            f"Of {len(adjusted)} measures, some may lie outside by chance."
        )
    return notes


def pair_lines(comparison: Comparison) -> list[str]:
    """Name each pair of parameters that lies in the controls' outlier region."""
    return [
        f"Outside the controls' region: {' with '.join(map(_in_sentence, names))}."
        for names in (pair["measures"] for pair in comparison.parameters() if pair["outlier"])
    ]


def trend_text(trend: Trend) -> str:
    """Say what a trend's changes are judged against, or why they are not judged."""
    noise = reliability_text(trend.reliability, shown(trend.measure)) if trend.reliability else ""
    return " ".join(filter(None, [noise, trend.withheld]))


def trend_rows(trend: Trend) -> list[list[str]]:
    """Return a row under ``TREND_HEADINGS`` for each visit."""
    form, words = shown(trend.measure), {True: "beyond noise", False: "within noise"}
    return [
        [
            f"{place}  {visit.date or ''}",
            visit.medication or "",
            str(len(visit.values)),
            *(_text(value, form) for value in (visit.mean, visit.change)),
            "±" * (visit.detectable is not None) + _text(visit.detectable, form),
            "" if visit.exceeds_noise is None else words[visit.exceeds_noise],
        ]
        for place, visit in enumerate(trend.visits, 1)
    ]


def reliability_text(noise: Reliability, form: Measure) -> str:
    """Give the ICC and the smallest detectable change, with what they rest on."""
    basis = "within a visit" if noise.day_variance is None else "on another visit"
    return (
        f"ICC {noise.icc:.2f}; smallest detectable change of one trial "
        f"{_text(noise.detectable(), form)}, from {noise.people} people measured again {basis}."
    )


def association_text(found: Association) -> str:
    """Give a correlation with its interval."""
    low, high = found.interval
    people = f"{len(found.values)} people"
    return f"ρ {found.rho:.2f} ({low:.2f} to {high:.2f}), p {p_text(found.p_value)}, {people}"


def _text(value: float | None, form: Measure) -> str:
    return number(value, form.decimals, form.scale)
