"""A long session at 1200 Hz while analysis runs, to find lost samples and growing memory.

    xvfb-run -a -s "-screen 0 320x240x24" uv run python benchmarks/endurance.py [MINUTES]

It exits non-zero if a sample is lost, a trial is not analysed, or a process grows by a tenth.
Give it at least 20 minutes: the analysis grows until it has ten other trials to judge a fit on.
"""

import multiprocessing
import os
import sys
import tempfile
import time

import numpy as np
import psutil

from pursuitlab.app.lab import Lab
from pursuitlab.app.live.plan import plan_session
from pursuitlab.app.live.setup import Setup
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.records.study import Study

RATE_HZ = 1200
TRIAL_S = 30
#: From the second quarter to the fourth. In the first, caches fill.
MOST_GROWTH = 0.1


def memory_mb():
    """Return each process's anonymous memory, which leaves out the libraries and the rings."""
    pids = {"application": os.getpid()} | {c.name: c.pid for c in multiprocessing.active_children()}
    readings = {name: psutil.Process(pid).memory_info() for name, pid in pids.items()}
    return {name: (memory.rss - memory.shared) / 1e6 for name, memory in readings.items()}


def main():
    trials = round(60 * (float(sys.argv[1]) if sys.argv[1:] else 60) / TRIAL_S)
    table = {"stimulus": {"duration_s": TRIAL_S}, "repeats": trials}
    protocol = Protocol(name="long", wait_for_key=False, rest_s=0.0, fixation_s=0.0, trial=[table])
    with tempfile.TemporaryDirectory() as folder:
        lab, memory = Lab(Study(folder, writable=True)), {}
        lab.begin(plan_session("S1", protocol, Setup(tracker_settings={"rate_hz": RATE_HZ})))
        while not lab.state or lab.state.is_active or lab.unfinished_jobs:
            time.sleep(0.5)
            while not lab.news.empty():
                lab.news.get()
            if lab.state and lab.state.stimulus_time_s > TRIAL_S / 2 and lab.state.is_in_trial:
                memory.setdefault(lab.state.step, memory_mb())
        lab.close()
        with Study(folder) as study:
            stamps = [study.stream(entry.id, "gaze")["device_time_s"] for entry in study.trials()]
            analysed = sum(entry.verdict is not None for entry in study.trials())
    samples = sum(map(len, stamps))
    lost = sum(round(np.ptp(stamps_s) * RATE_HZ) + 1 for stamps_s in stamps) - samples
    print(f"{len(stamps)} trials, {analysed} analysed, {samples} samples, {lost} lost.\n")
    print(
        "| Memory (MB) | First quarter | Second | Third | Fourth | Peak |",
        "|---" * 6 + "|",
        sep="\n",
    )
    grown = []
    for name in memory[trials - 1]:
        readings_mb = np.array([reading[name] for reading in memory.values()])
        medians_mb = [np.median(part) for part in np.array_split(readings_mb, 4)]
        print(f"| {name} | {' | '.join(f'{mb:.0f}' for mb in [*medians_mb, readings_mb.max()])} |")
        grown.append(medians_mb[3] > (1 + MOST_GROWTH) * medians_mb[1])
    return bool(lost or any(grown) or analysed < trials)


if __name__ == "__main__":
    sys.exit(main())
