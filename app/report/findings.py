"""A visit's measures, joined over the trials that share a task and a condition."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from pursuitlab.analysis.tasks.pooling import groups, pool
from pursuitlab.analysis.tasks.table import TASKS, title
from pursuitlab.app.readout import (
    AXIS_NAMES,
    MEASURES,
    is_clinical,
    lowered,
    number,
    task_basis,
    task_notes,
)
from pursuitlab.app.report.blocks import Figure, Panel
from pursuitlab.app.report.examination import Trial

#: From best to worst, each with its word in a report, when it is too late to repeat a trial.
VERDICTS = {"good": "good", "doubtful": "doubtful", "repeat": "poor"}
_KEY_MEASURES = ("pursuit_gain", "pursuit_latency_s")
#: Paths that differ only in these are the same test.
_CHANCE = ("seed", "reach_deg", "duration_s")


@dataclass(frozen=True, eq=False)
class Finding:
    """The measures of one task under one condition. ``basis`` says how much they rest on."""

    task: str | None
    title: str
    basis: str
    figures: Sequence[Figure]
    trials: Sequence[Trial]

    @property
    def example(self) -> Trial:
        """The trial to draw: the first of the best recorded, however well the person did."""
        return min(self.trials, key=_rank)

    @property
    def caveat(self) -> str:
        """What the worst of the data are called, unless all are good."""
        worst = max(map(_rank, self.trials))
        return f"{list(VERDICTS.values())[worst]} data" if worst else ""

    @property
    def doubt(self) -> str:
        """The worst thing about the data, if anything is wrong with them."""
        worst = max(self.trials, key=_rank)
        why = f"in trial {worst.entry.id}: {worst.summary['quality']['reason']}"
        return self.caveat and f"{self.caveat.capitalize()} {why}"

    def panel(self, *, in_full: bool) -> Panel:
        """Return every figure or the key ones. If all are withheld alike, one note says so."""
        figures = [figure for figure in self.figures if in_full or figure.is_key]
        reasons = {figure.reason for figure in figures}
        notes = [self.basis * in_full, self.doubt]
        if len(reasons) == 1 and (reason := reasons.pop()):
            figures, notes = (
                [],
                [notes[0], f"Withheld. {reason}", self.doubt * (reason not in self.doubt)],
            )
        note = " ".join(filter(None, notes))
        return Panel(self.title, figures, note)


def findings(trials: Sequence[Trial]) -> list[Finding]:
    """Return the clinical tasks in the order of their table, and then the other paths."""
    by_number = {trial.summary["trial"]: trial for trial in trials}
    blocks = groups(trial.summary for trial in trials)
    clinical = [_clinical([by_number[summary["trial"]] for summary in group]) for group in blocks]
    paths: dict[str, list[Trial]] = {}
    for trial in trials:
        if not is_clinical(trial.summary):
            paths.setdefault(_design(trial), []).append(trial)
    order: list[str | None] = list(TASKS)
    return [
        *sorted(clinical, key=lambda f: (order.index(f.task), f.title)),
        *map(_pursuit, paths.values()),
    ]


def _rank(trial: Trial) -> int:
    return list(VERDICTS).index(trial.summary["quality"]["verdict"])


def _clinical(trials: Sequence[Trial]) -> Finding:
    [task] = pool(trial.summary for trial in trials)
    table, figures = TASKS[task["name"]], []
    for key, value in task["measures"].items():
        measure = table.measures[key]
        shown = _with_unit(value, measure.decimals, measure.scale, measure.unit)
        figures.append(Figure(measure.label, shown, task["withheld"].get(key, ""), measure.key))
    basis = " ".join([task_basis(task), *task_notes(task, delays_include_latency=False)])
    return Finding(task["name"], title(task), basis, figures, trials)


def _design(trial: Trial) -> str:
    """Return what trials must share to be averaged: gain falls as a path gets faster."""
    design = trial.conditions.get("stimulus", {})
    if "seed" not in design:
        return trial.entry.stimulus_identity or ""
    return json.dumps({key: design[key] for key in sorted(design) if key not in _CHANCE})


def _pursuit(trials: Sequence[Trial]) -> Finding:
    first, figures = trials[0], []
    for axis, axis_name in AXIS_NAMES.items():
        found = [t.summary["axes"][axis] for t in trials if axis in t.summary["axes"]]
        for key, measure in MEASURES.items() if found else ():
            label, _, unit = measure.label.removesuffix(")").partition(" (")
            middle = _median([of_axis[key] for of_axis in found])
            value = _with_unit(middle, measure.decimals, measure.scale, unit)
            reason = "" if value else found[0]["withheld"][key]
            figures.append(
                Figure(f"{axis_name} {label.lower()}", value, reason, key in _KEY_MEASURES)
            )
    rate = _with_unit(_median([t.summary["saccades"]["rate_hz"] for t in trials]), 1, 1, "/s")
    figures.append(
        Figure("Saccades", rate, "" if rate else first.summary["saccades"]["withheld"], True)
    )
    design = first.conditions.get("stimulus", {})
    name = "Pursuit" if first.summary["task"]["name"] else "No target"
    name = f"{name}, {first.entry.label}"
    if "seed" in design:
        name = f"Pursuit, {lowered(first.entry.label.partition(' (')[0])}"
    basis = f"Medians over those of {len(trials)} trials that give each." * (len(trials) > 1)
    return Finding(first.summary["task"]["name"], name, basis or "From one trial.", figures, trials)


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _with_unit(value: float | None, decimals: int, scale: float, unit: str) -> str | None:
    if value is None:
        return None
    return number(value, decimals, scale) + " " * unit[:1].isalpha() + unit
