"""Faults of the clock, the tracker and the subject's window. Each function returns what it saw."""

import ctypes
import os
import random
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np

from breaking.application import TRIAL_S, Application, protocol
from breaking.checks import (
    UnavailableError,
    expect,
    expect_as_received,
    expect_whole,
    outcomes,
    sound_study,
)
from breaking.storage import ROOMY_S
from pursuitlab.app.live.setup import Monitor, Setup
from pursuitlab.app.visiting import open_visit
from pursuitlab.drivers.smart_eye.packet import Hit, encode
from pursuitlab.records.clock import now_s

LOOPBACK = "127.0.0.1"
STALL_S = 2.0


def wall_clock_changed(_, folder):
    """Set back an hour in a trial: no sample moves, and the latest visit is still known."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if library is None:
        raise UnavailableError("libfaketime is not installed")
    offset = folder / "offset"
    offset.write_text("+0")
    faked = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(offset)}
    faked |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}
    with patch.dict(os.environ, faked, FAKETIME_FORCE_MONOTONIC_FIX="0"), Application() as running:
        for change in ("-1h", "+30d"):
            running.record(folder / "study", protocol(1, ROOMY_S))
            running.wait_for_trial()
            (folder / "next").write_text(change)
            (folder / "next").replace(offset)
            running.wait_until_done()
    with sound_study(folder / "study") as study:
        for trial in (1, 2):
            expect_whole(study, trial, running.gaze, ROOMY_S)
        back = study.visit(1).started_at - study.visit(2).started_at
        expect(back > timedelta(minutes=30), "the clock was not changed")
        expect(open_visit(study.visits("S1")).id == 2, "a protocol would join the earlier visit")
    return "an hour back and 30 days on; both trials whole"


class Tracker:
    """Sends Smart Eye's packets to a port of this computer that was free."""

    def __init__(self):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind((LOOPBACK, 0))
            self._address = probe.getsockname()
        monitor = Monitor(size_cm=(53, 40), measured=True)
        port = {"port": self._address[1], "unit": "fraction"}
        self.setup = Setup(tracker="smarteye", tracker_settings=port, monitor=monitor)
        self.rate_hz, self.noise, self.is_silent, self.is_on, self.sent = 250, 0, False, True, 0

    def send(self):
        stamp_s, number = now_s(), 0
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as out:
            while self.is_on:
                time.sleep(max(stamp_s - now_s(), 0))
                stamp_s, number = stamp_s + 1 / self.rate_hz, number + 1
                hit = Hit((0.0, 0.0, 0.6), (random.gauss(0.5, 1e-3), 0.5, 0.0), "Screen")
                items = {"FrameNumber": number, "TimeStamp": round(stamp_s * 1e7)}
                packet = encode(items | {"GazeDirectionQ": 0.9, "ClosestWorldIntersection": [hit]})
                for datagram in [packet, *[packet[:-3]] * self.noise] * (not self.is_silent):
                    out.sendto(datagram, self._address)
                    self.sent += 1


@contextmanager
def tracker_in_trial(application, folder):
    tracker = Tracker()
    thread = threading.Thread(target=tracker.send)
    thread.start()
    try:
        application.record(folder, protocol(2, ROOMY_S + STALL_S), tracker.setup)
        application.wait_for_trial()
        yield tracker
        application.wait_until_done()
    finally:
        tracker.is_on = False
        thread.join()


def tracker_stalls(application, folder):
    """The operator is told, the gap stays a gap in the result, and recording goes on."""
    with tracker_in_trial(application, folder) as tracker:
        tracker.is_silent = True
        application.wait_until_told("No packets come")
        time.sleep(STALL_S)
        tracker.is_silent = False
    with sound_study(folder) as study:
        expect(outcomes(study) == [None, None], f"trials: {outcomes(study)}")
        expect_as_received(study, 1, application.gaze)
        quality, after = (study.summary(trial)["quality"] for trial in (1, 2))
        expect(quality["longest_gap_s"] >= STALL_S, f"the gap is not marked: {quality}")
        expect(after["data_loss"] < quality["data_loss"], "the tracker did not come back")
    return f"a gap of {quality['longest_gap_s']:.1f} s, and the verdict '{quality['verdict']}'"


def tracker_floods(application, folder):
    """The session ends as planned, in order, and the next trial has the usual rate."""
    with tracker_in_trial(application, folder) as tracker:
        before, tracker.rate_hz, tracker.noise = tracker.sent, 10_000, 4
        time.sleep(STALL_S)
        flood, tracker.rate_hz, tracker.noise = tracker.sent - before, 250, 0
    with sound_study(folder) as study:
        expect(outcomes(study) == [None, None], f"trials: {outcomes(study)}")
        stored = expect_as_received(study, 1, application.gaze)
        expect((np.diff(stored["time_s"]) > 0).all(), "samples are out of order")
        expect(np.diff(stored["device_time_s"]).min() < 1e-3, "none of the flood arrived")
        expect(abs(study.summary(2)["rate_hz"] - 250) < 5, "the rate did not come back")
    return f"{flood / STALL_S:,.0f} datagrams a second, four in five damaged"


def process_hangs(application, folder):
    """A frozen driver or presenter is replaced, and its trial is marked and comes again."""
    for name in ("acquisition", "presenter"):
        application.record(folder / name, protocol(1, 15))
        application.wait_for_trial()
        application.child(name).suspend()
        application.wait_until_told(f"the {name} process stopped answering")
        application.wait_until_done()
        _expect_repeat(application, folder / name, "stopped answering")
    return "both replaced; the trial repeated"


def window_closed(application, folder):
    """The trial is kept as interrupted, the window opens again, and the trial comes again."""
    application.record(folder, protocol(1, ROOMY_S))
    application.wait_for_trial()
    _ask_to_close("PursuitLab stimulus")
    application.wait_until_told("the subject's window was closed")
    application.wait_until_done()
    _expect_repeat(application, folder, "window was closed")
    return "the trial kept and repeated"


def _expect_repeat(application, folder, cause):
    with sound_study(folder) as study:
        found = outcomes(study)
        expect(len(found) == 2 and cause in (found[0] or ""), f"trials: {found}")
        expect(len(expect_as_received(study, 1, application.gaze)), "the broken trial is empty")
        expect_whole(study, 2, application.gaze, TRIAL_S)


def _ask_to_close(title):
    """Send what a window manager sends for a click on the window's cross."""
    from pyglet.libs.x11 import xlib

    window = int(subprocess.check_output(["xdotool", "search", "--onlyvisible", "--name", title]))
    display, event = xlib.XOpenDisplay(None), xlib.XEvent()
    message = event.xclient
    message.type, message.window, message.format = xlib.ClientMessage, window, 32
    message.message_type = xlib.XInternAtom(display, b"WM_PROTOCOLS", False)
    message.data.l[0] = xlib.XInternAtom(display, b"WM_DELETE_WINDOW", False)
    xlib.XSendEvent(display, window, False, 0, ctypes.byref(event))
    xlib.XCloseDisplay(display)
