"""The real application in a process of its own, with an operator who always goes on."""

import multiprocessing
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from unittest.mock import patch

import psutil

from breaking.checks import expect, wait_for
from pursuitlab.app.live.rig import new_rings
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.protocols.protocol import Protocol

RATE_HZ = 600
SIMULATED = Setup(tracker_settings={"rate_hz": RATE_HZ})
TRIAL_S, FIXATION_S, REST_S = 2.0, 0.2, 0.4


def protocol(trials, duration_s=TRIAL_S):
    table = {"stimulus": {"method": "bouncing", "duration_s": duration_s}, "repeats": trials}
    pauses = {"rest_s": REST_S, "fixation_s": FIXATION_S}
    return Protocol(name="break", wait_for_key=False, trial=[table], **pauses)


@dataclass(frozen=True)
class Sighting:
    """What the application last said of itself."""

    session: int = 0
    phase: Phase | None = None
    pids: dict[str, int] = field(default_factory=dict)
    is_analysing: bool = False
    #: Everything that the operator was told since the session began.
    told: tuple[str, ...] = ()


class Application:
    """The rings are made here, so that what was received is known even after a kill."""

    def __init__(self, *, window=False):
        context = multiprocessing.get_context("spawn")
        self.gaze, self.frames = rings = new_rings()
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=_live, args=(rings, theirs, window))
        with theirs:
            self.process.start()
        self._seen, self._session = Sighting(), 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def seen(self):
        with suppress(EOFError, OSError):
            while self._pipe.poll():
                self._seen = self._pipe.recv()
        return self._seen if self._seen.session == self._session else Sighting()

    @property
    def shown_trial(self):
        """The trial whose target is moving, or 0."""
        moving = [row["trial"] for row in self.frames.latest(1) if row["stimulus_time_s"] > 0.2]
        return int(moving[0]) if moving and self.seen.phase is Phase.RUNNING else 0

    def record(self, folder, protocol, setup=SIMULATED):
        """End any session, and begin one."""
        self._session += 1
        self._pipe.send((folder, protocol, setup))

    def child(self, name):
        return psutil.Process(wait_for(lambda: self.seen.pids.get(name), f"no {name} process"))

    def wait_for_trial(self):
        return wait_for(lambda: self.shown_trial, "no trial began")

    def wait_until_told(self, words):
        wait_for(lambda: words in " ".join(self.seen.told), f"the operator was not told '{words}'")

    def wait_until_done(self):
        def is_done():
            return (seen := self.seen).phase is Phase.DONE and not seen.is_analysing

        wait_for(is_done, "the session did not end")

    def quit(self):
        """End it as the operator would, and return its last words."""
        self._pipe.send(None)
        self.process.join(60)
        expect(self.process.exitcode == 0, "the application did not end cleanly")
        return self.seen.told[-1]

    def kill(self):
        """Kill the main process alone, and return those that it had started."""
        if not self.process.is_alive():
            return []
        main = psutil.Process(self.process.pid)
        main.suspend()  # So that it starts no process after the list is made.
        children = main.children(recursive=True)
        main.kill()
        self.process.join()
        return children


def _live(rings, pipe, window):
    from pursuitlab.app.lab import Lab

    with patch("pursuitlab.app.lab.new_rings", return_value=rings):
        lab = Lab(asleep=window)
    if not window:
        _Operator(lab, pipe).work()
        return
    from pursuitlab.app.window.launch import QApplication, open_window

    with open_window(lab) as shown:
        operator = _Operator(lab, pipe, shown.workspace)
        operator.begin(*pipe.recv())
        threading.Thread(target=operator.work, daemon=True).start()
        QApplication.exec()


class _Operator:
    def __init__(self, lab, pipe, workspace=None):
        self._lab, self._pipe, self._workspace = lab, pipe, workspace
        self._session, self._plan, self._told, self._sent = 0, None, {}, None

    def begin(self, folder, protocol, setup):
        from pursuitlab.app.live.plan import plan_session
        from pursuitlab.records.study import Study

        lab, plan = self._lab, plan_session("S1", protocol, setup)
        lab.command("abandon")
        if self._workspace:
            self._workspace.open_study(folder)
            self._workspace.begin(lambda: plan)
        else:
            is_open = lab.study and lab.study.path == folder
            lab.use_study(lab.study if is_open else Study(folder, writable=True))
            lab.begin(plan)
        lab.post(self._forget)

    def work(self):
        while True:
            self._lab.post(self._look)
            time.sleep(0.03)
            if self._pipe.poll():
                if (order := self._pipe.recv()) is None:
                    self._pipe.send(Sighting(self._session, told=(self._lab.close() or "",)))
                    return
                self.begin(*order)

    def _forget(self):
        self._session, self._told = self._session + 1, {}

    def _look(self):
        """Report and go on. This runs on the lab's thread, between two of its steps."""
        lab = self._lab
        state = lab.session.state if lab.session else None
        words = [state.trouble and state.trouble.reason, state.tracker_problem] if state else []
        while not (self._workspace or lab.news.empty()):
            news = lab.news.get()
            words.append(getattr(news, "text", None) or getattr(news, "error", None))
        self._told |= dict.fromkeys(filter(None, words))
        pids = {child.name: child.pid for child in multiprocessing.active_children()}
        phase = state and state.phase
        seen = Sighting(self._session, phase, pids, lab.unfinished_jobs > 0, tuple(self._told))
        if seen != self._sent:
            self._pipe.send(seen)
            self._sent = seen
        if phase is Phase.PAUSED:
            lab.session.start()
        elif phase is Phase.CALIBRATING:
            lab.session.accept(None, "The tracker is a script.")
