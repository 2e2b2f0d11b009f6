"""Every feature through the API, the command line and the window, beside a peer or a baseline.

    python benchmarks/everything.py [--peers PEERS/bin/python] [FEATURE]...

Ours are wall times, so use an idle machine; a baseline is given its processor time, which is never
longer. The API and the window are timed once their code is loaded, and the command from a cold
start. Each gets its own copy of the input. Without a display, Xvfb is started.
events_speed.py says how to make the environment of the peers. Starting, recording and browsing
have budgets instead of peers, and are timed by application.py.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from features import files, studies, trials
from features.window import driven_window
from timing import table

FEATURES = [
    *(trials.Design, files.Read, files.Asc, files.Import, trials.Analyse, studies.Visit),
    *(trials.Events, trials.Threshold, trials.Shape, trials.Task, trials.Fluency),
    *(studies.Report, studies.Build, studies.Test, studies.Classify),
    *(files.Results, files.Samples, files.Bids, studies.Backup),
]
COMMAND = Path(sys.executable).with_name("pursuitlab")
#: Work is repeated, and its best time taken, while it has not yet taken this long in all.
REPEATING_S, REPEATS = 1.0, 3
HEADER = ["Feature", "Input", "API (s)", "Command (s)", "Window (s)"]
HEADER += ["Peer or baseline", "Its time (s)", "API is faster by", "API grew by"]


@contextmanager
def copy_of(inputs):
    """Work in a new copy, so that nothing is remembered from an earlier time."""
    with tempfile.TemporaryDirectory(dir=inputs.parent) as name:
        yield shutil.copytree(inputs, Path(name, "copy"))


def wall_s(work, *arguments):
    start_s = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start_s


def best_s(timed, inputs):
    times_s, end_s = [], time.perf_counter() + REPEATING_S
    while not times_s or (len(times_s) < REPEATS and time.perf_counter() < end_s):
        with copy_of(inputs) as folder:
            times_s.append(timed(folder))
    return min(times_s)


def command_s(feature, folder):
    words = [COMMAND, *feature.command.split()]
    return wall_s(partial(subprocess.run, words, cwd=folder, capture_output=True, check=True))


def row(feature, inputs, window):
    """Return the API's time and the cells. The usual input also loads the feature's code."""
    doors = [
        lambda folder: wall_s(feature.api, folder),
        feature.command and partial(command_s, feature),
        feature.window and partial(feature.window, window),
        (feature.peers or not feature.needs_peers) and feature.baseline_s,
    ]
    for door in (doors[0], doors[2]) if feature.scale == 1 else ():
        if door:
            with copy_of(inputs) as folder:
                door(folder)
    api_s, cold_s, window_s, other_s = (best_s(door, inputs) if door else "" for door in doors)
    versus = [other_s, f"{other_s / api_s:.2f}×"] if other_s else ["absent", ""]
    return api_s, [feature.input, api_s, cold_s, window_s, feature.baseline, *versus]


def rows(kinds, scratch, window, peers):
    for kind in kinds:
        times_s = []
        for scale in (1, 10):
            feature, inputs = kind(scale, peers), Path(tempfile.mkdtemp(dir=scratch))
            feature.prepare(inputs)
            api_s, cells = row(feature, inputs, window)
            times_s.append(api_s)
            growth = f"{api_s / times_s[0]:.1f}×" if scale > 1 else ""
            yield [kind.name if scale == 1 else "", *cells, growth]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="FEATURE", help="the start of a name")
    parser.add_argument("--peers", type=Path, metavar="PYTHON", help="with REMoDNaV, pymovements")
    arguments = parser.parse_args()
    kinds = [kind for kind in FEATURES if kind.name.startswith(tuple(arguments.names) or "")]
    if not kinds:
        parser.error(f"the features are: {'; '.join(kind.name for kind in FEATURES)}")
    if arguments.peers and not arguments.peers.is_file():
        parser.error(f"there is no Python at {arguments.peers}")
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CONFIG", "DATA", "STATE"):  # The user's own preferences stay as they are.
            os.environ[f"XDG_{kind}_HOME"] = scratch
        with driven_window(Path(scratch)) as window:
            table("Wall time", HEADER, rows(kinds, scratch, window, arguments.peers))


if __name__ == "__main__":
    main()
