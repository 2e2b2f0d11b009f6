"""The options of ``pursuitlab norms``."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from pursuitlab.app.cli.parsers.shared import (
    add_command,
    add_json,
    add_plot,
    add_reading_options,
    add_settings,
)


def add_commands(commands: Any) -> None:
    """Add the command and its own commands."""
    purpose = "compare people with controls, and with their earlier visits"
    parser = add_command(commands, "norms", "", purpose)
    within = parser.add_subparsers(metavar="COMMAND", prog="pursuitlab norms", required=True)
    for add in (_add_build, _add_test, _add_small, _add_identify, _add_groups, _add_change):
        add(within)


def _add_build(commands: Any) -> None:
    parser = add_command(commands, "build", "norms:build", "build a norm from controls")
    _add_sources(parser, "a study, or a file for each person")
    _add_norm_settings(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="NORM")
    _add_selection(parser)
    add_reading_options(parser)


def _add_test(commands: Any) -> None:
    parser = add_command(commands, "test", "norms:test", "test trials against a norm")
    parser.add_argument("norm", type=Path, metavar="NORM")
    _add_sources(parser, "a file or a study")
    _add_selection(parser)
    add_json(parser)
    add_plot(parser, "it")
    add_reading_options(parser)


def _add_small(commands: Any) -> None:
    parser = add_command(commands, "show", "norms:show", "describe a norm, and test its normality")
    parser.add_argument("norm", type=Path, metavar="NORM")
    add_json(parser)
    purpose = "compare a study's trials with a norm from now on, in the window and the report"
    parser = add_command(commands, "choose", "norms:choose", purpose)
    parser.add_argument("study", type=Path, metavar="STUDY")
    parser.add_argument("norm", type=Path, nargs="?", metavar="NORM", help="none, if left out")
    purpose = "create a study of simulated controls and patients"
    parser = add_command(commands, "demo", "norms:demo", purpose)
    parser.add_argument("study", type=Path, metavar="DIR", help="a new folder")


def _add_identify(commands: Any) -> None:
    purpose = "say which enrolled person a trial resembles"
    parser = add_command(commands, "identify", "norms:identify_trials", purpose)
    _add_sources(parser, "the trials to identify")
    enrolled = "a study, or a file of three or more trials for each person"
    parser.add_argument(
        "--enrolled", type=Path, nargs="+", required=True, metavar="SOURCE", help=enrolled
    )
    _add_norm_settings(parser)
    add_json(parser)
    add_reading_options(parser)


def _add_groups(commands: Any) -> None:
    purpose = "separate a study's groups, and relate measures to the clinical score"
    parser = add_command(commands, "groups", "norms_cohort:groups", purpose)
    _add_measures(parser)
    parser.add_argument("--controls", required=True, metavar="GROUP")
    parser.add_argument("--cases", metavar="GROUP", help="every other group by default")
    add_settings(parser, "a mixture setting, such as kernel=second or axis=y")


def _add_change(commands: Any) -> None:
    purpose = "give test-retest noise, and a subject's visits against it"
    parser = add_command(commands, "change", "norms_cohort:change", purpose)
    _add_measures(parser)
    parser.add_argument("--subject", metavar="CODE")


def _add_measures(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY")
    purpose = "a column of the table of trials, such as x_pursuit_gain"
    parser.add_argument("--measure", action="append", default=[], metavar="NAME", help=purpose)
    add_json(parser)


def _add_sources(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help=purpose)


def _add_norm_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--density", choices=("kde", "osa", "normal"), help="kde by default")
    add_settings(parser, "such as thresholds=published, level=0.01 or models=wiener")


def _add_selection(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("which of a study's subjects")
    group.add_argument("--group", metavar="NAME")
    group.add_argument("--ages", type=_ages, default=(None, None), metavar="FROM-TO")
    group.add_argument("--subject", metavar="CODE")


def _ages(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,3})\s*[-–]\s*(\d{1,3})\s*", text)
    if not match or int(match[1]) > int(match[2]):
        raise ArgumentTypeError(f"{text!r} is not a range of ages, such as 50-70")
    return int(match[1]), int(match[2])
