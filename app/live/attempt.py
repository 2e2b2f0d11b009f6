"""One try at calibrating, and how well it did on points that it had not seen."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pursuitlab.analysis.eog.calibration import fit_eog_scale, validation_gaze_deg
from pursuitlab.analysis.gaze_mapping import fit_mapping
from pursuitlab.analysis.validation import EyeQuality, Look, validate
from pursuitlab.app.live.looks import Looks
from pursuitlab.protocols.targets import Point
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.calibration import Calibration, EyeChoice
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.recording import Target, eyes_of

NO_EYES = "No eyes were seen. Check the head's position, and try again."
NOT_FOLLOWED = "Too few points were seen and looked at. Check the head's position, and try again."


@dataclass(frozen=True, eq=False)
class Attempt:
    """Without a ``calibration`` there is nothing to validate, and ``problem`` says why."""

    calibration: Calibration | None
    problem: str | None = None
    remarks: Sequence[str] = ()
    #: The calibration points, and those of them that gave nothing.
    points_deg: Sequence[Point] = ()
    missed_deg: Sequence[Point] = ()
    #: The tracker's own record of its calibration, with which it can be brought back.
    device_record: bytes | None = None
    limit_deg: float = math.inf
    #: Each eye on the validation points, in use or not.
    eyes: dict[str, EyeQuality] = field(default_factory=dict)

    @cached_property
    def eyes_in_use(self) -> dict[str, EyeQuality]:
        """The eyes that trials would be recorded with."""
        choice = self.calibration.eye if self.calibration else "both"
        return {
            e: quality for e, quality in self.eyes.items() if choice in ("both", e) or e == "gaze"
        }

    @property
    def faults(self) -> list[str]:
        """Why it does not pass; empty if it does."""
        if self.problem or not self.eyes_in_use:
            return [self.problem or NO_EYES]
        faults = {e: quality.fault(e, self.limit_deg) for e, quality in self.eyes_in_use.items()}
        found = [fault for fault in faults.values() if fault]
        passing = [eye for eye, fault in faults.items() if not fault]
        return found + [f"The {eye} eye alone would pass." for eye in passing if found]

    @property
    def accuracy_deg(self) -> float:
        """The mean error of the worse eye in use; infinite if there is none."""
        errors_deg = [quality.mean("accuracy_deg") for quality in self.eyes_in_use.values()]
        return max((math.inf if e is None else e for e in errors_deg), default=math.inf)

    @property
    def outcome(self) -> str:
        """A few words for a list of attempts."""
        error = f", {self.accuracy_deg:.2f}°" if math.isfinite(self.accuracy_deg) else ""
        return ("not passed" if self.faults else "passed") + error

    def with_eye(self, eye: EyeChoice) -> "Attempt":
        """Return the attempt as it stands with another choice of eye."""
        if self.calibration is None:
            return self
        return replace(self, calibration=self.calibration.model_copy(update={"eye": eye}))

    def validated(self, samples: Records, target: Target, looks: Sequence[Look]) -> "Attempt":
        """Return the attempt with its quality on the validation points."""
        assert self.calibration is not None
        if scale := self.calibration.eog:
            eyes_deg = {"gaze": validation_gaze_deg(scale, samples, target)}
        else:
            eyes_deg = self.calibration.model_copy(update={"eye": "both"}).eyes_deg(samples)
        return replace(self, eyes=validate(samples["time_s"], eyes_deg, looks))

    def report(self) -> dict[str, Any]:
        """Return what the study keeps of the validation, as strict JSON."""
        eyes = {eye: asdict(quality)["points"] for eye, quality in self.eyes.items()}
        report = {"passed": not self.faults, "faults": self.faults, "remarks": list(self.remarks)}
        return report | {"eyes": json.loads(json.dumps(eyes), parse_constant=lambda _: None)}


def best_of(attempts: Sequence[Attempt]) -> int:
    """Return the index of the most accurate attempt, among those that pass if any does."""
    ranks = [(bool(attempt.faults), attempt.accuracy_deg) for attempt in attempts]
    return ranks.index(min(ranks))


def by_mapping(looks: Looks, eye: EyeChoice) -> Attempt:
    """Fit our own map for each eye."""
    samples, taken = looks.samples, list(looks.taken.values())
    eyes_deg: dict[str, Floats] = eyes_of(samples)
    fits = {name: fit_mapping(samples["time_s"], deg, taken) for name, deg in eyes_deg.items()}
    mappings = {name: fit for name, fit in fits.items() if fit is not None}
    if not mappings:
        return Attempt(None, NOT_FOLLOWED if eyes_deg else NO_EYES)
    used = np.all([mapping.used for mapping in mappings.values()], axis=0)
    weights = {name: mapping.weights.tolist() for name, mapping in mappings.items()}
    return Attempt(
        Calibration(eye=eye, mappings=weights),
        remarks=[f"The {name} eye could not be calibrated." for name in fits.keys() - mappings],
        missed_deg=[look.point_deg for look, ok in zip(taken, used, strict=True) if not ok],
    )


def by_eog(looks: Looks, amplifier: Amplifier) -> Attempt:
    """Scale the microvolts from the saccades between the points."""
    fit = fit_eog_scale(looks.samples, looks.target, amplifier)
    if fit.scale is None:
        return Attempt(None, fit.problem)
    remarks = list(fit.remarks)
    problem = remarks.pop(0) if fit.verdict == "repeat" else None
    return Attempt(Calibration(eog=fit.scale), problem, remarks)
