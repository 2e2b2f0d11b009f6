"""One trial as every comparison sees it: who, under which conditions, and what was measured."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pursuitlab.analysis.track import Track
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Origin
from pursuitlab.records.screen import Screen
from pursuitlab.records.task import Task


@dataclass(frozen=True, eq=False)
class Observation:
    """Whatever a source does not say is ``None``. A withheld measure is absent."""

    source: str
    #: The same for all the trials of one person, and for no others.
    person: str
    track: Track | None
    #: By the names of the columns in the table of trials.
    measures: Mapping[str, float] = field(default_factory=dict)
    origin: Origin = "measured"
    trial: str | None = None
    subject: str | None = None
    group: str | None = None
    visit: int | None = None
    visited_at: datetime | None = None
    age: int | None = None
    #: The state of treatment, in words. Visits in different states are no repeats.
    medication: str | None = None
    #: The visit's clinical score.
    score: float | None = None
    #: The name of a designed stimulus. Never a file's name, which may hold a subject's code.
    stimulus: str | None = None
    task: Task | None = None
    #: The task and its condition, where the task's events come in a new order each time. Such
    #: trials share their measures, whatever their paths.
    shuffled: str | None = None
    exposure: int | None = None
    tracker: str | None = None
    rate_hz: float | None = None
    screen: Screen | None = None
    delays_include_latency: bool = True
    excluded: str | None = None
    #: Why the recording describes its own faults rather than the person, if it does.
    fault: str | None = None
    #: What is doubtful about a recording that can still be used.
    doubt: str | None = None

    @property
    def name(self) -> str:
        """The source, with the trial where the source holds several."""
        return self.source if self.trial is None else f"{self.source}, trial {self.trial}"

    @property
    def unusable(self) -> str | None:
        """Why the trial can stand for nobody, if it cannot."""
        return f"It is excluded: {self.excluded}" if self.excluded else self.fault


def by_person(observations: Iterable[Observation]) -> dict[str, list[Observation]]:
    """Return each person's trials, in order of first appearance."""
    people: dict[str, list[Observation]] = {}
    for observation in observations:
        people.setdefault(observation.person, []).append(observation)
    return people


def require_one_origin(observations: Iterable[Observation]) -> None:
    """Refuse simulated, replayed or pointer data among real data, or among each other."""
    examples = {observation.origin: observation.name for observation in observations}
    if len(examples) > 1:
        kinds = " and ".join(f"{name} is {origin}" for origin, name in examples.items())
        raise PursuitLabError(f"simulated and real data cannot be mixed: {kinds}")
