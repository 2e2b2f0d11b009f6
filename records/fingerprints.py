"""What a trial is recognised by, so that importing it again adds nothing."""

import gzip
import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.formats.bids_names import EXPORTED_TABLES
from pursuitlab.records.recording import Recording

_ROWS = 100_000
_BYTES = 2**20


@dataclass(frozen=True)
class Fingerprint:
    """``file`` finds a trial that was read another way, and ``gaze`` one that was saved so."""

    file: str | None
    #: ``None`` if the eye was never seen, since all such trials look alike.
    gaze: str | None
    target: str


def fingerprint(recording: Recording, file: str | None = None) -> Fingerprint:
    """Return a trial's digests, which do not depend on where its clock started."""
    start_s = recording.time_s[0] if len(recording.time_s) else 0.0
    seen = [deg for _, deg in sorted(recording.eyes_deg.items()) if np.isfinite(deg).any()]
    target = recording.target
    return Fingerprint(
        file and name_digest(file),
        _digest(recording.time_s, start_s, seen) if seen else None,
        "" if target is None else _digest(target.time_s, start_s, [target.position_deg]),
    )


def name_digest(name: str) -> str:
    """Return what recognises a trial's name without telling it, since it may name a person."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()


def content_digest(path: Path) -> str:
    """Return the digest of a file, unpacked if it is gzipped, or of a data set's samples."""
    digest = hashlib.sha256()
    within = [*path.glob("sub-*/**/*_physio.tsv.gz"), *path.glob(EXPORTED_TABLES)]
    for each in sorted(within) if path.is_dir() else [path]:
        with each.open("rb") as file:
            is_gzip = each == path and file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if is_gzip else file
            while block := stream.read(_BYTES):
                digest.update(block)
    return digest.hexdigest()


def _digest(time_s: Floats, start_s: float, points_deg: list[Floats]) -> str:
    digest = hashlib.sha256()
    for first in range(0, len(time_s), _ROWS):
        rows = slice(first, first + _ROWS)
        block = np.column_stack([time_s[rows] - start_s, *(deg[rows] for deg in points_deg)])
        # Zero and NaN each have several bit patterns.
        digest.update(np.where(np.isnan(block), np.inf, block + 0.0).tobytes())
    return digest.hexdigest()
