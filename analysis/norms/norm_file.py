"""The file that holds a norm: NumPy's ``.npz`` with a JSON header. Nothing in it is run."""

import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile, ZipFile

import numpy as np
from pydantic import Field

from pursuitlab.analysis.norms.building import MAX_POINTS
from pursuitlab.analysis.norms.norm import Conditions, Norm, Reference
from pursuitlab.analysis.norms.paths import SIGNATURE_SAMPLES
from pursuitlab.analysis.norms.profile import Profile
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.records.drafts import draft_files
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Origin
from pursuitlab.records.settings import Settings

FORMAT = 1
SUFFIX = ".norm"
#: Unpacked. The gaze of the largest norm takes half of this.
MAX_BYTES = 32 * MAX_POINTS
MAX_STIMULI = 1000
PERSONAL_DATA = (
    "A norm holds no subject codes, but it holds each control's gaze and age, and gaze can "
    "identify people. Treat the file as personal data."
)
_KIND = "PursuitLab norm"
_ARRAYS = ("path_deg", "signatures_deg", "people", "ages", "values")
_PROFILE_ARRAYS = ("traces", "log_levels", "left_out_fractions")


class _Part(Settings):
    conditions: Conditions
    measures: tuple[str, ...]


class _Header(Settings):
    kind: Literal["PursuitLab norm"]
    format: Literal[1]
    version: str = Field(max_length=50)
    origin: Origin
    notice: str
    settings: NormSettings
    parts: tuple[_Part, ...] = Field(min_length=1, max_length=MAX_STIMULI)


def save_norm(norm: Norm, path: Path | str) -> None:
    """Write a norm whole or not at all. It replaces an earlier norm, and no other file."""
    path = Path(path)
    require_replaceable(path)
    parts = [_Part(conditions=r.conditions, measures=tuple(r.measures)) for r in norm.references]
    facts = {"version": norm.version, "origin": norm.origin, "settings": norm.settings}
    header = _Header.model_validate(
        {"kind": _KIND, "format": FORMAT, "notice": PERSONAL_DATA, "parts": parts} | facts
    )
    arrays: dict[str, Any] = {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8)}
    for number, reference in enumerate(norm.references):
        arrays |= {f"{number}/{name}": getattr(reference, name) for name in _ARRAYS}
        if profile := reference.profile:
            arrays |= {f"{number}/{name}": getattr(profile, name) for name in _PROFILE_ARRAYS}
    with draft_files([path], overwrite=True) as [draft], draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def require_replaceable(path: Path) -> None:
    """Raise if something other than a norm lies at a path: it may be a recording."""
    if not path.is_file() or path.stat().st_size == 0:
        return
    try:
        with ZipFile(path) as archive:
            archive.getinfo("0/signatures_deg.npy")
    except (BadZipFile, KeyError):
        raise PursuitLabError(f"{path}: this file exists and is no norm, so it stays") from None


def load_norm(path: Path | str) -> Norm:
    """Read a norm, or raise with what is wrong with the file."""
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise PursuitLabError(f"{path}: a norm holds at most {MAX_BYTES // 10**6} MB")
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header = _header(path, json.loads(arrays["header"].tobytes()))
            references = [_reference(arrays, n, header) for n in range(len(header.parts))]
    except OSError as error:
        raise PursuitLabError(f"{path}: {error.strerror or error}") from None
    except _DAMAGE:
        raise PursuitLabError(f"{path}: this is not a PursuitLab norm, or it is damaged") from None
    return Norm(header.settings, header.origin, references, header.version)


_DAMAGE = (
    *(BadZipFile, EOFError, zlib.error),
    *(AttributeError, LookupError, MemoryError, RuntimeError, TypeError, ValueError),
)


def _header(path: Path | str, fields: dict[str, Any]) -> _Header:
    if fields["kind"] == _KIND and fields["format"] > FORMAT:
        raise PursuitLabError(
            f"{path}: this norm has format {fields['format']}, from a newer PursuitLab; "
            f"this one reads format {FORMAT}. Update PursuitLab to use it"
        )
    return _Header.model_validate(fields)


def _reference(arrays: Any, number: int, header: _Header) -> Reference:
    def read(name: str, *shape: int, gaps: bool = False) -> Any:
        values = arrays[f"{number}/{name}"].astype(float, casting="safe", copy=False)
        if values.shape != shape or not ((np.abs(values) < 1e30) | gaps & np.isnan(values)).all():
            raise ValueError
        return values

    part, axes = header.parts[number], header.parts[number].conditions.axes
    trials, instants = (len(arrays[f"{number}/{name}"]) for name in ("people", "path_deg"))
    people = read("people", trials)
    if axes not in ((0,), (1,), (0, 1)) or not np.isin(people, np.arange(trials)).all():
        raise ValueError
    reference = Reference(
        conditions=part.conditions,
        settings=header.settings,
        path_deg=read("path_deg", instants, 2),
        profile=None,
        signatures_deg=read("signatures_deg", trials, SIGNATURE_SAMPLES, 2, gaps=True),
        people=people.astype(np.int64),
        ages=read("ages", trials, gaps=True),
        measures=part.measures,
        values=read("values", trials, len(part.measures), gaps=True),
    )
    if part.conditions.shuffled and f"{number}/traces" not in arrays:
        return reference
    traces = read("traces", trials, instants, len(axes), gaps=True)
    levels, fractions = read("log_levels", instants), read("left_out_fractions", trials, gaps=True)
    profile = Profile(traces, reference.units, header.settings, levels, fractions)
    return replace(reference, profile=profile)
