"""The names of BIDS files, and labels that are safe in any file name."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path

DESCRIPTION = "dataset_description.json"
PHYSIO = "_physio.tsv.gz"
#: The files in a folder of exported samples, which are named in the same manner.
EXPORTED_TABLES = "sub-*_visit-*_trial-*.csv"
RECORDED_EYES = {"left": "left", "right": "right", "gaze": "cyclopean"}
#: A column of our own, which is 0 in the rows that only keep a table's rate regular.
RECEIVED = "received"
#: A data set is held in memory whole. This is seven hours at 1200 Hz, in about 2 GB.
MAX_SAMPLES = 30_000_000

_LONGEST_LABEL = 24


def subject_labels(codes: Collection[str]) -> dict[str, str]:
    """Return for each code a label of ASCII letters and digits that differs from all others.

    A code that is such a label stays as it is, unless another differs from it only in case,
    which Windows and macOS ignore. The others gain a digest, so a label never changes its owner.
    """
    marked = {code: _plain(code)[:_LONGEST_LABEL] + "x" + _digest(code) for code in codes}
    uses = Counter(text.lower() for text in (*codes, *marked.values()))
    return {
        code: code if _plain(code)[:_LONGEST_LABEL] == code and uses[code.lower()] == 1 else label
        for code, label in marked.items()
    }


def entities(name: str) -> dict[str, str]:
    """Return the keys and labels in a file's name, such as ``{"sub": "01"}``."""
    return dict(re.findall(r"(?:^|_)([a-z]+)-([^_.]+)", name))


def session_of(trial: str | None) -> str | None:
    """Return the session in the name of a trial that was read from BIDS or an export."""
    named = entities(trial or "")
    return named.get("ses") or named.get("visit")


def sidecar_of(table: Path) -> Path:
    """Return the JSON file that an export writes beside a table."""
    return table.with_name(table.name.removesuffix(".gz")).with_suffix(".json")


def in_natural_order(path: Path) -> str:
    """Return the key by which ``run-2`` sorts before ``run-10``."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(12), str(path))


def _plain(code: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", code))


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()[:10]
