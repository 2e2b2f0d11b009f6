"""Breaks the real processes in every way that a clinic's day might, and checks what is left.

    scripts/break [--short] [--kills N] [--seed N] [FAULT]...

It exits non-zero if anything that must hold does not. See docs/robustness.md.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from breaking import equipment, storage
from breaking.application import Application
from breaking.checks import BrokenError, UnavailableError
from breaking.kills import CHILDREN, MOMENTS, Killer

from pursuitlab.records.errors import PursuitLabError

MOST_LOST_S = 0.5
SHORT = (
    storage.full_disk,
    storage.read_only_folder,
    storage.damaged_database,
    storage.newer_database,
    storage.copied_while_open,
    equipment.window_closed,
)
FAULTS = (
    *SHORT,
    storage.full_disk_for_good,
    storage.awkward_path,
    equipment.wall_clock_changed,
    equipment.tracker_stalls,
    equipment.tracker_floods,
    equipment.process_hangs,
)


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(*cells):
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def try_faults(faults, folder):
    """Print what came of each fault, and tell whether all was well."""
    print_heading("Fault", "What must hold", "Seen")
    is_well = True
    with ExitStack() as stack:
        application = stack.enter_context(Application())
        for fault in faults:
            (own := folder / fault.__name__).mkdir()
            try:
                seen = fault(application, own)
            except UnavailableError as error:
                seen = f"skipped: {error}"
            except (BrokenError, PursuitLabError, subprocess.TimeoutExpired) as error:
                seen, is_well = f"**FAILED**: {error}", False
                application.kill()
                application = stack.enter_context(Application())
            print_row(f"`{fault.__name__}`", fault.__doc__, seen)
    return is_well


def try_kills(kills, seed, folder, most_lost_s):
    """Print what came of the kills, and tell whether all was well."""
    killer, lives = Killer(folder, seed), kills // (len(CHILDREN) + 1)
    for life in range(lives):
        killer.live(life)
        faults = sum(len(tally.faults) for tally in killer.tallies.values())
        print(f"Round {life + 1} of {lives}: {faults} faults so far", file=sys.stderr)
    print_heading("Killed", *map(str.capitalize, MOMENTS), "Most lost (s)", "Faults")
    for victim, tally in killer.tallies.items():
        if tally.lost_s > most_lost_s:
            tally.faults.append(f"more than {most_lost_s} s was lost")
        counts = (tally.moments[moment] for moment in MOMENTS)
        if tally.moments or tally.faults:
            print_row(victim, *counts, f"{tally.lost_s:.2f}", "; ".join(tally.faults) or "none")
    return not any(tally.faults for tally in killer.tallies.values())


def main():
    by_name = {fault.__name__: fault for fault in FAULTS}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(by_name))
    parser.add_argument("--short", action="store_true", help="a minute's worth, and nothing timed")
    parser.add_argument("--kills", type=int, metavar="N", help="this many kills and no other fault")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    given = parser.parse_args()
    if unknown := set(given.faults) - set(by_name):
        parser.error(f"there is no fault {unknown.pop()}")
    if given.kills is not None and given.kills <= len(CHILDREN):
        parser.error(f"a round takes {len(CHILDREN) + 1} kills")
    faults, kills = (SHORT, 4) if given.short else (FAULTS, 200)
    if given.faults or given.kills:
        faults, kills = [by_name[name] for name in dict.fromkeys(given.faults)], given.kills
    with tempfile.TemporaryDirectory(suffix=" é") as name:
        folder, most_lost_s = Path(name), float("inf") if given.short else MOST_LOST_S
        # Keep preferences, logs and rescued trials out of the tester's home.
        os.environ |= {f"XDG_{kind}_HOME": name for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
        well = [try_faults(faults, folder)] if faults else []
        well += [try_kills(kills, given.seed, folder, most_lost_s)] if kills else []
    return not all(well)


if __name__ == "__main__":
    sys.exit(main())
