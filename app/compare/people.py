"""Simulated people who differ from one another, from day to day and from trial to trial.

They illustrate the direction in which age and disease act. They are no norms.
"""

from dataclasses import asdict, dataclass, replace

import numpy as np

from pursuitlab.drivers.eye import PROFILES, EyeSettings, simulate
from pursuitlab.protocols.design import PRESETS, RATE_HZ, design
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.records.recording import Recording, Target

#: The ages that the simulator's young and older profiles stand for.
_PROFILE_AGES = (25, 75)
#: The standard deviation of each parameter's logarithm between people.
_SPREADS = {
    "pursuit_gain": 0.06,
    "pursuit_latency_s": 0.1,
    "motor_noise_deg_s": 0.2,
    "saccade_threshold_deg": 0.15,
    "saccade_latency_s": 0.08,
    "saccade_gain": 0.04,
    "anticipations_per_min": 0.4,
    "blinks_per_min": 0.3,
}
#: The share of those spreads by which one person differs between days.
_DAY_SHARE = 0.3
#: Pursuit is stronger in one direction by this share: its spread, and the effect of disease.
_ASYMMETRY_SD, _IMPAIRED_ASYMMETRY = 0.015, 0.1


@dataclass(frozen=True)
class Person:
    """``impairment`` runs from 0, healthy, to 1, the simulator's parkinsonian profile."""

    seed: int
    age: int
    impairment: float = 0.0

    def eye(self, day: int = 0, trial: int = 0, rate_hz: float = 60.0) -> EyeSettings:
        """Return the person's eye in one trial."""
        own, daily, once = (
            np.random.default_rng([self.seed, *key]) for key in ([0], [1, day], [2, day, trial])
        )
        young, older, ill = (asdict(PROFILES[n]) for n in ("young", "older", "parkinsonian"))
        values = {"asymmetry": own.normal(self.impairment * _IMPAIRED_ASYMMETRY, _ASYMMETRY_SD)}
        for name, spread in _SPREADS.items():
            typical = np.interp(self.age, _PROFILE_AGES, (young[name], older[name]))
            typical *= (ill[name] / older[name]) ** self.impairment
            values[name] = typical * np.exp(spread * (own.normal() + _DAY_SHARE * daily.normal()))
        seed = int(once.integers(2**32))
        return EyeSettings.model_validate(values | {"seed": seed, "rate_hz": rate_hz})

    def record(
        self, target: Target, day: int = 0, trial: int = 0, rate_hz: float = 60.0
    ) -> Recording:
        """Return one trial of the person following a target."""
        recording = simulate(target, self.eye(day, trial, rate_hz)).recording
        return replace(recording, source=f"simulated person {self.seed}", trial=f"{day}.{trial}")


def simulated_people(
    count: int, seed: int, impairment: float = 0.0, ages: tuple[int, int] = (45, 80)
) -> list[Person]:
    """Return people drawn at random, the same for the same seed."""
    random = np.random.default_rng(seed)
    seeds, years = random.integers(2**62, size=count), random.integers(*ages, count, endpoint=True)
    return [Person(int(s), int(age), impairment) for s, age in zip(seeds, years, strict=True)]


def preset_target(preset: str = "thesis-slow") -> tuple[Stimulus, Target]:
    """Return a designed stimulus, and its frames as a screen would draw them."""
    stimulus = design(PRESETS[preset])
    time_s = np.arange(round(stimulus.duration_s * RATE_HZ)) / RATE_HZ
    return stimulus, Target(time_s, stimulus.position_deg(time_s))
