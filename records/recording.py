"""One trial's gaze and target, wherever they came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from pursuitlab.records import stamps
from pursuitlab.records.arrays import Floats, Ints, Records
from pursuitlab.records.fluency.drawing import Drawing
from pursuitlab.records.samples import EYES
from pursuitlab.records.task import Task

AXES = ("x", "y")

#: Only ``measured`` gaze is a person's own: the others must be marked wherever they are shown.
Origin: TypeAlias = Literal["measured", "simulated", "replayed", "pointer"]
Status: TypeAlias = Literal["complete", "interrupted"]
CorrectionLabel: TypeAlias = Literal[
    "fixation", "saccade", "pso", "pursuit", "blink", "other", "excluded"
]


@dataclass(frozen=True)
class Correction:
    """A stretch that a person has relabelled or excluded. Where two overlap, the later holds."""

    start_s: float
    end_s: float
    label: CorrectionLabel


@dataclass(frozen=True, eq=False)
class Target:
    """Where the target was drawn, and when. Between two frames it moves in a straight line.

    ``time_s`` increases; ``position_deg`` is ``(frames, 2)``, NaN where the target is unknown.
    """

    time_s: Floats
    position_deg: Floats

    def at(self, time_s: Floats) -> Floats:
        """Return the ``(n, 2)`` positions at other times, held before and after the log."""
        return np.column_stack(
            [np.interp(time_s, self.time_s, axis_deg) for axis_deg in self.position_deg.T]
        )


@dataclass(frozen=True, eq=False)
class Recording:
    """Gaze at the tracker's own rate, with the target on the same clock.

    ``time_s`` increases strictly and has an entry for every sample, lost ones included.
    ``eyes_deg`` maps ``left`` and ``right``, or ``gaze`` alone, to ``(samples, 2)`` angles, and
    ``pupils_mm`` maps them to ``(samples,)``. A lost sample or an absent axis is NaN.
    """

    source: str
    time_s: Floats
    eyes_deg: Mapping[str, Floats]
    target: Target | None = None
    pupils_mm: Mapping[str, Floats] = field(default_factory=dict)
    #: Each eye's ``(samples, 3)`` position from the screen's centre: right, up and outwards.
    eye_positions_mm: Mapping[str, Floats] = field(default_factory=dict)
    #: What the recording software logged, as times and texts.
    messages: Sequence[tuple[float, str]] = ()
    #: What was done on the board, in design fluency.
    drawing: Drawing | None = None
    #: ``None`` if the source does not say.
    task: Task | None = None
    trial: str | None = None
    subject: str | None = None
    origin: Origin = "measured"
    status: Status = "complete"
    #: The time from a flip to its light plus that from an eye movement to its stamp. While it
    #: is unknown, delays include it.
    latency_s: float | None = None
    late_frames: int | None = None
    #: Whether the operator recorded it although its calibration had not passed.
    overridden: bool = False
    #: The reason why the trial is left out of comparisons, if it is.
    excluded: str | None = None
    corrections: tuple[Correction, ...] = ()
    #: The line of a table that each sample came from. Trials may alternate within a file.
    lines: Ints | None = None

    @cached_property
    def gaze_deg(self) -> Floats:
        """The ``(samples, 2)`` mean of the valid eyes."""
        return mean_of_eyes(self.eyes_deg.values(), len(self.time_s))

    @cached_property
    def rate_hz(self) -> float:
        """The sampling rate, undisturbed by gaps and by rounded stamps. NaN below two samples."""
        return stamps.rate_hz(self.time_s) if len(self.time_s) > 1 else float("nan")

    @property
    def name(self) -> str:
        """The source, with the trial where the source holds several."""
        return self.source if self.trial is None else f"{self.source}, trial {self.trial}"


def mean_of_eyes(eyes_deg: Iterable[Floats], count: int) -> Floats:
    """Return the mean of ``(count, 2)`` arrays over those that are valid, NaN where none is."""
    total_deg, valid_eyes = np.zeros((count, 2)), np.zeros((count, 2))
    for eye_deg in eyes_deg:
        valid = np.isfinite(eye_deg)
        total_deg += np.where(valid, eye_deg, 0.0)
        valid_eyes += valid
    return np.asarray(total_deg / np.where(valid_eyes > 0, valid_eyes, np.nan))


def eyes_of(samples: Records) -> dict[str, Floats]:
    """Return the eyes that were seen at least once in rows of ``GAZE``."""
    eyes_deg = {eye: np.asarray(samples[f"{eye}_deg"], dtype=float) for eye in EYES}
    return {eye: eye_deg for eye, eye_deg in eyes_deg.items() if np.isfinite(eye_deg).any()}
