"""Runs, windows and resampling of series whose last dimension is time."""

from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.stamps import HUNDREDTH_S, straightened, tick_s

Number = TypeVar("Number", np.float64, np.int64)

#: The standard deviation of a normal distribution over its median absolute deviation.
SD_PER_MAD = 1.4826
#: At or below this rate a series holds next to nothing that the grid could alias.
ANTI_ALIAS_ABOVE_HZ = 70.0


def runs(mask: Bools) -> Ints:
    """Return the start and the exclusive stop of each run of true values, as ``(k, 2)``."""
    padded = np.concatenate(([False], mask, [False]))
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def merged(spans: NDArray[Number], within: float = 0.0) -> NDArray[Number]:
    """Return ``(k, 2)`` spans in order, joining those that are at most ``within`` apart."""
    if len(spans) == 0:
        return spans
    spans = spans[np.argsort(spans[:, 0])]
    reach = np.maximum.accumulate(spans[:, 1])
    apart = spans[1:, 0] - reach[:-1] > within
    return np.column_stack((spans[np.append(True, apart), 0], reach[np.append(apart, True)]))


def covered(spans: Ints, count: int) -> Bools:
    """Return the mask of ``count`` values that index spans cover: the inverse of ``runs``."""
    edges = merged(np.clip(spans, 0, count)).ravel()
    lengths = np.diff(np.concatenate(([0], edges, [count])))
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


def during(spans_s: Floats, time_s: Floats) -> Bools:
    """Return which of the increasing times fall in one of the ``(k, 2)`` spans."""
    return covered(np.searchsorted(time_s, spans_s), len(time_s))


def holds_any(spans: Ints, mask: Bools) -> Bools:
    """Return which index spans hold a true value of the mask."""
    before = np.searchsorted(np.flatnonzero(mask), spans)
    return np.asarray(before[:, 1] > before[:, 0])


def middle(values: Floats) -> Floats:
    """Return the upper median along time, at a fraction of the cost of ``np.median``."""
    half = values.shape[-1] // 2
    return np.partition(values, half, axis=-1)[..., half]


def running_median(values: Floats, reach: int, valid: Bools | bool = True) -> Floats:
    """Return the median of the valid ``(axes, n)`` values within ``reach``, or zero if none is."""
    padded = np.full((len(values), values.shape[1] + 2 * reach), np.inf)
    np.copyto(padded[:, reach:-reach], values, where=valid)
    ordered = np.sort(sliding_window_view(padded, 2 * reach + 1, axis=1)).reshape(len(values), -1)
    counts = np.convolve(padded[0] < np.inf, np.ones(2 * reach + 1), "valid").astype(int)
    starts = np.arange(len(counts)) * (2 * reach + 1)
    lower, upper = (ordered.take(starts + k // 2, axis=1) for k in (counts - 1, counts))
    return np.where(counts > 0, (lower + upper) / 2, 0.0)


def interpolated(at_s: Floats, time_s: Floats, values: Floats) -> Floats:
    """Return ``(axes, n)`` values at other times, linearly, held beyond the ends."""
    return np.array([np.interp(at_s, time_s, row) for row in values]).reshape(
        len(values), len(at_s)
    )


def bridged(time_s: Floats, values: Floats, valid: Bools) -> Floats:
    """Return ``(axes, n)`` values with straight lines across those that are not valid."""
    if valid.all() or not valid.any():
        return np.where(valid, values, 0.0)
    gaps = runs(~valid)
    rims = np.unique(gaps - np.array([1, 0]))
    rims = rims[(rims >= 0) & (rims < len(valid))]
    filled = values.copy()
    filled[:, ~valid] = interpolated(time_s[~valid], time_s[rims], values[:, rims])
    return filled


def unrounded(time_s: Floats) -> Floats:
    """Return the even times that were rounded to hundredths of a second, and any others as given.

    At 60 Hz such intervals are 10 or 20 ms, and would shake the speed of eye and target alike.
    """
    if tick_s(time_s) != HUNDREDTH_S:
        return time_s
    intervals_s = np.diff(time_s)
    period_s = intervals_s[intervals_s < middle(intervals_s) + 1.5 * HUNDREDTH_S].mean()
    holes = np.flatnonzero(intervals_s > period_s + 0.99 * HUNDREDTH_S) + 1
    even_s = np.concatenate([straightened(part_s) for part_s in np.split(time_s, holes)])
    return even_s if 1e-5 < np.abs(even_s - time_s).max() < 0.7 * HUNDREDTH_S else time_s


def window_s(rate_hz: float) -> float:
    """Return the length of time that ``on_grid`` averages over."""
    return 1 / GRID_HZ if rate_hz > ANTI_ALIAS_ABOVE_HZ else 0.0


def on_grid(grid_s: Floats, time_s: Floats, values: Floats, rate_hz: float) -> Floats:
    """Return finite ``(axes, n)`` values on the grid, with no shift in time.

    A faster series is averaged over one grid step. That filter is zero at every multiple of the
    grid's rate, which are the frequencies that would alias onto pursuit, and it reaches no
    farther than half a step into a gap.
    """
    half_s = window_s(rate_hz) / 2
    if half_s == 0:
        return interpolated(grid_s, time_s, values)
    edges_s = np.append(grid_s - half_s, grid_s[-1] + half_s)
    edges_s = np.clip(edges_s, time_s[0], time_s[-1])
    widths_s = np.diff(edges_s)
    means = np.diff(_integral(edges_s, time_s, values)) / np.maximum(widths_s, half_s)
    # At either end the window is cut short, and its mean would belong to another time.
    cut = widths_s < 1.99 * half_s
    if cut.any():
        means[:, cut] = interpolated(grid_s[cut], time_s, values)
    return np.asarray(means)


def _integral(until_s: Floats, time_s: Floats, values: Floats) -> Floats:
    """Integrate the straight lines between the samples exactly."""
    # Cut to the span asked for, so that a wild stamp outside it cannot swamp the running sum.
    ends_s = until_s[[0, -1]] + np.array([-1.0, 1.0])
    inner = slice(*np.searchsorted(time_s, ends_s + np.array([0.5, -0.5])))
    ends = interpolated(ends_s, time_s, values)
    time_s = np.concatenate((ends_s[:1], time_s[inner], ends_s[1:]))
    values = np.hstack((ends[:, :1], values[:, inner], ends[:, 1:]))
    steps_s = np.diff(time_s)
    doubled = (values[:, 1:] + values[:, :-1]) * steps_s
    index = np.clip(np.searchsorted(time_s, until_s) - 1, 0, len(steps_s) - 1)
    whole = np.cumsum(doubled, axis=1).take(index, axis=1) - doubled.take(index, axis=1)
    part_s = until_s - time_s[index]
    first, second = values.take(index, axis=1), values.take(index + 1, axis=1)
    return np.asarray(whole / 2 + part_s * (first + (second - first) * part_s / steps_s[index] / 2))
