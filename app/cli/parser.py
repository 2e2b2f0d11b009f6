"""Reads a command line. It imports nothing heavy, so that help comes at once."""

import difflib
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from pursuitlab.app.cli.parsers import analysis, norms, recording, study
from pursuitlab.records.version import VERSION


def parse(words: Sequence[str]) -> Namespace:
    """Read a command line. One without a command opens the window."""
    parser = ArgumentParser(
        prog="pursuitlab",
        usage="pursuitlab [STUDY]\n       pursuitlab COMMAND ...",
        description="Measures how well the eyes follow a moving target. A research tool, not a "
        "diagnostic device. Without a command, the window opens on a study or a recording file.",
    )
    parser.add_argument("--version", action="version", version=f"PursuitLab {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="pursuitlab")
    for group in (recording, analysis, norms, study):
        group.add_commands(commands)
    if words and (words[0] in commands.choices or words[0].startswith("-")):
        return parser.parse_args(words)
    # A mistyped command must not become a new study.
    if words and not Path(words[0]).exists():
        guesses = difflib.get_close_matches(words[0], commands.choices, 1, 0.75)
        if guesses or len(words) > 1:
            hint = f"; did you mean {guesses[0]!r}?" if guesses else ""
            parser.error(f"there is no command {words[0]!r}{hint}")
    if len(words) > 1:
        parser.error("the window opens one study or file")
    return Namespace(action="record:open_window", source=Path(words[0]) if words else None)
