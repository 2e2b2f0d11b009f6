"""When the simulated eye makes a saccade, where to, and how fast."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pursuitlab.drivers.eye.pursuit import TICK_S
from pursuitlab.drivers.eye.settings import EyeParameters
from pursuitlab.drivers.eye.sight import Sight
from pursuitlab.records.arrays import Floats

SaccadeKind: TypeAlias = Literal["catch_up", "back_up", "anticipatory", "jump", "corrective"]

#: What the target does in this last stretch before a saccade cannot change the saccade.
DEAD_TIME_S = 0.1
#: The target's velocity is judged over this time, and its steadiness against these earlier times.
GLIMPSE_S = 0.05
HINDSIGHT_S = (0.15, 0.3)
#: The error that is put up with grows by the distance that the target covers in this time.
TOLERANCE_S = 0.03
#: After a saccade no error is noticed for this long; after an anticipatory one the eye waits.
REFRACTORY_S = 0.08
WAIT_AHEAD_S = 0.3
JUMP_MEMORY_S = 0.2
MOVING_DEG_S = 3.0
ANTICIPATION_DEG = (2.0, 5.0)
#: Relative standard deviations from one saccade to the next.
THRESHOLD_SPREAD, REACTION_SPREAD, LANDING_SPREAD = 0.25, 0.25, 0.05
#: The amplitude at which peak speed reaches 63% of its limit.
MAIN_SEQUENCE_DEG = 7.0
_MINIMUM_JERK_PEAK = 1.875
_SEARCH_TICKS = 512


@dataclass(frozen=True)
class Saccade:
    """A minimum-jerk movement that is added to the smooth one."""

    onset_s: float
    duration_s: float
    displacement_deg: tuple[float, float]
    kind: SaccadeKind

    @property
    def amplitude_deg(self) -> float:
        """The distance covered, without the pursuit that goes on meanwhile."""
        return math.hypot(*self.displacement_deg)

    @property
    def peak_speed_deg_s(self) -> float:
        """The speed halfway, without the pursuit."""
        return _MINIMUM_JERK_PEAK * self.amplitude_deg / self.duration_s


class Saccades:
    """Watches the error tick by tick, and answers it one reaction time after noticing it."""

    def __init__(self, parameters: EyeParameters, random: np.random.Generator) -> None:
        self._parameters = parameters
        self._random = random
        #: The sum of all saccades begun so far.
        self._total_deg: Floats = np.zeros(2)
        self._recent: list[Saccade] = []
        self._last_onset_s = -math.inf
        self._anticipation_s = self._next_anticipation_s(0.0)
        self._rest_until(0.0)

    def advance(self, sight: Sight, ticks_s: Floats, smooth_deg: Floats) -> list[Saccade]:
        """Return the saccades that begin on the next ticks, given the smooth position there."""
        expected_deg, velocity_deg_s = _expectation(sight, ticks_s)
        wanted_deg = expected_deg - smooth_deg
        begun = []
        while (tick := int(np.searchsorted(ticks_s, self._due_s - TICK_S / 2))) < len(ticks_s):
            if not self._preparing:
                span = slice(tick, tick + _SEARCH_TICKS)
                self._watch(ticks_s[span], wanted_deg[span], velocity_deg_s[span])
            elif saccade := self._act(
                sight, float(ticks_s[tick]), wanted_deg[tick], velocity_deg_s[tick]
            ):
                begun.append(saccade)
        self._recent = self._recent[-1:] + begun
        return begun

    def displacement_deg(self, time_s: Floats) -> Floats:
        """Return how far saccades have moved the eye, at times within the last ``advance``."""
        if not self._recent:
            return np.zeros((len(time_s), 2))
        onset_s, duration_s = np.array([(s.onset_s, s.duration_s) for s in self._recent]).T
        steps_deg = np.array([saccade.displacement_deg for saccade in self._recent])
        starts_deg = self._total_deg - np.cumsum(steps_deg[::-1], axis=0)[::-1]
        latest = np.maximum(np.searchsorted(onset_s, time_s) - 1, 0)
        phase = np.clip((time_s - onset_s[latest]) / duration_s[latest], 0, 1)
        # Flash and Hogan (1985), the minimum-jerk path.
        share = phase * phase * phase * (10 + phase * (6 * phase - 15))
        return np.asarray(starts_deg.take(latest, 0) + steps_deg.take(latest, 0) * share[:, None])

    def _rest_until(self, time_s: float) -> None:
        """Draw the next saccade's threshold and reaction time, and watch from ``time_s`` on."""
        eye, spread = self._parameters, self._random.lognormal
        self._threshold_deg = eye.saccade_threshold_deg * spread(0, THRESHOLD_SPREAD)
        self._reaction_s = (eye.saccade_latency_s - DEAD_TIME_S) * spread(0, REACTION_SPREAD)
        self._preparing = False
        self._due_s = time_s

    def _watch(self, ticks_s: Floats, wanted_deg: Floats, velocity_deg_s: Floats) -> None:
        """Prepare a saccade at the first tick that calls for one, or pass over them all."""
        error_deg = np.hypot(*(wanted_deg - self._total_deg).T)
        tolerated_deg = self._threshold_deg + TOLERANCE_S * np.hypot(*velocity_deg_s.T)
        called_for = (error_deg > tolerated_deg) | (ticks_s >= self._anticipation_s)
        first = called_for.argmax()
        self._preparing = bool(called_for[first])
        self._due_s = ticks_s[first] + self._reaction_s if self._preparing else ticks_s[-1] + TICK_S

    def _act(
        self, sight: Sight, now_s: float, wanted_deg: Floats, velocity_deg_s: Floats
    ) -> Saccade | None:
        """Make the prepared saccade, unless a jump puts it off or the need for it has passed."""
        jump_s = self._unanswered_jump_s(sight, now_s)
        if jump_s + DEAD_TIME_S + self._reaction_s > now_s + TICK_S:
            self._due_s = jump_s + DEAD_TIME_S + self._reaction_s
            return None
        speed_deg_s = math.hypot(*velocity_deg_s)
        if now_s >= self._anticipation_s:
            self._anticipation_s = self._next_anticipation_s(now_s)
            if speed_deg_s > MOVING_DEG_S and jump_s == -math.inf:
                ahead_deg = velocity_deg_s / speed_deg_s * self._random.uniform(*ANTICIPATION_DEG)
                return self._launch(now_s, ahead_deg, "anticipatory")
        error_deg = wanted_deg - self._total_deg
        if math.hypot(*error_deg) < self._threshold_deg:
            self._rest_until(now_s + TICK_S)
            return None
        kind = "jump" if jump_s > -math.inf else _kind_of(error_deg, velocity_deg_s)
        return self._launch(now_s, self._parameters.saccade_gain * error_deg, kind)

    def _unanswered_jump_s(self, sight: Sight, now_s: float) -> float:
        """Return the flip of the first jump seen since the last saccade, or minus infinity."""
        left_s, landed_s = sight.jumps_s.T + DEAD_TIME_S
        # A jump that drew no saccade in time, as in a step-ramp, is not the cause of a later one.
        since_s = max(self._last_onset_s, now_s - self._reaction_s - JUMP_MEMORY_S)
        unanswered_s = sight.jumps_s[(landed_s > since_s) & (left_s < now_s), 1]
        return float(unanswered_s[0]) if len(unanswered_s) else -math.inf

    def _launch(self, onset_s: float, aim_deg: Floats, kind: SaccadeKind) -> Saccade:
        step_deg = aim_deg + self._random.normal(0, LANDING_SPREAD * math.hypot(*aim_deg), 2)
        amplitude_deg = math.hypot(*step_deg)
        saturation = -math.expm1(-amplitude_deg / MAIN_SEQUENCE_DEG)
        peak_deg_s = self._parameters.saccade_speed_deg_s * saturation
        duration_s = _MINIMUM_JERK_PEAK * amplitude_deg / peak_deg_s
        self._total_deg = self._total_deg + step_deg
        self._last_onset_s = onset_s
        rest_s = WAIT_AHEAD_S if kind == "anticipatory" else REFRACTORY_S
        self._rest_until(onset_s + duration_s + rest_s)
        return Saccade(onset_s, duration_s, (float(step_deg[0]), float(step_deg[1])), kind)

    def _next_anticipation_s(self, now_s: float) -> float:
        per_min = self._parameters.anticipations_per_min
        return now_s + self._random.exponential(60 / per_min) if per_min else math.inf


def _expectation(sight: Sight, ticks_s: Floats) -> tuple[Floats, Floats]:
    """Return where the target is taken to be, and its velocity as last seen.

    The position is extrapolated over the dead time as far as the velocity has been steady, so a
    saccade lands on a ramp but trails an erratic target.
    """
    seen_s = ticks_s - DEAD_TIME_S
    velocity_deg_s, *earlier_deg_s = (
        (sight.glide.at(seen_s - ago_s) - sight.glide.at(seen_s - ago_s - GLIMPSE_S)) / GLIMPSE_S
        for ago_s in (0, *HINDSIGHT_S)
    )
    change_deg_s = np.max([np.hypot(*(velocity_deg_s - then).T) for then in earlier_deg_s], axis=0)
    speed_deg_s = np.maximum(np.hypot(*velocity_deg_s.T), MOVING_DEG_S)
    trust = np.maximum(1 - change_deg_s / speed_deg_s, 0)
    lead_deg = (DEAD_TIME_S * trust)[:, None] * velocity_deg_s
    return sight.drawn.at(seen_s) + lead_deg, velocity_deg_s


def _kind_of(error_deg: Floats, velocity_deg_s: Floats) -> SaccadeKind:
    if math.hypot(*velocity_deg_s) <= MOVING_DEG_S:
        return "corrective"
    return "catch_up" if error_deg @ velocity_deg_s > 0 else "back_up"
