"""Simulated recordings with their true labels, to train and to judge event detectors."""

import numpy as np

from pursuitlab.analysis.events.examples import Example
from pursuitlab.analysis.events.labels import BLINK, FIXATION, OTHER, PURSUIT, SACCADE
from pursuitlab.analysis.events.trace import window_means
from pursuitlab.analysis.series import during
from pursuitlab.drivers.eye import PROFILES, EyeSettings, Simulation, simulate
from pursuitlab.drivers.eye.blinks import CLOSING_S, OPENING_S
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Target

_TIME_S = np.linspace(0, 8, 961, dtype=np.float64)
#: Between these speeds smooth movement is neither clearly fixation nor clearly pursuit.
_UNCLEAR_DEG_S = (1.0, 2.0)


def simulated_examples(count: int, seed: int = 0) -> list[Example]:
    """Return trials of the clinic's tasks by varied eyes, a third of them on one axis only."""
    random = np.random.default_rng(seed)
    examples = []
    for number in range(count):
        task = (_wandering, _sine, _ramps, _steps, _step_ramp, _steps, _step_ramp)[number % 7]
        axes = np.array([(1, 0), (1, 1), (1, 1), (0, 1), (1, 1), (1, 1)][number % 6], bool)
        path_deg, endless = task(random) * axes, task in (_wandering, _sine)
        settings = EyeSettings.model_validate(
            {
                "profile": random.choice(list(PROFILES)),
                "rate_hz": 500,
                "seed": random.integers(2**31),
                "pursuit_gain": random.uniform(0.4, 1.0),
                "saccade_speed_deg_s": random.uniform(250, 600),
                "motor_noise_deg_s": random.uniform(0.1, 1.5 if endless else 0.4),
                "noise_deg": random.uniform(0.003, 0.03),
                "blinks_per_min": 10,
            }
        )
        example = example_of(simulate(Target(_TIME_S[: len(path_deg)], path_deg), settings))
        examples.append(example.with_gaze(np.where(axes, example.recording.gaze_deg, np.nan)))
    return examples


def example_of(simulation: Simulation) -> Example:
    """Label a simulation from its truth."""
    truth, recording = simulation.truth, simulation.recording
    reach = round(0.05 * recording.rate_hz)
    speed_deg_s = window_means(np.hypot(*truth.smooth_velocity_deg_s.T), reach, reach)
    codes = np.array([FIXATION, OTHER, PURSUIT], np.int8)[np.digitize(speed_deg_s, _UNCLEAR_DEG_S)]
    saccades_s = [(each.onset_s, each.onset_s + each.duration_s) for each in truth.saccades]
    blinks_s = [(b.onset_s - CLOSING_S, b.onset_s + b.duration_s + OPENING_S) for b in truth.blinks]
    for code, spans_s in ((SACCADE, saccades_s), (BLINK, blinks_s)):
        codes[during(np.reshape(spans_s, (-1, 2)), recording.time_s)] = code
    return Example(recording, codes)


def _waves(frequency_hz: Floats, speed_deg_s: float, random: np.random.Generator) -> Floats:
    phase = 2 * np.pi * (frequency_hz * _TIME_S[:, None, None] + random.random(frequency_hz.shape))
    return np.asarray((speed_deg_s / (2 * np.pi * frequency_hz) * np.sin(phase)).sum(axis=2))


def _wandering(random: np.random.Generator) -> Floats:
    return _waves(random.uniform(0.2, 1.5, (2, 6)), random.uniform(3, 18), random)


def _sine(random: np.random.Generator) -> Floats:
    return _waves(np.full((2, 1), random.uniform(0.2, 0.7)), random.uniform(5, 30), random)


def _ramps(random: np.random.Generator) -> Floats:
    times_s = np.cumsum(random.uniform(0.6, 1.4, 14))
    places_deg = np.repeat(random.uniform(-12, 12, (7, 2)), 2, axis=0)
    return Target(times_s, places_deg).at(_TIME_S)


def _step_ramp(random: np.random.Generator) -> Floats:
    """Rest, make two ramps that each begin with a step, and rest again, all in three seconds."""
    time_s, edges_s = _TIME_S[:360, None], np.cumsum(random.uniform(0.4, 0.9, 3))
    line = np.exp(2j * np.pi * random.random()) * random.uniform(-1, 1, (2, 2)) * [8, 30]
    path_deg = (time_s > edges_s[:2]) @ line[:, 0]
    path_deg += np.clip(time_s - edges_s[:2], 0, np.diff(edges_s)) @ line[:, 1]
    return np.column_stack((path_deg.real, path_deg.imag))


def _steps(random: np.random.Generator) -> Floats:
    times_s = np.cumsum(random.uniform(0.4, 3.0, 20))
    return random.uniform(-12, 12, (21, 2))[np.searchsorted(times_s, _TIME_S)]
