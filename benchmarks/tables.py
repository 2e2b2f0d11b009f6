"""Time reading and writing recording tables, beside pandas: the least CPU time of several."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pursuitlab.records.reading import read_file
from pursuitlab.records.tables.recording_table import write_table

NAMES = ["time_s", "target_x_deg", "target_y_deg", "gaze_x_deg", "gaze_y_deg"]
SIZES = [5_000, 100_000, 1_000_000]


def samples(count):
    random = np.random.default_rng(count)
    values = np.column_stack([np.arange(count) / 1000, random.normal(0, 5, (count, 4)).round(5)])
    values[random.random(count) < 0.02, 3:] = np.nan
    return values


def cpu_s():
    return time.process_time() + sum(os.times()[2:4])


def compare(job, ours, theirs, repeats):
    ours_ms, theirs_ms = (
        1000 * min(timeit.repeat(run, timer=cpu_s, number=1, repeat=repeats))
        for run in (ours, theirs)
    )
    print(f"| {job} | {ours_ms:.1f} | {theirs_ms:.1f} | {theirs_ms / ours_ms:.1f} |")


def compare_size(path, count):
    values, repeats = samples(count), 3 if count > 100_000 else 7
    frame, eyes_deg = pd.DataFrame(values, columns=NAMES), {"gaze": values[:, 3:]}
    write = partial(write_table, path, values[:, 0], target_deg=values[:, 1:3], eyes_deg=eyes_deg)
    if count <= 100_000:
        compare(f"write {count:,} rows", write, partial(frame.to_csv, path, index=False), 2)
    write()
    read = partial(read_file, path)
    compare(f"read {count:,} rows", read, partial(pd.read_csv, path), repeats)
    if count == 100_000:
        path.write_text(path.read_text().replace(",", ";").replace(".", ","))
        peer = partial(pd.read_csv, path, sep=";", decimal=",")
        compare(f"read {count:,} rows, decimal commas", read, peer, repeats)


def cold(script, path):
    return partial(
        subprocess.run, [sys.executable, "-c", f"import sys; {script}", path], check=True
    )


def main():
    print("| Job | PursuitLab (ms) | pandas (ms) | Times as fast |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for count in SIZES:
            compare_size(path, count)
        pd.DataFrame(samples(SIZES[0]), columns=NAMES).to_csv(path, index=False)
        ours = "from pursuitlab.records.reading import Path, read_file;read_file(Path(sys.argv[1]))"
        theirs = "import pandas; pandas.read_csv(sys.argv[1])"
        job = f"start Python and read {SIZES[0]:,} rows"
        compare(job, cold(ours, path), cold(theirs, path), 2)


if __name__ == "__main__":
    main()
