"""The options of the commands that record, or prepare a recording."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pursuitlab.app.cli.parsers.shared import (
    add_command,
    add_geometry,
    add_json,
    add_notes,
    add_plot,
    add_settings,
    decimal,
)


def add_commands(commands: Any) -> None:
    """Add these commands, in the order in which help lists them."""
    _add_run(commands)
    _add_check(commands)
    _add_emulate(commands)
    _add_design(commands)


def _add_run(commands: Any) -> None:
    parser = add_command(commands, "run", "record:run", "record a session, unattended")
    parser.add_argument("protocol", metavar="PROTOCOL", help="quick, pursuit or a TOML file")
    parser.add_argument("--study", type=Path, required=True, metavar="DIR")
    parser.add_argument("--subject", required=True, metavar="CODE")
    _add_tracker(parser)
    add_geometry(parser)
    parser.add_argument("--monitor", type=int, default=1, metavar="N", help="counted from the left")
    parser.add_argument("--fullscreen", action="store_true", help="fill that monitor")
    parser.add_argument("--field", type=float, metavar="DEG", help="the width of the field")
    parser.add_argument("--points", type=int, choices=(5, 9, 13), default=9, help="to calibrate")
    parser.add_argument("--eye", choices=("both", "left", "right"), default="both")
    parser.add_argument("--override", metavar="REASON", help="record though calibration fails")
    for part in ("display", "tracker"):
        parser.add_argument(f"--{part}-latency", type=decimal, metavar="MS", help="if known")
    parser.add_argument("--corner-patch", action="store_true", help="for a photodiode")
    parser.add_argument("--resume", action="store_true", help="finish the subject's last run")
    parser.add_argument("--same-visit", action="store_true", help="join the subject's last visit")
    add_notes(parser)
    parser.add_argument("--picture", type=Path, metavar="FILE", help="show the window and save it")
    add_json(parser)


def _add_check(commands: Any) -> None:
    parser = add_command(commands, "check", "record:check", "listen to a tracker")
    _add_tracker(parser)
    parser.add_argument("--seconds", type=float, default=3.0, metavar="S")
    add_json(parser)


def _add_emulate(commands: Any) -> None:
    parser = add_command(
        commands, "emulate", "emulate:emulate", "act as a tracker on this computer"
    )
    parser.add_argument("tracker", metavar="TRACKER", help="see docs/trackers.md")
    add_settings(parser, "a fault or a setting of the eye, such as loss=0.05")
    parser.add_argument("--seconds", type=float, metavar="S", help="until Ctrl+C by default")
    parser.add_argument("--preset", default="thesis-slow", metavar="NAME", help="what it follows")


def _add_design(commands: Any) -> None:
    parser = add_command(
        commands, "design", "design:design", "write a stimulus as a recording table"
    )
    parser.add_argument("--preset", metavar="NAME", help="start from thesis-slow or thesis-fast")
    parser.add_argument("--duration", dest="duration_s", metavar="S", help="26 by default")
    parser.add_argument("--cutoff", dest="cutoff_hz", metavar="HZ", help="1.3 by default")
    parser.add_argument("--seed", metavar="N")
    parser.add_argument("--method", metavar="NAME", help="spectrum (the default) or bouncing")
    add_settings(parser, "another stimulus setting, such as max_speed_deg_s=50")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    add_plot(parser, "its path, spectrum, histogram and speed")


def _add_tracker(parser: ArgumentParser) -> None:
    parser.add_argument("--tracker", required=True, metavar="NAME", help="see docs/trackers.md")
    add_settings(parser, "a tracker setting, such as rate_hz=600")
