"""Trials sorted by the stimulus that they show."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.paths import gaze_on_path, path_of
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats
from pursuitlab.records.task import Task


@dataclass(eq=False)
class Showings:
    """The trials that have the stimulus of a first one."""

    first: Observation
    observations: list[Observation] = field(default_factory=list)
    #: Each trial's ``(instants, 2)`` gaze on the first one's path, or ``None`` if it took another.
    traces_deg: list[Floats | None] = field(default_factory=list)

    @cached_property
    def path_deg(self) -> Floats:
        """The first trial's target."""
        return np.empty((0, 2)) if self.first.track is None else path_of(self.first.track)

    @property
    def task(self) -> Task | None:
        """What the people were asked to do."""
        return self.first.task

    @property
    def label(self) -> str:
        """The stimulus in plain words."""
        named = next((each.stimulus for each in self.observations if each.stimulus), None)
        unnamed = f"A recorded path of {len(self.path_deg) / GRID_HZ:.0f} s"
        return self.first.shuffled or named or unnamed

    def take(self, trial: Observation) -> bool:
        """Add a trial if it shows this stimulus, and tell whether it does."""
        trace_deg = gaze_on_path(self.path_deg, self.task, trial)
        if trace_deg is None and (trial.shuffled is None or trial.shuffled != self.first.shuffled):
            return False
        self.observations.append(trial)
        self.traces_deg.append(trace_deg)
        return True


def by_stimulus(observations: Iterable[Observation]) -> list[Showings]:
    """Sort the usable trials by their stimulus, the commonest first."""
    found: list[Showings] = []
    for observation in observations:
        if observation.unusable or observation.track is None:
            continue
        if not any(showings.take(observation) for showings in found):
            found.append(Showings(observation))
            found[-1].take(observation)
    return sorted(found, key=lambda showings: -len(showings.observations))


def like(trial: Observation, others: Iterable[Observation]) -> list[Observation]:
    """Return the usable trials that have the same stimulus and the same origin as one."""
    showings = Showings(trial)
    return [o for o in others if o.origin == trial.origin and not o.unusable and showings.take(o)]
