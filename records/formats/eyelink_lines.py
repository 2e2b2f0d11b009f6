"""Sorts the lines of an ASC file into samples, messages and the settings of each block."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.tables.block import Block
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.text import floats

_NUMBER = r"\s+(-?\d{1,9}(?:\.\d+)?)"
_CORNERS = re.compile(rf"(?:GAZE|DISPLAY)_COORDS(?:\s*=)?{_NUMBER * 4}")
# The number before a message's text is how long ago its event was: negative if yet to come.
_MESSAGE = re.compile(r"MSG\s+(\d{1,15}(?:\.\d+)?)(?:\s+(-?\d{1,6})(?=\s+[^\d\s.-]))?\s*(.*)")
_RATE = re.compile(r"RATE\s+(\d{1,5})")
_KEYWORDS = (b"MSG", b"START", b"END", b"SAMPLES", b"PRESCALER")


@dataclass
class Stretch:
    """What lies between ``START`` and ``END``."""

    start_line: int
    eyes: list[str]
    #: The left, top, right and bottom of the screen, in the samples' coordinates.
    corners_px: tuple[float, ...] | None
    rate_hz: int = 0
    prescaler: int = 1
    has_ended: bool = False
    grown: dict[str, bytearray] = field(default_factory=lambda: defaultdict(bytearray))

    def column(self, name: str) -> Floats:
        """Return a column such as ``left_x``."""
        return np.frombuffer(self.grown[name])

    @property
    def lines(self) -> Ints:
        """The line of each sample."""
        return np.frombuffer(self.grown["line"], np.int64)

    @cached_property
    def time_ms(self) -> Floats:
        """The stamps. At 2000 Hz each whole millisecond comes twice, and the second is later."""
        time_ms = self.column("time")
        repeats = np.diff(time_ms, prepend=np.nan) == 0
        if self.rate_hz == 2000 or (not self.rate_hz and repeats.mean() > 0.4):
            repeats[0] = repeats.any() and not repeats[1]
            time_ms[repeats] += 0.5
        return time_ms


class AscLines:
    """A whole file: its ``stretches``, and its ``messages`` as lines, times and texts."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.stretches: list[Stretch] = []
        self.messages: list[tuple[int, float, str]] = []
        self._corners_px: tuple[float, ...] | None = None
        for first_line, text in document.blocks():
            self._sort(first_line, text)

    def _sort(self, first_line: int, text: bytes) -> None:
        """Look only at the lines that start with no digit: the others go to Arrow together."""
        codes = np.frombuffer(text, np.uint8)
        starts = np.r_[0, np.flatnonzero(codes[:-1] == ord("\n")) + 1, len(text)]
        others = np.flatnonzero(codes[starts[:-1]] - np.uint8(ord("0")) > 9)
        pieces, pieces_line, done = [], first_line, 0
        bounds = (
            (others + first_line).tolist(),
            starts[others].tolist(),
            starts[others + 1].tolist(),
        )
        for line, start, end in zip(*bounds, strict=True):
            # An empty line takes its place, so that the samples keep their line numbers.
            pieces += [text[done:start], b"\n"]
            done = end
            if text.startswith((b"START", b"END"), start):
                self._add_samples(pieces_line, b"".join(pieces))
                pieces, pieces_line = [], line + 1
            if text.startswith(_KEYWORDS, start):
                self._note(line, text[start:end].decode().strip())
        self._add_samples(pieces_line, b"".join([*pieces, text[done:]]))

    def _note(self, line: int, text: str) -> None:
        words = text.split()
        eyes = [eye for eye in ("left", "right") if eye.upper() in words]
        if message := _MESSAGE.match(text):
            time_s = (float(message[1]) - int(message[2] or 0)) / 1000
            self.messages.append((line, time_s, message[3]))
            if corners := _CORNERS.match(message[3]):
                self._corners_px = tuple(map(float, corners.groups()))
        elif words[0] == "START" and eyes:
            self.stretches.append(Stretch(line, eyes, self._corners_px))
        elif not self.stretches:
            return
        elif words[0] == "END":
            self.stretches[-1].has_ended = True
        elif words[0] == "PRESCALER" and re.fullmatch(r"[1-9]\d?", words[-1]):
            self.stretches[-1].prescaler = int(words[-1])
        elif words[0] == "SAMPLES" and (rate := _RATE.search(text)):
            if "GAZE" not in words:
                cause = (
                    f"its samples are {words[1]}, not GAZE. Convert the EDF file again with -sg."
                )
                raise self._document.error(line, cause)
            self.stretches[-1].rate_hz = int(rate[1])
            if not len(self.stretches[-1].lines):
                self.stretches[-1].eyes = eyes or self.stretches[-1].eyes

    def _add_samples(self, first_line: int, text: bytes) -> None:
        first = text.lstrip()[:1000].partition(b"\n")[0]
        if not first:
            return
        if not self.stretches or self.stretches[-1].has_ended:
            # Between blocks, a message of several lines can have one that starts with a digit.
            if sample := re.search(rb"(?m)^\d{4,}(\.\d+)?(\t *-?\d*\.\d*){3}", text):
                line = first_line + text.count(b"\n", 0, sample.start())
                raise self._document.error(line, "a sample with no START line to name its eye")
            return
        stretch = self.stretches[-1]
        names = ["time", *(f"{e}_{part}" for e in stretch.eyes for part in ("x", "y", "pupil"))]
        text, width = _regular(text, first, len(names))
        spare = [str(place) for place in range(len(names), width)]
        block = Block(self._document, names + spare, "\t", first_line, text)
        cells, lines, _ = block.parse(names, [], "," if b"," in first else ".")
        columns = {name: floats(column) for name, column in cells.items()}
        is_sample = np.isfinite(columns["time"])
        for name, values in (*columns.items(), ("line", lines)):
            stretch.grown[name] += values[is_sample].data


def _regular(text: bytes, first: bytes, needed: int) -> tuple[bytes, int]:
    """Return the rows with bare tabs between equally many cells, and that number."""
    width, codes = first.count(b"\t") + 1, np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    row_count = np.count_nonzero(np.diff(ends, prepend=-1) > 1)
    if width >= needed and np.count_nonzero(codes == ord("\t")) == row_count * (width - 1):
        return text.translate(None, b" "), width
    return b"\n".join(b"\t".join(row.split()[:needed]) for row in text.split(b"\n")), needed
