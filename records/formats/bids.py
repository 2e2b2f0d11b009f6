"""BIDS eye-tracking data sets, whole or one ``_physio.tsv.gz`` at a time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats import remarks
from pursuitlab.records.formats.bids_names import (
    DESCRIPTION,
    MAX_SAMPLES,
    PHYSIO,
    RECEIVED,
    RECORDED_EYES,
    entities,
    in_natural_order,
)
from pursuitlab.records.formats.bids_sidecars import Presentation, Series, Sidecars
from pursuitlab.records.formats.rows import increasing_time_s, refuse_first
from pursuitlab.records.formats.units import PER_SECOND, Ruler
from pursuitlab.records.reading import OnProgress, Reading, Unit, Zero
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.text import TextTable

_GAZE, _TARGET = ("x_coordinate", "y_coordinate"), ("target_x", "target_y")
_EYE_OF = {recorded: eye for eye, recorded in RECORDED_EYES.items()}


@dataclass(frozen=True, eq=False)
class _Table:
    """A ``physio`` or ``stim`` file, without the rows that only hold a place."""

    path: Path
    series: Series
    columns: dict[str, Floats]
    time_s: Floats
    #: What the ``timestamp`` column counts in a second.
    per_second: float


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Return a recording for each run, with all of its eyes."""
    path = document.path.absolute()
    if not path.is_dir() and not path.name.endswith(PHYSIO):
        return None
    root = next((f for f in (path, *path.parents) if (f / DESCRIPTION).is_file()), path.parent)
    sidecars = Sidecars(root)
    runs = _runs(path, sidecars)
    if not runs:
        raise document.refusal(
            f"there is no eye tracking here: no {PHYSIO} whose sidecar has PhysioType eyetrack"
        )
    recordings: list[Recording] = []
    samples = 0
    for done, (run, paths) in enumerate(runs.items()):
        progress = partial(_tell, document.progress, done, len(runs))
        files = _Run(run, sidecars, reading, progress)
        recordings.append(files.read(paths, str(document.path)))
        document.geometry = files.geometry
        if (samples := samples + len(recordings[-1].time_s)) > MAX_SAMPLES:
            cause = f"more than {MAX_SAMPLES:,} samples. Give its {PHYSIO} files instead."
            raise document.refusal(cause)
    return recordings


def _runs(path: Path, sidecars: Sidecars) -> dict[Path, list[Path]]:
    """Return the eyes' files of each run, under the path that their names start with."""
    is_whole = path.is_dir()
    found = path.glob(f"sub-*/**/sub-*{PHYSIO}") if is_whole else path.parent.glob(f"*{PHYSIO}")
    runs: dict[Path, list[Path]] = {}
    for each in sorted(found, key=in_natural_order):
        if is_whole or _run_of(each) == _run_of(path):
            keys = sidecars.of(each, "physio")
            if keys.get("PhysioType") == "eyetrack" or "RecordedEye" in keys:
                runs.setdefault(_run_of(each), []).append(each)
    return runs


def _run_of(path: Path) -> Path:
    return path.with_name(re.sub("_recording-[^_]*", "", path.name).removesuffix(PHYSIO))


def _tell(progress: OnProgress, done: int, count: int, fraction: float) -> None:
    progress((done + fraction) / count)


class _Run:
    """The files of one run."""

    def __init__(self, run: Path, sidecars: Sidecars, reading: Reading, progress: OnProgress):
        self._run, self._sidecars, self._progress = run, sidecars, progress
        self._task = sidecars.of(run, "events")
        shown = self._task.get("StimulusPresentation", {})
        self._screen = parse_settings(Presentation, shown, f"{run}_events.json")
        self.geometry = self._screen.geometry
        self._ruler = Ruler(run, reading.geometry, self.geometry)

    def read(self, paths: Sequence[Path], source: str) -> Recording:
        tables = [
            self._table(path, "physio", _GAZE, partial(_tell, self._progress, done, len(paths)))
            for done, path in enumerate(paths)
        ]
        first, eyes = tables[0], _by_eye(tables)
        used = {eye: table for eye, table in eyes.items() if eye == "gaze" or "gaze" not in eyes}
        recording = Recording(
            source=source,
            time_s=first.time_s,
            eyes_deg={eye: self._degrees(table, _GAZE, table) for eye, table in used.items()},
            target=self._target(first),
            pupils_mm={
                eye: np.where(table.columns["pupil_size"] > 0, table.columns["pupil_size"], np.nan)
                for eye, table in eyes.items()
                if "pupil_size" in table.columns and table.series.unit_of("pupil_size") == "mm"
            },
            messages=self._messages(first),
            trial=self._run.name,
            subject=entities(self._run.name).get("sub"),
        )
        recording = remarks.with_extras(recording, first.columns)
        if ours := self._task.get(remarks.KEY):
            return remarks.with_remarks(recording, ours, Path(f"{self._run}_events.json"))
        return recording

    def _table(
        self, path: Path, suffix: str, required: Sequence[str], progress: OnProgress | None = None
    ) -> _Table:
        series = parse_settings(Series, self._sidecars.of(path, suffix), f"{path}: its sidecar")
        if absent := [name for name in required if name not in series.columns]:
            raise PursuitLabError(f"{path}: its sidecar's Columns lack {' and '.join(absent)}")
        document = Document(path, progress)
        wanted = {"timestamp", *_GAZE, *_TARGET, "pupil_size", RECEIVED, *remarks.EXTRAS}
        table = TextTable(document, series.columns, series.columns, "\t", 0, 0)
        found = table.read([name for name in series.columns if name in wanted])
        if found.cut_short or len(found.lines) < 2:
            raise document.refusal("it is cut short, or has under two samples")
        kept = found.numbers[RECEIVED] != 0 if RECEIVED in found.numbers else slice(None)
        columns, lines = {n: values[kept] for n, values in found.numbers.items()}, found.lines[kept]
        stamps = columns.get("timestamp")
        if stamps is None:
            return _Table(path, series, columns, (lines - 1) / series.rate_hz, 1.0)
        refuse_first(document, lines, ~np.isfinite(stamps), "the time is missing")
        time_s, per_second = _seconds(stamps, series, document)
        time_s = increasing_time_s(document, time_s, lines)
        return _Table(path, series, columns, time_s, per_second)

    def _degrees(self, table: _Table, names: Sequence[str], gaze: _Table) -> Floats:
        """Return a point's angles. The target is in the gaze's units unless it states its own."""
        point_deg = np.full((len(table.time_s), 2), np.nan)
        for axis, name in enumerate(names):
            if name in table.columns:
                stated = table.series.unit_of(name) or gaze.series.unit_of(_GAZE[axis])
                scale = self._screen.scale(stated, gaze.series.system, f"{table.path}: {name}")
                point_deg[:, axis] = self._to_deg(table, name, axis, *scale)
        return point_deg

    def _to_deg(self, table: _Table, name: str, axis: int, unit: Unit, zero: Zero) -> Floats:
        values = table.columns[name]
        if (np.abs(values) > {"deg": 90, "rad": np.pi / 2}.get(unit, 1e9)).any():
            raise PursuitLabError(f"{table.path}: {name} has values that cannot be in {unit}")
        return self._ruler.to_deg(values, axis, unit, zero)

    def _target(self, gaze: _Table) -> Target | None:
        path, table = Path(f"{self._run}_stim.tsv.gz"), gaze
        listed = self._sidecars.of(path, "stim").get("Columns") if path.is_file() else None
        if isinstance(listed, list) and any(name in listed for name in _TARGET):
            table = self._table(path, "stim", ())
        time_s = table.time_s
        if table is not gaze and not {"timestamp"} <= table.columns.keys() & gaze.columns.keys():
            start_s = gaze.time_s[0] - gaze.series.start_s + table.series.start_s
            time_s = time_s - time_s[0] + start_s
        target_deg = self._degrees(table, _TARGET, gaze)
        return Target(time_s, target_deg) if np.isfinite(target_deg).any() else None

    def _messages(self, gaze: _Table) -> list[tuple[float, str]]:
        path = gaze.path.with_name(gaze.path.name.replace(PHYSIO, "_physioevents.tsv.gz"))
        keys = self._sidecars.of(path, "physioevents") if path.is_file() else {}
        names = keys.get("Columns")
        if not isinstance(names, list) or "message" not in names:
            return []
        in_rows = keys.get("OnsetSource") != "timestamp"
        start_s, rate = (gaze.time_s[0], gaze.series.rate_hz) if in_rows else (0, gaze.per_second)
        place, messages = names.index("message"), []
        for _, block in Document(path).blocks():
            for cells in (line.split("\t") for line in block.decode().splitlines()):
                with suppress(ValueError, IndexError):  # A message may have no time, as n/a.
                    if cells[place] != "n/a" and np.isfinite(onset := float(cells[0])):
                        messages.append((float(start_s + onset / rate), cells[place]))
        return messages


def _by_eye(tables: Sequence[_Table]) -> dict[str, _Table]:
    eyes: dict[str, _Table] = {}
    for table in tables:
        if table.series.eye is None:
            raise PursuitLabError(f"{table.path}: its sidecar lacks RecordedEye")
        if eyes.setdefault(_EYE_OF[table.series.eye], table) is not table:
            raise PursuitLabError(f"{table.path}: another file of this run has the same eye")
        if not np.array_equal(table.time_s, tables[0].time_s):
            raise PursuitLabError(f"{table.path}: its times differ from those of the other eye")
    return eyes


def _seconds(stamps: Floats, series: Series, document: Document) -> tuple[Floats, float]:
    """Convert stamps by the one unit in which they agree with the sampling frequency."""
    steps = np.diff(stamps)
    mean = float(steps.mean()) if len(steps) else 0.0
    # A clock that is coarser than the sampling repeats its stamps.
    repeats = bool((steps == 0).any())
    per_second = (mean if repeats or not len(steps) else np.median(steps)) * series.rate_hz
    stated = series.unit_of("timestamp")
    units = [PER_SECOND[stated]] if stated in PER_SECOND else PER_SECOND.values()
    unit = next((unit for unit in units if 0.5 <= per_second / unit <= 2), None)
    if unit is None:
        raise document.refusal(
            f"its timestamps do not agree with a SamplingFrequency of {series.rate_hz:g} Hz"
            + (f" and the Units {stated}" if stated in PER_SECOND else " in s, ms, us or ns")
        )
    regular_s = stamps[0] / unit + np.arange(len(stamps)) / series.rate_hz
    is_coarse = repeats and np.abs(regular_s - stamps / unit).max() <= 0.001001
    return regular_s if is_coarse else stamps / unit, unit
