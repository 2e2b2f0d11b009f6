"""The classifiers, all scikit-learn's. They take z-scores."""

from collections.abc import Callable
from typing import Any

from sklearn.svm import SVC, LinearSVC

from pursuitlab.analysis.cohort.settings import Method
from pursuitlab.records.arrays import Floats, Ints


def _svm(method: Method, values: Floats, groups: Ints) -> Any:
    """Tell classes apart one against one. The kernel scale divides the predictors, as MATLAB's."""
    if method.kernel == "gaussian":
        return SVC(C=method.box, gamma=method.kernel_scale**-2 if method.kernel_scale else "auto")
    box = method.box / (method.kernel_scale or 1) ** 2
    if method.loss == "hinge":
        return SVC(C=box, kernel="linear")
    # Its time grows with the rows, and SVC's with their square.
    linear = LinearSVC(C=box, dual=False, random_state=method.seed)
    if groups.max() < 2:
        return linear
    from sklearn.multiclass import OneVsOneClassifier

    return OneVsOneClassifier(linear)


def _neighbours(method: Method, values: Floats, groups: Ints) -> Any:
    from sklearn.neighbors import KNeighborsClassifier

    # With nearly all the rows for neighbours, every answer would be the largest class.
    count = min(method.neighbours, max(1, len(values) // 2))
    return KNeighborsClassifier(count, metric=method.distance)


def _trees(method: Method, values: Floats, groups: Ints) -> Any:
    """Bag trees as Breiman's (2001) random forest does, like Borys et al."""
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(method.trees, random_state=method.seed)


_CLASSIFIERS: dict[str, Callable[[Method, Floats, Ints], Any]] = {
    "svm": _svm,
    "knn": _neighbours,
    "trees": _trees,
}


def fitted(method: Method, values: Floats, groups: Ints) -> Any:
    """Return the method's classifier, trained."""
    return _CLASSIFIERS[method.classifier](method, values, groups).fit(values, groups)
