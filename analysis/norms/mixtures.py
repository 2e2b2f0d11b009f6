"""Two-component Gaussian mixtures of Volterra coefficients (Paper V, 3 and 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pursuitlab.analysis.models.interface import Problem, Series, UnfitError
from pursuitlab.analysis.models.table import fit_model
from pursuitlab.analysis.norms.groups import Roc, require_two_groups, roc
from pursuitlab.analysis.norms.observation import Observation, require_one_origin
from pursuitlab.analysis.norms.settings import MixtureSettings
from pursuitlab.analysis.settings import volterra_terms
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import AXES

#: Added to the variance of each standardised coefficient. SPICE leaves many of them exactly zero,
#: and without this a component collapses onto those trials.
REGULARISATION = 0.1
#: Past this many people, several are left out at a time, so that the work grows linearly.
MAX_FOLDS = 200


@dataclass(frozen=True, eq=False)
class Kernels:
    """The trials that could be refitted at the common alpha, with a row for each."""

    trials: Sequence[Observation]
    #: In the order of ``volterra_terms``; zero where SPICE dropped a term.
    coefficients: Floats
    #: The norms (14) of the first and of the second kernel.
    norms: Floats

    def norms_by_group(self) -> dict[str, dict[str, Any]]:
        """Return Paper V's Table 2 by group: the mean and the SD of people's mean norms."""
        people = np.array([trial.person for trial in self.trials])
        table = {}
        for group in sorted({trial.group or "" for trial in self.trials}):
            members = {trial.person for trial in self.trials if trial.group == group}
            means = np.array([self.norms[people == person].mean(axis=0) for person in members])
            spreads = means.std(axis=0, ddof=1).tolist() if len(means) > 1 else None
            table[group] = {
                "people": len(means),
                "mean": means.mean(axis=0).tolist(),
                "sd": spreads,
            }
        return table


@dataclass(frozen=True, eq=False)
class Partition:
    """Each trial's posterior for the component in which controls are rarer."""

    settings: MixtureSettings
    kernels: Kernels
    is_case: Bools
    #: From the mixture of all the trials, as published.
    posteriors: Floats
    #: From a mixture that saw none of the same person's trials.
    left_out_posteriors: Floats
    roc: Roc


def fit_kernels(trials: Sequence[Observation], settings: MixtureSettings) -> Kernels:
    """Refit the grouped trials of one stimulus, skipping those that cannot support the model."""
    require_one_origin(trials)
    axis, terms = AXES.index(settings.axis), volterra_terms(settings.laguerre_order)
    analysis, fits = settings.analysis, {}
    for trial in trials:
        if trial.track is None or trial.unusable or not trial.group:
            continue
        if f"{settings.axis}_position_gain" not in trial.measures:
            continue
        target, gaze = (a[:, axis].copy() for a in (trial.track.target_deg, trial.track.gaze_deg))
        try:
            fits[trial] = fit_model("volterra", Problem([Series(target, gaze)], analysis))
        except UnfitError:
            continue
    coefficients = [[fit.parameters.get(term, 0.0) for term in terms] for fit in fits.values()]
    norms = [[fit.details[f"kernel{order}_norm"] for order in (1, 2)] for fit in fits.values()]
    return Kernels(list(fits), np.array(coefficients), np.array(norms))


def partition(kernels: Kernels, control_group: str, settings: MixtureSettings) -> Partition:
    """Fit the mixture to everyone, and again with each person left out for the ROC curve."""
    is_case = np.array([trial.group != control_group for trial in kernels.trials], bool)
    keys = [trial.person for trial in kernels.trials]
    _, firsts, people = np.unique(keys, return_index=True, return_inverse=True)
    require_two_groups(is_case[firsts])
    size = settings.laguerre_order + 1
    columns = slice(1, size + 1) if settings.kernel == "first" else slice(size + 1, None)
    features = kernels.coefficients[:, columns]
    left_out = _left_out_log_odds(features, is_case, people, settings)
    by_person = np.bincount(people, left_out) / np.bincount(people)
    odds = (_log_odds(features, is_case, features, settings), left_out)
    posteriors, left_out_posteriors = ((1 + np.tanh(each / 2)) / 2 for each in odds)
    curve = roc(by_person, is_case[firsts])
    return Partition(settings, kernels, is_case, posteriors, left_out_posteriors, curve)


def _left_out_log_odds(
    features: Floats, is_case: Bools, people: Ints, settings: MixtureSettings
) -> Floats:
    odds, folds = np.empty(len(features)), people % MAX_FOLDS
    for fold in range(folds.max() + 1):
        held = folds == fold
        odds[held] = _log_odds(features[~held], is_case[~held], features[held], settings)
    return odds


def _log_odds(
    features: Floats, is_case: Bools, tested: Floats, settings: MixtureSettings
) -> Floats:
    """Fit a mixture, and return the log odds of the cases' component for other trials."""
    from sklearn.mixture import GaussianMixture

    centre, scale = features.mean(axis=0), features.std(axis=0)
    scale[scale == 0] = 1.0
    features, tested = (features - centre) / scale, (tested - centre) / scale
    start: dict[str, Any] = {"init_params": "random_from_data"}
    if settings.start == "controls":
        start |= _start_from(features, is_case)
    mixture = GaussianMixture(
        2, reg_covar=REGULARISATION, max_iter=1000, random_state=settings.seed, **start
    ).fit(features)
    # Posteriors round to 0 and 1 long before their logarithms lose their order.
    whitened = (tested - mixture.means_[:, None]) @ mixture.precisions_cholesky_
    heights = np.log(mixture.weights_) + np.linalg.slogdet(mixture.precisions_cholesky_)[1]
    first, second = heights[:, None] - np.square(whitened).sum(axis=2) / 2
    in_second = mixture.predict_proba(features)[:, 1]
    is_ordered = in_second[is_case].mean() >= in_second[~is_case].mean()
    return np.asarray(second - first if is_ordered else first - second)


def _start_from(features: Floats, is_case: Bools) -> dict[str, Any]:
    """Return the components that the known controls and the others make."""
    groups = (features[~is_case], features[is_case])
    ridge = REGULARISATION * np.eye(features.shape[1])
    return {
        "weights_init": [len(group) / len(features) for group in groups],
        "means_init": [group.mean(axis=0) for group in groups],
        "precisions_init": [np.linalg.inv(np.cov(g.T, ddof=0) + ridge) for g in groups],
    }
