"""Everything that is said of a study's groups, or of one subject's visits, as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from pursuitlab.analysis.norms.change import Trend
from pursuitlab.analysis.norms.groups import association, measure_roc
from pursuitlab.analysis.norms.mixtures import Partition, fit_kernels, partition
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.profile import TooFewError
from pursuitlab.analysis.norms.settings import MixtureSettings


def partitions(
    trials: Sequence[Observation], control_group: str, settings: MixtureSettings
) -> Iterator[Partition]:
    """Yield the mixture for each estimator, kernel and start that ``settings`` leaves unset."""

    def choices(key: str, *every: str) -> Sequence[str]:
        return [getattr(settings, key)] if key in settings.model_fields_set else every

    for method in choices("method", "spice", "least_squares"):
        kernels = fit_kernels(trials, settings.model_copy(update={"method": method}))
        kinds = product(
            choices("kernel", "first", "second"), choices("start", "controls", "random")
        )
        for kernel, start in kinds:
            variant = {"method": method, "kernel": kernel, "start": start}
            yield partition(kernels, control_group, settings.model_copy(update=variant))


def partition_summary(found: Partition) -> dict[str, Any]:
    """Return a mixture's ROC curve, posteriors and kernel norms."""
    posteriors = zip(found.posteriors.tolist(), found.left_out_posteriors.tolist(), strict=True)
    return {
        "settings": found.settings.model_dump(),
        "roc_area": found.roc.area,
        "controls": found.roc.controls,
        "cases": found.roc.cases,
        "false_positive_rate": found.roc.false_positive_rate.tolist(),
        "true_positive_rate": found.roc.true_positive_rate.tolist(),
        "kernel_norms": found.kernels.norms_by_group(),
        "trials": [
            {key: getattr(trial, key) for key in ("subject", "trial", "group")}
            | {"posterior": posterior, "left_out_posterior": left_out}
            for trial, (posterior, left_out) in zip(found.kernels.trials, posteriors, strict=True)
        ],
    }


def measure_summary(
    trials: Sequence[Observation], measure: str, control_group: str
) -> dict[str, Any]:
    """Return how a measure separates the groups and goes with the score, or why that is unknown."""
    found: dict[str, Any] = {"measure": measure, "roc_area": None, "score": None, "withheld": {}}
    try:
        found["roc_area"] = measure_roc(trials, measure, control_group).area
    except TooFewError as error:
        found["withheld"]["roc_area"] = str(error)
    try:
        link = association(trials, measure)
        found["score"] = {key: getattr(link, key) for key in ("rho", "interval", "p_value")}
        found["score"]["people"] = len(link.values)
    except TooFewError as error:
        found["withheld"]["score"] = str(error)
    return found


def trend_summary(trend: Trend) -> dict[str, Any]:
    """Return a trend with its smallest detectable change."""
    smallest = trend.reliability and trend.reliability.detectable()
    return asdict(trend) | {"smallest_detectable_change": smallest}
