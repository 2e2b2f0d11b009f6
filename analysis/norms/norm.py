"""A norm: for each stimulus, the controls' gaze, measures and conditions, without their codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from pursuitlab.analysis.norms.cloud import Cloud
from pursuitlab.analysis.norms.intervals import Interval, reference_interval
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.paths import copies_of, gaze_on_path, signature_of
from pursuitlab.analysis.norms.profile import Profile
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.recording import Origin
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import Settings
from pursuitlab.records.task import Task


class Conditions(Settings):
    """What the controls of one stimulus were recorded with. A list is empty if none said."""

    stimulus: str = Field(max_length=300)
    task: Task | None
    shuffled: str | None
    #: The indices of the axes that the profile has.
    axes: tuple[int, ...]
    trackers: tuple[str, ...]
    rates_hz: tuple[int, ...]
    screens: tuple[Screen, ...]
    most_exposures: int | None
    delays_include_latency: tuple[bool, ...]


@dataclass(frozen=True, eq=False)
class Reference:
    """The controls of one stimulus. ``people``, ``ages`` and ``values`` have a row per trial."""

    conditions: Conditions
    settings: NormSettings
    path_deg: Floats
    #: ``None`` for a task whose events came in another order for each control.
    profile: Profile | None
    signatures_deg: Floats
    people: Ints
    ages: Floats
    measures: Sequence[str]
    values: Floats
    _clouds: dict[tuple[str, str], Cloud] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_personal(self) -> bool:
        """Whether all the trials are one person's."""
        return self.people_count == 1

    @cached_property
    def people_count(self) -> int:
        """How many people the trials come from."""
        return len(np.unique(self.people))

    @property
    def units(self) -> Ints:
        """What counts once and is left out together: a person, or one person's trial."""
        return np.arange(len(self.people)) if self.is_personal else self.people

    @property
    def age_range(self) -> tuple[int, int] | None:
        """The youngest and the oldest age, if any is known."""
        ages = self.ages[np.isfinite(self.ages)]
        return (int(ages.min()), int(ages.max())) if len(ages) else None

    def trace(self, observation: Observation) -> Floats | None:
        """Return a trial's gaze as the profile takes it, or ``None`` for another path."""
        if self.profile is None:
            return None
        gaze_deg = gaze_on_path(self.path_deg, self.conditions.task, observation)
        return None if gaze_deg is None else gaze_deg[:, list(self.conditions.axes)]

    def holds(self, observation: Observation) -> bool:
        """Tell whether a trial is one of the controls', by its gaze alone."""
        if self.profile and (trace := self.trace(observation)) is not None:
            return len(copies_of(trace, self.profile.traces)) > 0
        return len(copies_of(signature_of(observation), self.signatures_deg)) > 0

    def interval(self, measure: str, age: float | None) -> Interval:
        """Return a measure's reference interval at an age, or raise ``TooFewError``."""
        units, level = self.units, self.settings.level
        return reference_interval(self._column(measure), units, self.ages, age, level)

    def cloud(self, first: str, second: str) -> Cloud:
        """Return the density of two measures, or raise ``TooFewError``."""
        if (first, second) not in self._clouds:
            points = np.column_stack([self._column(first), self._column(second)])
            known = np.isfinite(points).all(axis=1)
            units, settings = self.units[known], self.settings
            self._clouds[first, second] = Cloud(points[known], units, settings)
        return self._clouds[first, second]

    def _column(self, measure: str) -> Floats:
        if measure not in self.measures:
            return np.full(len(self.people), np.nan)
        return self.values[:, self.measures.index(measure)]

    def summary(self) -> dict[str, Any]:
        """Return the conditions, ages and counts as JSON."""
        counts = {
            "has_profile": bool(self.profile),
            "people": self.people_count,
            "trials": len(self.people),
        }
        described = self.conditions.model_dump(mode="json")
        return described | counts | {"ages": self.age_range, "measures": list(self.measures)}


@dataclass(frozen=True, eq=False)
class Norm:
    """What one clinic can hand to another. Gaze can identify people, so it is personal data."""

    settings: NormSettings
    origin: Origin
    references: Sequence[Reference]
    #: The version of the program that measured the controls.
    version: str

    def summary(self) -> dict[str, Any]:
        """Return what the norm is, as JSON."""
        return {
            "origin": self.origin,
            "version": self.version,
            "settings": self.settings.model_dump(mode="json"),
            "stimuli": [reference.summary() for reference in self.references],
        }
