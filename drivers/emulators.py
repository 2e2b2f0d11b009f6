"""Every emulator, by the name of the tracker that it stands in for."""

from typing import Any

from pursuitlab.drivers.emulator import Emulator
from pursuitlab.drivers.eog.emulator import EogEmulator
from pursuitlab.drivers.smart_eye.emulator import SmartEyeEmulator

EMULATORS: dict[str, type[Emulator[Any]]] = {
    "smarteye": SmartEyeEmulator,
    "eog": EogEmulator,
}
