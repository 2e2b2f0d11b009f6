"""What must hold after any fault, and the means to find out."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pursuitlab.records.clock import now_s
from pursuitlab.records.study import Study
from pursuitlab.records.study.safekeeping import verify

#: Only so that a hang ends. Nothing is expected to come near it, however busy the machine.
PATIENCE_S = 600


class BrokenError(Exception):
    """Something that must hold does not."""


class UnavailableError(Exception):
    """This machine cannot produce the fault."""


def expect(condition, otherwise):
    if not condition:
        raise BrokenError(otherwise)


def wait_for(condition, otherwise):
    """Return ``condition()`` once it is true."""
    deadline_s = now_s() + PATIENCE_S
    while not (outcome := condition()):
        expect(now_s() < deadline_s, otherwise)
        time.sleep(0.01)
    return outcome


def command(*words, status=0, says=""):
    """Run the real command, which must end so and show no traceback; return its output."""
    program = [Path(sys.executable).with_name("pursuitlab"), *words]
    done = subprocess.run(program, capture_output=True, text=True, timeout=PATIENCE_S)
    said = done.stdout + done.stderr
    is_plain = "Traceback" not in said and "unexpected" not in said
    expect(
        done.returncode == status and says in said and is_plain,
        f"`{words[0]}` ended with {done.returncode} and said: {said[-300:]}",
    )
    return done.stdout


@contextmanager
def sound_study(folder):
    with Study(folder) as study:
        found = verify(study)
        expect(not found.problems, found.describe())
        yield study


def expect_as_received(study, trial, gaze):
    """Expect a trial to hold every sample in the ring from its first to its last; return them."""
    stored, received = study.stream(trial, "gaze"), gaze.latest(gaze.capacity)
    first = np.searchsorted(received["time_s"], stored["time_s"][:1]).sum()
    expect(
        stored.tobytes() == received[first : first + len(stored)].tobytes(),
        f"trial {trial} differs from what was received",
    )
    return stored


def expect_whole(study, trial, gaze, duration_s):
    """Expect a complete trial that lacks no sample."""
    steps_s = np.diff(expect_as_received(study, trial, gaze)["device_time_s"])
    expect(study.entry(trial).status == "complete", f"trial {trial} is not complete")
    expect(steps_s.sum() > 0.75 * duration_s, f"trial {trial} is cut short")
    expect(steps_s.max() < 1.5 * np.median(steps_s), f"trial {trial} has a gap")


def outcomes(study):
    """Return what interrupted each trial, or ``None`` for a complete one."""
    return [entry.interruption for entry in study.trials()]
