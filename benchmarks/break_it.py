"""Kills the application and its processes at random moments, and checks what is left.

    xvfb-run -a uv run python benchmarks/break_it.py [KILLS]

It exits non-zero if a study does not open, more than half a second is lost, a gap is unmarked, or
a process or shared memory is left behind.
"""

import multiprocessing
import random
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from pursuitlab.app.lab import Lab
from pursuitlab.app.live.plan import plan_session
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.records.clock import now_s
from pursuitlab.records.study import Study

RATE_HZ = 600
MOST_LOST_S = 0.5
VICTIMS = ("application", "presenter", "acquisition", "analysis")
TRIAL = {"stimulus": {"duration_s": 4}, "repeats": 400}
PROTOCOL = Protocol(name="break", wait_for_key=False, rest_s=0.2, fixation_s=0.3, trial=[TRIAL])


@dataclass
class Tally:
    kills: int = 0
    in_trial: int = 0
    lost_s: list[float] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def application(folder, board, pipe):
    """Record for ever; publish the running trial and the newest sample that was received."""
    lab = Lab(Study(folder, writable=True))
    lab.begin(plan_session("S1", PROTOCOL, Setup(tracker_settings={"rate_hz": RATE_HZ})))
    while True:
        state, newest = lab.state, lab.rig.gaze.latest(1)
        board[0] = state.trial if state and state.phase is Phase.RUNNING else 0
        board[1] = newest["time_s"][0] if len(newest) else 0
        board[2] = bool(state and state.phase in (Phase.READY, Phase.RUNNING))
        if state and state.phase is Phase.PAUSED:
            lab.command("start")
        if pipe.poll(0.005) and pipe.recv():
            pipe.send({child.name: child.pid for child in multiprocessing.active_children()})
        while not lab.news.empty():
            lab.news.get()


def wait_for(condition, patience_s=120):
    deadline_s = now_s() + patience_s
    while not condition():
        if now_s() > deadline_s:
            return False
        time.sleep(0.01)
    return True


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def shared_memory():
    return set(Path("/dev/shm").glob("*"))


def inspect(folder, trial, received_s, tally):
    """Hold the study against what the application had received when the kill came."""
    with Study(folder) as study:
        for entry in study.trials()[-2:]:
            steps_s = np.diff(study.recording(entry.id).time_s)
            if entry.status == "complete" and steps_s.max(initial=0) > 1.5 / RATE_HZ:
                tally.faults.append(f"trial {entry.id} is complete but has a gap")
        if trial and study.entry(trial).status == "interrupted":
            stored_s = study.stream(trial, "gaze")["time_s"]
            tally.in_trial += 1
            tally.lost_s += [max(received_s - time_s, 0.0) for time_s in stored_s[-1:]]


def one_life(folder, chance, tallies):
    """Start the application, kill each of its processes in turn, and then the application."""
    context = multiprocessing.get_context("spawn")
    board, (pipe, theirs) = context.RawArray("d", 3), context.Pipe()
    process = context.Process(target=application, args=(folder, board, theirs))
    process.start()
    children = chance.sample(VICTIMS[1:], 3)
    for victim in [*children, VICTIMS[0]]:
        tally = tallies[victim]
        if not wait_for(lambda: board[2]):
            tally.faults.append("the session did not go on")
        time.sleep(chance.uniform(0, 4.5))
        pipe.send(True)
        pids, family = (
            pipe.recv() | {VICTIMS[0]: process.pid},
            psutil.Process(process.pid).children(),
        )
        trial, received_s = int(board[0]), board[1]
        psutil.Process(pids[victim]).kill()
        tally.kills += 1
        if victim == VICTIMS[0]:
            process.join()
            if not wait_for(lambda family=family: not any(map(is_alive, family)), 30):
                tally.faults.append("a process was left behind")
            Study(folder, writable=True).close()
        else:
            time.sleep(1)
        inspect(folder, trial, received_s, tally)


def break_it(kills, seed=0):
    """Return a tally for each kind of victim."""
    tallies, chance = {victim: Tally() for victim in VICTIMS}, random.Random(seed)
    before = shared_memory()
    with tempfile.TemporaryDirectory(suffix=" é") as folder:
        for _ in range(kills // len(VICTIMS)):
            one_life(Path(folder), chance, tallies)
    if shared_memory() - before:
        tallies[VICTIMS[0]].faults.append("shared memory was left behind")
    return tallies


def main():
    tallies = break_it(int(sys.argv[1]) if sys.argv[1:] else 200)
    print("| Killed | Times | Trials broken off | Most lost (s) | Faults |\n|---|---|---|---|---|")
    for victim, tally in tallies.items():
        most_s, faults = max(tally.lost_s, default=0), "; ".join(tally.faults) or "none"
        print(f"| {victim} | {tally.kills} | {tally.in_trial} | {most_s:.2f} | {faults} |")
    return any(t.faults or max(t.lost_s, default=0) > MOST_LOST_S for t in tallies.values())


if __name__ == "__main__":
    sys.exit(main())
