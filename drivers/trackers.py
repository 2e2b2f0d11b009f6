"""Every tracker by name. A driver imports its heavy libraries only when it is opened."""

from collections.abc import Mapping
from typing import Any

from pursuitlab.drivers.eog.driver import EogDriver
from pursuitlab.drivers.interface import Driver
from pursuitlab.drivers.mouse import MouseDriver
from pursuitlab.drivers.replay import ReplayDriver
from pursuitlab.drivers.simulated import SimulatedDriver
from pursuitlab.drivers.smart_eye.driver import SmartEyeDriver
from pursuitlab.drivers.tobii.driver import TobiiDriver
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import Settings, parse_settings

TRACKERS: dict[str, type[Driver[Any]]] = {
    "simulated": SimulatedDriver,
    "replay": ReplayDriver,
    "mouse": MouseDriver,
    "tobii": TobiiDriver,
    "smarteye": SmartEyeDriver,
    "eog": EogDriver,
}


def tracker_settings(name: str, values: Mapping[str, object]) -> Settings:
    """Check a tracker's settings, which may be given as text."""
    if name not in TRACKERS:
        raise PursuitLabError(f"There is no tracker {name!r} (there are: {', '.join(TRACKERS)}).")
    settings: Settings = parse_settings(TRACKERS[name].settings_type, values, f"Tracker {name}")
    return settings
