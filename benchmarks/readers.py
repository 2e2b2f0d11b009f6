"""Time the ASC reader beside pymovements, and measure long and oversized files.

    python benchmarks/readers.py asc PEER_PYTHON [FILE.asc]...
    python benchmarks/readers.py long

PEER_PYTHON belongs to an environment of its own that has pymovements. ``long`` needs Linux.
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

OURS = """
from pursuitlab.records.reading import Geometry, Reading, read_file
reading, told = Reading(geometry=Geometry(width_cm=53, height_cm=30, distance_cm=60)), []
read = lambda: sum(len(r.time_s) for r in read_file(path, reading, told.append))
"""
PEER = "import pymovements; read = lambda: len(pymovements.gaze.from_asc(path).samples)"
BEST = """
print(read(), min(timeit.repeat(read, timer=time.process_time, number=1, repeat={})))
"""
ONCE = """
import re
try:
    outcome = f"{read():,} samples, {len(told)} progress reports"
except Exception as error:
    outcome = str(error).split(": ", 1)[1]
peak_kb = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
print(f"{outcome} | {time.process_time():.1f} | {peak_kb / 1000:.0f}")
"""
HOUR = 1200 * 3600


def run(python, script, path):
    start = "import pathlib, sys, time, timeit; path = pathlib.Path(sys.argv[1])\n"
    command = [python, "-W", "ignore", "-c", start + script, path]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def timed(python, script, path, repeats=3):
    """Return how many samples a script reads, and its least processor time."""
    return [float(word) for word in run(python, script + BEST.format(repeats), path).split()]


def write(path, top, row, count, step):
    """Write rows whose stamps advance, and whose other cells repeat after 10,000."""
    rests = [row(x, y) for x, y in np.random.default_rng(0).uniform(100, 900, (10_000, 2))]
    with path.open("w") as file:
        file.write(top)
        for first in range(0, count, len(rests)):
            file.writelines(
                [f"{(first + i) * step + 10**6}{rest}\n" for i, rest in enumerate(rests)]
            )
    return path


def write_asc(path, count):
    top = "MSG\t1 DISPLAY_COORDS 0 0 1919 1079\nMSG\t1 RECCFG CR 1000 2 1 LR\n"
    top += "MSG\t1 GAZE_COORDS 0.00 0.00 1919.00 1079.00\nSTART\t1 \tLEFT\tRIGHT\tSAMPLES\tEVENTS\n"
    top += "SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
    write(path, top, lambda x, y: f"\t{x:7.1f}\t{y:7.1f}\t 1103.0" * 2 + "\t.....", count, 1)
    with path.open("a") as file:
        file.write(f"END\t{count + 10**6} \tSAMPLES\tEVENTS\tRES\t  35.19\t  35.15\n")
    return path


def write_pro_lab(path):
    kinds = ["Validity {}", "Pupil diameter {}", "Gaze point {} X", "Gaze point {} Y"]
    kinds += [f"Gaze point {{}} {axis} (DACSmm)" for axis in "XY"]
    kinds += [f"Eye position {{}} {axis} (DACSmm)" for axis in "XYZ"]
    top = "Recording timestamp\tSensor\tRecording name\tEvent\tRecording resolution width\t"
    top += "Recording resolution height\t"
    top += "\t".join(kind.format(eye) for eye in ("left", "right") for kind in kinds) + "\n"

    def row(x, y):
        eye = f"\tValid\t3.31\t{x:.0f}\t{y:.0f}\t{x / 4:.1f}\t{y / 4:.1f}\t240.1\t45.8\t629.4"
        return "\tEye Tracker\tR1\t\t1920\t1080" + 2 * eye

    return write(path, top, row, HOUR, 833)


def write_recording_table(path):
    names = [f"{point}_{axis}_deg" for point in ("target", "left", "right") for axis in "xy"]
    top = ",".join(["time_ms", *names]) + "\n"
    return write(path, top, lambda x, y: f",{x / 50:.4f},{y / 50:.4f}" * 3, HOUR, 1)


def write_bomb(path):
    path.write_bytes(gzip.compress(b"time_s,gaze_x_deg\n") + gzip.compress(b"0,0\n" * 10**7) * 200)
    return path


def compare_asc(folder, peer, *files):
    print("| File | Samples | PursuitLab (ms) | pymovements (ms) | Times as fast |")
    print("|---|---|---|---|---|")
    for path in [*map(Path, files), write_asc(folder / "generated.asc", 100_000)]:
        count, ours_s = timed(sys.executable, OURS, path)
        _, peer_s = timed(peer, PEER, path)
        times = f"{1000 * ours_s:.0f} | {1000 * peer_s:.0f} | {peer_s / ours_s:.1f}"
        print(f"| {path.stem} | {count:,.0f} | {times} |", flush=True)


def measure_long(folder):
    print("| File | MB | Outcome | CPU (s) | Peak memory (MB) |\n|---|---|---|---|---|")
    writers = {
        "Pro Lab export": write_pro_lab,
        "recording table": write_recording_table,
        "ASC": lambda path: write_asc(path, HOUR),
        "8 GB in a gzip": write_bomb,
    }
    for label, writer in writers.items():
        path = writer(folder / "file")
        outcome = run(sys.executable, OURS + ONCE, path)
        print(f"| {label} | {path.stat().st_size / 1e6:.0f} | {outcome} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"asc": compare_asc, "long": measure_long}[sys.argv[1]](Path(scratch), *sys.argv[2:])
