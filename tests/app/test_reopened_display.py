"""The presenter lives all day, through many sessions and changes of monitor."""

import json
import os
import subprocess
import sys

import virtual_screen

DAY = """
import json, subprocess, psutil
from pursuitlab.app.live.display import PsychoPyDisplay
from pursuitlab.app.live.setup import Monitor

def session(number):
    display = PsychoPyDisplay(Monitor(number=number), (2, 2))
    display.close()
    return display.screen.width_px, psutil.Process().num_fds()

first = session(1)
subprocess.run(["xrandr", "--setmonitor", "NEW", "640/170x480/130+2000+0", "none"], check=True)
print(json.dumps([first, session(3)]))
"""


@virtual_screen.needs_xvfb
def test_a_later_session_finds_a_new_monitor_and_opens_no_new_connection():
    environment = os.environ | {"DISPLAY": virtual_screen.start()}
    printed = subprocess.check_output([sys.executable, "-c", DAY], env=environment)
    (_, files_before), (width_px, files_after) = json.loads(printed.splitlines()[-1])
    assert (width_px, files_after) == (640, files_before)
