"""``pursuitlab norms groups`` and ``change``, for each stimulus of a study."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pursuitlab.analysis.norms.change import reliability, trend
from pursuitlab.analysis.norms.observation import require_one_origin
from pursuitlab.analysis.norms.profile import TooFewError
from pursuitlab.analysis.norms.settings import MixtureSettings, NormSettings
from pursuitlab.analysis.norms.stimuli import Showings, by_stimulus
from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.app.cli.console import print_json, table
from pursuitlab.app.cli.options import nested_settings
from pursuitlab.app.compare import summaries, wording
from pursuitlab.app.compare.observing import StudyObserver
from pursuitlab.app.compare.selection import Selection, group_key
from pursuitlab.app.readout import ORIGIN_MARKS, WITHHELD, number
from pursuitlab.records.entries import TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study import Study


def groups(arguments: Namespace) -> int:
    """Give each mixture, and each measure's separation and association with the score."""
    settings = parse_settings(MixtureSettings, nested_settings(arguments), "mixture")
    with Study(arguments.study) as study:
        controls = Selection(group=arguments.controls).entries(study)
        entries = list(dict.fromkeys(controls + Selection(group=arguments.cases).entries(study)))
        stimuli = _stimuli(StudyObserver(study), entries, arguments.measure)
    control_group, found = group_key(arguments.controls) or "", []
    for showings in stimuli:
        trials, names = showings.observations, _measures(showings, arguments.measure)
        measures = [summaries.measure_summary(trials, name, control_group) for name in names]
        found.append(_about(showings) | {"measures": measures, "mixtures": [], "withheld": None})
        try:
            mixtures = summaries.partitions(trials, control_group, settings)
            found[-1]["mixtures"] = list(map(summaries.partition_summary, mixtures))
        except TooFewError as error:
            found[-1]["withheld"] = str(error)
        if not arguments.json:
            _print_groups(showings, found[-1])
    if arguments.json:
        print_json(found)
    return 0


def change(arguments: Namespace) -> int:
    """Give each measure's test-retest noise, or one subject's visits against it."""
    with Study(arguments.study) as study:
        Selection(subject=arguments.subject).entries(study)
        observer = StudyObserver(study)
        stimuli = _stimuli(observer, study.trials(), arguments.measure)
    person, found = arguments.subject and observer.person(arguments.subject), []
    for showings in stimuli:
        if person and all(trial.person != person for trial in showings.observations):
            continue
        lines = [_heading(showings)]
        for name in _measures(showings, arguments.measure):
            facts, text = _trend(showings, name, person) if person else _noise(showings, name)
            found.append(_about(showings) | {"measure": name} | facts)
            lines.append(f"{wording.shown(name).label}: {text}")
        if not arguments.json:
            print("\n".join(lines), end="\n\n")
    if arguments.json:
        print_json(found)
    return 0


def _noise(showings: Showings, name: str) -> tuple[dict[str, Any], str]:
    try:
        noise = reliability(showings.observations, name)
    except TooFewError as error:
        empty = dict.fromkeys(("reliability", "smallest_detectable_change"))
        return empty | {"withheld": str(error)}, str(error)
    facts = {"reliability": asdict(noise), "smallest_detectable_change": noise.detectable()}
    text = wording.reliability_text(noise, wording.shown(name))
    return facts | {"withheld": None}, text


def _trend(showings: Showings, name: str, person: str) -> tuple[dict[str, Any], str]:
    found = trend(showings.observations, person, name)
    rows = table([wording.TREND_HEADINGS, *wording.trend_rows(found)], 2)
    return summaries.trend_summary(found), f"{wording.trend_text(found)}\n{rows}\n"


def _stimuli(
    observer: StudyObserver, entries: Sequence[TrialEntry], measures: Sequence[str]
) -> list[Showings]:
    models = [model for model in MODEL_LABELS if any(f"_{model}_" in name for name in measures)]
    trials = observer.observe(entries, NormSettings(models=tuple(models)).analysis)
    if not (stimuli := by_stimulus(trials)):
        raise PursuitLabError(f"{observer.study.path}: there is no usable trial with a target")
    require_one_origin(trial for showings in stimuli for trial in showings.observations)
    wording.require_measures(measures, trials)
    return stimuli


def _measures(showings: Showings, wanted: Sequence[str]) -> list[str]:
    return [
        name for name in wording.measure_names(showings.observations) if name in (wanted or [name])
    ]


def _about(showings: Showings) -> dict[str, Any]:
    return {"stimulus": showings.label, "origin": showings.observations[0].origin}


def _heading(showings: Showings) -> str:
    mark = ORIGIN_MARKS.get(showings.observations[0].origin)
    return " · ".join(filter(None, [showings.label, f"{len(showings.observations)} trials", mark]))


def _print_groups(showings: Showings, found: dict[str, Any]) -> None:
    rows = [["Measure", "ROC area", "ρ with the score", "p", "People"]]
    for each in found["measures"]:
        link, cells = each["score"], [WITHHELD] * 3
        if link:
            rho = "{:.2f} ({:.2f} to {:.2f})".format(link["rho"], *link["interval"])
            cells = [rho, wording.p_text(link["p_value"]), str(link["people"])]
        label = wording.shown(each["measure"]).label
        rows.append([label, number(each["roc_area"], 2), *cells])
    reasons = dict.fromkeys(why for each in found["measures"] for why in each["withheld"].values())
    print(_heading(showings), table(rows), *reasons, sep="\n")
    print("An area near 0 separates as well as one near 1: the cases' values are lower.\n")
    if found["withheld"]:
        print(f"Mixtures: {found['withheld']}\n")
    else:
        _print_mixtures(found["mixtures"])


def _print_mixtures(mixtures: Sequence[dict[str, Any]]) -> None:
    rows = [["Estimator", "Kernel", "Start", "ROC area, each person left out"]]
    norms = {"": ["Estimator", "Group", "People", "First kernel's norm", "Second kernel's norm"]}
    for each in mixtures:
        method, kernel, start = (each["settings"][key] for key in ("method", "kernel", "start"))
        rows.append([method, kernel, start, f"{each['roc_area']:.2f}"])
        for group, own in each["kernel_norms"].items():
            means = (f"{mean:.3g}" for mean in own["mean"])
            norms[f"{method} {group}"] = [method, group, str(own["people"]), *means]
    print(table(rows, 3), table(list(norms.values()), 2), sep="\n\n", end="\n\n")
