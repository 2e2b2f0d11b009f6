"""The rules on which subject and which visit a recording belongs to."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study import Study
from pursuitlab.records.visit import Visit

#: A dose of levodopa takes longer than this to act, so a longer break suggests a new state.
SITTING = timedelta(minutes=20)
#: After this long a visit can no longer be continued: its notes would not hold.
VISIT_DAY = timedelta(hours=12)


def idle_time(visit: Visit) -> timedelta:
    """Return how long ago a visit's last trial began, or how far the clock was set back since."""
    return abs(datetime.now().astimezone() - (visit.last_recorded_at or visit.started_at))


def can_go_on(visit: Visit) -> bool:
    """Tell whether a visit is recent enough for more trials to be filed under it."""
    return idle_time(visit) < VISIT_DAY


def open_visit(visits: Sequence[Visit]) -> Visit | None:
    """Return the one of a subject's visits that another protocol may join, if any."""
    recorded = [visit for visit in visits if visit.last_recorded_at]
    last = max(recorded, key=lambda visit: visit.id, default=None)  # A clock can be set back.
    return last if last and can_go_on(last) else None


def add_subject(study: Study, subject: Subject) -> None:
    """Add a subject, unless the code is taken in any letter case."""
    for known in study.subjects():
        if known.code.casefold() == subject.code.casefold():
            raise PursuitLabError(f"This study already has a subject {known.code}.")
    study.save_subject(subject)


def move_visit(study: Study, visit: int, code: str, *, is_new: bool = False) -> None:
    """Move a visit to a known subject, or to one who ``is_new``: a typo must not make one."""
    study.visit(visit)
    if is_new:
        add_subject(study, parse_settings(Subject, {"code": code}, "subject"))
    study.move_visit(visit, code)


def subject_facts(subject: Subject) -> list[str]:
    """Return what is known of a subject besides the code."""
    facts = [
        subject.birth_year and f"born {subject.birth_year}",
        subject.sex,
        subject.group and f"group {subject.group}",
    ]
    return [fact for fact in facts if fact]
