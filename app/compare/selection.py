"""Which of a study's trials are meant."""

from pydantic import Field

from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import Settings
from pursuitlab.records.study import Study


class Selection(Settings):
    """``None`` leaves a choice open. A file says nothing of group or age, and is always taken."""

    group: str | None = Field(default=None, title="Group")
    youngest: int | None = Field(default=None, ge=0, le=130, title="From age")
    oldest: int | None = Field(default=None, ge=0, le=130, title="To age")
    subject: str | None = Field(default=None, title="Subject")

    def entries(self, study: Study) -> list[TrialEntry]:
        """List the trials that are meant, and refuse a group or a code that the study lacks."""
        subjects = {subject.code: subject for subject in study.subjects()}
        if self.subject is not None and self.subject not in subjects:
            raise PursuitLabError(f"{study.path}: there is no subject {self.subject!r}")
        if self.group is not None and group_key(self.group) not in (known := groups_of(study)):
            names = ", ".join(known) or "none"
            raise PursuitLabError(f"{study.path}: no group is called {self.group!r} ({names})")
        return [e for e in study.trials() if self._takes(e, subjects[e.subject or ""])]

    def _takes(self, entry: TrialEntry, subject: Subject) -> bool:
        if self.subject not in (None, subject.code):
            return False
        if self.group is not None and group_key(self.group) != group_key(subject.group):
            return False
        if self.youngest is None and self.oldest is None:
            return True
        age, oldest = age_at(entry, subject), 130 if self.oldest is None else self.oldest
        return age is not None and (self.youngest or 0) <= age <= oldest


def group_key(group: str | None) -> str | None:
    """Return a group's name such that ``Control`` and ``control`` are one group."""
    return " ".join((group or "").casefold().split()) or None


def groups_of(study: Study) -> list[str]:
    """List the groups that a study's subjects are in."""
    return sorted({key for subject in study.subjects() if (key := group_key(subject.group))})


def age_at(entry: TrialEntry, subject: Subject) -> int | None:
    """Return the age that a subject reached in the year of a trial, if both are known."""
    # A trial from a file has no count of viewings, and its date is only that of its import.
    if subject.birth_year is None or entry.started_at is None or entry.exposure is None:
        return None
    return int(entry.started_at[:4]) - subject.birth_year
