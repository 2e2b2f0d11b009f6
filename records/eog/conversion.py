"""From an EOG amplifier's raw microvolts to gaze. It is applied on reading: samples stay raw."""

from typing import TypeAlias

import numpy as np
from pydantic import Field

from pursuitlab.records.arrays import Bools, Floats, Records
from pursuitlab.records.eog.drift import breaks_s, without_drift
from pursuitlab.records.eog.signal import before_highpass, hum_uv, near, saturated, spikes
from pursuitlab.records.recording import Target
from pursuitlab.records.settings import Settings

Pair: TypeAlias = tuple[float, float]

#: A blink looks like a glance upwards by at least this much, which rises and falls in these times.
BLINK_DEG, BLINK_RISE_S, BLINK_FALL_S = 4.0, 0.15, 0.3
#: The lid is already moving, and still moving, for this long around the top of a blink.
BLINK_MARGINS_S = (0.06, 0.16)
BLINK_SMOOTHING_S = 0.03
USUAL_DELAY_S = 0.15


class Amplifier(Settings):
    """What must be known of an amplifier to turn its signal into gaze."""

    mains_hz: float = Field(default=50.0, ge=45, le=65, title="Mains frequency (Hz)")
    highpass_hz: float = Field(default=0.0, ge=0, le=5, title="High-pass corner (Hz; 0 if DC)")
    highpass_poles: int = Field(default=1, ge=1, le=2, title="High-pass stages")
    full_scale_uv: float | None = Field(default=None, gt=0, title="Full scale (± µV)")

    def clean_uv(self, samples: Records) -> Floats:
        """Return the ``(2, n)`` channels of ``GAZE`` without hum, NaN if garbled or saturated."""
        channels_uv = np.array(samples["eog_uv"].T, dtype=float, order="C")
        channels_uv[~np.isfinite(channels_uv)] = np.nan
        stamped = np.isfinite(samples["device_time_s"]).all()
        stamps_s = np.array(samples["device_time_s" if stamped else "time_s"])
        for channel_uv in channels_uv:
            channel_uv[spikes(channel_uv)] = np.nan
            channel_uv[saturated(samples["time_s"], channel_uv, self.full_scale_uv)] = np.nan
            if np.isfinite(channel_uv).sum() > 2:
                channel_uv -= hum_uv(stamps_s, channel_uv, self.mains_hz)
        return channels_uv


class EogScale(Settings):
    """One person's calibration, with the electrodes as they sit now."""

    amplifier: Amplifier
    #: For x and for y, the weights of the two channels; ``None`` if that axis is not measured.
    deg_per_uv: tuple[Pair | None, Pair | None]
    #: The level to which a high-pass lets each channel return.
    rest_uv: Pair = (0.0, 0.0)

    def gaze_deg(self, samples: Records, target: Target | None = None) -> Floats:
        """Return the ``(n, 2)`` gaze of one trial's rows of ``GAZE``, NaN where there is none.

        The target tells drift from pursuit, and its opening fixation gives the zero. It never
        changes the scale.
        """
        time_s = np.array(samples["time_s"])
        if len(time_s) < 2 or not time_s[-1] > time_s[0]:
            return np.full((len(time_s), 2), np.nan)
        drifting_deg = self.drifting_deg(time_s, self.amplifier.clean_uv(samples))
        target_deg = _shown_deg(target, time_s)
        blinking = blinks(time_s, drifting_deg[1], target)
        curved = self.amplifier.highpass_hz > 0 and self.amplifier.highpass_poles > 1
        axes_deg = []
        for axis_deg, shown_deg in zip(drifting_deg, target_deg.T, strict=True):
            jumps_s = breaks_s(time_s[np.isfinite(axis_deg)])
            axis_deg[blinking] = np.nan
            axes_deg.append(without_drift(time_s, axis_deg, shown_deg, jumps_s, curved))
        return np.column_stack(axes_deg)

    def drifting_deg(self, time_s: Floats, clean_uv: Floats) -> Floats:
        """Return ``(2, n)`` angles that still hold the electrodes' offset, drift and blinks."""
        corner_hz, poles = self.amplifier.highpass_hz, self.amplifier.highpass_poles
        channels_uv = np.array(
            [
                before_highpass(time_s, channel_uv - rest_uv, corner_hz, poles)
                for channel_uv, rest_uv in zip(clean_uv, self.rest_uv, strict=True)
            ]
        )
        axes_deg = np.full_like(channels_uv, np.nan)
        for axis, weights in enumerate(self.deg_per_uv):
            if weights is not None:
                used = np.flatnonzero(weights)
                axes_deg[axis] = np.array(weights)[used] @ channels_uv[used]
        return axes_deg

    def rescaled(self, ratio: float) -> "EogScale":
        """Return the scale for a signal that has become ``ratio`` times as large."""
        weights = tuple(pair and (pair[0] / ratio, pair[1] / ratio) for pair in self.deg_per_uv)
        return self.model_copy(update={"deg_per_uv": weights})


def blinks(time_s: Floats, vertical_deg: Floats, target: Target | None) -> Bools:
    """Find brief upward peaks that are there both in the gaze and in its error.

    The first alone would also be fast pursuit; the second alone, an eye that falls behind.
    """
    seen = np.isfinite(vertical_deg)
    if seen.sum() < 2:
        return np.zeros(len(time_s), dtype=bool)
    filled_deg = np.interp(time_s, time_s[seen], vertical_deg[seen])
    followed_deg = np.nan_to_num(_shown_deg(target, time_s - USUAL_DELAY_S)[:, 1])
    peaks = _peaks(time_s, filled_deg) & _peaks(time_s, filled_deg - followed_deg)
    return near(peaks, time_s, *BLINK_MARGINS_S)


def _peaks(time_s: Floats, axis_deg: Floats) -> Bools:
    reach = int(BLINK_SMOOTHING_S / 2 * len(time_s) / max(time_s[-1] - time_s[0], 0.1))
    padded_deg = np.pad(axis_deg, reach, mode="edge")
    smooth_deg = np.convolve(padded_deg, np.full(2 * reach + 1, 1 / (2 * reach + 1)), "valid")
    before_deg, after_deg = (
        np.interp(time_s + shift_s, time_s, smooth_deg) for shift_s in (-BLINK_RISE_S, BLINK_FALL_S)
    )
    return np.asarray(smooth_deg - np.maximum(before_deg, after_deg) > BLINK_DEG)


def _shown_deg(target: Target | None, time_s: Floats) -> Floats:
    if target is None or len(target.time_s) == 0:
        return np.full((len(time_s), 2), np.nan)
    return target.at(time_s)
