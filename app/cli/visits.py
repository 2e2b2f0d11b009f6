"""The commands on whose visit is whose: ``visits``, ``note``, ``move`` and ``erase``."""

from argparse import Namespace
from collections.abc import Sequence

from pursuitlab.app.cli.console import print_json, table
from pursuitlab.app.visiting import move_visit
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import existing_study
from pursuitlab.records.visit import Visit, VisitNotes


def visits(arguments: Namespace) -> int:
    """List a study's visits with their notes."""
    with existing_study(arguments.study) as study:
        listed = study.visits(arguments.subject and study.subject(arguments.subject).code)
    if arguments.json:
        print_json([_as_json(visit) for visit in listed])
    else:
        _print(listed)
    return 0


def note(arguments: Namespace) -> int:
    """Change those of a visit's notes that are given."""
    with existing_study(arguments.study, writable=True) as study:
        study.save_notes(arguments.visit, notes_of(arguments, study.visit(arguments.visit).notes))
        _print([study.visit(arguments.visit)])
    return 0


def move(arguments: Namespace) -> int:
    """File a visit under another subject."""
    with existing_study(arguments.study, writable=True) as study:
        move_visit(study, arguments.visit, arguments.to, is_new=arguments.new)
        _print([study.visit(arguments.visit)])
    return 0


def erase(arguments: Namespace) -> int:
    """Erase a subject, or without ``--yes`` say what that would do."""
    with existing_study(arguments.study, writable=arguments.yes) as study:
        erasure = (study.erase_subject if arguments.yes else study.foresee_erasure)(
            arguments.subject
        )
    print(f"{'Erased' if arguments.yes else 'Would erase'} {erasure.code}: {erasure.extent}.")
    print(erasure.leftovers, flush=True)
    if not arguments.yes:
        raise PursuitLabError("nothing was erased. It cannot be undone; add --yes to do it")
    return 0


def notes_of(arguments: Namespace, before: VisitNotes | None = None) -> VisitNotes:
    """Return the notes with the options that are given. An empty one clears its note."""
    given = {key: getattr(arguments, key) for key in VisitNotes.model_fields}
    changes = {key: text.strip() or None for key, text in given.items() if text is not None}
    return parse_settings(VisitNotes, dict(before or {}) | changes, "notes")


def _as_json(visit: Visit) -> dict[str, object]:
    started_at = visit.started_at.isoformat()
    listed = {"visit": visit.id, "subject": visit.subject, "started_at": started_at}
    return listed | {"trials": visit.trials, **visit.notes.model_dump()}


def _print(listed: Sequence[Visit]) -> None:
    rows = [["Visit", "Subject", "Began", "Trials", "Notes"]]
    for v in listed:
        notes = " ".join(" · ".join(filter(None, [*v.notes.state, v.notes.text])).split())
        rows.append([str(v.id), v.subject, f"{v.started_at:%Y-%m-%d %H:%M}", str(v.trials), notes])
    print(table(rows, text_columns=len(rows[0])))
