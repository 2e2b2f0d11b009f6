"""The raw text files of the OpenBCI GUI, whose channels hold EOG in microvolts."""

import re
from dataclasses import replace

import numpy as np

from pursuitlab.records.arrays import Floats, Ints, Records
from pursuitlab.records.errors import ScaleNeededError
from pursuitlab.records.formats.rows import refuse_first, split_trials
from pursuitlab.records.reading import EogChannels, Reading
from pursuitlab.records.recording import Recording
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.header import find_table
from pursuitlab.records.tables.text import TextTable

#: The Cyton's range at its highest gain. A channel that is off or loose sits at this limit.
RAIL_UV = 187_500


def is_openbci(document: Document) -> bool:
    """Tell whether the file starts as the GUI's do."""
    return document.head.lstrip(b'"').startswith(b"%OpenBCI")


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Return one recording whose "gaze" is still in microvolts, for ``in_degrees``."""
    if not is_openbci(document):
        return None
    if reading.eog is None:
        raise ScaleNeededError(
            f"{document.path}: it holds microvolts, not degrees. Name the channels and their "
            "scale, as --eog-channels 1,2 --eog-scale 14,11 (µV per degree right and up), "
            "or give --eog-calibration FILE in place of the scale."
        )
    table, rate_hz = _table(document), _rate_hz(document)
    channels = _channels(table, reading.eog)
    markers = [name for name in table.names if name in ("marker", "marker_channel")][:1]
    columns = table.read([table.names[0], *channels, *markers])
    counter = columns.numbers[table.names[0]]
    rows = split_trials(document, None, np.isfinite(counter), columns.lines)[None]
    frames = _frames(document, counter[rows], columns.lines[rows])
    channels_uv = np.full((frames[-1] + 1, 2), np.nan)
    for axis, name in enumerate(channels):
        channels_uv[frames, axis] = columns.numbers[name][rows]
    channels_uv[np.abs(np.abs(channels_uv) - RAIL_UV) < 0.1] = np.nan
    codes = columns.numbers[markers[0]][rows] if markers else np.empty(0)
    recording = Recording(
        source=str(document.path),
        time_s=np.arange(len(channels_uv)) / rate_hz,
        eyes_deg={"gaze": channels_uv},
        messages=[
            (frames[i] / rate_hz, f"Marker {codes[i]:g}") for i in np.flatnonzero(np.abs(codes) > 0)
        ],
        status="interrupted" if columns.cut_short else "complete",
    )
    return [recording]


def raw_samples(recording: Recording) -> Records:
    """Return what ``read`` gave as rows of ``GAZE``."""
    samples = blank(GAZE, len(recording.time_s))
    samples["time_s"] = samples["device_time_s"] = recording.time_s
    samples["eog_uv"] = recording.eyes_deg["gaze"]
    return samples


def in_degrees(document: Document, recording: Recording, eog: EogChannels | None) -> Recording:
    """Apply the scale. This comes after the target is known, which tells drift from pursuit."""
    if eog is None or eog.scale is None:
        raise document.refusal("its microvolts need a scale: give --eog-scale or --eog-calibration")
    gaze_deg = eog.scale.gaze_deg(raw_samples(recording), recording.target)
    return replace(recording, eyes_deg={"gaze": gaze_deg})


def _rate_hz(document: Document) -> float:
    if match := re.search(rb"%Sample Rate = ([1-9]\d{1,4}(\.\d+)?)", document.head):
        return float(match[1])
    raise document.refusal("its line %Sample Rate is missing")


def _table(document: Document) -> TextTable:
    """Find the header, which versions before 5 do not write."""
    if table := find_table(document, lambda n: n[:1] == ["sample_index"] and len(n) > 3, b"index"):
        return table
    first = re.search(rb"(?m)^\d.*", document.head)
    if first is None:
        raise document.refusal("there are no samples below the header")
    cells = first[0].count(b",")
    # The last columns are the accelerometer's three and up to two times.
    count = max((n for n in (4, 8, 16) if n + 3 <= cells), default=0)
    names = ["index", *(f"exg_channel_{i}" if i < count else str(i) for i in range(cells))]
    line = document.head.count(b"\n", 0, first.start())
    return TextTable(document, names, names, ",", line, first.start())


def _channels(table: TextTable, eog: EogChannels) -> list[str]:
    present = [name for name in table.names if name.startswith("exg_channel")]
    numbers = [eog.horizontal, *filter(None, [eog.vertical])]
    if max(numbers) > len(present) or len(set(numbers)) < len(numbers):
        raise table.document.refusal(f"choose different channels among its {len(present)}")
    return [present[number - 1] for number in numbers]


def _frames(document: Document, counter: Floats, lines: Ints) -> Ints:
    """Count frames by the board's counter: the file's times are those of arrival, in bursts."""
    refuse_first(
        document, lines, (counter < 0) | (counter > 255), "the sample index is not 0 to 255"
    )
    steps = np.diff(counter).astype(np.int64)
    # The Cyton counts to 255, in twos with a Daisy. The Ganglion counts to 200, or gives each
    # number to two samples.
    period = 256 if counter.max() > 200 else int(counter.max() - counter.min()) + 1
    steps %= period
    if len(steps) and np.mean(steps == 0) > 0.4:
        steps = np.maximum(2 * steps - 1, 1)
    elif len(steps) and np.median(steps) == 2:
        steps //= 2
    refuse_first(document, lines[1:], steps == 0, "the sample index repeats")
    if steps.sum() > 2 * len(steps) + period:
        raise document.refusal("by its sample index, more than half of the samples are missing")
    return np.concatenate([[0], np.cumsum(steps)])
