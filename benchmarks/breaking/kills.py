"""Kills the application and each of its processes at random moments."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from breaking.application import FIXATION_S, RATE_HZ, REST_S, TRIAL_S, Application, protocol
from breaking.checks import BrokenError, expect, expect_as_received, sound_study, wait_for
from pursuitlab.app.live.state import Phase
from pursuitlab.records.clock import now_s
from pursuitlab.records.study import Study

CHILDREN = ("presenter", "acquisition", "analysis")
MOMENTS = ("starting", "in a trial", "between trials")
#: The share of the kills that do not wait for the start-up to end.
EARLY = 0.25
LIVES_PER_STUDY = 5


@dataclass
class Tally:
    moments: Counter[str] = field(default_factory=Counter)
    lost_s: float = 0.0
    faults: list[str] = field(default_factory=list)


class Killer:
    def __init__(self, folder, seed):
        self._folder, self._chance = folder, random.Random(seed)
        victims = ("application", "application with its window", *CHILDREN)
        self.tallies = {victim: Tally() for victim in victims}
        #: The last whole start-up, over which early kills are spread.
        self._start_up_s = 5.0

    def live(self, life):
        """Start the application, kill each of its processes in turn, and then the application."""
        folder, window = self._folder / f"study {life // LIVES_PER_STUDY}", life % 2 == 1
        main = self.tallies["application" + " with its window" * window]
        shared = set(Path("/dev/shm").iterdir())
        try:
            if is_early := self._chance.random() < EARLY:
                with self._started(folder, window) as application:
                    time.sleep(self._chance.uniform(0, self._start_up_s))
                    self._kill_application(application, folder, main)
            with self._started(folder, window) as application:
                self._kill_children(application, folder)
                if not is_early:
                    self._wait_at_random(application)
                    self._kill_application(application, folder, main)
            expect(set(Path("/dev/shm").iterdir()) <= shared, "shared memory was left behind")
        except BrokenError as error:
            main.faults.append(str(error))

    def _started(self, folder, window):
        application = Application(window=window)
        application.record(folder, protocol(trials=400))
        return application

    def _wait_at_random(self, application):
        application.wait_for_trial()
        time.sleep(self._chance.uniform(0, FIXATION_S + TRIAL_S + REST_S))

    def _kill_children(self, application, folder):
        began_s = now_s()
        early = [name for name in CHILDREN if self._chance.random() < EARLY]
        late = [name for name in self._chance.sample(CHILDREN, 3) if name not in early]
        if not early:
            application.wait_for_trial()
            self._start_up_s = now_s() - began_s
        for name in early + late:
            if name in early:
                time.sleep(self._chance.uniform(0, self._start_up_s / len(early)))
            else:
                self._wait_at_random(application)
            try:
                self._kill_child(application, name, folder)
            except BrokenError as error:
                self.tallies[name].faults.append(str(error))
        application.wait_for_trial()

    def _kill_child(self, application, name, folder):
        victim, tally = application.child(name), self.tallies[name]
        tally.moments[_moment(application)] += 1
        victim.kill()
        killed_s = now_s()

        def is_replaced():
            seen = application.seen
            return seen.pids.get(name, victim.pid) != victim.pid and seen.phase is not Phase.SAVING

        wait_for(is_replaced, "it was not restarted")
        wait_for(lambda: _newest_s(application.gaze) > killed_s + 1, "no more samples came")
        if name != "analysis":
            application.wait_for_trial()
        tally.lost_s = max(tally.lost_s, _lost_s(application, folder, killed_s))

    def _kill_application(self, application, folder, tally):
        tally.moments[_moment(application)] += 1
        killed_s, children = now_s(), application.kill()
        wait_for(lambda: not any(map(_is_alive, children)), "a process was left behind")
        if application.frames.written:
            tally.lost_s = max(tally.lost_s, _lost_s(application, folder, killed_s))
        Study(folder, writable=True).close()
        with sound_study(folder):
            pass


def _moment(application):
    phase = application.seen.phase
    return MOMENTS[0 if phase in (None, Phase.OPENING) else 1 if phase is Phase.RUNNING else 2]


def _newest_s(ring):
    return ring.latest(1)["time_s"].sum()


def _lost_s(application, folder, killed_s):
    """Return the most that a trial lacks of what had been received while it was shown."""
    frames, gaze = (ring.latest(ring.capacity) for ring in (application.frames, application.gaze))
    frames, lost = frames[(frames["trial"] > 0) & (frames["time_s"] < killed_s)], 0
    with Study(folder) as study:
        for trial in np.unique(frames["trial"])[-2:].tolist():
            first_s, last_s = frames["time_s"][frames["trial"] == trial][[0, -1]]
            stored = expect_as_received(study, trial, application.gaze)
            due = gaze[(gaze["time_s"] >= first_s) & (gaze["time_s"] <= last_s)]
            lost = max(lost, (~np.isin(due["time_s"], stored["time_s"])).sum())
            if study.entry(trial).status == "complete":
                gap_s = np.diff(stored["time_s"]).max()
                shown_s = study.stream(trial, "frames")["stimulus_time_s"][-1]
                expect(gap_s < 1.5 / RATE_HZ, f"trial {trial} has an unmarked gap")
                expect(shown_s >= TRIAL_S, f"trial {trial} was cut short, and is not marked")
    return lost / RATE_HZ


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
