"""The same simulated eye through each video driver, with bursts and a drifting clock."""

from contextlib import closing

import numpy as np
import tobii_native
from driver_bench import Bench, frames_of

from pursuitlab.drivers.eye import EyeSettings
from pursuitlab.drivers.smart_eye.driver import SmartEyeDriver
from pursuitlab.drivers.smart_eye.settings import SmartEyeSettings
from pursuitlab.drivers.tobii.connection import TobiiSettings
from pursuitlab.drivers.tobii.driver import TobiiDriver
from pursuitlab.records.recording import Recording, Target, eyes_of

LATENCY_S, BURST_S, DRIFT = 0.03, 0.047, 1e-4
START_S = 100.0


def reads_s(duration_s, every_s):
    steps_s = np.random.default_rng(0).uniform(0.9, 1.3, round(duration_s / every_s / 1.1))
    return START_S + np.cumsum(steps_s * every_s)


def through_smart_eye(target, eye, every_s=0.01):
    bench = Bench(START_S)
    faults = {"latency_s": LATENCY_S, "burst_s": BURST_S, "drift_ppm": 1e6 * DRIFT}
    faults |= {"loss": 0.01, "repeats": 0.02, "reordering": 0.02, "garbage": 0.01}
    settings = SmartEyeSettings(emulate=True, emulator=eye | faults)
    with closing(SmartEyeDriver(settings, bench.surroundings)) as driver:
        frames = frames_of(target, START_S)
        return _recording(bench.run(driver, frames, reads_s(target.time_s[-1], every_s)), target)


def through_tobii(target, eye, every_s=0.01):
    bench = Bench(START_S)
    tobii = tobii_native.Tobii(bench.surroundings.clock)
    stamped_s, gaze = tobii_native.eye_samples(
        target, EyeSettings(**eye), START_S, LATENCY_S, DRIFT
    )
    due_s = np.ceil(stamped_s / BURST_S) * BURST_S + 0.008
    batches, sent = [], 0
    settings = TobiiSettings(address=tobii_native.ADDRESS)
    with closing(TobiiDriver(settings, bench.surroundings)) as driver:
        for bench.now_s in reads_s(target.time_s[-1], every_s):
            while sent < len(gaze) and due_s[sent] <= bench.now_s:
                tobii.send(tobii_native.GAZE, gaze[sent])
                sent += 1
            batches.append(driver.read())
    return _recording(np.concatenate(batches), target)


def _recording(samples, target):
    shown = Target(START_S + target.time_s, target.position_deg)
    return Recording("driver", samples["time_s"], eyes_of(samples), shown, latency_s=LATENCY_S)
