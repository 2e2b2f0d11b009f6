"""Times the simulated eye against real time, offline and live, and counts its saccades."""

import subprocess
import sys
import timeit
import tracemalloc

import numpy as np
from timing import cpu_s

from pursuitlab.drivers.eye import PROFILES, EyeSettings, simulate
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.ring import Ring
from pursuitlab.drivers.simulated import SimulatedDriver
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import FRAME, blank

REFRESH_HZ = 60
FIRST_SAMPLE = """
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.ring import Ring
from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
from pursuitlab.records.clock import now_s
from pursuitlab.records.samples import FRAME
surroundings = Surroundings(now_s, Ring(FRAME, 64), None)
driver = TRACKERS["simulated"](tracker_settings("simulated", {}), surroundings)
while not len(driver.read()):
    pass
"""


def waves(duration_s, x_hz=(0.23, 0.61, 1.07), y_hz=(0.17, 0.53, 0.97), amplitude_deg=3):
    time_s = np.arange(duration_s * REFRESH_HZ + 1) / REFRESH_HZ
    axes = [np.sin(2 * np.pi * np.outer(time_s, hz)).sum(axis=1) for hz in (x_hz, y_hz)]
    return Target(time_s, amplitude_deg * np.column_stack(axes))


def offline_s(duration_s, rate_hz):
    target, settings = waves(duration_s), EyeSettings(rate_hz=rate_hz)
    return cpu_s(lambda: simulate(target, settings), 5)[0]


def live(duration_s, rate_hz, reads_per_s):
    """Step a driver through a session, yielding the time after each read."""
    target, now_s = waves(duration_s), 0.0
    frames = blank(FRAME, len(target.time_s))
    frames["time_s"], frames["target_deg"] = target.time_s, target.position_deg
    ring = Ring(FRAME, 1024)
    driver = SimulatedDriver(EyeSettings(rate_hz=rate_hz), Surroundings(lambda: now_s, ring, None))
    for read in range(1, duration_s * reads_per_s + 1):
        now_s = read / reads_per_s
        ring.push(frames[ring.written : int(now_s * REFRESH_HZ) + 1])
        driver.read()
        yield now_s


def live_s(duration_s, rate_hz):
    return cpu_s(lambda: list(live(duration_s, rate_hz, reads_per_s=200)), 1)[0]


def growth_kb():
    tracemalloc.start()
    held = [tracemalloc.get_traced_memory()[0] for t in live(3600, 1200, 1) if t in (60, 3600)]
    tracemalloc.stop()
    return (held[1] - held[0]) / 1000


def first_sample_s():
    command = [sys.executable, "-c", FIRST_SAMPLE]
    return min(timeit.repeat(lambda: subprocess.run(command, check=True), number=1, repeat=3))


def saccades(target, profile):
    made = simulate(target, EyeSettings(profile=profile)).truth.saccades
    median_deg = np.median([saccade.amplitude_deg for saccade in made])
    return f"{len(made) / target.time_s[-1]:.1f}/s, {median_deg:.1f}°"


def main():
    print("| Work | CPU time | Times faster than real time |\n|---|---|---|")
    cases = [("`simulate`", offline_s, *size) for size in ((26, 60), (26, 1200), (260, 1200))]
    cases += [("Live, read every 5 ms", live_s, 26, 1200)]
    for name, measure, duration_s, rate_hz in cases:
        taken_s = measure(duration_s, rate_hz)
        work = f"{name}, {duration_s} s at {rate_hz} Hz"
        print(f"| {work} | {taken_s * 1000:.0f} ms | {duration_s / taken_s:.0f} |")
    print(f"\nFirst sample from a new process: {first_sample_s():.2f} s")
    print(f"Growth of memory from the first minute to the 60th: {growth_kb():.0f} kB\n")
    print("| Profile | 0.2 Hz sine, ±8° | Three sines an axis, to 1.1 Hz |\n|---|---|---|")
    targets = waves(300, x_hz=[0.2], y_hz=[0], amplitude_deg=8), waves(300)
    for profile in PROFILES:
        print(f"| `{profile}` | {' | '.join(saccades(target, profile) for target in targets)} |")


if __name__ == "__main__":
    main()
