"""A pseudo-terminal that stands in for a serial port, and keeps its name when it is unplugged."""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from pursuitlab.records.errors import PursuitLabError


class Terminal:
    """The device's end. Programs open ``port``."""

    def __init__(self) -> None:
        self._ends = _open_ends()
        self._folder = tempfile.TemporaryDirectory(prefix="pursuitlab-")
        self.port = Path(self._folder.name) / "eog"
        self.port.symlink_to(self._ends[2])
        self._plugged_in = True

    def plug(self, plugged_in: bool) -> None:
        """Make the port vanish under its reader, or appear again, as a USB adapter does."""
        if plugged_in and not self._plugged_in:
            self._ends = _open_ends()
            self.port.symlink_to(self._ends[2])
        elif self._plugged_in and not plugged_in:
            self.port.unlink()
            os.close(self._ends[0])
            os.close(self._ends[1])
        self._plugged_in = plugged_in

    def read(self) -> bytes:
        """Return what the program has sent."""
        with suppress(BlockingIOError):
            return os.read(self._ends[0], 4096) if self._plugged_in else b""
        return b""

    def write(self, message: bytes) -> None:
        """Send what fits. As on a real port, the rest is lost if nobody reads."""
        if message and self._plugged_in:
            with suppress(BlockingIOError):
                os.write(self._ends[0], message)

    def close(self) -> None:
        """Remove the port."""
        self.plug(False)
        self._folder.cleanup()


def _open_ends() -> tuple[int, int, str]:
    """Return the device's end, the program's end, and the latter's name."""
    if sys.platform == "win32":
        raise PursuitLabError(
            "Windows has no pseudo-terminals. Rehearse with the tracker's setting emulate=true."
        )
    import tty

    device, program = os.openpty()
    tty.setraw(program)
    os.set_blocking(device, False)
    return device, program, os.ttyname(program)
