"""A simulated eye that follows what was drawn, and knows the truth about itself."""

from pursuitlab.drivers.eye.blinks import Blink
from pursuitlab.drivers.eye.saccades import Saccade
from pursuitlab.drivers.eye.settings import PROFILES, EyeParameters, EyeSettings
from pursuitlab.drivers.eye.simulation import Simulation, Truth, simulate

__all__ = [
    "PROFILES",
    "Blink",
    "EyeParameters",
    "EyeSettings",
    "Saccade",
    "Simulation",
    "Truth",
    "simulate",
]
