"""When the simulated eye makes a saccade, where to, and how fast."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pursuitlab.drivers.eye.antisaccades import Inhibition, Resolve
from pursuitlab.drivers.eye.pursuit import TICK_S
from pursuitlab.drivers.eye.settings import EyeParameters
from pursuitlab.drivers.eye.sight import DEAD_TIME_S, JUMP_DEG, MEMORY_S, Sight
from pursuitlab.records.arrays import Floats
from pursuitlab.records.task import Task

#: ``jump`` goes to a target that jumped. In an anti-saccade block, a jump from the centre draws
#: ``anti`` or else ``error``, which ``correction`` may follow. A square-wave jerk is ``jerk`` and
#: then ``jerk_return``.
SaccadeKind: TypeAlias = Literal[
    "catch_up",
    "back_up",
    "anticipatory",
    "jump",
    "corrective",
    "anti",
    "error",
    "correction",
    "jerk",
    "jerk_return",
]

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
JERK_DEG, JERK_PAUSE_S = (0.7, 2.0), (0.15, 0.25)
#: A target that is on its way back after a step is given this much longer to arrive.
STEP_RAMP_WAIT_S = 0.12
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
    #: The time since the first frame after the jump that it answers, if it answers one.
    latency_s: float | None = None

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

    def __init__(
        self, parameters: EyeParameters, random: np.random.Generator, lapses: np.random.Generator
    ) -> None:
        self._parameters = parameters
        self._random, self._lapses = random, lapses
        self._inhibition = Inhibition(parameters, lapses)
        #: Whether the eye rests on the target itself after an error that it did not correct.
        self._has_yielded = False
        #: The second half of a jerk or of an error, once the first is made.
        self._sequel: tuple[SaccadeKind, float] | None = None
        self._jerk_s = self._next_jerk_s(0.0)
        #: The sum of all saccades begun so far.
        self._total_deg: Floats = np.zeros(2)
        self._recent: list[Saccade] = []
        self._last_onset_s = -math.inf
        self._anticipation_s = self._next_anticipation_s(0.0)
        self._rest_until(0.0)

    def advance(self, sight: Sight, ticks_s: Floats, smooth_deg: Floats) -> list[Saccade]:
        """Return the saccades that begin on the next ticks, given the smooth position there."""
        expected_deg, velocity_deg_s = _expectation(sight, ticks_s, self._parameters.sine_lag_s)
        mirror = np.where(sight.doing("antisaccade", ticks_s), -1.0, 1.0)[:, None]
        wanted_deg, seen_deg = mirror * expected_deg - smooth_deg, expected_deg - smooth_deg
        begun = []
        while (tick := int(np.searchsorted(ticks_s, self._due_s - TICK_S / 2))) < len(ticks_s):
            now_s = float(ticks_s[tick])
            if not self._preparing:
                span = slice(tick, tick + _SEARCH_TICKS)
                goal_deg = seen_deg if self._has_yielded else wanted_deg
                self._watch(sight, ticks_s[span], goal_deg[span], velocity_deg_s[span])
            elif self._sequel:
                begun.append(self._follow_up(now_s, wanted_deg[tick], *self._sequel))
            elif saccade := self._act(
                sight, now_s, wanted_deg[tick], seen_deg[tick], velocity_deg_s[tick]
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

    def _watch(
        self, sight: Sight, ticks_s: Floats, wanted_deg: Floats, velocity_deg_s: Floats
    ) -> None:
        """Prepare a saccade at the first tick that calls for one, or pass over them all."""
        error_deg = np.hypot(*(wanted_deg - self._total_deg).T)
        tolerated_deg = self._threshold_deg + TOLERANCE_S * np.hypot(*velocity_deg_s.T)
        called_for = (error_deg > tolerated_deg) | (ticks_s >= self._anticipation_s)
        called_for |= (ticks_s >= self._jerk_s) & sight.doing("fixation", ticks_s)
        first = called_for.argmax()
        self._preparing = bool(called_for[first])
        self._due_s = ticks_s[first] + self._reaction_s if self._preparing else ticks_s[-1] + TICK_S

    def _act(
        self,
        sight: Sight,
        now_s: float,
        wanted_deg: Floats,
        seen_deg: Floats,
        velocity_deg_s: Floats,
    ) -> Saccade | None:
        """Make the prepared saccade, unless a jump puts it off or the need for it has passed."""
        eye, jump_s = self._parameters, self._unanswered_jump_s(sight, now_s)
        resolve = self._resolve(sight, now_s, jump_s)
        due_s = jump_s + DEAD_TIME_S + self._reaction_s
        if resolve and not resolve.errs:
            due_s += eye.anti_latency_s - eye.saccade_latency_s
        due_s += STEP_RAMP_WAIT_S * _is_doing(sight, "step_ramp", now_s)
        if due_s > now_s + TICK_S:
            self._due_s = due_s
            return None
        if unprompted := self._unprompted(sight, now_s, jump_s, velocity_deg_s):
            return unprompted
        self._has_yielded &= jump_s == -math.inf
        if resolve and resolve.errs:
            return self._err(now_s, seen_deg, jump_s, resolve)
        error_deg = (seen_deg if self._has_yielded else wanted_deg) - self._total_deg
        if math.hypot(*error_deg) < self._threshold_deg:
            self._rest_until(now_s + TICK_S)
            return None
        kind = "jump" if jump_s > -math.inf else _kind_of(error_deg, velocity_deg_s)
        return self._launch(
            now_s, eye.saccade_gain * error_deg, "anti" if resolve else kind, jump_s
        )

    def _unprompted(
        self, sight: Sight, now_s: float, jump_s: float, velocity_deg_s: Floats
    ) -> Saccade | None:
        """Make an anticipatory saccade or begin a square-wave jerk, if one is due."""
        speed_deg_s = math.hypot(*velocity_deg_s)
        if now_s >= self._anticipation_s:
            self._anticipation_s = self._next_anticipation_s(now_s)
            if speed_deg_s > MOVING_DEG_S and jump_s == -math.inf:
                ahead_deg = velocity_deg_s / speed_deg_s * self._random.uniform(*ANTICIPATION_DEG)
                return self._launch(now_s, ahead_deg, "anticipatory")
        if now_s < self._jerk_s or not _is_doing(sight, "fixation", now_s):
            return None
        self._jerk_s = self._next_jerk_s(now_s)
        size_deg = self._lapses.uniform(*JERK_DEG) * self._lapses.choice([-1, 1])
        self._unjerked_deg = self._total_deg
        jerk = self._launch(now_s, np.array([size_deg, 0.0]), "jerk")
        self._plan_sequel(jerk, self._lapses.uniform(*JERK_PAUSE_S), "jerk_return", -math.inf)
        return jerk

    def _resolve(self, sight: Sight, now_s: float, jump_s: float) -> Resolve | None:
        """Return how a jump is met, if it is one from the centre in an anti-saccade block."""
        if jump_s == -math.inf or not _is_doing(sight, "antisaccade", now_s):
            return None
        landed_deg = sight.drawn.at(np.array([jump_s]))[0]
        return self._inhibition.resolve(jump_s) if math.hypot(*landed_deg) > JUMP_DEG else None

    def _err(self, now_s: float, seen_deg: Floats, jump_s: float, resolve: Resolve) -> Saccade:
        aim_deg = self._parameters.saccade_gain * (seen_deg - self._total_deg)
        error = self._launch(now_s, aim_deg, "error", jump_s)
        self._has_yielded = resolve.correction_s is None
        if resolve.correction_s is not None:
            self._plan_sequel(error, resolve.correction_s, "correction", jump_s)
        return error

    def _plan_sequel(
        self, first: Saccade, pause_s: float, kind: SaccadeKind, jump_s: float
    ) -> None:
        self._sequel, self._preparing = (kind, jump_s), True
        self._due_s = first.onset_s + first.duration_s + pause_s

    def _follow_up(
        self, now_s: float, wanted_deg: Floats, kind: SaccadeKind, jump_s: float
    ) -> Saccade:
        self._sequel = None
        if kind == "jerk_return":
            return self._launch(now_s, self._unjerked_deg - self._total_deg, kind)
        aim_deg = self._parameters.saccade_gain * (wanted_deg - self._total_deg)
        return self._launch(now_s, aim_deg, kind, jump_s)

    def _unanswered_jump_s(self, sight: Sight, now_s: float) -> float:
        """Return the flip of the first jump seen since the last saccade, or minus infinity."""
        left_s, landed_s = sight.jumps_s.T + DEAD_TIME_S
        # A jump that drew no saccade in time, as in a step-ramp, is not the cause of a later one.
        memory_s = MEMORY_S / 2 if _is_doing(sight, "antisaccade", now_s) else JUMP_MEMORY_S
        since_s = max(self._last_onset_s, now_s - self._reaction_s - memory_s)
        unanswered_s = sight.jumps_s[(landed_s > since_s) & (left_s < now_s), 1]
        return float(unanswered_s[0]) if len(unanswered_s) else -math.inf

    def _launch(
        self, onset_s: float, aim_deg: Floats, kind: SaccadeKind, jump_s: float = -math.inf
    ) -> Saccade:
        step_deg = aim_deg + self._random.normal(0, LANDING_SPREAD * math.hypot(*aim_deg), 2)
        amplitude_deg = math.hypot(*step_deg)
        saturation = -math.expm1(-amplitude_deg / MAIN_SEQUENCE_DEG)
        peak_deg_s = self._parameters.saccade_speed_deg_s * saturation
        duration_s = _MINIMUM_JERK_PEAK * amplitude_deg / peak_deg_s
        self._total_deg = self._total_deg + step_deg
        self._last_onset_s = onset_s
        rest_s = WAIT_AHEAD_S if kind == "anticipatory" else REFRACTORY_S
        self._rest_until(onset_s + duration_s + rest_s)
        latency_s = onset_s - jump_s if jump_s > -math.inf else None
        return Saccade(
            onset_s, duration_s, (float(step_deg[0]), float(step_deg[1])), kind, latency_s
        )

    def _next_anticipation_s(self, now_s: float) -> float:
        per_min = self._parameters.anticipations_per_min
        return now_s + self._random.exponential(60 / per_min) if per_min else math.inf

    def _next_jerk_s(self, now_s: float) -> float:
        per_min = self._parameters.jerks_per_min
        return now_s + self._lapses.exponential(60 / per_min) if per_min else math.inf


def _is_doing(sight: Sight, task: Task, now_s: float) -> bool:
    return bool(sight.doing(task, np.array([now_s]))[0])


def _expectation(sight: Sight, ticks_s: Floats, sine_lag_s: float) -> tuple[Floats, Floats]:
    """Return where the target is taken to be, and its velocity as last seen.

    The position is extrapolated over the dead time as far as the velocity has been steady, so a
    saccade lands on a ramp but trails an erratic target. A sinusoid is known in advance.
    """
    seen_s = ticks_s - DEAD_TIME_S
    velocity_deg_s, *earlier_deg_s = (
        (sight.glide.at(seen_s - ago_s) - sight.glide.at(seen_s - ago_s - GLIMPSE_S)) / GLIMPSE_S
        for ago_s in (0, *HINDSIGHT_S)
    )
    change_deg_s = np.max([np.hypot(*(velocity_deg_s - then).T) for then in earlier_deg_s], axis=0)
    speed_deg_s = np.maximum(np.hypot(*velocity_deg_s.T), MOVING_DEG_S)
    trust = np.maximum(1 - change_deg_s / speed_deg_s, 0)
    trust[sight.doing("step_ramp", ticks_s)] = 1
    lead_deg = (DEAD_TIME_S * trust)[:, None] * velocity_deg_s
    expected_deg = sight.drawn.at(seen_s) + lead_deg
    if (on_sine := sight.doing("sine", ticks_s)).any():
        expected_deg[on_sine] = sight.drawn.at(ticks_s[on_sine] - sine_lag_s)
    return expected_deg, velocity_deg_s


def _kind_of(error_deg: Floats, velocity_deg_s: Floats) -> SaccadeKind:
    if math.hypot(*velocity_deg_s) <= MOVING_DEG_S:
        return "corrective"
    return "catch_up" if error_deg @ velocity_deg_s > 0 else "back_up"
