"""``pursuitlab trials``."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import asdict

from pursuitlab.app.cli.console import print_json, table
from pursuitlab.app.readout import marks
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import CorrectionLabel
from pursuitlab.records.settings import Settings, parse_settings
from pursuitlab.records.sources import existing_study
from pursuitlab.records.study import Study


class _Correction(Settings):
    trial: int
    from_s: float
    to_s: float
    label: CorrectionLabel


def _changes(arguments: Namespace) -> Iterator[Callable[[Study], object]]:
    if arguments.include is not None:
        yield lambda study: study.exclude(arguments.include, None)
    if arguments.exclude:
        trial, reason = arguments.exclude
        if not trial.isdecimal() or not reason.strip():
            raise PursuitLabError("--exclude takes a trial's number and a reason")
        yield lambda study: study.exclude(int(trial), reason)
    if arguments.correct:
        values = dict(zip(_Correction.model_fields, arguments.correct, strict=True))
        given = parse_settings(_Correction, values, "--correct")
        yield lambda study: study.add_correction(given.trial, given.from_s, given.to_s, given.label)
    if arguments.undo is not None:
        yield lambda study: study.undo_correction(arguments.undo)


def trials(arguments: Namespace) -> int:
    """List a study's trials, after any change to their exclusion or corrections."""
    changes = list(_changes(arguments))
    with existing_study(arguments.study, writable=bool(changes)) as study:
        for change in changes:
            change(study)
        entries = study.trials()
    if arguments.json:
        print_json([asdict(entry) for entry in entries])
        return 0
    rows = [["Trial", "Subject", "Visit", "Recorded", "Stimulus", "Viewing", "Quality", "Marks"]]
    for e in entries:
        words = [*marks(e.origin, e.status, e.excluded), e.interruption, e.excluded]
        when = f"imported {(e.started_at or '')[:10]}" if e.is_from_file else e.started_at
        cells = [e.id, e.subject, e.visit, when, e.label, e.exposure or "", e.verdict or ""]
        rows.append([*map(str, cells), " · ".join(filter(None, words))])
    print(table(rows, text_columns=len(rows[0])))
    return 0
