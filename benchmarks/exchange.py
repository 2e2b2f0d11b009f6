"""Times importing and exporting beside pandas, and weighs an import. Linux and macOS only.

Run as ``python benchmarks/exchange.py``. It writes about 1.5 GB to the temporary folder.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from timing import once_s

from pursuitlab.app.exchange.exporting import export_study
from pursuitlab.app.exchange.importing import import_sources
from pursuitlab.records.formats.bids_output import BidsTrial
from pursuitlab.records.sources import read_recordings
from pursuitlab.records.tables.recording_table import write_table

RATE_HZ = 1200
_IMPORT = "from pursuitlab.app.cli.main import main; raise SystemExit(main())"


def write_recording(path: Path, seconds: int) -> Path:
    time_s = np.arange(seconds * RATE_HZ) / RATE_HZ
    target_deg = 8 * np.sin(np.outer(time_s, [1.3, 1.7]))
    random = np.random.default_rng(seconds)
    eyes_deg = {
        eye: np.round(0.9 * target_deg + random.normal(0, 0.05, target_deg.shape), 4)
        for eye in ("left", "right")
    }
    write_table(path, time_s.round(6), target_deg=target_deg.round(4), eyes_deg=eyes_deg)
    return path


def bids_by_pandas(table: pd.DataFrame, folder: Path) -> None:
    for point in ("left", "right", "target"):
        table[["time_s", f"{point}_x_deg", f"{point}_y_deg"]].to_csv(
            folder / f"{point}.tsv.gz", sep="\t", na_rep="n/a", header=False, index=False,
            compression={"method": "gzip", "compresslevel": 1},
        )  # fmt: skip


def compare(folder: Path, seconds: int) -> dict[str, tuple[float, float]]:
    path, study = write_recording(folder / "trial.csv", seconds), folder / "study"

    def import_by_pandas() -> None:
        with closing(sqlite3.connect(folder / "peer.sqlite")) as connection:
            pd.read_csv(path).to_sql("samples", connection, index=False)

    importing = once_s(lambda: import_sources(path, study, "S1")), once_s(import_by_pandas)
    table, (recording,) = pd.read_csv(path), read_recordings(study)
    bids = BidsTrial(folder / "bids", "sub-1_task-pursuit", recording, {})
    return {
        "import": importing,
        "export samples": (
            once_s(lambda: export_study(study, "samples", folder / "samples")),
            once_s(lambda: table.to_csv(folder / "peer.csv", index=False)),
        ),
        "write BIDS samples": (
            once_s(lambda: bids.write([], "")),
            once_s(lambda: bids_by_pandas(table, folder)),
        ),
    }


def weigh_an_hour(folder: Path) -> str:
    path = folder / "hour.csv"
    words = ["import", str(path), "--study", str(folder / "study"), "--subject", "S1"]
    # A child's peak starts at its parent's size, so another process makes the file.
    subprocess.run([sys.executable, __file__, str(path)], check=True)
    child = subprocess.Popen([sys.executable, "-c", _IMPORT, *words], stdout=sys.stderr)
    _, child.returncode, used = os.wait4(child.pid, 0)
    assert child.returncode == 0
    peak_mb = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return (
        f"An hour at {RATE_HZ} Hz ({path.stat().st_size / 1e6:.0f} MB of text) is imported in "
        f"{used.ru_utime + used.ru_stime:.1f} s of CPU time and {peak_mb:.0f} MB of memory.\n"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(weigh_an_hour(Path(folder)))
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), 1)  # Loads what is imported on first use.
    print("| Job | PursuitLab (ms) | pandas (ms) | Times as fast |\n|---|---|---|---|")
    for seconds in (26, 260):
        with tempfile.TemporaryDirectory() as folder:
            for job, (ours_s, peer_s) in compare(Path(folder), seconds).items():
                times = f"{1000 * ours_s:.0f} | {1000 * peer_s:.0f} | {peer_s / ours_s:.1f}"
                print(f"| {job}, {seconds} s | {times} |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_recording(Path(sys.argv[1]), 3600)
    else:
        main()
