"""What a child process asks of the operating system, where the systems differ."""

import ctypes
import os
import sys
from contextlib import suppress

_BELOW_NORMAL_PRIORITY_CLASS = 0x4000
_PER_MONITOR_DPI_AWARE = 2


def give_way() -> None:
    """Lower this process's priority, so that the stimulus and the tracker come first."""
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, _BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def prepare_to_draw() -> None:
    """Ask for true pixels and short sleeps. This must come before the first window."""
    if sys.platform == "win32":
        # Otherwise a monitor at 150% claims fewer pixels than it has, and stretches the picture.
        with suppress(OSError):
            ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI_AWARE)
        # Otherwise a sleep lasts up to 15.6 ms longer, which would hide the screen's refresh.
        ctypes.windll.winmm.timeBeginPeriod(1)
