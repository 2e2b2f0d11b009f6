"""What the amplifier and the mains did to one EOG channel, undone without a shift in time."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pursuitlab.records.arrays import Bools, Floats

Phasors: TypeAlias = NDArray[np.complex128]

HARMONICS = (1, 2, 3)
#: Hum that sampling folds below this frequency cannot be told from the eye, and stays.
LOWEST_HUM_HZ = 8.0
#: The hum's amplitude and phase are found in blocks, and averaged with these weights.
HUM_BLOCK_S = 0.1
HUM_WEIGHTS = np.array([1.0, 2, 3, 4, 5, 4, 3, 2, 1])
#: An amplifier is no longer linear beyond this share of its range, nor this soon before or after.
LINEAR_SHARE, RECOVERY_S = 0.99, 0.05
#: So many samples at the very same extreme value show a limit that nobody declared.
PILE = 8
#: A lone sample this many times farther out than nine in ten steps go was garbled on its way.
SPIKE_STEPS = 8.0


def near(marked: Bools, time_s: Floats, before_s: float, after_s: float) -> Bools:
    """Return the samples from ``before_s`` ahead of a marked one until ``after_s`` behind it."""
    if not marked.any():
        return marked
    last_s = np.maximum.accumulate(np.where(marked, time_s, -np.inf))
    next_s = np.minimum.accumulate(np.where(marked, time_s, np.inf)[::-1])[::-1]
    return np.asarray((time_s - last_s <= after_s) | (next_s - time_s <= before_s))


def saturated(time_s: Floats, channel_uv: Floats, full_scale_uv: float | None) -> Bools:
    """Find the samples at the amplifier's limits, whether those are declared or not."""
    limited = np.abs(channel_uv) >= LINEAR_SHARE * (full_scale_uv or np.inf)
    for signed_uv in (channel_uv, -channel_uv):
        extreme = signed_uv == np.fmax.reduce(signed_uv)
        if extreme.sum() >= PILE and _is_pile(int(extreme.sum()), signed_uv[~extreme]):
            limited |= extreme
    return near(limited, time_s, RECOVERY_S, RECOVERY_S)


def _is_pile(count: int, others_uv: Floats) -> bool:
    """Noise thins out towards its extreme, however coarse the converter; a limit collects it."""
    others_uv = others_uv[np.isfinite(others_uv)]
    return len(others_uv) == 0 or bool(count > 3 * np.sum(others_uv == others_uv.max()))


def spikes(channel_uv: Floats) -> Bools:
    """Find lone samples far beyond both neighbours, as when a line has lost a digit."""
    found, known = np.zeros(len(channel_uv), dtype=bool), np.flatnonzero(np.isfinite(channel_uv))
    if len(known) > 2:
        steps_uv = np.diff(channel_uv[known])
        sizes_uv = np.abs(steps_uv)
        far = sizes_uv > (SPIKE_STEPS * np.quantile(sizes_uv, 0.9) or np.inf)
        found[known[1:-1]] = far[1:] & far[:-1] & (steps_uv[1:] * steps_uv[:-1] < 0)
    return found


def hum_uv(stamps_s: Floats, channel_uv: Floats, mains_hz: float) -> Floats:
    """Return the mains hum in a channel, at the device's own evenly spaced stamps.

    A sinusoid is fitted in a symmetric window that slides along. That is a notch about 2 Hz wide
    with no phase, which neither rings at the ends nor spreads a lost sample.
    """
    total_uv = np.zeros(len(stamps_s))
    period_s = float(np.median(np.diff(stamps_s)))
    if not 0 < period_s < HUM_BLOCK_S / 2:
        return total_uv
    # Neither the mains nor a hobby board's oscillator keeps its frequency exactly.
    size = round(HUM_BLOCK_S / period_s)
    blocks_uv = _envelope_uv(stamps_s, channel_uv, mains_hz, period_s, np.ones(1))[0]
    mains_hz += _detuning_hz(blocks_uv, size * period_s)
    for harmonic in HARMONICS:
        hum_hz = harmonic * mains_hz
        if abs(hum_hz - round(hum_hz * period_s) / period_s) >= LOWEST_HUM_HZ:
            rest_uv = channel_uv - total_uv
            envelope_uv, carrier = _envelope_uv(stamps_s, rest_uv, hum_hz, period_s, HUM_WEIGHTS)
            centres = (np.arange(len(envelope_uv)) + 0.5) * size - 0.5
            total_uv += (np.interp(np.arange(len(carrier)), centres, envelope_uv) * carrier).real
    return total_uv


def _detuning_hz(envelope_uv: Phasors, block_s: float) -> float:
    turn = np.sum(envelope_uv[1:] * envelope_uv[:-1].conj())
    return float(np.clip(np.angle(turn) / (2 * np.pi * block_s), -2.0, 2.0))


def _envelope_uv(
    stamps_s: Floats, channel_uv: Floats, hum_hz: float, period_s: float, weights: Floats
) -> tuple[Phasors, Phasors]:
    """Return the least-squares complex amplitude in each block, and the carrier at each sample."""
    carrier = np.exp(2j * np.pi * hum_hz * (stamps_s - stamps_s[0]))
    # A second difference over half a cycle keeps the hum, and drops offset, drift and pursuit.
    lag = max(1, round(0.5 / (hum_hz * period_s)))
    response = max(4 * np.sin(np.pi * hum_hz * lag * period_s) ** 2, 0.1)
    bend_uv = np.full(len(stamps_s), np.nan)
    even = stamps_s[2 * lag :] - stamps_s[: -2 * lag] < (2 * lag + 0.5) * period_s
    inner_uv = 2 * channel_uv[lag:-lag] - channel_uv[2 * lag :] - channel_uv[: -2 * lag]
    bend_uv[lag:-lag] = np.where(even, inner_uv / response, np.nan)
    known = np.isfinite(bend_uv)
    starts = np.arange(0, len(known), round(HUM_BLOCK_S / period_s))
    match_uv, overlap, count = (
        np.convolve(np.add.reduceat(each, starts), weights)[len(weights) // 2 :][: len(starts)]
        for each in (np.where(known, bend_uv, 0) / carrier, known / carrier**2, 1.0 * known)
    )
    # At half the sampling rate the sine is not seen at all, and the ridge leaves it at zero.
    count = count * 1.001 + 0.01
    solved_uv = match_uv * count - match_uv.conj() * overlap
    return 2 * solved_uv / (count**2 - np.abs(overlap) ** 2), carrier


def integral(time_s: Floats, values: Floats) -> Floats:
    """Integrate by trapezoids, with a straight line across whatever is missing."""
    known = np.isfinite(values)
    if not known.any():
        return values
    filled = values if known.all() else np.interp(time_s, time_s[known], values[known])
    return np.append(0.0, np.cumsum((filled[1:] + filled[:-1]) / 2 * np.diff(time_s)))


def before_highpass(time_s: Floats, channel_uv: Floats, corner_hz: float, poles: int) -> Floats:
    """Invert first-order stages s / (s + ω): each one's input is its output y plus ω∫y."""
    for _ in range(poles if corner_hz else 0):
        channel_uv = channel_uv + 2 * np.pi * corner_hz * integral(time_s, channel_uv)
    return channel_uv
