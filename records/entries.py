"""The things that a study lists: subjects, runs of a protocol, and trials."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field, field_validator

from pursuitlab.records.recording import Origin, Status
from pursuitlab.records.settings import Settings


class Subject(Settings):
    """A person, known by a code and never by name."""

    code: str = Field(title="Code", max_length=200)
    birth_year: int | None = Field(default=None, title="Birth year", ge=1900)
    sex: Literal["female", "male", "other"] | None = Field(default=None, title="Sex")
    group: str | None = Field(default=None, title="Group", max_length=200)

    @field_validator("code")
    @classmethod
    def _is_printable(cls, code: str) -> str:
        # Two spellings of one accent, or a stray space, must not make two people.
        code = unicodedata.normalize("NFC", code).strip()
        if not code or not code.isprintable():
            raise ValueError("must be printable text, and not empty")
        return code

    @field_validator("birth_year")
    @classmethod
    def _is_past(cls, year: int | None) -> int | None:
        if year is not None and year > date.today().year:
            raise ValueError("lies in the future")
        return year


@dataclass(frozen=True)
class Run:
    """One protocol within a visit. It can be resumed while steps remain."""

    id: int
    visit: int
    started_at: datetime
    protocol: Mapping[str, Any]
    setup: Mapping[str, Any]
    remaining_steps: list[int]
    #: The source of an import, which has neither protocol nor set-up.
    imported_from: str | None = None


@dataclass(frozen=True)
class TrialStart:
    """What is known of a trial as it begins. ``conditions`` holds stimulus, screen and tracker."""

    run: int
    step: int
    origin: Origin
    label: str
    stimulus_identity: str
    latency_s: float | None
    conditions: Mapping[str, Any]
    calibration: int | None = None


@dataclass(frozen=True)
class TrialEntry:
    """A line in a list of trials. A file's have only the first three fields, and a visit."""

    id: int
    label: str
    origin: Origin
    subject: str | None = None
    visit: int | None = None
    started_at: str | None = None
    status: Status = "complete"
    interruption: str | None = None
    excluded: str | None = None
    #: How many times the subject has now seen this stimulus; people learn a repeated path.
    #: Like the day of the recording, it is unknown for a trial that came from a file.
    exposure: int | None = None
    verdict: str | None = None
    stimulus_identity: str | None = None
    #: The source of an imported trial. If that gave no date, ``started_at`` is the import's.
    imported_from: str | None = None

    @property
    def is_from_file(self) -> bool:
        """Whether the trial came from a file, whose name is then its label."""
        return self.imported_from is not None and self.exposure is None
