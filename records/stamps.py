"""What a recording's time stamps say of its rate, though they are late, missing or rounded."""

import numpy as np

from pursuitlab.records.arrays import Bools, Floats

#: Spreadsheets round times to the first of these, and many trackers' files to the second.
HUNDREDTH_S, MILLISECOND_S = 0.01, 0.001


def tick_s(time_s: Floats) -> float:
    """Return the coarse unit of which the first hundred intervals are all multiples, or zero."""
    intervals_s = np.diff(time_s[:100])
    for unit_s in (HUNDREDTH_S, MILLISECOND_S) if len(intervals_s) == 99 else ():
        ticks = intervals_s / unit_s
        if ticks.max() > 0.5 and np.abs(ticks - ticks.round()).max() <= 1e-3:
            return unit_s
    return 0.0


def rate_hz(time_s: Floats) -> float:
    """Return the sampling rate of two or more increasing times."""
    intervals_s = np.diff(time_s)
    # Rounded to 1 ms, the intervals of a 600 Hz tracker are 1 or 2 ms: neither is a gap.
    usual_s = np.percentile(intervals_s, 75)
    # Nor is a late stamp, which an early neighbour makes up for.
    around_s = np.pad(intervals_s, 1, constant_values=usual_s)
    made_up_s = np.maximum(usual_s - np.minimum(around_s[:-2], around_s[2:]), 0)
    is_gap = intervals_s - made_up_s * (made_up_s < 0.9 * usual_s) > 1.501 * usual_s
    # At 900 Hz every ninth is 2 ms. So is one that lost a sample at 1000 Hz, but not in a rhythm.
    rounded_up = is_gap & (intervals_s < usual_s + 1.01 * tick_s(time_s))
    if _is_rhythmic(rounded_up):
        is_gap &= ~rounded_up
    return float(1 / intervals_s[~is_gap].mean())


def spread_shared(time_s: Floats) -> Floats:
    """Return the even times of samples that came too fast for a millisecond each, else the given.

    Above 1000 Hz, the rows themselves are a clock.
    """
    steps_s = np.diff(time_s, prepend=time_s[0] - MILLISECOND_S)
    is_shared, is_next = steps_s == 0, steps_s < 1.5 * MILLISECOND_S
    if steps_s.min() < 0 or is_next.mean() < 0.9 or not _is_rhythmic(is_shared):
        return time_s
    parts_s = np.split(time_s, np.flatnonzero(~is_next))
    period_s = steps_s[is_next].mean()
    even_s = np.concatenate([_evened(part_s, period_s) for part_s in parts_s])
    fits = np.abs(even_s - time_s).max() < 2 * MILLISECOND_S and (np.diff(even_s) > 0).all()
    return even_s if fits else time_s


def straightened(values: Floats) -> Floats:
    """Return the least-squares line through values, by their index."""
    index, mean = np.arange(len(values)) - (len(values) - 1) / 2, values.mean()
    return np.asarray(mean + index * (index @ (values - mean)) / max(index @ index, 0.5))


def _evened(time_s: Floats, period_s: float) -> Floats:
    """Straighten a stretch without a gap. A short one cannot show its own period."""
    if len(time_s) > 20:
        return straightened(time_s)
    return np.asarray(time_s.mean() + (np.arange(len(time_s)) - (len(time_s) - 1) / 2) * period_s)


def _is_rhythmic(marked: Bools) -> bool:
    spacings = np.diff(np.flatnonzero(marked))
    if len(spacings) < 3:
        return False
    usual = np.median(spacings)
    return bool(np.mean(np.abs(spacings - usual) <= max(1, 0.2 * usual)) > 0.85)
