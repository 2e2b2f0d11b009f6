"""Groups of trials: from a column, a median split, or hierarchical clustering."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy, vq
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from pursuitlab.analysis.cohort.settings import MAX_GROUPS, Method, Question
from pursuitlab.analysis.cohort.table import Categories, TrialTable
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError

#: Ward's method needs memory for every pair of trials. Any beyond these join the nearest cluster.
MAX_CLUSTERED = 4000
_LEAVES_DRAWN = 40


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups and how they came about. Clusters have a ``linkage``, as SciPy's."""

    groups: Categories
    description: str
    linkage: Floats | None = None


def make_groups(table: TrialTable, question: Question, method: Method) -> Grouping:
    """Group the rows, all of which have their target."""
    first = question.target[0]
    for heading in question.target:
        if len(names := table.categories(heading).names) < 2:
            raise PursuitLabError(f"there is only one class: {heading} is always {names[0]}")
    if question.split == "median":
        return _median_split(first, table.numbers(first))
    if question.split == "clusters":
        values = np.column_stack([table.numbers(heading) for heading in question.target])
        return _clusters(" and ".join(question.target), values, method)
    groups = table.categories(first)
    if len(groups.names) > MAX_GROUPS:
        raise PursuitLabError(
            f"{first} has {len(groups.names)} values, and at most {MAX_GROUPS} can be classes. "
            "Make the groups by a median split or by clustering (--split median or clusters)."
        )
    return Grouping(groups, f"Groups by {first}")


def standardised(values: Floats) -> Floats:
    """Return z-scores, with a missing value at the mean."""
    return np.asarray(np.nan_to_num(StandardScaler().fit_transform(values)))


def principal_components(values: Floats) -> tuple[Floats, list[float]]:
    """Return each row's first two components of the z-scores, and their shares of the variance."""
    analysis = PCA(min(2, values.shape[1]), random_state=0)
    return analysis.fit_transform(standardised(values)), analysis.explained_variance_ratio_.tolist()


def dendrogram(linkage: Floats, count: int) -> dict[str, Floats]:
    """Return the top of the tree as one broken line, and the height at which it is cut."""
    tree = hierarchy.dendrogram(linkage, _LEAVES_DRAWN, "lastp", no_plot=True)
    x, y = (np.insert(tree[key], 4, np.nan, axis=1).ravel() for key in ("icoord", "dcoord"))
    return {"tree/x": x / 10 + 0.5, "tree/y": y, "tree/cut": linkage[[-count, 1 - count], 2]}


def _median_split(heading: str, values: Floats) -> Grouping:
    """Put the median itself in the upper group, as Borys et al. do, unless it is the lowest."""
    median = np.median(values)
    if median > values.min():
        is_high, rule = values >= median, "from"
    else:
        is_high, rule = values > median, "above"
    description = f"Groups by the median of {heading}: high is {rule} {median:.6g}"
    return Grouping(Categories(["low", "high"], is_high.astype(int)), description)


def _clusters(columns: str, values: Floats, method: Method) -> Grouping:
    """Cluster z-scores by Ward's (1963) method, and cut the tree in its highest jump."""
    if len(values) < 3:
        raise PursuitLabError("too few rows to cluster")
    points = standardised(values)
    rows = np.sort(np.random.default_rng(method.seed).permutation(len(points))[:MAX_CLUSTERED])
    linkage = hierarchy.linkage(points[rows], "ward")
    jumps = np.diff(linkage[-MAX_GROUPS:, 2])[::-1]
    found = hierarchy.fcluster(linkage, method.clusters or int(jumps.argmax()) + 2, "maxclust")
    index = _extended(points, rows, found)
    count = int(index.max()) + 1
    if count < 2:
        raise PursuitLabError(f"{columns} fall into no {method.clusters or 2} clusters")
    cut = "as asked" if method.clusters else "cut at the dendrogram's highest jump"
    groups = Categories([f"cluster {n + 1}" for n in range(count)], index)
    return Grouping(groups, f"{count} clusters of {columns}, {cut}", linkage)


def _extended(points: Floats, rows: Ints, found: Ints) -> Ints:
    """Give every point a cluster, numbered by the first column's mean."""
    kinds, places = np.unique(found, return_inverse=True)
    centres = np.array([points[rows[found == kind]].mean(axis=0) for kind in kinds])
    index = vq.vq(points, centres)[0]
    index[rows] = places
    return np.asarray(np.argsort(np.argsort(centres[:, 0]))[index], int)
