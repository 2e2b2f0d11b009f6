"""``pursuitlab norms``: build, test, show, choose, demo and identify."""

import textwrap
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pursuitlab.analysis.norms.comparison import Comparison, RefusedError
from pursuitlab.analysis.norms.identification import enrol, identify
from pursuitlab.analysis.norms.norm_file import PERSONAL_DATA, load_norm
from pursuitlab.analysis.norms.normality import non_normal_shares
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.app.cli.console import Meter, print_json, table, tell, wrapped
from pursuitlab.app.cli.options import nested_settings, reading_of
from pursuitlab.app.compare import wording
from pursuitlab.app.compare.norms import build_from, compare_sources
from pursuitlab.app.compare.observing import observe_sources
from pursuitlab.app.compare.selection import Selection
from pursuitlab.app.readout import ORIGIN_MARKS
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import AXES
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import existing_study


def build(arguments: Namespace) -> int:
    """Build a norm. A file of which nothing went in is an error, as one that cannot be read is."""
    choices = _settings(arguments), _selection(arguments), reading_of(arguments)
    built, problems = build_from(arguments.sources, arguments.out, *choices, Meter())
    for trial, reason in built.left_out.items():
        tell(f"Left out: {trial.name}: {reason}")
    print("\n".join([f"{arguments.out}:", *wording.norm_lines(built.norm)]))
    tell(PERSONAL_DATA)
    unused = {trial.source for trial in built.left_out} - {trial.source for trial in built.used}
    return _finish(problems) or int(bool(unused))


def test(arguments: Namespace) -> int:
    """Test trials against a norm. One that is refused does not stop the others."""
    choices = _selection(arguments), reading_of(arguments)
    outcome = compare_sources(arguments.norm, arguments.sources, *choices, Meter())
    if not outcome.comparisons and not outcome.problems:
        raise PursuitLabError("there is no such trial to test")
    if arguments.json:
        print_json([comparison.summary() for comparison in outcome.comparisons])
    else:
        for comparison in outcome.comparisons:
            _print_comparison(comparison)
    status = _finish(outcome.problems)
    if arguments.plot:
        from pursuitlab.app.charts.figure import save_sheets  # Slow to import.
        from pursuitlab.app.charts.profile import overview

        sheets = [(_heading(c), overview(c.gaze)) for c in outcome.comparisons if c.gaze]
        if not sheets:
            raise PursuitLabError(f"{arguments.plot}: no trial has a path to draw")
        save_sheets(arguments.plot, sheets)
    return status


def show(arguments: Namespace) -> int:
    """Describe a norm, with the share of instants at which Lilliefors's test rejects."""
    norm = load_norm(arguments.norm)
    summary, lines = norm.summary(), wording.norm_lines(norm)
    for reference, described in zip(norm.references, summary["stimuli"], strict=True):
        if reference.profile is None:
            continue
        axes, shares = reference.conditions.axes, non_normal_shares(reference.profile)
        described["non_normal_fraction"] = {AXES[a]: s for a, s in zip(axes, shares, strict=True)}
        text = wording.non_normal_text(reference.profile, axes)
        lines.append(f"{described['stimulus']}: not normal at {text}.")
    if arguments.json:
        print_json(summary)
    else:
        print("\n".join([*lines, PERSONAL_DATA]))
    return 0


def choose(arguments: Namespace) -> int:
    """Remember a norm with a study."""
    if arguments.norm:
        load_norm(arguments.norm)
    with existing_study(arguments.study, writable=True) as study:
        study.choose_norm(arguments.norm)
    return 0


def demo(arguments: Namespace) -> int:
    """Create the demonstration study."""
    from pursuitlab.app.compare.demonstration import NORM_NAME, create_demonstration

    create_demonstration(arguments.study, progress=Meter())
    print(f"Made {arguments.study}, with the norm {arguments.study / NORM_NAME}.")
    print(f'See it in the Compare step of: pursuitlab "{arguments.study}"')
    return 0


def identify_trials(arguments: Namespace) -> int:
    """Rank the enrolled people for each trial."""
    settings, reading = _settings(arguments), reading_of(arguments)
    known, tested = (
        observe_sources(paths, settings.analysis, None, reading, Meter())
        for paths in (arguments.enrolled, arguments.sources)
    )
    status, enrolled = _finish(known.problems + tested.problems), enrol(known.trials, settings)
    found: list[dict[str, Any]] = []
    for trial in tested.trials:
        try:
            ranking = identify(enrolled, trial)
        except RefusedError as refusal:
            status = _finish([f"{trial.name}: {refusal}"])
            continue
        found.append({"source": trial.source, "trial": trial.trial, "origin": trial.origin})
        found[-1] |= {"resembles": ranking[0].person, "ranking": list(map(asdict, ranking))}
        rows = [
            [r.person, f"{r.mean_log_density:.2f}", f"{r.outlier_fraction:.1%}", p_value]
            for r in ranking
            for p_value in [wording.p_text(r.p_value)]
        ]
        if not arguments.json:
            print(" · ".join(filter(None, [trial.name, ORIGIN_MARKS.get(trial.origin)])))
            print(table([["Most alike first", "Log density", "Outlying", "p"], *rows]), end="\n\n")
    if arguments.json:
        print_json(found)
    return status


def _settings(arguments: Namespace) -> NormSettings:
    density = {"density": arguments.density} if arguments.density else {}
    return parse_settings(NormSettings, nested_settings(arguments) | density, "norm")


def _selection(arguments: Namespace) -> Selection:
    values = [arguments.group, *arguments.ages, arguments.subject]
    return parse_settings(Selection, dict(zip(Selection.model_fields, values, strict=True)), "ages")


def _finish(problems: Sequence[str]) -> int:
    for problem in problems:
        tell(f"pursuitlab: {problem}")
    return int(bool(problems))


def _heading(comparison: Comparison) -> str:
    trial = comparison.observation
    subject = trial.subject and f"subject {trial.subject}"
    parts = [trial.name, subject, ORIGIN_MARKS.get(trial.origin), wording.verdict(comparison)]
    return " · ".join(filter(None, parts))


def _print_comparison(comparison: Comparison) -> None:
    rows = wording.measure_rows(comparison)
    notes = [*wording.pair_lines(comparison), *wording.measure_notes(comparison), *comparison.notes]
    parts = [
        wrapped(wording.sentence(comparison)),
        *[f"\n{table([wording.MEASURE_HEADINGS, *rows])}\n"] * bool(rows),
        *map(wrapped, notes),
    ]
    print(_heading(comparison), textwrap.indent("\n".join(parts), "  "), sep="\n", end="\n\n")
