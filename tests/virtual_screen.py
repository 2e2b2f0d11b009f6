"""Two virtual monitors side by side, and a keyboard and mouse for them."""

import os
import shutil
import subprocess
import time

import pytest

WIDTH_PX, HEIGHT_PX = 1366, 768
#: The second monitor, which is the subject's.
SIZE_CM = (52.0, 29.2)

HAS_XVFB = all(shutil.which(program) for program in ("Xvfb", "xrandr", "xdotool"))
needs_xvfb = pytest.mark.skipif(not HAS_XVFB, reason="Xvfb, xrandr or xdotool is absent")


def start(scale=1):
    """Start the server and return its display. It ends with this process, and so after Qt."""
    lifeline, _held_until_exit = os.pipe()
    width_px, height_px = scale * WIDTH_PX, scale * HEIGHT_PX
    size = f"{2 * width_px}x{height_px}x24"
    script = f"exec 3<&0; Xvfb -displayfd 1 -screen 0 {size} -noreset & (read _ <&3; kill $!) &"
    with subprocess.Popen(
        ["sh", "-c", script], stdin=lifeline, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as shell:
        display = f":{int(shell.stdout.readline())}"
    width_mm, height_mm = (round(10 * side_cm) for side_cm in SIZE_CM)
    for monitor in (
        ["OPERATOR", f"{width_px}/340x{height_px}/190+0+0", "screen"],
        ["SUBJECT", f"{width_px}/{width_mm}x{height_px}/{height_mm}+{width_px}+0", "none"],
    ):
        command = ["xrandr", "--display", display, "--setmonitor", *monitor]
        subprocess.run(command, check=True, capture_output=True)
    return display


def xdotool(*words):
    command = ["xdotool", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def wait_for(condition, patience_s=90):
    """Return ``condition()`` once it is true. Real processes cannot be stepped."""
    deadline_s = time.monotonic() + patience_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline_s, "gave up waiting"
        time.sleep(0.02)
    return outcome
