"""Target paths, and a presenter and clock that tests step by hand."""

import numpy as np

from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.ring import Ring
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import FRAME, blank
from pursuitlab.records.screen import Screen

SCREEN = Screen(width_cm=53, height_cm=30, width_px=1920, height_px=1080, distance_cm=60)


def waves_deg(time_s):
    """A closed-form path that starts at rest in the centre and peaks near 35 deg/s."""
    phase = 2 * np.pi * np.maximum(time_s, 0)
    return np.column_stack(
        [
            6 * (np.cos(0.21 * phase) - np.cos(0.47 * phase)),
            3 * (np.cos(0.33 * phase) - np.cos(0.71 * phase)),
        ]
    )


def drawn(path_deg=waves_deg, duration_s=26.0, refresh_hz=60.0):
    time_s = np.arange(round(duration_s * refresh_hz) + 1) / refresh_hz
    return Target(time_s, path_deg(time_s))


def frames_of(target, start_s, trial=1, step=0):
    frames = blank(FRAME, len(target.time_s))
    frames["time_s"] = start_s + target.time_s
    frames["stimulus_time_s"] = target.time_s
    frames["target_deg"] = target.position_deg
    frames["trial"], frames["step"] = trial, step
    return frames


class Bench:
    def __init__(self, now_s=100.0, screen=SCREEN):
        self.now_s = now_s
        self.surroundings = Surroundings(lambda: self.now_s, Ring(FRAME, 4096), screen)
        self._reported = 0

    def sleep(self, seconds):
        self.now_s += seconds

    def run(self, driver, frames, reads_s):
        """Read at each time, reporting each frame 4 ms after its flip. Nothing may come early."""
        batches = []
        for self.now_s in reads_s:
            reported = np.searchsorted(frames["time_s"], self.now_s - 0.004)
            self.surroundings.frames.push(frames[self._reported : reported])
            self._reported = reported
            batches.append(driver.read())
            assert (batches[-1]["time_s"] <= self.now_s + 1e-7).all()
        return np.concatenate(batches)
