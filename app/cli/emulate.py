"""``pursuitlab emulate``."""

import math
import shlex
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import numpy as np

from pursuitlab.app.cli.console import tell
from pursuitlab.app.cli.options import nested_settings
from pursuitlab.drivers.emulator import Emulator
from pursuitlab.drivers.emulators import EMULATORS
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.ring import Ring
from pursuitlab.protocols.design import PRESETS, RATE_HZ, design
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.records.clock import now_s
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.samples import FRAME, blank
from pursuitlab.records.settings import parse_settings

_STEP_S = 0.002
_FRAME_ROWS = 4096


def emulate(arguments: Namespace) -> int:
    """Send an eye that follows a preset stimulus, until the time is up or Ctrl+C."""
    name, seconds = arguments.tracker, math.inf if arguments.seconds is None else arguments.seconds
    if name not in EMULATORS:
        raise PursuitLabError(f"there is no emulator {name!r} (there are: {', '.join(EMULATORS)})")
    if arguments.preset not in PRESETS:
        raise PursuitLabError(f"there is no preset {arguments.preset!r} ({', '.join(PRESETS)})")
    if not seconds > 0:
        raise PursuitLabError(f"--seconds must be more than 0, not {seconds:g}")
    kind = EMULATORS[name]
    settings = parse_settings(kind.settings_type, nested_settings(arguments), f"Emulator {name}")
    stimulus = design(PRESETS[arguments.preset])
    surroundings = Surroundings(now_s, Ring(FRAME, _FRAME_ROWS), screen=None)
    with closing(kind(settings, surroundings)) as emulator, suppress(KeyboardInterrupt):
        words = [w for item in emulator.driver_settings.items() for w in ("--set", "=".join(item))]
        tell("Sending a simulated eye. A driver cannot tell it from a person's: record nothing.")
        print(shlex.join(["pursuitlab", "check", "--tracker", name, *words]), flush=True)
        follow(emulator, stimulus, seconds, time.sleep)
    return 0


def follow(
    emulator: Emulator[Any], stimulus: Stimulus, seconds: float, sleep: Callable[[float], None]
) -> None:
    """Show the emulator's eye a stimulus over and over, as a presenter would."""
    clock = emulator.surroundings.clock
    start_s, shown = clock(), 0
    while (elapsed_s := clock() - start_s) < seconds:
        due = math.floor(elapsed_s * RATE_HZ) + 1
        if due > shown:
            time_s = np.arange(shown, due) / RATE_HZ
            frames = blank(FRAME, len(time_s))
            frames["time_s"] = start_s + time_s
            frames["target_deg"] = stimulus.position_deg(time_s % stimulus.duration_s)
            emulator.surroundings.frames.push(frames)
            shown = due
        emulator.step()
        sleep(_STEP_S)
