"""The smooth part of the simulated eye's movement."""

import math

import numpy as np

from pursuitlab.drivers.eye.settings import EyeParameters
from pursuitlab.drivers.eye.sight import DEAD_TIME_S, Sight
from pursuitlab.drivers.eye.wander import Wander
from pursuitlab.records.arrays import Bools, Floats

#: The eye moves on a grid of its own, so that the tracker's rate cannot change its movement.
TICK_S = 0.001
#: Slower noise would pass for pursuit, and move a trial's real latency off the stated one.
MOTOR_NOISE_BAND_HZ = (0.5, 10.0)


class Pursuit:
    """Turns the target's velocity into the eye's, one latency later."""

    def __init__(self, parameters: EyeParameters, random: np.random.Generator) -> None:
        self._parameters = parameters
        self._noise = [Wander(random, *MOTOR_NOISE_BAND_HZ) for _ in range(2)]
        self._lag_state = np.zeros((2, 2))
        self._ramp_deg_s = [0.0, 0.0]
        heading = random.uniform(0, 2 * np.pi)
        #: The drift in a fixation block.
        self.drift_deg_s: Floats = parameters.fixation_drift_deg_s * np.array(
            [np.cos(heading), np.sin(heading)]
        )

    def velocity_deg_s(self, sight: Sight, ticks_s: Floats) -> Floats:
        """Return the mean velocity from each tick to the next. Calls must follow on in time."""
        eye = self._parameters
        velocity_deg_s = self._followed(sight, ticks_s - eye.pursuit_latency_s)
        self._adapt_to_task(sight, ticks_s, velocity_deg_s)
        if eye.cross_coupling:
            velocity_deg_s += eye.cross_coupling * velocity_deg_s[:, ::-1]
        if eye.resonance_hz is not None:
            velocity_deg_s = self._lagged(velocity_deg_s, eye.resonance_hz)
        if eye.asymmetry:
            velocity_deg_s[:, 0] += eye.asymmetry * np.abs(velocity_deg_s[:, 0])
        if eye.saturation_deg_s is not None:
            velocity_deg_s = eye.saturation_deg_s * np.tanh(velocity_deg_s / eye.saturation_deg_s)
        for axis, noise in enumerate(self._noise):
            velocity_deg_s[:, axis] += eye.motor_noise_deg_s * noise.at(ticks_s[1:])
        return np.asarray(velocity_deg_s)

    def _followed(self, sight: Sight, seen_s: Floats) -> Floats:
        steps_deg = np.diff(sight.glide.at(seen_s), axis=0)
        return np.asarray(steps_deg * (self._parameters.pursuit_gain / TICK_S))

    def _adapt_to_task(self, sight: Sight, ticks_s: Floats, velocity_deg_s: Floats) -> None:
        eye, ends_s = self._parameters, ticks_s[1:]
        if (now := sight.doing("sine", ends_s)).any():
            # A sinusoid is predicted, which makes up for most of the latency.
            predicted_deg_s = self._followed(sight, ticks_s - eye.sine_lag_s)[now]
            velocity_deg_s[now] = predicted_deg_s + eye.sine_asymmetry * np.abs(predicted_deg_s)
        if (now := sight.doing("step_ramp", ends_s)).any():
            self._limit_acceleration(velocity_deg_s, now)
        if (now := sight.doing("fixation", ends_s)).any():
            velocity_deg_s[now] += self.drift_deg_s
        if (now := sight.doing("gaze_holding", ends_s)).any():
            velocity_deg_s[now] -= eye.gaze_leak_per_s * sight.drawn.at(ends_s[now] - DEAD_TIME_S)

    def _limit_acceleration(self, velocity_deg_s: Floats, now: Bools) -> None:
        most_deg_s = self._parameters.ramp_acceleration_deg_s2 * TICK_S
        (x, y), limited = self._ramp_deg_s, []
        for wanted_x, wanted_y in velocity_deg_s[now].tolist():
            share = most_deg_s / max(math.hypot(wanted_x - x, wanted_y - y), most_deg_s)
            x, y = x + share * (wanted_x - x), y + share * (wanted_y - y)
            limited.append((x, y))
        velocity_deg_s[now], self._ramp_deg_s = limited, [x, y]

    def _lagged(self, velocity_deg_s: Floats, natural_hz: float) -> Floats:
        """Apply ``w² / (s² + 2 damping w s + w²)`` by the bilinear transform."""
        # This import takes a second, which the default eye must not pay.
        from scipy.signal import lfilter

        half_angle = np.pi * natural_hz * TICK_S
        numerator = half_angle**2 * np.array([1.0, 2.0, 1.0])
        friction = 2 * self._parameters.damping * half_angle
        denominator = numerator + np.array([1 + friction, -2.0, 1 - friction])
        lagged_deg_s, self._lag_state = lfilter(
            numerator, denominator, velocity_deg_s, axis=0, zi=self._lag_state
        )
        return np.asarray(lagged_deg_s)
