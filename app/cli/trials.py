"""``pursuitlab trials``."""

from argparse import Namespace
from dataclasses import asdict

from pursuitlab.app.cli.console import print_json, table
from pursuitlab.app.readout import marks
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study


def trials(arguments: Namespace) -> int:
    """List a study's trials, after any change to their exclusion."""
    changes: dict[int, str | None] = {} if arguments.include is None else {arguments.include: None}
    if arguments.exclude:
        trial, reason = arguments.exclude
        if not trial.isdecimal() or not reason.strip():
            raise PursuitLabError("--exclude takes a trial's number and a reason")
        changes[int(trial)] = reason
    Study(arguments.study).close()  # Opening for writing would make a study where there is none.
    with Study(arguments.study, writable=bool(changes)) as study:
        for change in changes.items():
            study.exclude(*change)
        entries = study.trials()
    if arguments.json:
        print_json([asdict(entry) for entry in entries])
        return 0
    rows = [["Trial", "Subject", "Visit", "Recorded", "Stimulus", "Exposure", "Quality", "Marks"]]
    for e in entries:
        words = [*marks(e.origin, e.status, e.excluded), e.interruption, e.excluded]
        cells = [e.id, e.subject, e.visit, e.started_at, e.label, e.exposure, e.verdict or ""]
        rows.append([*map(str, cells), " · ".join(filter(None, words))])
    print(table(rows, text_columns=len(rows[0])))
    return 0
