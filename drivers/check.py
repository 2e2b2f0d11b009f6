"""Listens to a tracker and says what arrived."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pursuitlab.drivers.interface import Driver
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.clock import Clock
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording
from pursuitlab.records.samples import has_signal
from pursuitlab.records.screen import Screen

POLL_S = 0.01
LONGEST_CHECK_S = 3600.0
#: Stands in where no screen is known and no angle is kept: in a check, and in a lone emulator.
NOMINAL_SCREEN = Screen(width_cm=53, height_cm=30, width_px=1920, height_px=1080, distance_cm=60)


class NothingUsableError(PursuitLabError):
    """No gaze came, and the driver knows why. ``heard`` is what ``listen`` would have returned."""

    def __init__(self, problem: str, heard: dict[str, float | None]) -> None:
        super().__init__(problem)
        self.heard = heard


def listen(
    driver: Driver[Any], seconds: float, clock: Clock, sleep: Callable[[float], None]
) -> dict[str, float | None]:
    """Return ``samples``, ``rate_hz``, ``lost`` and ``valid_fraction``; None where unknown.

    The rate is the device's own, and ``lost`` counts the frames that its stamps leave out.
    A sample that arrived without gaze is not lost but invalid. If none had gaze, the driver's
    problem is raised.
    """
    if not 0 < seconds <= LONGEST_CHECK_S:
        raise PursuitLabError(
            f"A check lasts more than 0 and at most {LONGEST_CHECK_S:.0f} s, not {seconds:g}."
        )
    end_s = clock() + seconds
    batches = [driver.read()]
    while (left_s := end_s - clock()) > 0:
        sleep(min(POLL_S, left_s))
        batches.append(driver.read())
    samples = np.concatenate(batches)
    rate_hz, lost = _rate_and_loss(samples["device_time_s"])
    heard = {
        "samples": len(samples),
        "rate_hz": rate_hz,
        "lost": lost,
        "valid_fraction": _valid_fraction(samples),
    }
    if driver.problem and not heard["valid_fraction"]:
        raise NothingUsableError(driver.problem, heard)
    return heard


def _rate_and_loss(stamps_s: Floats) -> tuple[float | None, int]:
    intervals_s = np.diff(stamps_s)
    # A repeated stamp, or a device clock that was set back, is no missing frame.
    time_s = np.concatenate([[0.0], np.cumsum(intervals_s[intervals_s > 0])])
    if len(time_s) < 2:
        return None, 0
    rate_hz = Recording("check", time_s, {}).rate_hz
    return rate_hz, max(round(float(time_s[-1]) * rate_hz) + 1 - len(time_s), 0)


def _valid_fraction(samples: Records) -> float | None:
    return float(has_signal(samples).mean()) if len(samples) else None
