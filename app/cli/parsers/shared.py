"""Options that several commands have, and how their words are read."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any


def add_command(
    commands: Any, name: str, action: str, purpose: str, *aliases: str
) -> ArgumentParser:
    """Add a command whose ``action`` is the ``module:function`` that runs it."""
    parser: ArgumentParser = commands.add_parser(
        name, aliases=aliases, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
    )
    parser.set_defaults(action=action)
    return parser


def add_settings(parser: ArgumentParser, purpose: str) -> None:
    """Add ``--set``, which may be repeated."""
    parser.add_argument(
        "--set", type=key_and_value, action="append", default=[], metavar="KEY=VALUE", help=purpose
    )


def add_reading_options(parser: ArgumentParser) -> None:
    """Add the options that ``options.reading_of`` turns into a ``Reading``."""
    group = parser.add_argument_group("what a file does not say itself (see docs/formats.md)")
    add_geometry(group)
    add = group.add_argument
    add("--mapping", type=Path, metavar="FILE", help="which column of a table holds what (TOML)")
    add("--target-file", type=Path, metavar="FILE", help="a table that holds the target")
    add("--stimulus", metavar="NAME", help="the preset or protocol that was shown")
    add(
        "--target-position",
        action="append",
        default=[],
        metavar="PATTERN",
        help="messages that give it, as 'TRIAL_VAR t_x {x_px}'; * is any word",
    )
    add("--target-on", metavar="PATTERN", help="the message at which the target starts")
    add("--target-off", metavar="PATTERN", help="the message at which it ends")
    add("--target-start", type=decimal, metavar="S", help="after that message or the first sample")
    add("--target-rest", choices=["unknown", "centre"], help="where it is at other times")
    add("--eog-channels", type=_numbers, metavar="H,V", help="of an OpenBCI file, counted from 1")
    add("--eog-scale", type=_numbers, metavar="H,V", help="microvolts per degree right and up")
    add(
        "--eog-calibration",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="find the scale from a recording of steps, and a table of its target",
    )
    add("--mains", type=decimal, default=50.0, metavar="HZ", help="the hum to remove from EOG")


def add_geometry(parser: Any) -> None:
    """Add the screen and the distance from it."""
    parser.add_argument("--screen", type=_pair, metavar="WxH", help="in cm, as 53x30")
    parser.add_argument("--resolution", type=_pair, metavar="WxH", help="in pixels, as 1920x1080")
    parser.add_argument("--distance", type=decimal, metavar="CM", help="from eyes to screen")


def add_notes(parser: ArgumentParser) -> None:
    """Add what can be noted about a visit."""
    add = parser.add_argument_group("the visit's notes").add_argument
    add("--medication", metavar="STATE", help="on, off or none")
    add("--last-dose", dest="last_dose_h", metavar="HOURS", help="the time since, as 1.5 or 90min")
    add("--dbs", metavar="STATE", help="deep-brain stimulation: on, off or none")
    add("--glasses", metavar="WHAT", help="none, glasses or 'contact lenses'")
    add("--updrs", dest="updrs_iii", metavar="SCORE", help="MDS-UPDRS part III, 0 to 132")
    add("--note", dest="text", metavar="TEXT", help="free text, without names")


def add_json(parser: ArgumentParser) -> None:
    """Add ``--json``."""
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def add_plot(parser: ArgumentParser, what: str) -> None:
    """Add ``--plot``."""
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"draw {what} (.png, .svg, .pdf)")


def key_and_value(text: str) -> tuple[str, str]:
    """Read ``KEY=VALUE``."""
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key.strip(), value


def decimal(text: str) -> float:
    """Read a number, which may have a decimal comma."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _numbers(text: str) -> list[float]:
    return [decimal(part) for part in text.split(",")]


def _pair(text: str) -> tuple[float, float]:
    parts = re.split("[xX×]", text)
    if len(parts) != 2:
        raise ArgumentTypeError(f"{text!r} is not of the form WIDTHxHEIGHT")
    return decimal(parts[0]), decimal(parts[1])
