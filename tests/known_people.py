"""People whose gaze is the target with a gain, a delay, an offset and noise of their own."""

import numpy as np

from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.track import Track

FREQUENCIES_HZ = np.array([[0.13, 0.31, 0.47], [0.17, 0.29, 0.43]])


def path(time_s, scale=1.0):
    return 4 * scale * np.sin(2 * np.pi * time_s[:, None, None] * FREQUENCIES_HZ).sum(axis=2)


def gaze(random, time_s, at=path, *, gain=0.95, delay_s=0.12, skewed=False, noise_deg=0.3):
    """One trial of a new person. Between people, gain has an SD of 0.02 and delay of 12 ms."""
    shape = (len(time_s), 2)
    noise = random.exponential(size=shape) - 1 if skewed else random.normal(size=shape)
    followed = random.normal(gain, 0.02) * at(time_s - random.normal(delay_s, 0.012))
    return followed + random.normal(0, 0.1, 2) + noise_deg * noise


def observation(name, target_deg=None, gaze_deg=None, **facts):
    track = None
    if target_deg is not None:
        unused = np.zeros_like(target_deg)
        track = Track(np.arange(len(target_deg)) / 60, target_deg, gaze_deg, unused, unused)
    return Observation(**{"source": name, "person": name, "track": track} | facts)


def people(count, seed=0, seconds=4, facts=lambda _: {}, **eye):
    random, time_s = np.random.default_rng(seed), np.arange(60 * seconds) / 60
    return [
        observation(f"P{seed}-{n}", path(time_s), gaze(random, time_s, **eye), **facts(n))
        for n in range(count)
    ]
