"""The examples in the manual's pages, and small simulated files under the names that they use."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import vendor_samples
from cohort_tables import cohort
from eog_bench import amplified, obedient, stepping
from exchange_files import record_trial
from simulated_files import write_simulated
from vendor_samples import text

from pursuitlab.analysis.events.labels import LABELS
from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import Stage
from pursuitlab.records.entries import Subject
from pursuitlab.records.study import Study
from pursuitlab.records.tables.recording_table import write_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_EXAMPLE = re.compile(
    r"^```python\n(?P<python>.*?)^```"
    r"|^```toml\n(?P<toml>.*?)^```"
    r"|^(?:\$ | {4,})?(?:uv run )?(?P<command>pursuitlab\b(?![./])[^\n]*)"
    r"|`(?P<inline>pursuitlab [^`]+)`",
    re.MULTILINE | re.DOTALL,
)


def examples(page):
    """Return the kind and the text of each example, in the page's order."""
    found = _EXAMPLE.finditer(page.read_text("utf-8").replace("\\\n", " "))
    return [(match.lastgroup, match[match.lastgroup]) for match in found]


def words_of(command):
    """Return a command's arguments as a shell would pass them."""
    words = shlex.split(command, comments=True)[1:]
    found = [sorted(map(str, Path().glob(word))) if "*" in word else [] for word in words]
    return [each for word, names in zip(words, found, strict=True) for each in names or [word]]


def _table(path):
    write_simulated(path, seed=sum(path.name.encode()), duration_s=6)


def _tabs(path):
    _table(path)
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b",", b"\t")))


def _study(path):
    with Study(path, writable=True) as study:
        for number, code in enumerate(("S014", "S020")):
            study.save_subject(Subject(code=code, birth_year=1960))
            record_trial(study, study.start_visit(code), number)


def _cohort_study(path):
    with Study(path, writable=True) as study:
        for number in range(10):
            study.save_subject(Subject(code=f"S{number}", group=("control", "case")[number % 2]))
            record_trial(study, study.start_visit(f"S{number}"), number)


def _person(path):
    """Write three trials of one person on one path, or a single trial to identify."""
    gain, count = (0.6 if "-b" in path.name else 0.9), (3 if "person" in path.name else 1)
    frames = [
        pd.read_csv(write_simulated(path, duration_s=6, pursuit_gain=gain, noise_deg=k / 99))
        for k in range(count, 2 * count)
    ]
    pd.concat(frames, keys=range(count), names=["trial", "row"]).to_csv(path)


def _trials(path):
    names = {"person": "id", "label": "diagnosis", "m0": "designs", "m1": "error_ratio"}
    frame = cohort(24, measures=4, effect=4, repeats=1).rename(columns=names)
    (frame.to_csv if path.suffix == ".csv" else frame.to_excel)(path, index=False)


def _coded(path):
    path.mkdir()
    _table(table := path / "one.csv")
    labels = np.resize(np.repeat(LABELS, 12), len(pd.read_csv(table)))
    pd.read_csv(table).assign(coder_a=labels).to_csv(table, index=False)


def _antisaccades(path):
    target = TASKS["antisaccade"](count=10).design(Stage(), seed=1).frames()
    recording = simulate(target, EyeSettings(rate_hz=120), "antisaccade").recording
    shown_deg = target.position_deg[np.searchsorted(target.time_s, recording.time_s, "right") - 1]
    write_table(path, recording.time_s, target_deg=shown_deg, eyes_deg=recording.eyes_deg)


def _openbci(path):
    samples = amplified(*obedient(stepping()))
    top = "%OpenBCI Raw EXG Data\n%Number of channels = 8\n%Sample Rate = 250 Hz\n"
    rows = [[i % 256, *uv, *[0] * 9] for i, uv in enumerate(samples["eog_uv"].round(2))]
    path.write_text(top + text(rows, ", "))


def _steps(path):
    write_table(path, (target := stepping()).time_s, target_deg=target.position_deg)


def _asc(path):
    path.write_text(vendor_samples.asc(start_ms=sum(path.name.encode())))


def _german(path):
    rows = zip(range(0, 300, 10), vendor_samples.X_PX, vendor_samples.Y_PX, strict=True)
    path.write_text(text([["Zeit", "Blick X", "Blick Y"], *rows], ";"))


#: A page gets those of these that its examples name, unless an example makes one itself.
FILES = {
    **dict.fromkeys(["a.csv", "b.csv", "new.csv", "visit.csv"], _table),
    **dict.fromkeys(["STUDY", "my-study"], _study),
    **dict.fromkeys(["trials.csv", "trials.xlsx"], _trials),
    **dict.fromkeys(["s01.asc", "visit1.asc", "visit2.asc"], _asc),
    **dict.fromkeys(["raw.txt", "steps.txt"], _openbci),
    **dict.fromkeys(["person-a.csv", "person-b.csv", "unknown.csv"], _person),
    "b.tsv.gz": _tabs,
    "cohort-study": _cohort_study,
    "coded": _coded,
    "antisaccades.csv": _antisaccades,
    "steps-target.csv": _steps,
    "export.tsv": lambda path: path.write_text(vendor_samples.pro_lab()),
    "blick.csv": _german,
}


def prepare(page, folder, store):
    """Put the files that a page names into a folder. Each is made once, and kept in ``store``."""
    named = set(re.findall(r"[\w.-]+", " ".join(example for _, example in examples(page))))
    for name in named & FILES.keys():
        if not (store / name).exists():
            FILES[name](store / name)
        (shutil.copytree if (store / name).is_dir() else shutil.copy)(store / name, folder / name)
