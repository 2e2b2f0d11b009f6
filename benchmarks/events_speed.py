"""Samples per CPU second beside the peers.

uv venv PEERS && uv pip install --python PEERS remodnav==1.1.2 pymovements==0.28.0 "scipy<1.12"
python benchmarks/events_speed.py PEERS/bin/python
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from events_common import cpu_s, lund, table

from pursuitlab.analysis.events import EventSettings, detect
from pursuitlab.analysis.events.examples import at_rate
from pursuitlab.records.recording import Recording


def peers_s(python, recordings):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gaze.npz")
        np.savez(path, *(r.gaze_deg for r in recordings), rates_hz=[r.rate_hz for r in recordings])
        script = Path(__file__).with_name("events_peers.py")
        return json.loads(subprocess.check_output([python, script, path]))


def ours_s(method, recordings):
    settings = EventSettings(method=method)
    # As for the peers, the rate is known beforehand: a recording keeps it from the first call.
    return cpu_s(lambda: [detect(r, settings) for r in recordings], 5 if method == "ivt" else 2)[0]


def main(python):
    examples = [example for _, example in lund()]
    long_deg = np.vstack([example.recording.gaze_deg for example in examples])
    cases = {
        "40 recordings": [example.recording for example in examples],
        "those over 5 s, at 60 Hz": [
            at_rate(e, 60).recording for e in examples if np.ptp(e.recording.time_s) > 5
        ],
        "joined into one": [Recording("", np.arange(len(long_deg)) / 500, {"gaze": long_deg})],
    }
    rows = []
    for name, recordings in cases.items():
        times_s = [*(ours_s(m, recordings) for m in ("learned", "ivt", "shape"))]
        count = sum(len(recording.time_s) for recording in recordings)
        learned, ivt, shape, remodnav, other = count / np.array(
            times_s + peers_s(python, recordings)
        )
        rows.append([name, *versus(learned, remodnav), *versus(ivt, other), f"{shape:,.0f}"])
    header = ["", "`learned`", "REMoDNaV", "Ratio", "`ivt`", "pymovements", "Ratio", "`shape`"]
    table("Samples per CPU second", header, rows)


def versus(ours, theirs):
    return f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"


if __name__ == "__main__":
    main(sys.argv[1])
