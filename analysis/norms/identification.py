"""Which enrolled person a trial resembles (Paper III)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.norms.building import build_norm
from pursuitlab.analysis.norms.comparison import RefusedError, compare
from pursuitlab.analysis.norms.norm import Norm
from pursuitlab.analysis.norms.observation import Observation, by_person, require_one_origin
from pursuitlab.analysis.norms.profile import TooFewError
from pursuitlab.analysis.norms.settings import NormSettings

#: No instant counts for less than this log density, so that one glance away decides nothing.
_LOG_DENSITY_FLOOR = -8.0


@dataclass(frozen=True)
class Resemblance:
    """A trial in one person's profile. A small p-value says that it is not that person's."""

    person: str
    mean_log_density: float
    outlier_fraction: float
    p_value: float | None


def enrol(trials: Sequence[Observation], settings: NormSettings | None = None) -> dict[str, Norm]:
    """Return a profile of each person who has three trials of one stimulus, by code or file."""
    require_one_origin(trials)
    enrolled: dict[str, Norm] = {}
    for own in by_person(trials).values():
        name = own[0].subject or own[0].source
        try:
            enrolled[own[0].person if name in enrolled else name] = build_norm(own, settings).norm
        except TooFewError:
            continue
    if not enrolled:
        raise TooFewError("Too few trials: nobody has the 3 of one stimulus that a profile needs.")
    return enrolled


def identify(enrolled: Mapping[str, Norm], trial: Observation) -> list[Resemblance]:
    """Rank the enrolled people, the most alike first.

    The paper ranks by the outlier fraction, which favours whoever has the widest profile. The
    density itself does not.
    """
    found, refusals = [], []
    for person, norm in enrolled.items():
        if any(reference.holds(trial) for reference in norm.references):
            raise RefusedError(f"This very trial is enrolled, as {person}'s.")
        try:
            result = compare(norm, trial)
        except RefusedError as refusal:
            refusals.append(refusal)
            continue
        if result.gaze and result.outlier_fraction is not None:
            fit = np.nanmean(np.maximum(result.gaze.deviation.log_density, _LOG_DENSITY_FLOOR))
            found.append(Resemblance(person, float(fit), result.outlier_fraction, result.p_value))
    if not found:
        raise refusals[0] if refusals else RefusedError("No instant of the trial could be judged.")
    return sorted(found, key=lambda each: -each.mean_log_density)
