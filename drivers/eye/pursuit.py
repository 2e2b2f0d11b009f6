"""The smooth part of the simulated eye's movement."""

import numpy as np

from pursuitlab.drivers.eye.settings import EyeParameters
from pursuitlab.drivers.eye.sight import Sight
from pursuitlab.drivers.eye.wander import Wander
from pursuitlab.records.arrays import Floats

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

    def velocity_deg_s(self, sight: Sight, ticks_s: Floats) -> Floats:
        """Return the mean velocity from each tick to the next. Calls must follow on in time."""
        eye = self._parameters
        seen_deg = sight.glide.at(ticks_s - eye.pursuit_latency_s)
        velocity_deg_s = np.diff(seen_deg, axis=0) * (eye.pursuit_gain / TICK_S)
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
