"""The simulated eye as a stream: frames go in and samples come out, in batches of any size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pursuitlab.drivers.eye.blinks import Blink, Lids
from pursuitlab.drivers.eye.camera import Camera
from pursuitlab.drivers.eye.pursuit import TICK_S, Pursuit
from pursuitlab.drivers.eye.saccades import Saccade, Saccades
from pursuitlab.drivers.eye.settings import EyeSettings
from pursuitlab.drivers.eye.sight import DEAD_TIME_S, Sight
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.recording import Target

#: Longer requests are cut up, which bounds the working memory.
LONGEST_STRETCH_S = 8.0
#: Keeps a count that is whole but for rounding from being floored to the one below.
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive samples, and the truth behind them."""

    samples: Records
    position_deg: Floats
    smooth_velocity_deg_s: Floats
    saccades: list[Saccade]
    blinks: list[Blink]


class Eye:
    """One simulated person before a tracker. Time runs from 0, with the eye on the target."""

    def __init__(self, settings: EyeSettings, target_deg: Floats) -> None:
        self.parameters = settings.parameters
        self._rate_hz = settings.rate_hz
        # With a generator each, no part's draws depend on how often another part draws.
        pursuit, saccades, lids, camera, lapses = np.random.default_rng(settings.seed).spawn(5)
        self.sight = Sight(-TICK_S, target_deg)
        self.camera = Camera(self.parameters, camera)
        self.pursuit = Pursuit(self.parameters, pursuit)
        self._saccades = Saccades(self.parameters, saccades, lapses)
        self._lids = Lids(self.parameters.blinks_per_min, lids)
        self._samples_made = 0
        self._tick = 0
        #: The smooth position at the last tick and the one before it.
        self._smooth_deg: Floats = np.tile(np.nan_to_num(target_deg), (2, 1))

    def advance(self, until_s: float) -> Iterator[Stretch]:
        """Yield the samples up to ``until_s``, or as far as the frames seen so far decide them."""
        quickest_s = min(self.parameters.pursuit_latency_s, DEAD_TIME_S)
        if self.sight.remembers("sine"):
            quickest_s = min(quickest_s, self.parameters.sine_lag_s)
        until_s = min(until_s, self.sight.known_until_s + quickest_s - 2 * TICK_S)
        due = math.floor(until_s * self._rate_hz + _ROUNDING) + 1
        while self._samples_made < due:
            end = min(due, self._samples_made + int(LONGEST_STRETCH_S * self._rate_hz))
            time_s = np.arange(self._samples_made, end) / self._rate_hz
            self._samples_made = end
            yield self._stretch(time_s)

    def _stretch(self, time_s: Floats) -> Stretch:
        next_ticks = (time_s / TICK_S + _ROUNDING).astype(int) + 1
        last_tick = int(next_ticks[-1])
        within = next_ticks - self._tick
        ticks_s = np.arange(self._tick - 1, last_tick + 1) * TICK_S
        smooth_deg, saccades = self._smooth_deg, []
        if last_tick > self._tick:
            steps_deg = self.pursuit.velocity_deg_s(self.sight, ticks_s[1:]) * TICK_S
            smooth_deg = np.concatenate([smooth_deg, smooth_deg[-1] + np.cumsum(steps_deg, axis=0)])
            saccades = self._saccades.advance(self.sight, ticks_s[2:], smooth_deg[2:])
        self._tick, self._smooth_deg = last_tick, smooth_deg[-2:]
        self.sight.forget(ticks_s[-1])
        position_deg = Target(ticks_s, smooth_deg).at(time_s)
        position_deg += self._saccades.displacement_deg(time_s)
        slopes_deg_s = np.diff(smooth_deg, axis=0) / TICK_S
        closure, blinks = self._lids.advance(time_s)
        samples = self.camera.measure(time_s, position_deg, closure)
        return Stretch(samples, position_deg, slopes_deg_s.take(within, 0), saccades, blinks)
