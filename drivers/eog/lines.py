"""Any amplifier that prints one line of numbers for each sample."""

import math
import re
import sys

import numpy as np

from pursuitlab.drivers.eog.link import NOTHING, Link, open_port
from pursuitlab.drivers.eog.settings import Wiring
from pursuitlab.records.arrays import Floats

LONGEST_LINE = 2048
#: One read takes no more than this, so that a flood cannot hold up the acquisition.
MOST_BYTES = 1 << 18
#: So many lines in a row with one number of columns set the number that a whole line has.
AGREEING_LINES = 3
#: A banner may be this long before the stream is called unreadable.
PATIENCE_BYTES = 400
#: A float of 64 bits holds every count up to here, and no amplifier prints more.
LARGEST_NUMBER = 2.0**53

_LABEL = re.compile(rb"(?<!\w)[A-Za-z_]\w{0,30} {0,3}[:=]")
_DECIMAL_COMMA = re.compile(rb"(?<=\d),(?=\d)")
_SEPARATOR = re.compile(rb"\s*[,;]\s*|\s+")
_UNREADABLE = (math.nan,) * 3


class LineReader:
    """Turns bytes, cut anywhere, into rows of horizontal, vertical and counter."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._columns = (wiring.horizontal_column, wiring.vertical_column, wiring.counter_column)
        self._rest = b""
        self._width = self._last_width = self._agreeing = 0
        self._useless_bytes = 0

    @property
    def complaint(self) -> str | None:
        """Why nothing has been readable for a while."""
        if self._useless_bytes < PATIENCE_BYTES:
            return None
        if self._agreeing >= AGREEING_LINES and self._width < max(self._columns):
            return (
                f"The amplifier's lines end at column {self._width}, but column "
                f"{max(self._columns)} is asked for. Set a column that is absent to 0."
            )
        return (
            f"What comes is not lines of numbers. Is the baud rate {self._wiring.baud}, "
            "and is this the right port and kind of amplifier?"
        )

    def rows(self, received: bytes) -> Floats:
        """Return a row for each line that has ended, NaN where it is unreadable."""
        *lines, rest = (self._rest + received).replace(b"\r", b"\n").split(b"\n")
        self._rest = rest[: LONGEST_LINE + 1]
        parsed = [self._row(line) for line in lines if line.strip()]
        rows = np.array([row for row in parsed if row], dtype=float).reshape(-1, 3)
        rows[~(np.abs(rows) < LARGEST_NUMBER)] = np.nan
        rows[:, :2] = (rows[:, :2] - self._wiring.zero) * self._wiring.uv_per_unit
        useful = np.isfinite(rows[:, :2]).any()
        self._useless_bytes = 0 if useful else self._useless_bytes + len(received)
        return rows

    def _row(self, line: bytes) -> tuple[float, ...] | None:
        """Return ``None`` for what comes before the stream is regular: a cut line, a banner."""
        numbers = _numbers(line) if len(line) <= LONGEST_LINE else []
        numeric = any(map(math.isfinite, numbers))
        self._agreeing = numeric * (1 + self._agreeing * (len(numbers) == self._last_width))
        self._last_width = len(numbers)
        if self._agreeing >= AGREEING_LINES:
            self._width = len(numbers)
        if self._width < max(self._columns):
            return None
        if len(numbers) != self._width:
            return _UNREADABLE
        return tuple([numbers[column - 1] if column else math.nan for column in self._columns])


def _numbers(line: bytes) -> list[float]:
    line = _LABEL.sub(b" ", line).strip().rstrip(b",;")
    if b";" in line or b"\t" in line:
        line = _DECIMAL_COMMA.sub(b".", line)
    return [_number(field) for field in _SEPARATOR.split(line)]


def _number(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


class LinesLink(Link):
    """Such an amplifier on a serial port. Nothing is ever sent to it."""

    def __init__(self, wiring: Wiring) -> None:
        self._port = open_port(wiring.port, wiring.baud)
        if sys.platform == "win32":
            self._port.set_buffer_size(rx_size=MOST_BYTES)
        self._reader = LineReader(wiring)

    def read(self) -> Floats:
        """Return the lines that have arrived."""
        received = b""
        while len(received) < MOST_BYTES and (more := self._port.read(MOST_BYTES)):
            received += more
        rows = self._reader.rows(received) if received else NOTHING
        self.complaint = self._reader.complaint
        return rows

    def close(self) -> None:
        """Release the port."""
        self._port.close()
