"""SPICE as Paper V's linear program (19), by a simplex method made for its shape.

With columns of unit length the program is ``min |y - A c|_1 + |c|_1``: least absolute deviations
on ``A`` with an identity matrix below it. At a vertex as many rows as there are coefficients, the
*basis*, have no residual. Each pivot frees one of them and follows that edge past every vertex
at which the cost still falls (Barrodale and Roberts, 1973). A basis from a nearby problem is a
good start.
"""

import numpy as np

from pursuitlab.analysis.models.compiled import compiled
from pursuitlab.analysis.models.interface import UnfitError
from pursuitlab.analysis.models.solver import NOT_CONVERGED, row_norms
from pursuitlab.records.arrays import Floats, Ints

_MAX_PIVOTS = 5000
_LARGEST_INVERSE = 1e8


class Spice:
    """Solves the program for one output and many matrices, each from the last one's basis."""

    def __init__(self, observed: Floats, term_count: int) -> None:
        # Exact ties, which clean or rounded data are full of, could make the pivots cycle.
        dither = np.sin(np.arange(1.0, len(observed) + 1) ** 2) * 1e-9 * np.abs(observed).max()
        self._goal = np.concatenate([observed + dither, np.zeros(term_count)])
        self._count = len(observed)
        self._all_zero: Ints = np.arange(self._count, len(self._goal), dtype=np.int64)
        self._matrix = np.zeros((term_count, len(self._goal)))
        self._matrix[:, self._count :] = np.eye(term_count)
        self.basis: Ints = self._all_zero

    def solve(self, columns: Floats) -> Floats:
        """Return the weights of the rows of ``columns``. Those left out are exactly zero."""
        norms = row_norms(columns)
        np.multiply(columns, 1 / norms[:, None], out=self._matrix[:, : self._count])
        basis: Ints = self.basis.copy()
        square = self._matrix[:, basis]
        if np.linalg.svd(square, compute_uv=False)[-1] < 1 / _LARGEST_INVERSE:
            basis, square = self._all_zero.copy(), np.eye(len(basis))
        edges = np.asarray(np.linalg.inv(square), dtype=float)
        residuals = self._goal - (self._goal[basis] @ edges) @ self._matrix
        if not _descend(self._matrix, self._matrix @ self._matrix.T, edges, residuals, basis):
            raise UnfitError(NOT_CONVERGED)
        self.basis = basis
        weights = np.linalg.solve(self._matrix[:, basis].T, self._goal[basis])
        weights[basis[basis >= self._count] - self._count] = 0
        return np.asarray(weights / norms)


@compiled
def _descend(matrix: Floats, gram: Floats, edges: Floats, residuals: Floats, basis: Ints) -> bool:
    """Pivot to the optimum. Row k of ``edges`` moves the fit at ``basis[k]`` and at no other."""
    size, count = matrix.shape
    signs, rates, pull = np.empty(count), np.empty(count), np.empty(size)
    steps, crossed = np.empty(count + 1), np.empty(count + 1, np.int64)
    for row in range(count):
        signs[row] = 1.0 if residuals[row] >= 0 else -1.0
    for place in range(size):
        signs[basis[place]] = 0.0
    for term in range(size):
        pull[term] = _dot(matrix[term], signs)
    for _ in range(_MAX_PIVOTS):
        place, slope = _steepest_edge(gram, edges, pull)
        if place < 0:
            return True
        direction = 1.0 if slope > 0 else -1.0
        _combine(matrix, edges[place], direction, rates)
        last = _line_search(residuals, signs, rates, (abs(slope) - 1) / 2, steps, crossed)
        if last < 0:
            return False
        for row in range(count):
            residuals[row] -= steps[last] * rates[row]
        for passed in range(last):
            _set_sign(matrix, signs, pull, crossed[passed], -signs[crossed[passed]])
        residuals[basis[place]] = -direction * steps[last]
        _set_sign(matrix, signs, pull, basis[place], -direction)
        _set_sign(matrix, signs, pull, crossed[last], 0.0)
        basis[place] = crossed[last]
        _exchange(matrix, edges, place, crossed[last])
    return False


@compiled
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@compiled
def _combine(matrix: Floats, weights: Floats, scale: float, total: Floats) -> None:
    for row in range(len(total)):
        total[row] = 0.0
    for term in range(len(weights)):
        weight, column = scale * weights[term], matrix[term]
        # A coefficient that is held at zero moves by rounding error alone.
        if abs(weight) > 1e-13:
            for row in range(len(total)):
                total[row] += weight * column[row]


@compiled
def _steepest_edge(gram: Floats, edges: Floats, pull: Floats) -> tuple[int, float]:
    """Return the edge on which the cost falls most for the change in the fit, or -1."""
    best, best_slope, best_score = -1, 0.0, 0.0
    for place in range(len(pull)):
        slope = _dot(edges[place], pull)
        if abs(slope) > 1 + 1e-9:
            length = 0.0
            for term in range(len(pull)):
                length += edges[place, term] * _dot(gram[term], edges[place])
            score = (abs(slope) - 1) ** 2 / length
            if score > best_score:
                best, best_slope, best_score = place, slope, score
    return best, best_slope


@compiled
def _line_search(
    residuals: Floats, signs: Floats, rates: Floats, needed: float, steps: Floats, crossed: Ints
) -> int:
    """Select the weighted median of the steps at which a residual changes sign.

    Return its place in ``steps`` and ``crossed``, which hold the shorter steps before it.
    """
    for row in range(len(rates)):
        steps[row] = residuals[row] / rates[row]
    low, high = 0, 0
    for row in range(len(rates)):
        steps[high], crossed[high] = steps[row], row
        high += signs[row] * rates[row] > 1e-11
    while low < high:
        split = _partition(steps, crossed, low, high)
        below = 0.0
        for index in range(low, split):
            below += abs(rates[crossed[index]])
        if below >= needed:
            high = split
            continue
        needed -= below + abs(rates[crossed[split]])
        if needed <= 1e-12:
            return split
        low = split + 1
    return -1


@compiled
def _partition(steps: Floats, crossed: Ints, low: int, high: int) -> int:
    """Partition about a small step, since the search mostly ends among the shortest."""
    chosen, last = low, high - 1
    for index in range(low, high, max((high - low) // 6, 8)):
        if steps[index] < steps[chosen]:
            chosen = index
    pivot, pivot_row = steps[chosen], crossed[chosen]
    steps[chosen], crossed[chosen] = steps[last], crossed[last]
    split = low
    for index in range(low, last):
        step, row = steps[index], crossed[index]
        steps[index], crossed[index] = steps[split], crossed[split]
        steps[split], crossed[split] = step, row
        split += step < pivot
    steps[last], crossed[last] = steps[split], crossed[split]
    steps[split], crossed[split] = pivot, pivot_row
    return split


@compiled
def _set_sign(matrix: Floats, signs: Floats, pull: Floats, row: int, sign: float) -> None:
    for term in range(len(pull)):
        pull[term] += (sign - signs[row]) * matrix[term, row]
    signs[row] = sign


@compiled
def _exchange(matrix: Floats, edges: Floats, place: int, row: int) -> None:
    """Update the inverse of the basis after ``row`` has taken ``place`` in it."""
    size = len(edges)
    rates = np.empty(size)
    for edge in range(size):
        rates[edge] = 0.0
        for term in range(size):
            rates[edge] += edges[edge, term] * matrix[term, row]
    for term in range(size):
        moved = edges[place, term] / rates[place]
        for edge in range(size):
            edges[edge, term] -= rates[edge] * moved
        edges[place, term] = moved
