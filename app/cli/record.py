"""The commands that use a tracker or a screen: the window, ``run`` and ``check``."""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace

from pursuitlab.app.cli.console import print_json, print_summary, table, tell
from pursuitlab.app.cli.options import nested_settings, screen_of
from pursuitlab.app.cli.visits import notes_of
from pursuitlab.app.lab import Lab
from pursuitlab.app.live.plan import Plan, plan_resumption, plan_session, resumable_run
from pursuitlab.app.live.rig import new_rings
from pursuitlab.app.live.setup import (
    NOMINAL_SIDE_CM,
    FieldTooLargeError,
    Setup,
    UnmeasuredScreenError,
)
from pursuitlab.app.readout import number
from pursuitlab.app.unattended import Attendant, run_unattended
from pursuitlab.app.visiting import VISIT_DAY, open_visit
from pursuitlab.drivers.check import NothingUsableError, listen
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
from pursuitlab.protocols.protocol import Protocol, load_protocol
from pursuitlab.records.clock import now_s
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study import Study
from pursuitlab.records.visit import VisitNotes


def open_window(arguments: Namespace) -> int:
    """Show the window until it is closed."""
    _require_display()
    from pursuitlab.app.window.launch import show_window

    return _finish(lab := Lab(asleep=True), lambda: show_window(lab, arguments.source))


def run(arguments: Namespace) -> int:
    """Record a session that waits for no key, and print its results."""
    plan = _plan(arguments)
    _require_display()
    if plan.setup.monitor.size_cm is None:
        tell(f"No --screen was given: the screen is taken to be {NOMINAL_SIDE_CM:g} cm high.")
    attendant = Attendant(Lab(Study(arguments.study, writable=True)), tell, arguments.override)
    if arguments.picture:
        from pursuitlab.app.window.launch import show_unattended

        status = _finish(attendant.lab, lambda: show_unattended(attendant, plan, arguments.picture))
    else:
        status = _finish(attendant.lab, lambda: run_unattended(attendant, plan))
    summaries = list(attendant.summaries.values())
    if arguments.json:
        print_json(summaries)
    else:
        for summary in summaries:
            print_summary(summary)
    if attendant.failure:
        raise PursuitLabError(attendant.failure)
    return status


def check(arguments: Namespace) -> int:
    """Listen to a tracker, and print what arrived."""
    settings = tracker_settings(arguments.tracker, nested_settings(arguments))
    surroundings = Surroundings(now_s, new_rings()[1], screen=None)
    with closing(TRACKERS[arguments.tracker](settings, surroundings)) as driver:
        try:
            heard = listen(driver, arguments.seconds, now_s, time.sleep)
        except NothingUsableError as error:
            _print_heard(error.heard, as_json=arguments.json)
            raise
    _print_heard(heard, as_json=arguments.json)
    if not heard["samples"]:
        raise PursuitLabError(f"no sample came from the tracker '{arguments.tracker}'")
    return 0


def _print_heard(heard: Mapping[str, float | None], *, as_json: bool) -> None:
    if as_json:
        print_json(heard)
    else:
        decimals = {"rate_hz": 1, "valid_fraction": 3}
        print(table([[key, number(value, decimals.get(key, 0))] for key, value in heard.items()]))


def _finish(lab: Lab, work: Callable[[], None]) -> int:
    try:
        work()
    finally:
        if warning := lab.close():
            tell(f"pursuitlab: {warning}")
    return bool(warning)


def _plan(arguments: Namespace) -> Plan:
    if (arguments.resume or arguments.same_visit) and notes_of(arguments) != VisitNotes():
        raise PursuitLabError("a visit that goes on keeps its notes. `pursuitlab note` edits them")
    setup = _setup(arguments)
    changes: dict[str, object] = {"wait_for_key": False}
    if arguments.field is not None:
        changes["field_deg"] = arguments.field
    values = load_protocol(arguments.protocol).model_dump() | changes
    protocol = parse_settings(Protocol, values, arguments.protocol)
    try:
        if not arguments.resume:
            return _in_visit(plan_session(arguments.subject, protocol, setup), arguments)
        with Study(arguments.study) as study:
            run = resumable_run(study, arguments.subject)
        if run is None or run.protocol["name"] != protocol.name:
            raise PursuitLabError(
                f"{arguments.study}: the last run of {arguments.subject} is no unfinished "
                f"'{protocol.name}' of the last {VISIT_DAY.total_seconds() / 3600:g} hours, so "
                "there is nothing to resume"
            )
        unattended = replace(run, protocol={**run.protocol, **changes})
        return plan_resumption(arguments.subject, unattended, setup)
    except UnmeasuredScreenError as error:
        raise PursuitLabError(f"{error} Give --screen and --distance") from None
    except FieldTooLargeError as error:
        raise PursuitLabError(f"{error} Add --field {setup.monitor.largest_field_deg:g}") from None


def _in_visit(plan: Plan, arguments: Namespace) -> Plan:
    if not arguments.same_visit:
        return replace(plan, notes=notes_of(arguments))
    with Study(arguments.study) as study:
        visit = open_visit(study.visits(plan.subject))
    if visit is None:
        raise PursuitLabError(f"{arguments.study}: {plan.subject} has no visit of today to join")
    return replace(plan, visit=visit.id)


def _setup(arguments: Namespace) -> Setup:
    values = nested_settings(arguments)
    monitor = {
        "number": arguments.monitor,
        "fullscreen": arguments.fullscreen,
        "corner_patch": arguments.corner_patch,
    }
    driver = TRACKERS.get(arguments.tracker)
    replays = driver and Screen.model_fields.keys() <= driver.settings_type.model_fields.keys()
    if replays and arguments.resolution and (screen := screen_of(arguments)):
        values = screen.model_dump() | values  # The geometry is that of the file to be replayed.
    else:
        monitor["size_cm"] = arguments.screen
        if arguments.distance is not None:
            monitor |= {"distance_cm": arguments.distance, "measured": bool(arguments.screen)}
    setup = {
        "tracker": arguments.tracker,
        "tracker_settings": values,
        "monitor": monitor,
        "latency": {
            "display_ms": arguments.display_latency,
            "tracker_ms": arguments.tracker_latency,
        },
        "calibration": {"points": arguments.points, "eye": arguments.eye},
    }
    return parse_settings(Setup, setup, "set-up")


def _require_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise PursuitLabError(
            "there is no display (DISPLAY is not set). Use xvfb-run for a virtual one"
        )
