"""A visit: one subject in one state, with the notes that its results must be read beside."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import Field, field_validator

from pursuitlab.records.calibration import Calibration
from pursuitlab.records.settings import Settings

_DURATION = re.compile(r"(\d*[.,]?\d+) *(h|hours?|min|minutes?|)")


class VisitNotes(Settings):
    """The subject's state. ``None`` is "not noted", which differs from ``"none"``."""

    medication: Literal["on", "off", "none"] | None = Field(default=None, title="Medication")
    #: A time of day would not say which day, and would give the visit's own time away.
    last_dose_h: float | None = Field(default=None, title="Hours since last dose", ge=0, le=720)
    dbs: Literal["on", "off", "none"] | None = Field(default=None, title="Deep-brain stimulation")
    glasses: Literal["none", "glasses", "contact lenses"] | None = Field(
        default=None, title="Glasses worn"
    )
    updrs_iii: int | None = Field(default=None, title="MDS-UPDRS III score", ge=0, le=132)
    text: str | None = Field(default=None, title="Notes (no names)", max_length=2000)

    @field_validator("medication", "dbs", "glasses", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("last_dose_h", mode="before")
    @classmethod
    def _in_hours(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        typed = _DURATION.fullmatch(value.strip().lower())
        if typed is None or re.match(r"0\d", typed[1]):  # 07.30 is a time of day.
            raise ValueError("give the time since the dose, as 1.5 or 90 min, not the time of day")
        return float(typed[1].replace(",", ".")) / (60 if typed[2].startswith("min") else 1)

    @property
    def state(self) -> list[str]:
        """What was noted, in words, without the free text."""
        phrases = [
            _switch("medication", self.medication),
            self.last_dose_h is not None and f"last dose {self.last_dose_h:.3g} h before",
            _switch("deep-brain stimulation", self.dbs),
            "no glasses" if self.glasses == "none" else self.glasses and f"{self.glasses} worn",
            self.updrs_iii is not None and f"MDS-UPDRS III {self.updrs_iii}",
        ]
        return [phrase for phrase in phrases if phrase]


@dataclass(frozen=True)
class Visit:
    """A line in a list of visits. Its number is never given to another."""

    id: int
    subject: str
    started_at: datetime
    notes: VisitNotes
    trials: int
    #: When its last trial began, unless all were imported.
    last_recorded_at: datetime | None


@dataclass(frozen=True)
class StoredCalibration:
    """A calibration with its validation, and the reason if it was used without having passed."""

    model: Calibration
    validation: Mapping[str, Any]
    override: str | None


def _switch(what: str, state: str | None) -> str | None:
    return f"no {what}" if state == "none" else state and f"{what} {state}"
