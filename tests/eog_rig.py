"""The EOG driver and its emulator on a pseudo-terminal, under a clock that is stepped by hand."""

import select
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import numpy as np
from driver_bench import Bench, frames_of
from eog_bench import stepping

from pursuitlab.analysis.eog.calibration import fit_eog_scale
from pursuitlab.analysis.measures import measure
from pursuitlab.drivers.eog.driver import EogDriver
from pursuitlab.drivers.eog.emulator import EogEmulator
from pursuitlab.drivers.eog.lines import LinesLink
from pursuitlab.drivers.eog.settings import EmulatorSettings, EogSettings
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.samples import FRAME, blank


def settled(driver):
    """Wait for what takes real time: a reconnection, and the kernel's handing on of bytes."""
    source = driver._source
    if source._attempt:
        wait([source._attempt], timeout=0.02)
    if isinstance(source.link, LinesLink):
        select.select([source.link._port], [], [], 0)
    elif source.link:
        time.sleep(0.001)


class Rig:
    def __init__(self, bench, emulator, driver):
        self.bench, self.emulator, self.driver = bench, emulator, driver
        self.problems = []

    def read(self):
        self.emulator.step()
        settled(self.driver)
        samples = self.driver.read()
        self.problems.append(self.driver.problem)
        return samples

    def run(self, seconds, frames=None, every_s=0.01):
        """Read at uneven times, as a busy computer does."""
        pauses_s = np.random.default_rng(0).uniform(0.5, 1.5, round(seconds / every_s)) * every_s
        reads_s = self.bench.now_s + np.cumsum(pauses_s) * seconds / pauses_s.sum()
        return self.bench.run(self, blank(FRAME, 0) if frames is None else frames, reads_s)


@contextmanager
def wired(driver_settings=None, **faults):
    bench = Bench()
    with closing(EogEmulator(EmulatorSettings(**faults), bench.surroundings)) as emulator:
        settings = EogSettings(**emulator.driver_settings | (driver_settings or {}))
        # A Cyton has to answer while the driver opens it.
        with ThreadPoolExecutor(1) as thread:
            opening = thread.submit(EogDriver, settings, bench.surroundings)
            while wait([opening], timeout=0.005).not_done:
                emulator.step()
        with closing(opening.result()) as driver:
            emulator.step()
            yield Rig(bench, emulator, driver)


def calibrated_trial(path, every_s=0.01, **faults):
    """Calibrate the emulated eye from its own saccades, then measure it on ``path``."""
    with wired(**faults) as rig:
        steps = stepping(seed=faults.get("seed", 0))
        starts_s = rig.bench.now_s + np.array([0.5, steps.time_s[-1] + 2.5])
        centre = Target(np.arange(-118, 0) / 60, np.zeros((118, 2)))
        shown = [(steps, starts_s[0]), (centre, starts_s[1]), (path, starts_s[1])]
        frames = np.concatenate([frames_of(*each) for each in shown])
        samples = rig.run(frames["time_s"][-1] - rig.bench.now_s, frames, every_s)
    steps = Target(steps.time_s + starts_s[0], steps.position_deg)
    path = Target(path.time_s + starts_s[1], path.position_deg)
    calibration, trial = np.split(samples, [np.searchsorted(samples["time_s"], starts_s[1])])
    fit = fit_eog_scale(calibration, steps, rig.driver.settings)
    gaze = {"gaze": fit.scale.gaze_deg(trial, path)}
    latency_s = rig.emulator.settings.latency_s
    return fit, measure(Recording("eog", trial["time_s"], gaze, path, latency_s=latency_s))
