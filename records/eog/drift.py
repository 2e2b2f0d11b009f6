"""The electrodes' drift, told from slow pursuit without assuming how well the eye follows."""

import numpy as np

from pursuitlab.records.arrays import Floats

#: Drift is fitted to means over this time, or over longer ones if there would be too many.
BIN_S, MOST_BINS = 0.25, 1200
#: The fastest drift that is removed with a target, which tells pursuit from it, and without.
FASTEST_HZ, FASTEST_UNGUIDED_HZ = 0.05, 0.02
MOST_WAVES = 60
#: The eye may follow the target with any mixture of these delays, each with any gain.
DELAYS_S = (0.0, 0.2, 0.4)
#: A part of the drift is removed only as far as it exceeds this many standard errors.
CERTAIN_SD = 1.5
#: After a loss this long the baseline may have jumped. So many such losses are allowed for.
BREAK_S, MOST_BREAKS = 0.1, 12
#: The fixation that begins a trial sets the zero, if it is this long. The eye has settled by half.
LEAST_FIXATION_S = 0.5


def breaks_s(time_s: Floats) -> Floats:
    """Return the times at which samples resume after the longest losses."""
    gaps_s = np.diff(time_s)
    long = np.flatnonzero(gaps_s > BREAK_S)
    return np.asarray(time_s[1:][long[np.argsort(-gaps_s[long])[:MOST_BREAKS]]])


def without_drift(
    time_s: Floats, axis_deg: Floats, target_deg: Floats, jumps_s: Floats, curved: bool
) -> Floats:
    """Return one axis less its drift and offset. ``target_deg`` is NaN where there is none.

    The signal is fitted as slow curves plus the target at free gains, and only the curves are
    taken away. Each is shrunk by the garrote of Breiman (1995, Technometrics 37:373), so that
    what the eye's own errors could have caused stays in. ``curved`` allows even a short trial
    a parabola, and ``jumps_s`` a step at each of those times.
    """
    seen = np.isfinite(axis_deg)
    if not seen.any():
        return axis_deg
    guided = np.isfinite(target_deg[seen]).mean() > 0.5
    target_deg = target_deg if guided else np.zeros(len(time_s))
    shown = np.isfinite(target_deg)
    used = seen & shown
    delayed_deg = [np.interp(time_s[used] - s, time_s[shown], target_deg[shown]) for s in DELAYS_S]
    span_s = float(time_s[-1] - time_s[0])
    waves = int(2 * span_s * (FASTEST_HZ if guided else FASTEST_UNGUIDED_HZ))
    waves = int(np.clip(waves, 1 + curved, MOST_WAVES))
    bin_s, bin_deg, *followed_deg = _binned(time_s[used], axis_deg[used], *delayed_deg)
    knots_s = np.linspace(time_s[0], time_s[-1], MOST_BINS)
    smooth = _curves(knots_s, knots_s, waves)
    shapes: Floats = np.hstack([_curves(bin_s, knots_s, waves), 1.0 * (bin_s[:, None] >= jumps_s)])
    weights = _certain_weights(shapes, np.column_stack(followed_deg), bin_deg)
    steady_deg = axis_deg - np.interp(time_s, knots_s, smooth @ weights[:waves])
    steady_deg -= (time_s[:, None] >= jumps_s) @ weights[waves:]
    error_deg = (steady_deg - target_deg)[used]
    fixating = _fixating(time_s[used], target_deg[used]) if guided else slice(None)
    return np.asarray(steady_deg - np.median(error_deg[fixating]))


def _binned(time_s: Floats, *series: Floats) -> list[Floats]:
    width_s = max(BIN_S, float(time_s[-1] - time_s[0]) / MOST_BINS)
    starts = np.flatnonzero(np.diff((time_s - time_s[0]) // width_s, prepend=-1))
    counts = np.diff(starts, append=len(time_s))
    return [np.add.reduceat(each, starts) / counts for each in (time_s, *series)]


def _curves(time_s: Floats, span_s: Floats, waves: int) -> Floats:
    """Return a line, a parabola, and cosines of 3 to ``waves`` half cycles over the span."""
    share = (time_s - span_s[0]) / (span_s[-1] - span_s[0])
    cosines = np.cos(np.pi * np.outer(share, np.arange(3, waves + 1)))
    return np.column_stack([share, share**2, cosines])[:, :waves]


def _certain_weights(shapes: Floats, followed_deg: Floats, bin_deg: Floats) -> Floats:
    """Return the weight of each shape, less what may be chance."""
    count = shapes.shape[1]
    freedom = len(bin_deg) - count - len(DELAYS_S) - 1
    if freedom < 2:
        return np.zeros(count)
    # Made orthogonal, each shape can be shrunk without upsetting the others.
    orthogonal, mixing = np.linalg.qr(shapes - shapes.mean(axis=0))
    design = np.hstack([orthogonal, followed_deg - followed_deg.mean(axis=0)])
    solver = np.linalg.pinv(design, rcond=1e-6)
    centred_deg = bin_deg - bin_deg.mean()
    fitted = solver @ centred_deg
    residual_deg = centred_deg - design @ fitted
    power = residual_deg @ residual_deg + 1e-12
    # Errors that persist from bin to bin average out more slowly, as in a first-order process.
    persistence = np.clip(residual_deg[1:] @ residual_deg[:-1] / power, 0, 0.99)
    variances = power / freedom * (1 + persistence) / (1 - persistence) * (solver**2).sum(axis=1)
    kept = np.maximum(1 - CERTAIN_SD**2 * variances / (fitted**2 + 1e-24), 0)
    return np.asarray(np.linalg.pinv(mixing, rcond=1e-9) @ (kept * fitted)[:count])


def _fixating(time_s: Floats, target_deg: Floats) -> slice:
    """Return the later half of the opening fixation or, if there is none, everything."""
    moved = np.flatnonzero(target_deg != target_deg[0])
    end = int(moved[0]) if len(moved) else len(time_s)
    return slice(end // 2, end) if time_s[end - 1] - time_s[0] >= LEAST_FIXATION_S else slice(None)
