"""How well predictions agree with the groups, with intervals that count people, not trials."""

from typing import Any

import numpy as np

from pursuitlab.records.arrays import Floats, Ints

PER_CLASS = ("sensitivity", "specificity", "precision")
_DRAWS = 2000
#: Folds share their training people, so their errors go together and vary more than those of new
#: people would (Bates, Hastie and Tibshirani, 2024). This factor on the variance gave 95% coverage
#: on simulated cohorts without an effect, where it is needed most.
_WIDENING = 2.0


def agreement(confusion: Floats) -> dict[str, Floats]:
    """Return the scores of ``(..., true, predicted)`` counts, NaN where one is undefined.

    Those of ``PER_CLASS`` keep an axis of classes. MCC is Gorodkin's (2004) and kappa Cohen's
    (1960). scikit-learn has them all, but not for thousands of matrices at once.
    """
    shares = confusion / confusion.sum(axis=(-2, -1), keepdims=True)
    hits = np.diagonal(shares, axis1=-2, axis2=-1)
    true, predicted = shares.sum(axis=-1), shares.sum(axis=-2)
    accuracy, chance = hits.sum(axis=-1), (true * predicted).sum(axis=-1)
    spread = (1 - (true**2).sum(axis=-1)) * (1 - (predicted**2).sum(axis=-1))
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "accuracy": np.trace(confusion, axis1=-2, axis2=-1) / confusion.sum(axis=(-2, -1)),
            "balanced_accuracy": (hits / true).mean(axis=-1),
            "sensitivity": hits / true,
            "specificity": np.clip(1 - (predicted - hits) / (1 - true), 0, 1),
            "precision": hits / predicted,
            "mcc": np.where(spread > 1e-12, (accuracy - chance) / np.sqrt(spread), np.nan),
            "kappa": (accuracy - chance) / (1 - chance),
        }


def score(
    groups: Ints, predicted: Ints, people: Ints, positive: int | None, seed: int
) -> dict[str, Any]:
    """Return the scores with 95% intervals. Without a ``positive`` class, classes are averaged."""
    count = groups.max() + 1
    own = np.zeros((people.max() + 1, count, count))
    np.add.at(own, (people, groups, predicted), 1)
    found, drawn = agreement(own.sum(axis=0)), agreement(_redrawn(own, seed))

    def scores_of(keys: Any, place: int | None) -> dict[str, Any]:
        values = {key: (_pick(found, key, place), _pick(drawn, key, place)) for key in keys}
        intervals = {key: _interval(*pair) for key, pair in values.items()}
        return {key: float(pair[0]) for key, pair in values.items()} | {"intervals": intervals}

    return scores_of(found, positive) | {
        "per_class": [scores_of(PER_CLASS, place) for place in range(count)],
        "confusion_matrix": own.sum(axis=0).astype(int).tolist(),
    }


def _pick(scores: dict[str, Floats], key: str, place: int | None) -> Any:
    if key not in PER_CLASS:
        return scores[key]
    return scores[key].mean(axis=-1) if place is None else scores[key][..., place]


def _redrawn(own: Floats, seed: int) -> Floats:
    """Reweight people by Rubin's (1981) Bayesian bootstrap.

    Each class gains half a person who is right and half who is wrong, as in Jeffreys' interval:
    six people without an error do not prove an accuracy of 100%.
    """
    count = own.shape[1]
    kinds, people = np.unique(own.reshape(len(own), -1), axis=0, return_counts=True)
    random = np.random.default_rng(seed)
    weighted = random.gamma(people / _WIDENING, size=(_DRAWS, len(kinds))) @ kinds
    prior = np.where(np.eye(count), 0.5, 0.5 / (count - 1)) / _WIDENING
    imagined = random.gamma(prior, size=(_DRAWS, count, count)) * own.sum() / len(own)
    return np.asarray(weighted.reshape(imagined.shape) + imagined)


def _interval(estimate: float, draws: Floats) -> list[float] | None:
    if np.isnan(estimate):
        return None
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return [float(min(low, estimate)), float(max(high, estimate))]
