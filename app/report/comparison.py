"""The report's sections on the study's chosen norm. Without one they are empty."""

from collections.abc import Iterator
from functools import lru_cache

from pursuitlab.analysis.norms.comparison import Comparison
from pursuitlab.app.charts.profile import timeline
from pursuitlab.app.compare import wording
from pursuitlab.app.compare.norms import compare_trial
from pursuitlab.app.compare.observing import observer_of
from pursuitlab.app.report.blocks import Block, Plot, Table, Text
from pursuitlab.app.report.examination import Examination

_HEADING = "Compared with the norm"


@lru_cache(maxsize=1)
def _outcomes(examination: Examination) -> dict[int, Comparison | str]:
    observer, numbers = observer_of(examination.study), [t.entry.id for t in examination.trials]
    return {number: found for number in numbers if (found := compare_trial(observer, number))}


def comparison_in_brief(examination: Examination) -> Iterator[Block]:
    """Yield one paragraph on all of the visit's trials."""
    outcomes = list(_outcomes(examination).values())
    compared = [found for found in outcomes if isinstance(found, Comparison)]
    if not compared:
        if outcomes:
            yield Text("No trial could be compared with the norm; the reasons follow.", "note")
        return
    flags = [found.flagged for found in compared if found.flagged is not None]
    places = [m.position for found in compared for m in found.measures().values() if m.position]
    outside, level = len(places) - places.count("within"), compared[0].reference.settings.level
    sentences = [
        f"{_HEADING}: {len(compared)} of {len(outcomes)} trials.",
        flags
        and f"The gaze path differs from the controls' in {sum(flags)} of {len(flags)} tested.",
        places and f"{outside} of {len(places)} values lie outside their reference intervals.",
        (flags or places) and f"By chance, {level * 100:g}% do.",
        not (flags or places) and "It has too few controls to judge them.",
        any(found.notes for found in compared) and "The comparison has caveats.",
        "The details follow.",
    ]
    yield Text(" ".join(sentence for sentence in sentences if sentence))


def comparison_in_full(examination: Examination) -> Iterator[Block]:
    """Yield each trial's outlying stretches and reference intervals, or why it has none."""
    if not (outcomes := _outcomes(examination)):
        return
    refused: dict[str, list[str]] = {}
    yield Text(_HEADING, "heading")
    for trial, found in outcomes.items():
        if isinstance(found, Comparison):
            yield from _one_trial(trial, found)
        else:
            refused.setdefault(found, []).append(str(trial))
    if rows := [[", ".join(trials), why] for why, trials in refused.items()]:
        yield Table((0.2, 0.8), rows, ("Trials", "Why they are not compared"))


def _one_trial(trial: int, found: Comparison) -> Iterator[Block]:
    stimulus = found.reference.conditions.stimulus
    yield Text(f"Trial {trial}. {stimulus}. {wording.verdict(found)}.", "strong")
    notes = [*wording.measure_notes(found), *found.notes]
    yield Text(" ".join([wording.sentence(found), *notes]), "note")
    if rows := wording.measure_rows(found):
        yield Table((0.45, 0.12, 0.23, 0.1, 0.1), rows, wording.MEASURE_HEADINGS)
    if found.gaze:
        yield Plot([[timeline(found.gaze)]], 100, 85)
